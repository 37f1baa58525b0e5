//! Just enough of IP, TCP and UDP to find their checksums. Nothing here can panic.

use core::ops::Range;

use crate::checksum::Sum;
use crate::ethernet::{HEADER_LEN, TYPE_OFFSET};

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
#[cfg(any(feature = "smoltcp", feature = "embassy"))]
pub(crate) const TCP_FLAGS: usize = 13;
pub(crate) const TCP_CHECKSUM: usize = 16;
const UDP_HEADER_LEN: usize = 8;
const UDP_LEN: usize = 4;
pub(crate) const UDP_CHECKSUM: usize = 6;

/// A transport protocol whose checksum chips know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(clippy::exhaustive_enums, reason = "a driver must deal with each")]
pub enum Transport {
    /// TCP.
    Tcp,
    /// UDP.
    Udp,
}

/// A frame that claims to be IP but whose headers contradict its length.
pub(crate) struct Malformed;

/// Where an IP packet's parts lie in its frame. `HEADER_LEN <= transport <= end <= frame.len()`.
#[derive(Clone, Copy)]
pub(crate) struct Packet {
    pub(crate) ipv6: bool,
    pub(crate) protocol: u8,
    pub(crate) transport: usize,
    /// The end of what the transport's checksum covers.
    pub(crate) end: usize,
    /// The IPv4 flag and offset that make this a fragment; 0 if it is whole.
    fragment: u16,
    /// TCP or UDP, if the packet holds all of one.
    pub(crate) whole: Option<Transport>,
    /// No options and no extension headers: the only shape that chips are trusted with.
    pub(crate) plain: bool,
}

impl Packet {
    /// Finds the IP packet in an untagged `frame`.
    #[cfg_attr(for_speed, inline(always))]
    #[cfg_attr(not(for_speed), inline(never))]
    pub(crate) fn parse(frame: &[u8]) -> Result<Option<Self>, Malformed> {
        let ipv6 = match word(frame, TYPE_OFFSET) {
            TYPE_IPV4 => false,
            TYPE_IPV6 => true,
            _ => return Ok(None),
        };
        Self::parse_ip(frame, ipv6).map(Some).ok_or(Malformed)
    }

    #[cfg_attr(for_speed, inline(always))]
    fn parse_ip(frame: &[u8], ipv6: bool) -> Option<Self> {
        let header = frame.get(HEADER_LEN..)?.first_chunk::<IPV4_HEADER_LEN>()?;
        let (mut protocol, mut transport, mut end, mut fragment) =
            (header[IPV4_PROTOCOL], HEADER_LEN, HEADER_LEN, 0);
        let mut plain = true;
        if ipv6 && header[0] >> 4 == 6 {
            protocol = header[IPV6_NEXT_HEADER];
            transport += IPV6_HEADER_LEN;
            end = transport + usize::from(word(header, IPV6_PAYLOAD_LEN));
            // This stops at a routing or fragment header, which smoltcp passes nothing through.
            // Each turn moves at least eight bytes towards the end of the frame.
            while matches!(protocol, IPV6_HOP_BY_HOP | IPV6_DESTINATION_OPTIONS) {
                let units = *frame.get(transport + 1)?;
                protocol = *frame.get(transport)?;
                plain = false;
                transport += 8 * (usize::from(units) + 1);
            }
        } else if !ipv6 && (0x45..=0x4f).contains(&header[0]) {
            transport += usize::from(header[0] & 0x0f) * 4;
            plain = header[0] == 0x45;
            end += usize::from(word(header, IPV4_TOTAL_LEN));
            fragment = word(header, IPV4_FRAGMENT) & (IPV4_MORE_FRAGMENTS | IPV4_OFFSET_MASK);
        } else {
            return None;
        }

        let segment = frame.get(transport..end)?;
        let (whole, min, claimed) = match (protocol, fragment) {
            (TCP, 0) => (Some(Transport::Tcp), TCP_HEADER_LEN, tcp_header_len(segment)),
            (UDP, 0) => {
                let len = usize::from(word(segment, UDP_LEN));
                end = transport + len;
                (Some(Transport::Udp), UDP_HEADER_LEN, len)
            }
            _ => (None, 0, 0),
        };
        let packet = Self { ipv6, protocol, transport, end, fragment, whole, plain };
        (min..=segment.len()).contains(&claimed).then_some(packet)
    }

