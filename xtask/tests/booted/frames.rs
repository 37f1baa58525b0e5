//! Frames made, damaged and read with etherparse, which shares nothing with the drivers.

use std::net::IpAddr;

use etherparse::{
    Icmpv6Type, IpFragOffset, IpHeaders, Ipv4Header, PacketBuilder, PacketBuilderStep,
    SlicedPacket, TcpHeader, TransportSlice,
};
pub(crate) use xtask::lab::{ETHERNET_LEN, MIN_FRAME_LEN, Mac, tag_of, tagged};
use xtask::lab::{experiment, noise};

pub(crate) const BROADCAST: Mac = [0xff; 6];
/// Where the payload of a plain IPv4 packet starts in its frame.
pub(crate) const IPV4_PAYLOAD: usize = ETHERNET_LEN + Ipv4Header::MIN_LEN;
/// Neighbour discovery takes no other.
const HOP_LIMIT: u8 = 255;

/// Who sends a packet to whom. The IP addresses are of one version.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub(crate) from: (Mac, IpAddr),
    pub(crate) to: (Mac, IpAddr),
}

macro_rules! built {
    ($builder:expr, $payload:expr) => {{
        let mut frame = Vec::new();
        $builder.write(&mut frame, $payload).unwrap();
        frame
    }};
}

impl Route {
    fn ip(self) -> PacketBuilderStep<IpHeaders> {
        let ethernet = PacketBuilder::ethernet2(self.from.0, self.to.0);
        match (self.from.1, self.to.1) {
            (IpAddr::V4(a), IpAddr::V4(b)) => ethernet.ipv4(a.octets(), b.octets(), HOP_LIMIT),
            (IpAddr::V6(a), IpAddr::V6(b)) => ethernet.ipv6(a.octets(), b.octets(), HOP_LIMIT),
            _ => panic!("{self:?} mixes IP versions"),
        }
    }

    pub(crate) fn is_ipv6(self) -> bool {
        self.to.1.is_ipv6()
    }

    /// Where the TCP, UDP or ICMP header starts in a frame.
    pub(crate) fn transport(self) -> usize {
        if self.is_ipv6() { ETHERNET_LEN + 40 } else { IPV4_PAYLOAD }
    }

    /// A datagram for the echo service.
    pub(crate) fn udp(self, payload: &[u8]) -> Vec<u8> {
        built!(self.ip().udp(40_000, 7), payload)
    }

    pub(crate) fn tcp(self, header: TcpHeader, payload: &[u8]) -> Vec<u8> {
        built!(self.ip().tcp_header(header), payload)
    }

    pub(crate) fn ping(self, payload: &[u8]) -> Vec<u8> {
        match self.is_ipv6() {
            true => built!(self.ip().icmpv6_echo_request(1, 1), payload),
            false => built!(self.ip().icmpv4_echo_request(1, 1), payload),
        }
    }

    pub(crate) fn icmpv6(self, message: Icmpv6Type, payload: &[u8]) -> Vec<u8> {
        built!(self.ip().icmpv6(message), payload)
    }
}

/// A frame of `len` bytes that is no IP packet. Its payload depends on `seed`.
pub(crate) fn plain(to: Mac, seed: usize, len: usize) -> Vec<u8> {
    experiment(to, &noise(seed, len - ETHERNET_LEN))
}

pub(crate) fn padded(frame: &[u8]) -> Vec<u8> {
    let mut frame = frame.to_vec();
    frame.resize(frame.len().max(MIN_FRAME_LEN), 0);
    frame
}

/// `frame` with one bit of the byte at `offset` wrong.
pub(crate) fn damaged(frame: &[u8], offset: usize) -> Vec<u8> {
    patched(frame, offset, &[frame[offset] ^ 0x10])
}

pub(crate) fn patched(frame: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut frame = frame.to_vec();
    frame[offset..][..bytes.len()].copy_from_slice(bytes);
    frame
}

/// A frame with the headers of the IPv4 `frame`, as `edit` leaves them, and a right header sum.
pub(crate) fn repacked(frame: &[u8], payload: &[u8], edit: impl Fn(&mut Ipv4Header)) -> Vec<u8> {
    let (mut header, _) = Ipv4Header::from_slice(&frame[ETHERNET_LEN..]).unwrap();
    header.set_payload_len(payload.len()).unwrap();
    edit(&mut header);
    header.header_checksum = header.calc_header_checksum();
    [&frame[..ETHERNET_LEN], &header.to_bytes(), payload].concat()
}

/// The IPv4 `frame` with options in its header.
pub(crate) fn with_ip_options(frame: &[u8]) -> Vec<u8> {
    repacked(frame, &frame[IPV4_PAYLOAD..], |header| {
        header.options = [1, 1, 1, 0].into();
        header.total_len += 4;
    })
}

/// The IPv4 `frame` as three fragments.
pub(crate) fn fragments(frame: &[u8], id: u16) -> [Vec<u8>; 3] {
    let payload = &frame[IPV4_PAYLOAD..];
    let size = payload.len().div_ceil(3).next_multiple_of(8);
    [0, 1, 2].map(|index| {
        repacked(frame, payload.chunks(size).nth(index).unwrap(), |header| {
            header.identification = id;
            header.dont_fragment = false;
            header.more_fragments = index < 2;
            header.fragment_offset = IpFragOffset::try_new((index * size / 8) as u16).unwrap();
        })
    })
}

/// The header and payload of a frame that is a whole TCP segment.
pub(crate) fn tcp_segment(frame: &[u8]) -> Option<(TcpHeader, &[u8])> {
    match SlicedPacket::from_ethernet(frame).ok()?.transport? {
        TransportSlice::Tcp(tcp) => Some((tcp.to_header(), tcp.payload())),
        _ => None,
    }
}

/// The payload of a frame that is a whole UDP datagram or the answer to a ping.
pub(crate) fn echoed_payload(frame: &[u8]) -> Option<&[u8]> {
    match SlicedPacket::from_ethernet(frame).ok()?.transport? {
        TransportSlice::Udp(udp) => Some(udp.payload()),
        TransportSlice::Icmpv4(icmp) if icmp.type_u8() == 0 => Some(icmp.payload()),
        TransportSlice::Icmpv6(icmp) if icmp.type_u8() == 129 => Some(icmp.payload()),
        _ => None,
    }
}
