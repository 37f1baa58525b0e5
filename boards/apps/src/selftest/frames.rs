//! The frames that are sent. Their checksums are smoltcp's, which shares no code with a driver.

use core::fmt;
use core::net::{Ipv4Addr, Ipv6Addr};

use barewire_common::MacAddress;
use barewire_common::ethernet::{HEADER_LEN, MIN_FRAME_LEN};
use barewire_common::internal::Transport;
use smoltcp::wire::{
    EthernetProtocol, IpAddress, IpProtocol, Ipv4Packet, Ipv6Packet, TcpPacket, TcpSeqNumber,
    UdpPacket,
};

/// IEEE 802's two EtherTypes for local experiments.
const RAW_TYPE: u16 = 0x88b5;
const PROBE_TYPE: u16 = 0x88b6;

// From the ranges for documentation.
const IPV4_ENDS: [Ipv4Addr; 2] = [Ipv4Addr::new(192, 0, 2, 1), Ipv4Addr::new(192, 0, 2, 2)];
const IPV6_ENDS: [Ipv6Addr; 2] = [
    Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1),
    Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 2),
];
const DISCARD_PORT: u16 = 9;
const HOP_LIMIT: u8 = 64;

pub(super) const IPV4_ID: usize = HEADER_LEN + 4;
pub(super) const IPV4_CHECKSUM: usize = HEADER_LEN + 10;

fn header(frame: &mut [u8], destination: MacAddress, source: MacAddress, kind: u16) {
    frame[..6].copy_from_slice(&destination.0);
    frame[6..12].copy_from_slice(&source.0);
    frame[12..HEADER_LEN].copy_from_slice(&kind.to_be_bytes());
}

/// The bytes of one endless noise, from `offset` on.
#[inline(never)]
fn noise(bytes: &mut [u8], offset: usize) {
    for (byte, place) in bytes.iter_mut().zip(offset as u32..) {
        let mixed = place.wrapping_mul(0x9e37_79b1);
        *byte = (mixed >> 24 ^ mixed >> 13) as u8;
    }
}

/// A frame that no protocol claims. Each seed gives other bytes, so a stale buffer cannot pass.
pub(super) fn raw(frame: &mut [u8], destination: MacAddress, source: MacAddress, seed: usize) {
    header(frame, destination, source, RAW_TYPE);
    noise(&mut frame[HEADER_LEN..], seed);
}

/// Addressed to its own sender, so a switch passes it to nobody.
pub(super) fn probe(own: MacAddress) -> [u8; MIN_FRAME_LEN] {
    let mut frame = [0; _];
    header(&mut frame, own, own, PROBE_TYPE);
    frame
}

pub(super) fn is_under_test(frame: &[u8], own: MacAddress) -> bool {
    frame.get(6..12) == Some(&own.0) && frame.get(12..HEADER_LEN) != Some(&PROBE_TYPE.to_be_bytes())
}

/// A TCP segment or a UDP datagram.
#[derive(Clone, Copy)]
pub(super) struct Packet {
    pub(super) ipv6: bool,
    pub(super) transport: Transport,
    pub(super) payload: usize,
    /// Where the payload lies in the stream.
    pub(super) offset: usize,
    pub(super) id: u16,
}

impl Packet {
    pub(super) const fn new(ipv6: bool, transport: Transport, payload: usize) -> Self {
        Self { ipv6, transport, payload, offset: 0, id: 1 }
    }

    const fn transport_start(self) -> usize {
        HEADER_LEN + if self.ipv6 { 40 } else { 20 }
    }

    const fn is_tcp(self) -> bool {
        matches!(self.transport, Transport::Tcp)
    }

    pub(super) const fn headers(self) -> usize {
        self.transport_start() + if self.is_tcp() { 20 } else { 8 }
    }

    pub(super) const fn checksum_field(self) -> usize {
        self.transport_start() + if self.is_tcp() { 16 } else { 6 }
    }

    /// Writes the frame, with its checksums right, and returns its length.
    #[inline(never)]
    pub(super) fn write(self, buffer: &mut [u8], own: MacAddress) -> usize {
        let frame = &mut buffer[..self.headers() + self.payload];
        let (headers, payload) = frame.split_at_mut(self.headers());
        headers.fill(0);
        noise(payload, self.offset);
        let kind = if self.ipv6 { EthernetProtocol::Ipv6 } else { EthernetProtocol::Ipv4 };
        header(frame, own, own, kind.into());

        let [source, destination] = self.write_ip(&mut frame[HEADER_LEN..]);
        let segment = &mut frame[self.transport_start()..];
        let len = segment.len() as u16;
        if self.is_tcp() {
            let mut tcp = TcpPacket::new_unchecked(segment);
            tcp.set_src_port(DISCARD_PORT);
            tcp.set_dst_port(DISCARD_PORT);
            tcp.set_seq_number(TcpSeqNumber(self.offset as i32));
            tcp.set_header_len(20);
            tcp.set_ack(true);
            tcp.fill_checksum(&source, &destination);
        } else {
            let mut udp = UdpPacket::new_unchecked(segment);
            udp.set_src_port(DISCARD_PORT);
            udp.set_dst_port(DISCARD_PORT);
            udp.set_len(len);
            udp.fill_checksum(&source, &destination);
        }
        frame.len()
    }

    /// Returns the two addresses.
    fn write_ip(self, packet: &mut [u8]) -> [IpAddress; 2] {
        let protocol = if self.is_tcp() { IpProtocol::Tcp } else { IpProtocol::Udp };
        let len = packet.len() as u16;
        if self.ipv6 {
            let mut ip = Ipv6Packet::new_unchecked(packet);
            ip.set_version(6);
            ip.set_payload_len(len - 40);
            ip.set_next_header(protocol);
            ip.set_hop_limit(HOP_LIMIT);
            ip.set_src_addr(IPV6_ENDS[0]);
            ip.set_dst_addr(IPV6_ENDS[1]);
            return IPV6_ENDS.map(IpAddress::Ipv6);
        }
        let mut ip = Ipv4Packet::new_unchecked(packet);
        ip.set_version(4);
        ip.set_header_len(20);
        ip.set_total_len(len);
        ip.set_ident(self.id);
        ip.set_dont_frag(true);
        ip.set_hop_limit(HOP_LIMIT);
        ip.set_next_header(protocol);
        ip.set_src_addr(IPV4_ENDS[0]);
        ip.set_dst_addr(IPV4_ENDS[1]);
        ip.fill_checksum();
        IPV4_ENDS.map(IpAddress::Ipv4)
    }
}

impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, version) = (if self.is_tcp() { "TCP" } else { "UDP" }, 4 + 2 * self.ipv6 as u8);
        write!(f, "{name}/IPv{version} with {} bytes", self.payload)
    }
}
