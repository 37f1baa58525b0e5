//! Headers and checksums according to etherparse, which shares no code with the drivers.

use std::ops::Range;

use barewire_common::Checksums;
use etherparse::checksum::Sum16BitWords;
use etherparse::{
    EtherType, Ethernet2Slice, IpNumber, Ipv4HeaderSlice, Ipv6HeaderSlice, Ipv6RawExtHeaderSlice,
    SingleVlanSlice, TcpSlice, UdpSlice,
};

/// Where IP starts in an untagged frame.
pub const IP: usize = 14;

#[derive(Clone, Copy, Debug)]
pub enum Addresses {
    V4([u8; 4], [u8; 4]),
    V6([u8; 16], [u8; 16]),
}

#[derive(Debug)]
pub struct Packet {
    pub addresses: Addresses,
    pub protocol: IpNumber,
    /// What the transport's checksum covers.
    pub segment: Range<usize>,
    /// Of IPv4. An IPv6 fragment has its fragment header as the protocol.
    pub is_fragment: bool,
    /// It has no options and no extension headers.
    pub is_plain: bool,
}

/// The control information of a frame's outer tag.
pub fn tag(frame: &[u8]) -> Option<u16> {
    let ethernet = Ethernet2Slice::from_slice_without_fcs(frame).ok()?;
    let tag = SingleVlanSlice::from_slice(ethernet.payload_slice()).ok()?.to_header();
    let tci = u16::from(tag.pcp.value()) << 13
        | u16::from(tag.drop_eligible_indicator) << 12
        | tag.vlan_id.value();
    (ethernet.ether_type() == EtherType::VLAN_TAGGED_FRAME).then_some(tci)
}

/// The checksum of `bytes`, which is 0 if they hold a right one.
pub fn checksum(bytes: &[u8]) -> u16 {
    Sum16BitWords::new().add_slice(bytes).ones_complement().to_be()
}

impl Packet {
    /// The IP packet in an untagged frame, unless there is none or it is malformed.
    pub fn parse(frame: &[u8]) -> Option<Self> {
        let ethernet = Ethernet2Slice::from_slice_without_fcs(frame).ok()?;
        let mut packet = match ethernet.ether_type() {
            EtherType::IPV4 => Self::ipv4(frame)?,
            EtherType::IPV6 => Self::ipv6(frame)?,
            _ => return None,
        };
        let segment = frame.get(packet.segment.clone())?;
        if packet.is_whole(IpNumber::TCP) {
            TcpSlice::from_slice(segment).ok()?;
        } else if packet.is_whole(IpNumber::UDP) {
            // etherparse takes a length of 0 for that of a jumbogram, which no Ethernet carries.
            let udp = UdpSlice::from_slice(segment).ok().filter(|udp| udp.length() != 0)?;
            packet.segment.end = packet.segment.start + udp.slice().len();
        }
        Some(packet)
    }

    fn ipv4(frame: &[u8]) -> Option<Self> {
        let header = Ipv4HeaderSlice::from_slice(&frame[IP..]).ok()?;
        let start = IP + header.slice().len();
        Some(Self {
            addresses: Addresses::V4(header.source(), header.destination()),
            protocol: header.protocol(),
            segment: start..start + usize::from(header.payload_len().ok()?),
            is_fragment: header.is_fragmenting_payload(),
            is_plain: header.options().is_empty(),
        })
    }

    fn ipv6(frame: &[u8]) -> Option<Self> {
        const SKIPPED: [IpNumber; 2] =
            [IpNumber::IPV6_HEADER_HOP_BY_HOP, IpNumber::IPV6_DESTINATION_OPTIONS];
        let header = Ipv6HeaderSlice::from_slice(&frame[IP..]).ok()?;
        let (start, mut protocol) = (IP + header.slice().len(), header.next_header());
        let mut segment = start..start + usize::from(header.payload_length());
        while SKIPPED.contains(&protocol) {
            let extension = Ipv6RawExtHeaderSlice::from_slice(frame.get(segment.clone())?).ok()?;
            protocol = extension.next_header();
            segment.start += extension.slice().len();
        }
        let addresses = Addresses::V6(header.source(), header.destination());
        let is_plain = segment.start == start;
        Some(Self { addresses, protocol, segment, is_fragment: false, is_plain })
    }

