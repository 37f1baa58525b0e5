//! The few things that every MAC knows about a frame.

use std::time::Duration;

use crate::Speed;

pub(crate) type Address = [u8; 6];

pub(crate) const BROADCAST: Address = [0xff; 6];
pub(crate) const HEADER: usize = 14;
pub(crate) const FCS: usize = 4;
pub(crate) const TAG: usize = 4;
/// Where the type field is, or else a tag.
pub(crate) const TYPE_AT: usize = 12;
pub(crate) const TAG_TYPE: [u8; 2] = [0x81, 0x00];
/// Without the FCS.
pub(crate) const MIN_FRAME: usize = 60;

const PAUSE_GROUP: Address = [0x01, 0x80, 0xc2, 0, 0, 0x01];
const PAUSE_TYPE_AND_OPCODE: [u8; 4] = [0x88, 0x08, 0x00, 0x01];

/// An IEEE 802.3x pause frame that asks for `quanta` times 512 bits of silence.
pub fn pause_frame(source: [u8; 6], quanta: u16) -> Vec<u8> {
    let mut frame =
        [&PAUSE_GROUP[..], &source, &PAUSE_TYPE_AND_OPCODE, &quanta.to_be_bytes()].concat();
    frame.resize(MIN_FRAME, 0);
    frame
}

/// The time that `frame` asks for, if it is a pause frame.
pub fn pause_quanta(frame: &[u8]) -> Option<u16> {
    let head = frame.first_chunk::<18>()?;
    (head[..6] == PAUSE_GROUP && head[12..16] == PAUSE_TYPE_AND_OPCODE)
        .then(|| u16::from_be_bytes([head[16], head[17]]))
}

pub(crate) fn pause_time(quanta: u16, speed: Speed) -> Duration {
    Duration::from_nanos(u64::from(quanta) * 512_000_000_000 / speed.bits_per_second())
}

/// The FCS as it follows the frame.
pub(crate) fn fcs(frame: &[u8]) -> [u8; FCS] {
    crc32fast::hash(frame).to_le_bytes()
}

/// Six bytes of ones and sixteen copies of the address, anywhere in the frame.
pub(crate) fn is_magic_packet(frame: &[u8], address: Address) -> bool {
    frame
        .windows(17 * 6)
        .any(|run| run[..6] == BROADCAST && run[6..].chunks(6).all(|copy| copy == address))
}