    /// A fragment's offset in bytes, and whether more follow it.
    pub(crate) fn fragment(&self) -> Option<(usize, bool)> {
        let offset = usize::from(self.fragment & IPV4_OFFSET_MASK) * 8;
        (self.fragment != 0).then_some((offset, self.fragment & IPV4_MORE_FRAGMENTS != 0))
    }

    /// The folded sum of the pseudo-header of a segment of `len` bytes.
    #[cfg_attr(for_speed, inline(always))]
    #[cfg_attr(not(for_speed), inline(never))]
    pub(crate) fn pseudo_header(&self, frame: &[u8], len: usize) -> u16 {
        let (from, to) = if self.ipv6 {
            (IPV6_ADDRESSES, IPV6_HEADER_LEN)
        } else {
            (IPV4_ADDRESSES, IPV4_HEADER_LEN)
        };
        sum(frame, HEADER_LEN + from..HEADER_LEN + to, u32::from(self.protocol) + len as u32)
    }

    pub(crate) fn segment_len(&self) -> usize {
        self.end - self.transport
    }

    /// The folded sum of the segment and `seed`.
    pub(crate) fn segment_sum(&self, frame: &[u8], seed: u16) -> u16 {
        sum(frame, self.transport..self.end, seed.into())
    }

    #[cfg_attr(for_speed, inline(always))]
    pub(crate) fn ipv4_header_sum(&self, frame: &[u8]) -> u16 {
        // The usual header is too short to be worth a call and a loop.
        #[cfg(for_speed)]
        if let Some(header) = frame.get(HEADER_LEN..self.transport)
            && header.len() == IPV4_HEADER_LEN
        {
            let words = header.as_chunks().0.iter().map(|word| u32::from_be_bytes(*word));
            return words.map(Sum::of_words).fold(Sum::default(), Sum::plus).fold();
        }
        sum(frame, HEADER_LEN..self.transport, 0)
    }

    pub(crate) fn fill_ipv4_checksum(&self, frame: &mut [u8]) {
        set_word(frame, HEADER_LEN + IPV4_CHECKSUM, 0);
        let checksum = !self.ipv4_header_sum(frame);
        set_word(frame, HEADER_LEN + IPV4_CHECKSUM, checksum);
    }
}

/// What a message with a right checksum sums to.
pub(crate) const VALID: u16 = 0xffff;

/// The folded sum of a part of `frame` and `seed`.
#[inline(never)]
fn sum(frame: &[u8], part: Range<usize>, seed: u32) -> u16 {
    Sum::of(frame.get(part).unwrap_or_default()).plus(Sum::of_words(seed)).fold()
}

pub(crate) fn tcp_header_len(segment: &[u8]) -> usize {
    segment.get(TCP_DATA_OFFSET).map_or(0, |byte| usize::from(byte >> 4) * 4)
}

/// The big-endian word at `at`, or 0 past the end.
pub(crate) fn word(bytes: &[u8], at: usize) -> u16 {
    match bytes.get(at..at.wrapping_add(2)) {
        Some(&[high, low]) => u16::from_be_bytes([high, low]),
        _ => 0,
    }
}

/// Stores a big-endian word at `at`, or nothing past the end.
pub(crate) fn set_word(bytes: &mut [u8], at: usize, value: u16) {
    if let Some([high, low]) = bytes.get_mut(at..at.wrapping_add(2)) {
        [*high, *low] = value.to_be_bytes();
    }
}
