//! Checksums. The DMA channels add up all from the IP header on, and firmware does the rest.

use super::info::{BufferFlags, RingFlags};
use crate::ethernet::{HEADER, TYPE_AT};
use crate::packet::{IPV4_HEADER, Packet, get16, put16, sum, transport_layout};

const SNAP_IPV4: [u8; 8] = [0xaa, 0xaa, 0x03, 0, 0, 0, 0x08, 0x00];
const LONGEST_802_3: u16 = 1500;

/// IPv4 right after the addresses, or inside SNAP if the ring asks for that. A tag hides it.
pub(super) fn find_ipv4(frame: &[u8], ring: RingFlags) -> Option<Packet> {
    let in_snap = ring.contains(RingFlags::SNAP)
        && frame.get(HEADER..)?.starts_with(&SNAP_IPV4)
        && get16(frame, TYPE_AT) <= LONGEST_802_3;
    let skip = if in_snap { SNAP_IPV4.len() } else { 0 };
    let packet = Packet::find(&frame[skip..]).filter(|ip| !ip.v6 && ip.start == HEADER)?;
    Some(Packet {
        start: packet.start + skip,
        payload: packet.payload + skip,
        end: packet.end + skip,
        ..packet
    })
}

/// A right IP header adds nothing to this sum, and a wrong one spoils it.
fn transport_sum(frame: &[u8], packet: &Packet, ring: RingFlags, length: usize) -> u16 {
    let pseudo = if ring.contains(RingFlags::NO_PSEUDO_HEADER) {
        0
    } else {
        packet.pseudo_sum(frame, packet.protocol, length)
    };
    sum(&frame[packet.start..], pseudo.into())
}

/// The flags and the checksum word for a frame of which the first buffer got `stored`.
pub(super) fn receive_sums(stored: &[u8], ring: RingFlags) -> (BufferFlags, u32) {
    let Some(packet) = find_ipv4(stored, ring) else { return (BufferFlags::empty(), 0) };
    let mut flags = BufferFlags::from_bits_truncate((ring & RingFlags::SUMS).bits());
    let header = sum(&stored[packet.start..packet.payload], 0);
    let transport = if transport_layout(packet.protocol).is_some() {
        transport_sum(stored, &packet, ring, packet.end.saturating_sub(packet.payload))
    } else {
        flags -= BufferFlags::TRANSPORT_SUM;
        0
    };
    (flags, u32::from(header) << 16 | u32::from(transport))
}

/// Whatever the field held goes into the sum.
pub(super) fn fill_ip_sum(frame: &mut [u8], ring: RingFlags) {
    if let Some(packet) = find_ipv4(frame, ring) {
        let header = &mut frame[packet.start..packet.payload];
        put16(header, 10, !sum(header, 0));
    }
}

/// Sums `frames` to their ends, padding and all, into the first. A result of 0 stays 0.
pub(super) fn fill_transport_sum(frames: &mut [&mut [u8]], ring: RingFlags) -> Option<()> {
    let (first, rest) = frames.split_first_mut()?;
    let packet = find_ipv4(first, ring)?;
    let field = packet.payload + transport_layout(packet.protocol)?.1;
    let (mut length, mut others) = (packet.end.saturating_sub(packet.payload), 0);
    for frame in rest {
        length += frame.len().saturating_sub(packet.start + IPV4_HEADER);
        others = sum(frame.get(packet.start..)?, others.into());
    }
    let total = sum(&others.to_be_bytes(), transport_sum(first, &packet, ring, length).into());
    put16(first.get_mut(field..field + 2)?, 0, !total);
    Some(())
}
