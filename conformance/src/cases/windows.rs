//! A peer is never invited to overrun the receive ring.

use std::time::Duration;

use barewire_common::Counter;
use barewire_models::Wire;
use barewire_models::host::Options;
use etherparse::{TcpHeader, TcpOptionElement};

use crate::network::Tcp;
use crate::packets::{End, Ip, segment, tcp_of};
use crate::{Chip, Network, Size};

fn scale(syn: &TcpHeader) -> Option<u8> {
    syn.options_iterator().find_map(|option| match option {
        Ok(TcpOptionElement::WindowScale(shift)) => Some(shift),
        _ => None,
    })
}

/// Takes the window scale out of an IPv4 SYN, so that each end thinks that the other has none.
fn hide_scale(from: End, frame: Vec<u8>) -> Vec<Vec<u8>> {
    let Some((mut syn, _)) = tcp_of(&frame).filter(|(header, _)| header.syn) else {
        return vec![frame];
    };
    let mut options: Vec<_> = syn.options_iterator().flatten().collect();
    options.retain(|option| !matches!(option, TcpOptionElement::WindowScale(_)));
    syn.set_options(&options).unwrap();
    vec![segment(from, Ip::V4, syn, &[])]
}

/// The widest window that the peer could act on, in bytes. That of an opening SYN is replaced
/// before the peer may send.
fn widest_window(net: &Network, peer_scales: bool) -> usize {
    let headers: Vec<_> = net.sent.iter().filter_map(|it| Some(tcp_of(it)?.0)).collect();
    let shift_of = |port| {
        let syn = headers.iter().find(|it| it.syn && it.source_port == port).unwrap();
        scale(syn).filter(|_| peer_scales).unwrap_or(0)
    };
    let bytes = |it: &TcpHeader| {
        usize::from(it.window_size) << if it.syn { 0 } else { shift_of(it.source_port) }
    };
    headers.iter().filter(|it| it.ack).map(bytes).max().unwrap()
}

pub(super) fn windows_stay_within_the_ring_whatever_the_buffer(chip: &Chip) {
    let ways =
        [(Ip::V4, true, 1500), (Ip::V4, false, 1500), (Ip::V6, true, 1500), (Ip::V4, true, 576)];
    for (size, buffer) in
        [(Size::Smallest, 32_768), (Size::Smallest, 1 << 20), (Size::Usual, 1 << 20)]
    {
        for (ip, peer_scales, peer_mtu) in ways {
            for opener in [End::Peer, End::Ours] {
                let rig = chip.setup().coherent().size(size).rig();
                let mut net = Network::with_peer_mtu(rig, peer_mtu);
                if !peer_scales {
                    net.to_card = Box::new(|frame| hide_scale(End::Peer, frame));
                    net.to_peer = Box::new(|frame| hide_scale(End::Ours, frame));
                }
                let how = Tcp { ip, opener, buffer, ..Tcp::PLAIN };
                let connection = net.connect(how);
                net.transfer(connection, End::Peer, 10_000);
                let ring = net.rig.rx_frames() * (peer_mtu - if ip == Ip::V4 { 40 } else { 60 });
                let window = widest_window(&net, peer_scales);
                let useful = ring.min(buffer).min(65535) / 2;
                assert!(
                    (useful..=ring).contains(&window),
                    "{window} for a ring of {ring}: {how:?}"
                );
            }
        }
    }
}

pub(super) fn windows_of_several_connections_are_scaled_each_by_its_own(chip: &Chip) {
    let mut net = Network::new(chip.setup().coherent().size(Size::Smallest).rig());
    let connections =
        [1 << 18, 20_000, 1 << 17, 65535].map(|buffer| net.connect(Tcp { buffer, ..Tcp::PLAIN }));
    for connection in connections.into_iter().cycle().take(8) {
        net.transfer(connection, End::Peer, 20_000);
    }
    assert!(widest_window(&net, true) <= net.rig.nic.receive_window());
    assert_eq!(net.rig.losses(), []);
}

pub(super) fn stray_syns_change_no_window(chip: &Chip) {
    let mut net = Network::new(chip.setup().coherent().size(Size::Smallest).rig());
    let connection = net.connect(Tcp { buffer: 1 << 20, ..Tcp::PLAIN });
    let ours = net.sent.iter().find_map(|it| tcp_of(it)).unwrap().0;
    // A scan, and last a SYN with the connection's own ports.
    for port in (1..40).chain([ours.source_port]) {
        let mut syn = TcpHeader::new(ours.destination_port, port, 1, 1000);
        syn.syn = true;
        syn.set_options(&[TcpOptionElement::MaximumSegmentSize(1)]).unwrap();
        net.rig.send(segment(End::Peer, Ip::V4, syn, &[]));
        net.run_for(Duration::from_millis(1));
    }
    net.sent.retain(|it| tcp_of(it).is_some_and(|(header, _)| header.syn));
    net.transfer(connection, End::Peer, 20_000);
    let shift = scale(&ours).unwrap();
    let last = tcp_of(net.sent.last().unwrap()).unwrap().0;
    assert_eq!(usize::from(last.window_size), net.rig.nic.receive_window() >> shift);
}

pub(super) fn bulk_tcp_over_a_delayed_link_fills_its_window_and_drops_nothing(chip: &Chip) {
    const DELAY: Duration = Duration::from_millis(2);
    for (size, buffer) in [(Size::Smallest, 1 << 20), (Size::Usual, 16_384), (Size::Usual, 1 << 20)]
    {
        let options = Options::new().wire(Wire::new().delay(DELAY));
        let mut net = Network::new(chip.setup().coherent().size(size).options(options).rig());
        // The whole window arrives while the CPU is busy elsewhere.
        net.poll_period = 4 * DELAY;
        let connection = net.connect(Tcp { buffer, ..Tcp::PLAIN });
        let window = buffer.min(net.rig.nic.receive_window());
        let start = net.rig.now();
        net.transfer(connection, End::Peer, 4 * window);
        let round = net.poll_period + 2 * DELAY + net.rig.wire_time(window);
        assert!(net.rig.now() - start < 8 * round, "{size:?} with {buffer} bytes is slow");
        net.transfer(connection, End::Ours, 100_000);
        assert_eq!(net.rig.count(Counter::RxMissed), 0, "{size:?} with {buffer} bytes");
    }
}

pub(super) fn tcp_gets_through_a_lossy_wire(chip: &Chip) {
    let options = Options::new().wire(Wire::new().loss(0.03, 5));
    let mut net = Network::new(chip.setup().coherent().options(options).rig());
    let connection = net.connect(Tcp::PLAIN);
    for from in [End::Peer, End::Ours] {
        net.transfer(connection, from, 120_000);
    }
    assert!(net.rig.frames_lost_to_card() > 0 && net.rig.frames_lost_from_card() > 0);
}
