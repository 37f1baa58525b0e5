//! Checksums of TCP segments that arrive as IPv4 fragments.
//!
//! smoltcp has one switch for all TCP checksums. It is off, so that the chip's verdicts and our
//! faster loop count for something, and so smoltcp does not check what it reassembles either.
//! The fragments are therefore summed as they pass, in any order, and the one that would complete
//! a damaged segment is dropped.

use crate::ethernet::HEADER_LEN;
use crate::packet::{IPV4_HEADER_LEN, IPV4_ID, Packet, TCP, VALID, set_word, word};
use crate::{Counter, Counters};

/// A 1500-byte packet on a path with the smallest MTU makes 3.
const MAX_PIECES: usize = 8;

/// The one fragmented TCP segment that is being followed. All zeros is none.
pub(super) struct Fragments {
    /// Its addresses and its id on the wire.
    key: (u64, u16),
    /// The id that the stack sees. Each attempt at a segment gets a new one, so that the stack
    /// cannot finish an abandoned attempt with fragments that were never summed with it.
    alias: u16,
    sum: u16,
    /// 0 until the last fragment has come.
    total: u32,
    count: usize,
    /// The start and end of each of the first `count` pieces.
    pieces: [[u32; 2]; MAX_PIECES],
}

impl Fragments {
    pub(super) const NONE: Self =
        Self { key: (0, 0), alias: 0, sum: 0, total: 0, count: 0, pieces: [[0; 2]; MAX_PIECES] };

    /// Lets anything but a TCP fragment pass: the stack checks the rest after reassembly.
    #[inline(never)]
    pub(super) fn admit(
        &mut self,
        frame: &mut [u8],
        packet: &Packet,
        counters: &mut Counters,
    ) -> Result<(), Counter> {
        let (Some((offset, more)), TCP) = (packet.fragment(), packet.protocol) else {
            return Ok(());
        };
        let header = frame.first_chunk::<{ HEADER_LEN + IPV4_HEADER_LEN }>();
        let header = header.ok_or(Counter::RxMalformed)?;
        let addresses = header.last_chunk().map_or(0, |both| u64::from_ne_bytes(*both));
        let key = (addresses, word(header, HEADER_LEN + IPV4_ID));
        if self.count == 0 || self.key != key {
            // The stack has been given these, and can never complete them.
            counters.add(Counter::RxBadFragment, self.count as u64);
            (self.key, self.alias) = (key, self.alias.wrapping_add(1));
            (self.sum, self.total, self.count) = (0, 0, 0);
        }

        let piece = [offset as u32, (offset + packet.segment_len()) as u32];
        let received = self.place(piece, more).ok_or(Counter::RxBadFragment)?;
        let mut seed = self.sum;
        if received == self.total {
            let (sum, carry) = seed.overflowing_add(packet.pseudo_header(frame, received as usize));
            (seed, self.count) = (sum + u16::from(carry), 0);
        }
        self.sum = packet.segment_sum(frame, seed);
        if self.count == 0 && self.sum != VALID {
            return Err(Counter::RxBadChecksum);
        }
        set_word(frame, HEADER_LEN + IPV4_ID, self.alias);
        packet.fill_ipv4_checksum(frame);
        Ok(())
    }

    /// Keeps the pieces apart and inside the segment, so that their lengths, whose sum this
    /// returns, add up to the total exactly when the stack has it all.
    fn place(&mut self, [start, end]: [u32; 2], more: bool) -> Option<u32> {
        let total = if more { self.total } else { end };
        let limit = if total == 0 { u16::MAX.into() } else { total };
        if start == end || end > limit || (!more && self.total != 0) {
            return None;
        }
        let mut received = end - start;
        for &[old_start, old_end] in self.pieces.get(..self.count)? {
            if old_end > limit || (old_end > start && end > old_start) {
                return None;
            }
            received += old_end - old_start;
        }
        *self.pieces.get_mut(self.count)? = [start, end];
        (self.count, self.total) = (self.count + 1, total);
        Some(received)
    }
}
