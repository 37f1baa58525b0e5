//! Sharing a frame's transport checksum between the chip and software.

use super::{Offloads, Work};
use crate::ethernet::TAG_LEN;
use crate::packet::{Packet, TCP_CHECKSUM, UDP_CHECKSUM, set_word};
use crate::{Transport, Vlan};

/// What of a frame looks like an untagged one, and what the chip may do to that: nothing, if it
/// would have to look behind a tag.
pub(super) fn behind_tag<'a>(
    frame: &'a mut [u8],
    offloads: &'a Offloads,
) -> (&'a mut [u8], &'a Offloads) {
    const NONE: Offloads =
        Offloads { ipv4_checksum: false, ipv6_checksum: false, large_send: None };
    match Vlan::inside(frame) {
        Some(_) => (frame.get_mut(TAG_LEN..).unwrap_or_default(), &NONE),
        None => (frame, offloads),
    }
}

/// Readies the TCP or UDP checksum for the chip to finish, or finishes it where the chip cannot.
/// Fragments and other protocols are left alone.
pub(super) fn fill_transport(frame: &mut [u8], packet: &Packet, offloads: &Offloads) -> Work {
    let Some(transport) = packet.whole else {
        return Work::None;
    };
    let field = packet.transport
        + match transport {
            Transport::Tcp => TCP_CHECKSUM,
            Transport::Udp => UDP_CHECKSUM,
        };
    set_word(frame, field, packet.pseudo_header(frame, packet.segment_len()));

    // A chip may sum to the end of the frame, or to the end of the IP packet.
    let simple = packet.plain && packet.end == frame.len();
    let (offered, work) = match packet.ipv6 {
        false => (offloads.ipv4_checksum, Work::Ipv4Checksum(transport)),
        true => (offloads.ipv6_checksum, Work::Ipv6Checksum(transport)),
    };
    if simple && offered {
        return work;
    }
    // To UDP, zero means that there is no checksum.
    let checksum = match (!packet.segment_sum(frame, 0), transport) {
        (0, Transport::Udp) => 0xffff,
        (checksum, _) => checksum,
    };
    set_word(frame, field, checksum);
    Work::None
}
