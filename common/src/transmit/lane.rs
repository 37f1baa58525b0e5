//! One ring and the arena that goes with it.

use super::{Piece, TxRing};
use crate::ethernet::{MIN_FRAME_LEN, TAG_LEN, TYPE_OFFSET};
use crate::memory::Arena;
use crate::{Counters, Vlan};

/// What a token may come to ask for.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub(crate) bytes: usize,
    pub(crate) pieces: usize,
}

impl Need {
    pub(super) const NONE: Self = Self { bytes: 0, pieces: 0 };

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
    /// The last request that found no room, until one as large is granted.
    pub(super) refused: Need,
    pub(super) arena: Arena<T::Dma>,
    pub(super) ring: T,
}

impl<T: TxRing> Lane<T> {
    #[inline(never)]
    pub(super) fn new(ring: T, dma: &T::Dma) -> Self {
        let arena = Arena::new(dma.clone());
        Self { unannounced: false, finished: 0, refused: Need::NONE, arena, ring }
    }

    pub(super) fn has_pieces(&self, pieces: usize) -> bool {
        self.ring.capacity().saturating_sub(self.ring.in_flight()) >= pieces
    }

    pub(super) fn has(&self, need: Need) -> bool {
        self.has_pieces(need.pieces) && self.arena.fits(need.bytes + T::HEADROOM)
    }

    /// Lends `len` bytes of the next frame, or as many as there are.
    #[inline(always)]
    pub(super) fn frame(&mut self, len: usize) -> &mut [u8] {
        match self.ring.staging() {
            Some(staging) => staging.bytes(len),
            None if T::HEADROOM == 0 => self.arena.next_bytes(len),
            None => {
                let memory = self.arena.next_bytes(len.saturating_add(T::HEADROOM));
                memory.get_mut(T::HEADROOM..).unwrap_or_default()
            }
        }
    }

    /// Gives `len` bytes of that frame to the chip. Takes the tag if the chip cannot insert it.
    #[inline(always)]
    pub(super) fn commit(&mut self, len: usize, vlan: &mut Option<Vlan>) -> Piece {
        let memory = self.arena.next_bytes(T::HEADROOM + len);
        if let Some(staging) = self.ring.staging()
            && let Some(frame) = memory.get_mut(T::HEADROOM..T::HEADROOM + len)
            && let Some(staged) = staging.bytes(len).get(..len)
        {
            frame.copy_from_slice(staged);
        }
        let mut start = T::HEADROOM;
        if let Some(front) = T::HEADROOM.checked_sub(TAG_LEN)
            && let Some(vlan) = vlan.take()
            && let Some(header) = memory.get_mut(front..T::HEADROOM + TYPE_OFFSET)
        {
            header.copy_within(TAG_LEN.., 0);
            header[TYPE_OFFSET..].copy_from_slice(&vlan.tag());
            start = front;
        }
        let bus_address = self.arena.commit(T::HEADROOM + len).wrapping_add(start as u64);
        Piece { bus_address, len: T::HEADROOM + len - start }
    }

    #[cfg_attr(for_speed, inline(always))]
    #[cfg_attr(not(for_speed), inline(never))]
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
