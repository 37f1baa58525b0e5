//! The word that the chip puts before each frame in the ring.

use barewire_common::Counter;

const RECEIVED: u32 = 1 << 0;
const MISALIGNED: u32 = 1 << 1;
const BAD_CRC: u32 = 1 << 2;
const LONG: u32 = 1 << 3;
const RUNT: u32 = 1 << 4;
const BAD_SYMBOL: u32 = 1 << 5;
const DAMAGED: u32 = MISALIGNED | BAD_CRC | RUNT | BAD_SYMBOL;

const SHORTEST: usize = 8;
/// Above this, the chip sets [`LONG`].
const LONGEST: usize = 4096;
/// Stands in for the length while the frame is still being copied.
const UNFINISHED: usize = 0xfff0;

/// Status in the low half, and the length with the FCS in the high half.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Header(pub(super) u32);

impl Header {
    pub(super) const BYTES: usize = 4;

    pub(super) const fn len(self) -> usize {
        (self.0 >> 16) as usize
    }

    /// From this header to the next.
    pub(super) const fn stride(self) -> usize {
        Self::BYTES + self.len().next_multiple_of(Self::BYTES)
    }

    pub(super) const fn is_unfinished(self) -> bool {
        self.len() == UNFINISHED
    }

    /// Whether reception can go on behind this frame, of which the chip has written no more than
    /// `stored` bytes. It is said to hang after a frame that it calls long.
    pub(super) const fn is_sound(self, stored: usize) -> bool {
        let has_status = self.0 & LONG == 0 && self.0 & (RECEIVED | DAMAGED) != 0;
        has_status && self.len() >= SHORTEST && self.stride() <= stored
    }

    /// Whether it looks like a header by itself. Few words of a frame's payload do.
    pub(super) const fn is_credible(self) -> bool {
        self.is_sound(Self::BYTES + LONGEST)
    }

    /// What a header that is not sound counts as.
    pub(super) const fn cause_of_restart(self, stored: usize) -> Counter {
        match self.0 & LONG != 0 && self.len() > LONGEST && self.stride() <= stored {
            true => Counter::RxOversize,
            false => Counter::RxBadDescriptor,
        }
    }

    pub(super) const fn damage(self) -> Option<Counter> {
        match self.0 & DAMAGED {
            0 => None,
            bits if bits & RUNT != 0 => Some(Counter::RxRunt),
            bits if bits & (MISALIGNED | BAD_SYMBOL) != 0 => Some(Counter::RxFrameError),
            _ => Some(Counter::RxCrcError),
        }
    }
}
