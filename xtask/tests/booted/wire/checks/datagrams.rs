//! Ping and UDP echo, with the host's stack doing the fragmenting and reassembling.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use anyhow::{Context, Result};
use etherparse::{IcmpEchoHeader, Icmpv4Header, Icmpv4Type};
use socket2::{Protocol, Socket, Type};
use xtask::lab::{LARGEST_PAYLOAD, compare, next_datagram, noise, socket_to};

use crate::wire::lab::Guest;

/// Of UDP, and of ICMP echo.
const HEADER_LEN: usize = 8;

/// Every size up to past the padding, and those around each power of two and each fragment's end.
fn awkward_sizes(guest: &Guest, server: SocketAddr) -> Vec<usize> {
    // smoltcp has no IPv6 fragments.
    let (room, largest) = match server {
        SocketAddr::V4(_) => (guest.mtu - 20, LARGEST_PAYLOAD),
        SocketAddr::V6(_) => (guest.mtu - 40, LARGEST_PAYLOAD.min(guest.mtu - 40 - HEADER_LEN)),
    };
    let fragment_ends = (1..16).map(|before| (before - 1) * (room & !7) + room - HEADER_LEN);
    let edges = fragment_ends.chain((6..=13).map(|bits| 1 << bits));
    let sizes = (0..=32).chain(edges.flat_map(|edge| [edge - 1, edge, edge + 1, edge + 8]));
    sizes.filter(|&size| size <= largest).collect::<BTreeSet<_>>().into_iter().collect()
}

fn receive(socket: &Socket) -> Result<Vec<u8>> {
    next_datagram(socket).context("no answer")
}

/// Sizes fall, so that each reply is made in a buffer that still holds a longer one.
pub(crate) fn pings_are_answered(guest: &mut Guest) -> Result<()> {
    for server in guest.ports(0) {
        let protocol = if server.is_ipv6() { Protocol::ICMPV6 } else { Protocol::ICMPV4 };
        let socket = socket_to(server, Type::RAW, protocol)?;
        for size in awkward_sizes(guest, server).into_iter().rev() {
            ping(&socket, server, size).with_context(|| format!("{size} bytes to {server}"))?;
        }
    }
    Ok(())
}

fn ping(socket: &Socket, server: SocketAddr, size: usize) -> Result<()> {
    let payload = noise(size, size);
    let echo = IcmpEchoHeader { id: 1, seq: size as u16 };
    let message =
        |kind| [&Icmpv4Header::with_checksum(kind, &payload).to_bytes()[..], &payload].concat();
    let mut request = message(Icmpv4Type::EchoRequest(echo));
    if server.is_ipv4() {
        socket.send(&request)?;
        // A raw IPv4 socket keeps the IP header.
        return compare(&receive(socket)?[20..], &message(Icmpv4Type::EchoReply(echo)));
    }
    // Over IPv6 the host fills in and verifies the checksum.
    request[0] = 128;
    socket.send(&request)?;
    loop {
        let reply = receive(socket)?;
        if reply[0] == 129 {
            return compare(&reply[4..], &request[4..]);
        }
    }
}

/// Datagrams go back to back, as many at a time as half the receive ring holds.
pub(crate) fn udp_is_echoed(guest: &mut Guest) -> Result<()> {
    let frames = |size: usize| size / (guest.mtu - 48) + 1;
    for server in guest.ports(7) {
        let socket = socket_to(server, Type::DGRAM, Protocol::UDP)?;
        let rising = awkward_sizes(guest, server);
        let mut sizes = rising.iter().chain(rising.iter().rev()).copied().peekable();
        while let Some(first) = sizes.next() {
            let mut burst = vec![first];
            while let Some(size) = sizes.next_if(|next| {
                let all = || burst.iter().chain([next]).copied();
                all().map(frames).sum::<usize>() <= guest.target.ring.min(64) / 2
                    && all().sum::<usize>() <= guest.target.volume / 64
            }) {
                burst.push(size);
            }
            let burst: Vec<_> =
                burst.iter().zip(0..).map(|(&size, n)| noise(size + n, size)).collect();
            for payload in &burst {
                socket.send(payload)?;
            }
            for payload in &burst {
                let echo = receive(&socket).and_then(|echo| compare(&echo, payload));
                echo.with_context(|| format!("{} bytes to {server}", payload.len()))?;
            }
        }
    }
    Ok(())
}

/// Pings and UDP, for a guest that knows no fragments.
pub(crate) fn whole_datagrams_are_answered(guest: &mut Guest) -> Result<()> {
    for (host, server) in guest.ports(0).into_iter().zip(guest.ports(7)) {
        let (protocol, header) =
            if host.is_ipv6() { (Protocol::ICMPV6, 40) } else { (Protocol::ICMPV4, 20) };
        let pings = socket_to(host, Type::RAW, protocol)?;
        let echoes = socket_to(server, Type::DGRAM, Protocol::UDP)?;
        for size in (0..=32).chain([333, guest.mtu - header - HEADER_LEN]) {
            ping(&pings, host, size).with_context(|| format!("{size} bytes to {host}"))?;
            echoes.send(&noise(size, size))?;
            compare(&receive(&echoes)?, &noise(size, size))?;
        }
    }
    Ok(())
}
