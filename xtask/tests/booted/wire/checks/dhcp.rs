//! Leases from a server of our own.

use std::net::{Ipv4Addr, UdpSocket};

use anyhow::{Context, Result};
use xtask::PrivateNetwork;
use xtask::lab::PATIENCE;

use super::tcp::echo_is_alive;
use crate::wire::lab::{Guest, Station};

const FIRST: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 50);
const SECOND: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 51);
const LEASE_SECONDS: u32 = 3600;
const RENEW_SECONDS: u32 = 1;

const OPTIONS: usize = 240;
const MESSAGE_TYPE: u8 = 53;
const REQUESTED_ADDRESS: u8 = 50;
const DISCOVER: u8 = 1;
const OFFER: u8 = 2;
const REQUEST: u8 = 3;
const ACK: u8 = 5;
const NAK: u8 = 6;

pub(crate) fn leases_are_taken_renewed_and_changed(guest: &mut Guest) -> Result<()> {
    let server = Server::start()?;
    server.lease(FIRST)?;
    assert_eq!(guest.machine.wait_until_ready()?, FIRST);
    expect_service_at(guest, FIRST)?;

    server.answer(&server.renewal(FIRST)?, ACK, FIRST)?;
    // Only a renewal that was taken is followed by another so soon.
    let renewal = server.renewal(FIRST)?;
    expect_service_at(guest, FIRST)?;

    server.answer(&renewal, NAK, Ipv4Addr::UNSPECIFIED)?;
    server.lease(SECOND)?;
    guest.machine.wait_for_line(&format!("DHCP lease: {SECOND}/24"), PATIENCE)?;
    expect_service_at(guest, SECOND)?;
    let station = Station::new(guest)?;
    station.ask_by_arp(FIRST)?;
    station.ask_by_arp(SECOND)?;
    assert_eq!(station.arp_answer()?, (guest.mac, SECOND), "the old address is given up");
    Ok(())
}

fn expect_service_at(guest: &mut Guest, address: Ipv4Addr) -> Result<()> {
    guest.ipv4 = address;
    let stats = guest.stats()?;
    assert_eq!(stats["ipv4"], format!("{address}/24"));
    assert_eq!(stats["gateway"], PrivateNetwork::HOST.address().to_string());
    assert_eq!(stats["dhcp"], true);
    echo_is_alive(guest)
}

struct Server(UdpSocket);

struct Message(Vec<u8>);

impl Server {
    fn start() -> Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 67))?;
        socket2::SockRef::from(&socket).bind_device(Some(PrivateNetwork::TAP.as_bytes()))?;
        socket.set_broadcast(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        Ok(Self(socket))
    }

    fn receive(&self) -> Result<Message> {
        let mut bytes = [0; 1500];
        let len = self.0.recv(&mut bytes).context("no DHCP message")?;
        Ok(Message(bytes[..len].to_vec()))
    }

    /// Offers `address` until it is requested, and grants it.
    fn lease(&self, address: Ipv4Addr) -> Result<()> {
        for _ in 0..20 {
            let message = self.receive()?;
            match message.option(MESSAGE_TYPE) {
                Some([DISCOVER]) => self.answer(&message, OFFER, address)?,
                Some([REQUEST]) if message.option(REQUESTED_ADDRESS) == Some(&address.octets()) => {
                    return self.answer(&message, ACK, address);
                }
                _ => {}
            }
        }
        anyhow::bail!("{address} was never requested")
    }

    /// The next request from a client that has an address, which must be `address`.
    fn renewal(&self, address: Ipv4Addr) -> Result<Message> {
        for _ in 0..20 {
            let message = self.receive()?;
            if message.0[12..16] != [0; 4] {
                assert_eq!(message.0[12..16], address.octets());
                assert_eq!(message.option(MESSAGE_TYPE), Some(&[REQUEST][..]));
                return Ok(message);
            }
        }
        anyhow::bail!("{address} was never renewed")
    }

    fn answer(&self, question: &Message, kind: u8, address: Ipv4Addr) -> Result<()> {
        let mut reply = question.0[..OPTIONS].to_vec();
        reply[0] = 2;
        reply[16..20].copy_from_slice(&address.octets());
        reply.extend([MESSAGE_TYPE, 1, kind]);
        let host = PrivateNetwork::HOST.address().octets();
        let (identifier, mask, router, lease, renew, rebind) = (54, 1, 3, 51, 58, 59);
        for (code, value) in [
            (identifier, host),
            (mask, [255, 255, 255, 0]),
            (router, host),
            (lease, LEASE_SECONDS.to_be_bytes()),
            (renew, RENEW_SECONDS.to_be_bytes()),
            (rebind, (LEASE_SECONDS / 2).to_be_bytes()),
        ] {
            reply.extend([code, 4].into_iter().chain(value));
        }
        reply.push(255);
        self.0.send_to(&reply, (Ipv4Addr::BROADCAST, 68))?;
        Ok(())
    }
}

impl Message {
    fn option(&self, wanted: u8) -> Option<&[u8]> {
        let mut options = self.0.get(OPTIONS..)?;
        while let [code @ 1..=254, len, rest @ ..] = options {
            let (value, rest) = rest.split_at_checked((*len).into())?;
            if *code == wanted {
                return Some(value);
            }
            options = rest;
        }
        None
    }
}
