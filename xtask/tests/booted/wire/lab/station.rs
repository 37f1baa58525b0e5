//! A neighbour made of raw frames, for what the host's stack would never send.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Instant;

use anyhow::{Context, Result};
use etherparse::{
    ArpEthIpv4Packet, ArpOperation, Icmpv6Type, PacketBuilder, SlicedPacket, TcpHeader,
    TcpOptionElement, TransportSlice,
};
use xtask::lab::{PATIENCE, compare};

use super::{Guest, Tap};
use crate::frames::{BROADCAST, Mac, Route, echoed_payload, padded, tagged, tcp_segment};

const MAC: Mac = [2, 0, 0, 0, 0, 0x63];
const IPV4: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 99);
const IPV6: Ipv6Addr = Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0, 0, 0x99);
const NEIGHBOUR_ADVERTISEMENT: u8 = 136;

/// Its addresses are not the host's, so the host's stack keeps out of its conversations.
pub(crate) struct Station {
    pub(crate) tap: Tap,
    /// The tag of what it sends, and of what it expects.
    vlan: Option<u16>,
    pub(crate) ipv4: Route,
    pub(crate) ipv6: Route,
}

impl Station {
    pub(crate) fn new(guest: &Guest) -> Result<Self> {
        Self::on_vlan(guest, None)
    }

    /// Asks for the guest by ARP and by neighbour discovery, which also tells the guest of us.
    pub(crate) fn on_vlan(guest: &Guest, vlan: Option<u16>) -> Result<Self> {
        let station = Self {
            tap: Tap::open(guest.network)?,
            vlan,
            ipv4: Route { from: (MAC, IPV4.into()), to: (guest.mac, guest.ipv4.into()) },
            ipv6: Route { from: (MAC, IPV6.into()), to: (guest.mac, guest.ipv6().into()) },
        };
        station.ask_by_arp(guest.ipv4)?;
        assert_eq!(station.arp_answer()?, (guest.mac, guest.ipv4));
        if guest.has_ipv6() {
            station.solicit(guest.ipv6())?;
            assert_eq!(station.advertisement()?, (guest.mac, guest.ipv6()));
        }
        Ok(station)
    }

    pub(crate) fn routes(&self) -> [Route; 2] {
        [self.ipv4, self.ipv6]
    }

    pub(crate) fn send(&self, frame: &[u8]) -> Result<()> {
        let frame = padded(frame);
        self.tap.send(&self.vlan.map_or_else(|| frame.clone(), |tci| tagged(&frame, tci)))
    }

    /// Skips frames until one is for us and `read` makes something of it.
    pub(crate) fn next<T>(&self, awaited: &str, read: impl Fn(&[u8]) -> Option<T>) -> Result<T> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let patience = deadline.checked_duration_since(Instant::now());
            let frame = patience.map(|patience| self.tap.receive(patience)).transpose()?.flatten();
            let frame = frame.with_context(|| format!("gave up waiting for {awaited}"))?;
            if frame.starts_with(&MAC) {
                assert_eq!(crate::frames::tag_of(&frame), self.vlan, "the tag of {awaited}");
                if let Some(found) = read(&frame) {
                    return Ok(found);
                }
            }
        }
    }

    /// Expects the next UDP datagram or answer to a ping to carry `payload`. The guest answers
    /// each kind in order, so this also shows that earlier requests of its kind got no answer.
    pub(crate) fn expect_echo(&self, payload: &[u8]) -> Result<()> {
        compare(&self.next("an echo", |frame| Some(echoed_payload(frame)?.to_vec()))?, payload)
    }

    pub(crate) fn ask_by_arp(&self, address: Ipv4Addr) -> Result<()> {
        let request = ArpEthIpv4Packet {
            operation: ArpOperation::REQUEST,
            sender_mac: MAC,
            sender_ipv4: IPV4.octets(),
            target_mac: [0; 6],
            target_ipv4: address.octets(),
        };
        let mut frame = Vec::new();
        PacketBuilder::ethernet2(MAC, BROADCAST).arp(request.into()).write(&mut frame)?;
        self.send(&frame)
    }

    pub(crate) fn arp_answer(&self) -> Result<(Mac, Ipv4Addr)> {
        self.next("an ARP reply", |frame| {
            let net = SlicedPacket::from_ethernet(frame).ok()?.net?;
            let arp = net.arp_ref()?.to_packet().try_eth_ipv4().ok()?;
            Some((arp.sender_mac, arp.sender_ipv4.into()))
        })
    }

    /// Asks the solicited-node group of `address` who has it.
    pub(crate) fn solicit(&self, address: Ipv6Addr) -> Result<()> {
        let [.., a, b, c] = address.octets();
        let group = Ipv6Addr::from([0xff, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0xff, a, b, c]);
        let route = Route { to: ([0x33, 0x33, 0xff, a, b, c], group.into()), ..self.ipv6 };
        let body = [&address.octets()[..], &[1, 1], &MAC].concat();
        self.send(&route.icmpv6(Icmpv6Type::NeighborSolicitation, &body))
    }

    pub(crate) fn advertisement(&self) -> Result<(Mac, Ipv6Addr)> {
        self.next("a neighbour advertisement", |frame| {
            match SlicedPacket::from_ethernet(frame).ok()?.transport? {
                TransportSlice::Icmpv6(icmp) if icmp.type_u8() == NEIGHBOUR_ADVERTISEMENT => {
                    let (address, option) = icmp.payload().split_first_chunk::<16>()?;
                    Some((*option.last_chunk()?, (*address).into()))
                }
                _ => None,
            }
        })
    }
}

