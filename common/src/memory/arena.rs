//! Transmit memory.

use core::ptr::NonNull;

use super::Block;
use crate::platform::{Direction, Dma};

/// Frames start at multiples of this.
pub(crate) const ALIGN: usize = 8;

/// Bytes that frames take one after another, each in one piece, and give back in order.
///
/// The arena keeps no list of frames. The rings remember where each one starts, and tell it the
/// oldest when it runs short.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Arena<M> {
    block: Block<M>,
    /// Never more than the block has, nor less than `head + room`.
    size: usize,
    /// Where the next frame starts.
    head: usize,
    /// How many bytes from `head` on are known to be free.
    room: usize,
}

impl<M: Dma> Arena<M> {
    /// An arena that is empty until its [`block`](Self::block) is mapped.
    pub const fn new(dma: M) -> Self {
        Self { block: Block::empty(dma), size: 0, head: 0, room: 0 }
    }

    /// The block, for a [`Grant`](super::grant::Grant) to map or release. The arena has no room from
    /// then until its queue is started again.
    pub const fn block(&mut self) -> &mut Block<M> {
        (self.size, self.head, self.room) = (0, 0, 0);
        &mut self.block
    }

    pub(crate) const fn size(&self) -> usize {
        self.size
    }

    /// Empties the arena, and uses its block, up to `limit` bytes, from now on.
    pub(crate) fn reset(&mut self, limit: usize) {
        self.size = self.block.len.min(limit) / ALIGN * ALIGN;
        (self.head, self.room) = (0, self.size);
    }

    pub(crate) const fn head(&self) -> usize {
        self.head
    }

    /// Whether `len` bytes at the head are known to be free.
    pub(crate) const fn fits(&self, len: usize) -> bool {
        self.room >= len.next_multiple_of(ALIGN)
    }

    /// How far behind the head the frame at `start` is.
    pub(crate) const fn age(&self, start: usize) -> usize {
        let age = self.head.wrapping_sub(start);
        if start <= self.head { age } else { age.wrapping_add(self.size()) }
    }

    /// Frees everything before the frame at `oldest`, and moves to the front of the arena if
    /// `wanted` bytes fit only there.
    pub(crate) fn free_up_to(&mut self, oldest: Option<usize>, wanted: usize) {
        let Some(start) = oldest.map(|start| start.min(self.size)) else {
            (self.head, self.room) = (0, self.size);
            return;
        };
        // The head stops short of the oldest frame, or full would look like empty.
        let limit = start.saturating_sub(ALIGN);
        if start > self.head {
            self.room = limit.saturating_sub(self.head);
        } else if self.size - self.head < wanted && limit >= wanted {
            (self.head, self.room) = (0, limit);
        } else {
            self.room = self.size - self.head;
        }
    }

    fn next_range(&self, len: usize) -> NonNull<[u8]> {
        // SAFETY: the head is within `size`, and so within the block.
        let start = unsafe { self.block.start.add(self.head) };
        NonNull::slice_from_raw_parts(start, len.min(self.room))
    }

    /// Lends `len` bytes at the head, or as many as are free.
    pub(crate) fn next_bytes(&mut self, len: usize) -> &mut [u8] {
        // SAFETY: the range is inside the block, which is initialised and exclusively borrowed.
        // The chip is done with it.
        unsafe { self.next_range(len).as_mut() }
    }

    /// Gives the `len` bytes at the head to the chip, and returns their bus address.
    pub(crate) fn commit(&mut self, len: usize) -> u64 {
        let start = self.head;
        // SAFETY: the range is inside the mapped block. Lines shared with the frames beside it
        // are harmless, as the chip only reads here.
        unsafe { self.block.dma.sync_for_device(self.next_range(len), Direction::ToDevice) }
        let taken = len.next_multiple_of(ALIGN).min(self.room);
        self.head += taken;
        self.room -= taken;
        self.block.bus_address.wrapping_add(start as u64)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;
    use std::vec;

    use proptest::prelude::*;

    use super::*;
    use crate::memory::Region;
    use crate::memory::grant::{Grant, Part};
    use crate::platform::Coherent;

    const SIZE: usize = 4096;

    fn arena() -> Arena<Coherent> {
        // SAFETY: no card ever sees this memory.
        let dma = unsafe { Coherent::identity() };
        let regions = [8, SIZE + 16].map(|len| Region::from(vec![0; len].leak()));
        let mut arena = Arena::new(dma.clone());
        let parts = [Part::buffers(1, SIZE, 8)];
        Grant::new(dma, regions).map(u64::MAX, &parts, &mut [arena.block()]).unwrap();
        arena.reset(usize::MAX);
        arena
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn frames_in_flight_never_overlap_and_a_third_always_fits_beside_a_third(
            steps in prop::collection::vec((1..=SIZE / 3 - 16, 0..3usize), 1..200),
        ) {
            let mut arena = arena();
            let mut in_flight = VecDeque::<(usize, usize)>::new();
            for (len, completed) in steps {
                in_flight.drain(..completed.min(in_flight.len()));
                if !arena.fits(len) {
                    arena.free_up_to(in_flight.front().map(|frame| frame.0), len);
                }
                if !arena.fits(len) {
                    prop_assert!(in_flight.len() > 1);
                    continue;
                }
                let start = arena.head();
                prop_assert_eq!(arena.next_bytes(len).len(), len);
                prop_assert!(in_flight.iter().all(|&(at, n)| start >= at + n || start + len <= at));
                arena.commit(len);
                in_flight.push_back((start, len));
                let ages = in_flight.iter().map(|frame| arena.age(frame.0));
                prop_assert!(ages.rev().is_sorted_by(|younger, older| younger < older));
            }
        }
    }
}
