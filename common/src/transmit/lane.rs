//! One ring and the arena that goes with it.

use super::TxRing;
use crate::Counters;
use crate::ethernet::MIN_FRAME_LEN;
use crate::memory::Arena;

/// What a token may come to ask for.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub(crate) bytes: usize,
    pub(crate) pieces: usize,
}

impl Need {
    pub(crate) fn frame(len: usize) -> Self {
        Self { bytes: len.max(MIN_FRAME_LEN), pieces: 1 }
    }
}

/// Which of the two lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Normal,
    Urgent,
}

/// A ring, and the arena that its frames are normally written to.
// In this order, the small fields are within reach of short instructions.
#[repr(C)]
pub(super) struct Lane<T: TxRing> {
    /// Frames were pushed since the doorbell last rang.
    pub(super) unannounced: bool,
    /// The pieces that the ring has finished, wrapping.
    pub(super) finished: u32,
    pub(super) arena: Arena<T::Dma>,
    pub(super) ring: T,
}

impl<T: TxRing> Lane<T> {
    pub(super) fn has_pieces(&self, pieces: usize) -> bool {
        self.ring.in_flight() + pieces <= self.ring.capacity()
    }

    pub(super) fn has(&self, need: Need) -> bool {
        self.has_pieces(need.pieces) && self.arena.room() >= need.bytes
    }

    #[inline(never)]
    pub(super) fn announce(&mut self) {
        if core::mem::take(&mut self.unannounced) {
            self.ring.ring_doorbell();
        }
    }

    #[inline(never)]
    pub(super) fn reclaim(&mut self, counters: &mut Counters) {
        let before = self.ring.in_flight();
        self.ring.reclaim(counters);
        self.finished = self.finished.wrapping_add((before - self.ring.in_flight()) as u32);
    }
}
