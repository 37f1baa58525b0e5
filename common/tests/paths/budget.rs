//! When a bounded poll of smoltcp wants its next round.

use barewire_common::adapter::poll_within_budget;
use barewire_common::{Driver, Instant};
use smoltcp::iface::{Config, Interface, SocketSet, SocketStorage};
use smoltcp::socket::udp::{PacketBuffer, PacketMetadata, Socket};
use smoltcp::wire::{IpAddress, IpCidr};

use crate::card::{Card, NORMAL};

const NOW: Instant = Instant::from_millis(5000);
const EVERYONE: IpAddress = IpAddress::v4(255, 255, 255, 255);
const STRANGER: IpAddress = IpAddress::v4(192, 0, 2, 9);

/// Rounds of a stack that has a datagram for each of these.
fn stack(card: &mut Card, to: &[IpAddress]) -> impl FnMut(&mut Card) -> Instant + use<> {
    let mut iface = Interface::new(Config::new(card.mac_address().into()), card, NOW.into());
    iface.update_ip_addrs(|all| all.push(IpCidr::new(IpAddress::v4(192, 0, 2, 1), 24)).unwrap());
    let buffer = || PacketBuffer::new(vec![PacketMetadata::EMPTY].leak(), vec![0; 64].leak());
    let mut socket = Socket::new(buffer(), buffer());
    socket.bind(7).unwrap();
    to.iter().for_each(|&address| socket.send_slice(b"hello", (address, 7)).unwrap());
    let mut sockets = SocketSet::new(vec![SocketStorage::EMPTY].leak());
    sockets.add(socket);
    move |card| poll_within_budget(&mut iface, NOW, card, &mut sockets)
}

#[test]
fn a_round_that_moved_any_frame_wants_another_at_once() {
    for (arrivals, to) in [(1, &[][..]), (0, &[EVERYONE]), (1, &[EVERYONE])] {
        let mut card = Card::new();
        let mut round = stack(&mut card, to);
        (0..arrivals).for_each(|_| card.deliver(&[2; 60], None));
        assert_eq!([round(&mut card), round(&mut card)], [NOW, Instant::NEVER]);
    }
}

#[test]
fn a_socket_that_waits_for_room_sets_no_deadline_and_one_that_waits_for_a_neighbour_does() {
    let mut card = Card::new();
    card.fill(NORMAL);
    assert_eq!(stack(&mut card, &[EVERYONE])(&mut card), Instant::NEVER);

    let mut card = Card::new();
    let (mut round, retry) = (stack(&mut card, &[STRANGER]), Instant::from_millis(6000));
    round(&mut card);
    assert_eq!(round(&mut card), retry);
    card.fill(NORMAL);
    assert_eq!(round(&mut card), retry);
}
