//! IP packets for tests: built, bent and judged by etherparse, which the drivers do not use.

use std::ops::Range;

use etherparse::{
    IpFragOffset, Ipv4Header, NetSlice, PacketBuilder, SlicedPacket, TcpHeader, TransportSlice,
};
use smoltcp::wire::{IpAddress, Ipv4Address, Ipv6Address};

use crate::frames::{OURS, PEERS};

/// The port of every socket at both ends, and the identifier of echo requests.
pub const PORT: u16 = 5001;

/// A version of IP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ip {
    /// IPv4.
    V4,
    /// IPv6.
    V6,
}

/// What an IP packet carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// TCP.
    Tcp,
    /// UDP.
    Udp,
    /// An echo request.
    Icmp,
}

/// One end of the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The driver's.
    Ours,
    /// The other.
    Peer,
}

impl End {
    /// The end across the wire.
    pub const fn other(self) -> Self {
        match self {
            Self::Ours => Self::Peer,
            Self::Peer => Self::Ours,
        }
    }

    const fn ipv4(self) -> Ipv4Address {
        Ipv4Address::new(192, 0, 2, 1 + self as u8)
    }

    const fn ipv6(self) -> Ipv6Address {
        Ipv6Address::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1 + self as u16)
    }

    /// Its IP address.
    pub fn address(self, ip: Ip) -> IpAddress {
        match ip {
            Ip::V4 => self.ipv4().into(),
            Ip::V6 => self.ipv6().into(),
        }
    }
}

/// Every protocol over both versions.
pub fn kinds() -> impl Iterator<Item = (Ip, Protocol)> {
    let protocols = [Protocol::Tcp, Protocol::Udp, Protocol::Icmp];
    [Ip::V4, Ip::V6].into_iter().flat_map(move |ip| protocols.map(|protocol| (ip, protocol)))
}

fn ip_from(from: End, ip: Ip) -> etherparse::PacketBuilderStep<etherparse::IpHeaders> {
    let link = match from {
        End::Ours => PacketBuilder::ethernet2(OURS, PEERS),
        End::Peer => PacketBuilder::ethernet2(PEERS, OURS),
    };
    match ip {
        Ip::V4 => link.ipv4(from.ipv4().octets(), from.other().ipv4().octets(), 64),
        Ip::V6 => link.ipv6(from.ipv6().octets(), from.other().ipv6().octets(), 64),
    }
}

/// An unpadded frame with right checksums.
pub fn packet(from: End, ip: Ip, protocol: Protocol, payload: &[u8]) -> Vec<u8> {
    let (mut frame, start) = (Vec::new(), ip_from(from, ip));
    match (protocol, ip) {
        (Protocol::Tcp, _) => start.tcp(PORT, PORT, 1, 100).ack(1).write(&mut frame, payload),
        (Protocol::Udp, _) => start.udp(PORT, PORT).write(&mut frame, payload),
        (Protocol::Icmp, Ip::V4) => start.icmpv4_echo_request(PORT, 1).write(&mut frame, payload),
        (Protocol::Icmp, Ip::V6) => start.icmpv6_echo_request(PORT, 1).write(&mut frame, payload),
    }
    .expect("the payload should fit a packet");
    frame
}

/// A frame with this TCP header.
pub fn segment(from: End, ip: Ip, header: TcpHeader, payload: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    ip_from(from, ip).tcp_header(header).write(&mut frame, payload).expect("it should fit");
    frame
}

/// A UDP packet whose sum comes out as zero, and so is sent as `0xffff`.
pub fn udp_summing_to_ones(from: End, ip: Ip) -> Vec<u8> {
    let mut payload = [0; 40];
    let first = packet(from, ip, Protocol::Udp, &payload);
    payload[..2].copy_from_slice(&first[checksum_field(&first)]);
    let frame = packet(from, ip, Protocol::Udp, &payload);
    assert_eq!(frame[checksum_field(&frame)], [0xff, 0xff]);
    frame
}

#[track_caller]
fn parse(frame: &[u8]) -> SlicedPacket<'_> {
    SlicedPacket::from_ethernet(frame).expect("the frame should be well formed")
}

/// Where the IP packet's payload lies, if the frame holds one.
pub fn payload_range(frame: &[u8]) -> Option<Range<usize>> {
    let packet = parse(frame);
    let payload = packet.ip_payload()?.payload;
    let start = payload.as_ptr().addr() - frame.as_ptr().addr();
    Some(start..start + payload.len())
}

/// Where the checksum of TCP, UDP or ICMP lies.
pub fn checksum_field(frame: &[u8]) -> Range<usize> {
    let offset = match parse(frame).transport {
        Some(TransportSlice::Tcp(_)) => 16,
        Some(TransportSlice::Udp(_)) => 6,
        _ => 2,
    };
    let start = payload_range(frame).expect("the frame should hold IP").start + offset;
    start..start + 2
}

/// The TCP header and payload of `frame`, if it has them.
pub fn tcp_of(frame: &[u8]) -> Option<(TcpHeader, &[u8])> {
    match parse(frame).transport? {
        TransportSlice::Tcp(tcp) => Some((tcp.to_header(), tcp.payload())),
        _ => None,
    }
}