    pub fn is_whole(&self, protocol: IpNumber) -> bool {
        self.protocol == protocol && !self.is_fragment
    }

    pub fn is_ipv4(&self) -> bool {
        matches!(self.addresses, Addresses::V4(..))
    }

    /// Where in the frame the transport's checksum is, if it has one that can be judged.
    pub fn checksum_field(&self) -> Option<usize> {
        let offset = match (self.protocol, self.is_ipv4()) {
            _ if self.is_fragment => return None,
            (IpNumber::TCP, _) => 16,
            (IpNumber::UDP, _) => 6,
            (IpNumber::ICMP, true) | (IpNumber::IPV6_ICMP, false) => 2,
            _ => return None,
        };
        Some(self.segment.start + offset)
    }

    /// Whether it is UDP that was sent without a checksum.
    pub fn is_unsummed(&self, frame: &[u8]) -> bool {
        let udp = UdpSlice::from_slice(&frame[self.segment.clone()]);
        self.is_whole(IpNumber::UDP) && udp.unwrap().checksum() == 0
    }

    /// What belongs in that field of TCP or UDP. For ICMP, what has to be added to it.
    fn transport_checksum(&self, frame: &[u8]) -> u16 {
        let segment = &frame[self.segment.clone()];
        let tcp = || TcpSlice::from_slice(segment).unwrap();
        let udp = || UdpSlice::from_slice(segment).unwrap().to_header();
        match (self.protocol, self.addresses) {
            (IpNumber::TCP, Addresses::V4(from, to)) => tcp().calc_checksum_ipv4(from, to).unwrap(),
            (IpNumber::TCP, Addresses::V6(from, to)) => tcp().calc_checksum_ipv6(from, to).unwrap(),
            (IpNumber::UDP, Addresses::V4(from, to)) => {
                udp().calc_checksum_ipv4_raw(from, to, &segment[8..]).unwrap()
            }
            (IpNumber::UDP, Addresses::V6(from, to)) => {
                udp().calc_checksum_ipv6_raw(from, to, &segment[8..]).unwrap()
            }
            (_, Addresses::V4(..)) => checksum(segment),
            (IpNumber(protocol), Addresses::V6(from, to)) => {
                let len = (segment.len() as u32).to_be_bytes();
                checksum(&[&from[..], &to, &len, &[0, 0, 0, protocol], segment].concat())
            }
        }
    }

    pub fn seal_header(&self, frame: &mut [u8]) {
        if self.is_ipv4() {
            set_word(frame, IP + 10, 0);
            set_word(frame, IP + 10, checksum(&frame[IP..self.segment.start]));
        }
    }

    pub fn seal_transport(&self, frame: &mut [u8]) {
        if let Some(field) = self.checksum_field().filter(|field| field + 2 <= self.segment.end) {
            set_word(frame, field, 0);
            set_word(frame, field, self.transport_checksum(frame));
        }
    }
}

pub fn word(bytes: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]])
}

pub fn set_word(bytes: &mut [u8], at: usize, value: u16) {
    bytes[at..][..2].copy_from_slice(&value.to_be_bytes());
}

/// Makes every checksum of an untagged frame right.
pub fn seal(frame: &mut [u8]) {
    if let Some(packet) = Packet::parse(frame) {
        packet.seal_header(frame);
        packet.seal_transport(frame);
    }
}

/// What software has to say of an untagged frame.
pub fn verdict(frame: &[u8]) -> Checksums {
    let Some(packet) = Packet::parse(frame) else {
        let is_ip = matches!(EtherType(word(frame, IP - 2)), EtherType::IPV4 | EtherType::IPV6);
        return if is_ip { Checksums::Bad } else { Checksums::Unknown };
    };
    if packet.is_ipv4() && checksum(&frame[IP..packet.segment.start]) != 0 {
        return Checksums::Bad;
    }
    let Some(field) = packet.checksum_field() else { return Checksums::Unknown };
    let right = match packet.protocol {
        _ if packet.is_unsummed(frame) && packet.is_ipv4() => return Checksums::Unknown,
        _ if packet.is_unsummed(frame) => false,
        // One's complement has two zeros.
        IpNumber::TCP | IpNumber::UDP => {
            packet.transport_checksum(frame) % 0xffff == word(frame, field) % 0xffff
        }
        _ => packet.transport_checksum(frame) == 0,
    };
    if right { Checksums::Good } else { Checksums::Bad }
}
