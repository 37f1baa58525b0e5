//! Just enough of IP, TCP and UDP to find their checksums. Nothing here can panic.

use crate::checksum::Sum;
use crate::ethernet::{HEADER_LEN, TAG_LEN, Vlan};

const TYPE_IPV4: u16 = 0x0800;
const TYPE_IPV6: u16 = 0x86dd;

pub(crate) const IPV4_HEADER_LEN: usize = 20;
pub(crate) const IPV4_TOTAL_LEN: usize = 2;
pub(crate) const IPV4_ID: usize = 4;
const IPV4_FRAGMENT: usize = 6;
const IPV4_MORE_FRAGMENTS: u16 = 0x2000;
const IPV4_OFFSET_MASK: u16 = 0x1fff;
const IPV4_PROTOCOL: usize = 9;
const IPV4_CHECKSUM: usize = 10;
const IPV4_ADDRESSES: usize = 12;

const IPV6_HEADER_LEN: usize = 40;
const IPV6_PAYLOAD_LEN: usize = 4;
const IPV6_NEXT_HEADER: usize = 6;
const IPV6_ADDRESSES: usize = 8;
const IPV6_HOP_BY_HOP: u8 = 0;
const IPV6_DESTINATION_OPTIONS: u8 = 60;

pub(crate) const ICMP: u8 = 1;
pub(crate) const TCP: u8 = 6;
pub(crate) const UDP: u8 = 17;
pub(crate) const ICMPV6: u8 = 58;

pub(crate) const TCP_HEADER_LEN: usize = 20;
pub(crate) const TCP_DATA_OFFSET: usize = 12;
#[cfg(feature = "smoltcp")]
pub(crate) const TCP_FLAGS: usize = 13;
pub(crate) const TCP_CHECKSUM: usize = 16;
const UDP_HEADER_LEN: usize = 8;
const UDP_LEN: usize = 4;
pub(crate) const UDP_CHECKSUM: usize = 6;

/// A transport protocol whose checksum chips know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Transport {
    /// TCP.
    Tcp,
    /// UDP.
    Udp,
}

/// A frame that claims to be IP but whose headers contradict its length.
pub(crate) struct Malformed;

/// Where an IP packet's parts lie in its frame. `network <= transport <= end <= frame.len()`.
#[derive(Clone, Copy)]
pub(crate) struct Packet {
    pub(crate) ipv6: bool,
    pub(crate) protocol: u8,
    pub(crate) network: usize,
    pub(crate) transport: usize,
    /// The end of what the transport's checksum covers.
    pub(crate) end: usize,
    /// The IPv4 flag and offset that make this a fragment; 0 if it is whole.
    fragment: u16,
}

impl Packet {
    /// Finds the IP packet in `frame`, behind at most one tag.
    pub(crate) fn parse(frame: &[u8]) -> Result<Option<Self>, Malformed> {
        let network = HEADER_LEN + if Vlan::inside(frame).is_some() { TAG_LEN } else { 0 };
        let packet = match word(frame, network - 2) {
            TYPE_IPV4 => Self::parse_ipv4(frame, network),
            TYPE_IPV6 => Self::parse_ipv6(frame, network),
            _ => return Ok(None),
        };
        packet.and_then(|packet| packet.bounded(frame)).map(Some).ok_or(Malformed)
    }

    fn parse_ipv4(frame: &[u8], network: usize) -> Option<Self> {
        let header = frame.get(network..)?.first_chunk::<IPV4_HEADER_LEN>()?;
        let header_len = usize::from(header[0] & 0x0f) * 4;
        (header[0] >> 4 == 4 && header_len >= IPV4_HEADER_LEN).then_some(Self {
            ipv6: false,
            protocol: header[IPV4_PROTOCOL],
            network,
            transport: network + header_len,
            end: network + usize::from(word(header, IPV4_TOTAL_LEN)),
            fragment: word(header, IPV4_FRAGMENT) & (IPV4_MORE_FRAGMENTS | IPV4_OFFSET_MASK),
        })
    }

