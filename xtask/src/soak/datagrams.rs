//! UDP echo and ping. A datagram may be lost, but an answer must be that of a request, and its only one.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use etherparse::{IcmpEchoHeader, Icmpv4Header, Icmpv4Type, Ipv4Header};
use socket2::{Protocol, Socket, Type};

use crate::lab::{LARGEST_PAYLOAD, next_datagram, socket_to};

/// One frame of 1500 bytes, since the guest has no IPv6 fragments.
const LARGEST_IPV6_PAYLOAD: usize = 1452;
const ICMP_HEADER_LEN: usize = 8;
const ICMPV4_REPLY: u8 = 0;
const ICMPV6_REQUEST: u8 = 128;
const ICMPV6_REPLY: u8 = 129;

pub(super) struct Datagrams {
    socket: Socket,
    protocol: Protocol,
    pub(super) largest: usize,
    /// How often each payload may still come back.
    unanswered: BTreeMap<&'static [u8], usize>,
}

impl Datagrams {
    pub(super) fn udp(server: SocketAddr) -> Result<Self> {
        Self::new(server, Type::DGRAM, Protocol::UDP)
    }

    pub(super) fn pings(host: SocketAddr) -> Result<Self> {
        Self::new(host, Type::RAW, if host.is_ipv6() { Protocol::ICMPV6 } else { Protocol::ICMPV4 })
    }

    fn new(server: SocketAddr, kind: Type, protocol: Protocol) -> Result<Self> {
        let socket = socket_to(server, kind, protocol)?;
        let largest = if server.is_ipv6() { LARGEST_IPV6_PAYLOAD } else { LARGEST_PAYLOAD };
        Ok(Self { socket, protocol, largest, unanswered: BTreeMap::new() })
    }

    pub(super) fn send(&mut self, payload: &'static [u8]) -> Result<()> {
        *self.unanswered.entry(payload).or_default() += 1;
        if self.protocol == Protocol::UDP {
            self.socket.send(payload)?;
            return Ok(());
        }
        let request = Icmpv4Type::EchoRequest(IcmpEchoHeader { id: 1, seq: 1 });
        let mut header = Icmpv4Header::with_checksum(request, payload).to_bytes();
        if self.protocol == Protocol::ICMPV6 {
            // The host fills in this checksum.
            header[0] = ICMPV6_REQUEST;
        }
        self.socket.send(&[&header[..], payload].concat())?;
        Ok(())
    }

    /// The request that the next answer belongs to, unless none comes within `patience`.
    pub(super) fn answer(&mut self, patience: Duration) -> Result<Option<&'static [u8]>> {
        self.socket.set_read_timeout(Some(patience))?;
        loop {
            let datagram = match next_datagram(&self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                datagram => datagram?,
            };
            let Some(answer) = self.payload_of(&datagram) else { continue };
            let (request, count) = self.unanswered.remove_entry(answer).with_context(|| {
                let (len, start) = (answer.len(), &answer[..answer.len().min(32)]);
                format!("an answer of {len} bytes is wrong, or came twice: {start:02x?}")
            })?;
            if count > 1 {
                self.unanswered.insert(request, count - 1);
            }
            return Ok(Some(request));
        }
    }

    /// None for other ICMP messages, such as those of neighbour discovery.
    fn payload_of<'a>(&self, datagram: &'a [u8]) -> Option<&'a [u8]> {
        let (message, reply) = match self.protocol {
            // A raw IPv4 socket keeps the IP header.
            Protocol::ICMPV4 => (datagram.get(Ipv4Header::MIN_LEN..)?, ICMPV4_REPLY),
            Protocol::ICMPV6 => (datagram, ICMPV6_REPLY),
            _ => return Some(datagram),
        };
        message.get(ICMP_HEADER_LEN..).filter(|_| message[0] == reply)
    }
}
