//! Checksums of one received frame.

use super::Checksums;
use crate::Transport;
use crate::packet::{ICMP, ICMPV6, Packet, TCP, UDP, UDP_CHECKSUM, VALID, word};

/// Judges a packet. A chip's "good" counts only for a plain, whole packet of the protocol that it
/// named. Its "bad" never counts, since some chips say that of a right UDP sum of `0xffff`.
#[cfg_attr(for_speed, inline(always))]
pub(super) fn verify(frame: &[u8], packet: &Packet, chip_verified: Option<Transport>) -> Checksums {
    let transport = packet.whole;
    let unsummed =
        transport == Some(Transport::Udp) && word(frame, packet.transport + UDP_CHECKSUM) == 0;
    if chip_verified.is_some() && chip_verified == transport && packet.plain && !unsummed {
        return Checksums::GoodByChip;
    }
    if !packet.ipv6 && packet.ipv4_header_sum(frame) != VALID {
        return Checksums::Bad;
    }
    let pseudo_header = match (packet.protocol, packet.ipv6) {
        _ if packet.fragment().is_some() => return Checksums::Unknown,
        (UDP, false) if unsummed => return Checksums::Unknown,
        // IPv6 forbids it, and smoltcp would let it through.
        (UDP, true) if unsummed => return Checksums::Bad,
        (TCP | UDP, _) | (ICMPV6, true) => packet.pseudo_header(frame, packet.segment_len()),
        (ICMP, false) => 0,
        _ => return Checksums::Unknown,
    };
    match packet.segment_sum(frame, pseudo_header) == VALID {
        true => Checksums::Good,
        false => Checksums::Bad,
    }
}
