//! Finding and summing IP, TCP and UDP headers, as offload engines do.

use crate::ethernet::{TAG, TAG_TYPE, TYPE_AT};

pub(crate) const TCP: u8 = 6;
pub(crate) const UDP: u8 = 17;
pub(crate) const IPV4_HEADER: usize = 20;
pub(crate) const IPV6_HEADER: usize = 40;
pub(crate) const TCP_HEADER: usize = 20;
pub(crate) const UDP_HEADER: usize = 8;

/// Where the IP packet lies in a frame. The header is known to be there; `end` is only its claim.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub(crate) v6: bool,
    pub(crate) start: usize,
    pub(crate) payload: usize,
    pub(crate) end: usize,
    pub(crate) protocol: u8,
    pub(crate) fragment: bool,
}

impl Packet {
    /// Looks past one VLAN tag, but into no IPv6 extension header.
    pub(crate) fn find(frame: &[u8]) -> Option<Self> {
        let tagged = frame.get(TYPE_AT..TYPE_AT + 2)? == TAG_TYPE;
        let start = TYPE_AT + 2 + if tagged { TAG } else { 0 };
        let ip = frame.get(start..).filter(|ip| ip.len() >= IPV4_HEADER)?;
        let (v6, header, length, protocol, fragment) = match (get16(frame, start - 2), ip[0] >> 4) {
            (0x0800, 4) => {
                let header = usize::from(ip[0] & 0xf) * 4;
                (false, header, usize::from(get16(ip, 2)), ip[9], get16(ip, 6) & 0x3fff != 0)
            }
            (0x86dd, 6) => {
                (true, IPV6_HEADER, IPV6_HEADER + usize::from(get16(ip, 4)), ip[6], false)
            }
            _ => return None,
        };
        let packet =
            Self { v6, start, payload: start + header, end: start + length, protocol, fragment };
        (IPV4_HEADER..=ip.len()).contains(&header).then_some(packet)
    }

    pub(crate) fn has_options(&self) -> bool {
        !self.v6 && self.payload - self.start > IPV4_HEADER
    }

    /// The sum of the pseudo-header for `length` bytes of `protocol`.
    pub(crate) fn pseudo_sum(&self, frame: &[u8], protocol: u8, length: usize) -> u16 {
        let addresses = if self.v6 { 8..40 } else { 12..20 };
        sum(&frame[self.start..][addresses], u64::from(protocol) + length as u64)
    }

    /// Sets the IPv4 header checksum from the header's first `covered` bytes.
    pub(crate) fn fill_header_checksum(&self, frame: &mut [u8], covered: usize) {
        let header = &mut frame[self.start..][..covered];
        put16(header, 10, 0);
        put16(header, 10, !sum(header, 0));
    }
}

/// The shortest header of TCP or UDP, and where its checksum is.
pub(crate) fn transport_layout(protocol: u8) -> Option<(usize, usize)> {
    match protocol {
        TCP => Some((TCP_HEADER, 16)),
        UDP => Some((UDP_HEADER, 6)),
        _ => None,
    }
}

/// The one's complement sum of `start` and the big-endian words of `bytes`.
pub(crate) fn sum(bytes: &[u8], start: u64) -> u16 {
    // The sum does not care about byte order, and little-endian loads are what vectorises.
    let (words, rest) = bytes.as_chunks::<4>();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    let add = |total: u64, word: &[u8; 4]| total.wrapping_add(u32::from_le_bytes(*word).into());
    let swapped = add(words.iter().fold(0, add), &last);
    fold(u64::from(fold(swapped).swap_bytes()) + start)
}

fn fold(mut total: u64) -> u16 {
    while total > 0xffff {
        total = (total & 0xffff) + (total >> 16);
    }
    total as u16
}

pub(crate) fn get16(bytes: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]])
}

pub(crate) fn put16(bytes: &mut [u8], at: usize, value: u16) {
    bytes[at..at + 2].copy_from_slice(&value.to_be_bytes());
}
