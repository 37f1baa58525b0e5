//! One part of a mapped region.

use core::ptr::NonNull;

/// Mapped, initialised DMA memory with one owner: a run of equal items.
///
/// It is empty until its [`Grant`](super::grant::Grant) is mapped, and again once that is released.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Block<M> {
    pub(super) dma: M,
    /// Aligned to at least 4, and to the cache line if there is one.
    pub(super) start: NonNull<u8>,
    pub(super) bus_address: u64,
    pub(super) len: usize,
    /// From one item to the next: a multiple of the alignment of `start`.
    pub(super) stride: usize,
    /// The grant that this came from, by an address that is its alone. 0 while empty.
    pub(super) owner: usize,
}

// SAFETY: a block is the only handle to its bytes, like a `&'static mut [u8]`.
unsafe impl<M: Send> Send for Block<M> {}

impl<M> Block<M> {
    /// A block of no bytes, for a [`Grant`](super::grant::Grant) to fill in.
    pub const fn empty(dma: M) -> Self {
        let start = NonNull::<u32>::dangling().cast();
        Self { dma, start, bus_address: 0, len: 0, stride: 0, owner: 0 }
    }

    /// Where the card finds the block.
    pub const fn bus_address(&self) -> u64 {
        self.bus_address
    }
}
