//! Checksums of TCP segments that arrive as IPv4 fragments.
//!
//! smoltcp has one switch for all TCP checksums. It is off, so that the chip's verdicts and our
//! faster loop count for something, and so smoltcp does not check what it reassembles either.
//! The fragments are therefore summed as they pass, in any order, and the one that would complete
//! a damaged segment is dropped.

use core::ops::Range;

use crate::Counter;
use crate::checksum::Sum;
use crate::packet::{IPV4_ID, Packet, TCP, set_word, word};

/// A 1500-byte packet on a path with the smallest MTU makes 3.
const MAX_PIECES: usize = 8;

/// The one fragmented TCP segment that is being followed.
pub(super) struct Fragments {
    /// Its addresses and its id on the wire.
    key: ([u8; 8], u16),
    /// The id that the stack sees. Each attempt at a segment gets a new one, so that the stack
    /// cannot finish an abandoned attempt with fragments that were never summed with it.
    alias: u16,
    pieces: heapless::Vec<Range<u32>, MAX_PIECES, u8>,
    /// Known once the last fragment has come.
    total: Option<u32>,
    sum: Sum,
}

impl Fragments {
    pub(super) fn new() -> Self {
        let pieces = heapless::Vec::new();
        Self { key: ([0; 8], 0), alias: 0, pieces, total: None, sum: Sum::default() }
    }

    /// Lets anything but a TCP fragment pass: the stack checks the rest after reassembly.
    pub(super) fn admit(&mut self, frame: &mut [u8], packet: &Packet) -> Result<(), Counter> {
        let (Some((offset, more)), TCP) = (packet.fragment(), packet.protocol) else {
            return Ok(());
        };
        let addresses = packet.addresses(frame).try_into().unwrap_or_default();
        let key = (addresses, word(frame, packet.network + IPV4_ID));
        if self.pieces.is_empty() || self.key != key {
            *self = Self { key, alias: self.alias.wrapping_add(1), ..Self::new() };
        }

        let bytes = packet.segment(frame);
        self.place(offset as u32..(offset + bytes.len()) as u32, more)?;
        self.sum = self.sum.plus(Sum::of(bytes));
        let received: u32 = self.pieces.iter().map(|piece| piece.end - piece.start).sum();
        if self.total == Some(received) {
            self.pieces.clear();
            if !self.sum.plus(packet.pseudo_header(frame, received as usize)).is_valid() {
                return Err(Counter::RxBadChecksum);
            }
        }
        set_word(frame, packet.network + IPV4_ID, self.alias);
        packet.fill_ipv4_checksum(frame);
        Ok(())
    }

    /// Keeps the pieces apart and inside the segment, so that their lengths add up to the total
    /// exactly when the stack has it all.
    fn place(&mut self, new: Range<u32>, more: bool) -> Result<(), Counter> {
        let total = if more { self.total } else { Some(new.end) };
        let end = total.unwrap_or(u16::MAX.into());
        let fits =
            |old: &Range<u32>| old.end <= end && (old.end <= new.start || new.end <= old.start);
        let sound = !new.is_empty()
            && new.end <= end
            && (more || self.total.is_none())
            && self.pieces.iter().all(fits);
        if !sound || self.pieces.push(new).is_err() {
            return Err(Counter::RxBadFragment);
        }
        self.total = total;
        Ok(())
    }
}