/// A station's end of a TCP connection. It repeats nothing.
pub(crate) struct Connection<'a> {
    station: &'a Station,
    route: Route,
    /// That of the next segment.
    header: TcpHeader,
}

impl<'a> Connection<'a> {
    /// Sends a SYN and takes the answer, but leaves the handshake half done.
    pub(crate) fn begin(
        station: &'a Station,
        route: Route,
        (ours, theirs): (u16, u16),
        mss: u16,
    ) -> Result<Self> {
        let header = TcpHeader::new(ours, theirs, 1000, 8192);
        let mut syn = TcpHeader { syn: true, ..header.clone() };
        syn.set_options(&[TcpOptionElement::MaximumSegmentSize(mss)])?;
        station.send(&route.tcp(syn, &[]))?;
        let answer = station.next("a SYN-ACK", |frame| {
            tcp_segment(frame)
                .map(|(tcp, _)| tcp)
                .filter(|tcp| tcp.syn && tcp.destination_port == ours)
        })?;
        let header = TcpHeader {
            sequence_number: answer.acknowledgment_number,
            acknowledgment_number: answer.sequence_number.wrapping_add(1),
            ack: true,
            ..header
        };
        Ok(Self { station, route, header })
    }

    /// A frame with `payload` at the next sequence number.
    pub(crate) fn segment(&self, payload: &[u8]) -> Vec<u8> {
        self.route.tcp(self.header.clone(), payload)
    }

    pub(crate) fn acknowledge(&self) -> Result<()> {
        self.station.send(&self.segment(&[]))
    }

    /// The payload of the next segment in sequence.
    pub(crate) fn receive(&mut self) -> Result<Vec<u8>> {
        let expected = (self.header.source_port, self.header.acknowledgment_number);
        let (acknowledged, payload) = self.station.next("TCP data", |frame| {
            let (tcp, payload) = tcp_segment(frame)?;
            let is_next = (tcp.destination_port, tcp.sequence_number) == expected;
            (is_next && !payload.is_empty()).then(|| (tcp.acknowledgment_number, payload.to_vec()))
        })?;
        self.header.sequence_number = acknowledged;
        self.header.acknowledgment_number = expected.1.wrapping_add(payload.len() as u32);
        Ok(payload)
    }

    pub(crate) fn expect_echo(&mut self, payload: &[u8]) -> Result<()> {
        let mut echoed = Vec::new();
        while echoed.len() < payload.len() {
            echoed.extend(self.receive()?);
            self.acknowledge()?;
        }
        compare(&echoed, payload)
    }

    pub(crate) fn reset(self) -> Result<()> {
        self.station.send(&self.route.tcp(TcpHeader { rst: true, ..self.header }, &[]))
    }
}
