//! Memory that a chip fills with frames and their headers, one straight after another.

use core::ptr::NonNull;

use super::Block;
use crate::platform::{Dma, Field};

/// Bytes that the CPU and the chip both write, side by side. Like descriptors, they must be
/// uncached or coherent, and so need no upkeep.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stream<M>(Block<M>);

impl<M: Dma> Stream<M> {
    /// A stream that is empty until its [`block`](Self::block) is mapped.
    pub const fn new(dma: M) -> Self {
        Self(Block::empty(dma))
    }

    /// Where the card finds the first byte.
    pub const fn bus_address(&self) -> u64 {
        self.0.bus_address
    }

    /// The platform, for its barriers.
    pub const fn dma(&self) -> &M {
        &self.0.dma
    }

    /// The block, for a [`Grant`](super::grant::Grant) to map or release.
    pub const fn block(&mut self) -> &mut Block<M> {
        &mut self.0
    }

    /// Loads the aligned word that holds byte `offset`, as it lies in memory. 0 beyond the end.
    pub fn load(&self, offset: usize) -> u32 {
        self.word(offset).map_or(0, |word| self.0.dma.load32(word))
    }

    /// Stores that word, unless it is beyond the end.
    pub fn store(&mut self, offset: usize, value: u32) {
        if let Some(word) = self.word(offset) {
            // SAFETY: the word is inside the block, which is mapped.
            unsafe { self.0.dma.store32(word, value) };
        }
    }

    /// Lends `len` bytes from `offset` on, or as many as there are.
    pub fn bytes(&mut self, offset: usize, len: usize) -> &mut [u8] {
        // SAFETY: the range is inside the block, which is initialised and exclusively borrowed.
        // The driver, which has been vouched for, lends only what the chip has handed back.
        unsafe { self.range(offset, len).as_mut() }
    }

    /// Copies the first `len` bytes to `offset`, or as many as fit.
    pub fn copy_front_to(&mut self, offset: usize, len: usize) {
        let to = self.range(offset, len);
        // SAFETY: both ranges are inside the block, and as for `bytes` the chip has left them.
        unsafe { self.0.start.copy_to(to.cast(), to.len()) }
    }

    fn word(&self, offset: usize) -> Option<&Field<u32>> {
        let index = offset / size_of::<u32>();
        // SAFETY: the word is inside the block, which is initialised and 4-aligned. It is a
        // volatile cell, so the chip may change it under this reference.
        (index < self.0.len / size_of::<u32>())
            .then(|| unsafe { self.0.start.cast().add(index).as_ref() })
    }

    fn range(&self, offset: usize, len: usize) -> NonNull<[u8]> {
        let offset = offset.min(self.0.len);
        // SAFETY: the offset is inside the block, or at its end.
        let start = unsafe { self.0.start.add(offset) };
        NonNull::slice_from_raw_parts(start, len.min(self.0.len - offset))
    }
}