/// The IPv4 header of an untagged frame, if it has one.
pub fn ipv4_of(frame: &[u8]) -> Option<Ipv4Header> {
    (frame[12..14] == [0x08, 0x00])
        .then(|| Ipv4Header::from_slice(&frame[14..]).ok())?
        .map(|it| it.0)
}

/// An untagged IPv4 frame with a new `payload`, and its header changed by `edit`.
pub fn rebuilt(frame: &[u8], payload: &[u8], edit: impl FnOnce(&mut Ipv4Header)) -> Vec<u8> {
    let mut header = ipv4_of(frame).expect("the frame should hold IPv4");
    edit(&mut header);
    header.set_payload_len(payload.len()).expect("the payload should fit a packet");
    header.header_checksum = header.calc_header_checksum();
    [&frame[..14], &header.to_bytes(), payload].concat()
}

/// An untagged frame with eight bytes of IPv4 options, or of IPv6 hop-by-hop options.
pub fn with_options(frame: &[u8]) -> Vec<u8> {
    let Some(range) = payload_range(frame) else { return frame.to_vec() };
    if ipv4_of(frame).is_some() {
        // Router alert, and padding.
        let options = [0x94, 4, 0, 0, 1, 1, 1, 0];
        return rebuilt(frame, &frame[range], |header| header.options = options.into());
    }
    let padding = [frame[20], 0, 1, 4, 0, 0, 0, 0];
    let mut longer = [&frame[..54], &padding, &frame[range.clone()]].concat();
    longer[18..20].copy_from_slice(&(range.len() as u16 + 8).to_be_bytes());
    longer[20] = 0;
    longer
}

/// The fragment of an untagged IPv4 frame that has this `part` of its payload.
pub fn fragment(frame: &[u8], id: u16, part: Range<usize>) -> Vec<u8> {
    let payload = &frame[payload_range(frame).expect("the frame should hold IP")];
    rebuilt(frame, &payload[part.clone()], |header| {
        header.identification = id;
        header.dont_fragment = false;
        header.more_fragments = part.end < payload.len();
        header.fragment_offset = IpFragOffset::try_new(part.start as u16 / 8).expect("it fits");
    })
}

/// `frame` with a bit of its IP packet's last byte changed.
pub fn corrupted(frame: &[u8]) -> Vec<u8> {
    let mut copy = frame.to_vec();
    copy[payload_range(frame).expect("the frame should hold IP").end - 1] ^= 0x10;
    copy
}

/// Fails unless `frame` is fit for the wire: long enough, padded with zeros, every checksum right.
#[track_caller]
pub fn judge(frame: &[u8]) {
    assert!(frame.len() >= 60, "a runt of {} bytes left", frame.len());
    let Some(payload) = payload_range(frame) else { return };
    assert!(frame[payload.end..].iter().all(|&byte| byte == 0), "stale padding in {frame:02x?}");
    assert!(
        sums_are_right(frame),
        "a wrong checksum left in {:02x?}",
        &frame[..frame.len().min(96)]
    );
}

/// Whether `frame` holds a packet that [`judge`] would pass.
pub(crate) fn is_fit(frame: &[u8]) -> bool {
    let end = SlicedPacket::from_ethernet(frame).ok().and_then(|_| payload_range(frame));
    let padded = end.is_some_and(|it| frame[it.end..].iter().all(|&byte| byte == 0));
    frame.len() >= 60 && padded && sums_are_right(frame)
}

fn sums_are_right(frame: &[u8]) -> bool {
    let packet = parse(frame);
    match (&packet.net, &packet.transport) {
        (Some(NetSlice::Ipv4(ip)), transport) => {
            let ip = ip.header().to_header();
            let (from, to) = (ip.source, ip.destination);
            ip.header_checksum == ip.calc_header_checksum()
                && match transport {
                    Some(TransportSlice::Tcp(it)) => {
                        it.calc_checksum_ipv4(from, to) == Ok(it.checksum())
                    }
                    Some(TransportSlice::Udp(it)) => {
                        it.to_header().calc_checksum_ipv4(&ip, it.payload()) == Ok(it.checksum())
                    }
                    Some(TransportSlice::Icmpv4(it)) => {
                        it.icmp_type().calc_checksum(it.payload()) == it.checksum()
                    }
                    _ => ip.is_fragmenting_payload(),
                }
        }
        (Some(NetSlice::Ipv6(ip)), Some(transport)) => {
            let (from, to) = (ip.header().source(), ip.header().destination());
            match transport {
                TransportSlice::Tcp(it) => it.calc_checksum_ipv6(from, to) == Ok(it.checksum()),
                TransportSlice::Udp(it) => {
                    it.to_header().calc_checksum_ipv6_raw(from, to, it.payload())
                        == Ok(it.checksum())
                }
                TransportSlice::Icmpv6(it) => it.is_checksum_valid(from, to),
                _ => false,
            }
        }
        _ => false,
    }
}