    /// Stops at a routing or fragment header, which smoltcp passes nothing through.
    fn parse_ipv6(frame: &[u8], network: usize) -> Option<Self> {
        let header = frame.get(network..)?.first_chunk::<IPV6_HEADER_LEN>()?;
        let mut transport = network + IPV6_HEADER_LEN;
        let end = transport + usize::from(word(header, IPV6_PAYLOAD_LEN));
        let mut protocol = header[IPV6_NEXT_HEADER];
        // Each turn moves at least eight bytes towards the end of the frame.
        while matches!(protocol, IPV6_HOP_BY_HOP | IPV6_DESTINATION_OPTIONS) {
            let &[next, units] = frame.get(transport..)?.first_chunk()?;
            protocol = next;
            transport += 8 * (usize::from(units) + 1);
        }
        let packet = Self { ipv6: true, protocol, network, transport, end, fragment: 0 };
        (header[0] >> 4 == 6).then_some(packet)
    }

    /// Checks the lengths against the frame, and the transport's header against the lengths.
    fn bounded(mut self, frame: &[u8]) -> Option<Self> {
        let segment = frame.get(self.transport..self.end)?;
        let (min, claimed) = match self.whole_transport() {
            Some(Transport::Tcp) => (TCP_HEADER_LEN, tcp_header_len(segment)),
            Some(Transport::Udp) => {
                let len = usize::from(word(segment, UDP_LEN));
                self.end = self.transport + len;
                (UDP_HEADER_LEN, len)
            }
            None => (0, 0),
        };
        (min..=segment.len()).contains(&claimed).then_some(self)
    }

    /// TCP or UDP, if the packet holds all of one.
    pub(crate) fn whole_transport(&self) -> Option<Transport> {
        match (self.protocol, self.fragment) {
            (TCP, 0) => Some(Transport::Tcp),
            (UDP, 0) => Some(Transport::Udp),
            _ => None,
        }
    }

    /// A fragment's offset in bytes, and whether more follow it.
    pub(crate) fn fragment(&self) -> Option<(usize, bool)> {
        let offset = usize::from(self.fragment & IPV4_OFFSET_MASK) * 8;
        (self.fragment != 0).then_some((offset, self.fragment & IPV4_MORE_FRAGMENTS != 0))
    }

    /// No tag, no options, no extension headers: the only shape that chips are trusted with.
    pub(crate) fn is_plain(&self) -> bool {
        self.transport == HEADER_LEN + if self.ipv6 { IPV6_HEADER_LEN } else { IPV4_HEADER_LEN }
    }

    pub(crate) fn segment<'a>(&self, frame: &'a [u8]) -> &'a [u8] {
        frame.get(self.transport..self.end).unwrap_or_default()
    }

    /// Source, then destination.
    pub(crate) fn addresses<'a>(&self, frame: &'a [u8]) -> &'a [u8] {
        let (from, to) = match self.ipv6 {
            true => (IPV6_ADDRESSES, IPV6_HEADER_LEN),
            false => (IPV4_ADDRESSES, IPV4_HEADER_LEN),
        };
        frame.get(self.network + from..self.network + to).unwrap_or_default()
    }

    /// The sum of the pseudo-header of a segment of `len` bytes.
    pub(crate) fn pseudo_header(&self, frame: &[u8], len: usize) -> Sum {
        Sum::of(self.addresses(frame))
            .plus(Sum::of_word(self.protocol.into()))
            .plus(Sum::of_word(len as u16))
    }

    pub(crate) fn ipv4_header_sum(&self, frame: &[u8]) -> Sum {
        Sum::of(frame.get(self.network..self.transport).unwrap_or_default())
    }

    pub(crate) fn fill_ipv4_checksum(&self, frame: &mut [u8]) {
        set_word(frame, self.network + IPV4_CHECKSUM, 0);
        let checksum = !self.ipv4_header_sum(frame).fold();
        set_word(frame, self.network + IPV4_CHECKSUM, checksum);
    }
}

pub(crate) fn tcp_header_len(segment: &[u8]) -> usize {
    segment.get(TCP_DATA_OFFSET).map_or(0, |byte| usize::from(byte >> 4) * 4)
}

/// The big-endian word at `at`, or 0 past the end.
pub(crate) fn word(bytes: &[u8], at: usize) -> u16 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |pair| u16::from_be_bytes(*pair))
}

/// Stores a big-endian word at `at`, or nothing past the end.
pub(crate) fn set_word(bytes: &mut [u8], at: usize, value: u16) {
    if let Some(pair) = bytes.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
        *pair = value.to_be_bytes();
    }
}
