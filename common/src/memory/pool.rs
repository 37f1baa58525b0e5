//! Receive buffers.

use core::ptr::NonNull;

use super::Block;
use crate::platform::{Direction, Dma};

/// Numbered buffers of one size, for the chip to write frames into.
///
/// Which buffer belongs to which descriptor is the ring's business. It may pair them for good,
/// carry the number in the descriptor, or [`find`](Self::find) it from the address reported.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pool<M>(Block<M>);

impl<M: Dma> Pool<M> {
    /// A pool that is empty until its [`block`](Self::block) is mapped.
    pub const fn new(dma: M) -> Self {
        Self(Block::empty(dma))
    }

    /// The bytes of each buffer.
    pub const fn buffer_size(&self) -> usize {
        self.0.stride
    }

    /// Where the card finds buffer `index`.
    pub fn bus_address(&self, index: usize) -> u64 {
        self.0.bus_address.wrapping_add(index.wrapping_mul(self.0.stride) as u64)
    }

    /// The number of the buffer that starts at `bus_address`, if one does.
    pub fn find(&self, bus_address: u64) -> Option<usize> {
        let offset = usize::try_from(bus_address.checked_sub(self.0.bus_address)?).ok()?;
        let index = offset.checked_div(self.0.stride)?;
        (offset < self.0.len && offset == index * self.0.stride).then_some(index)
    }

    /// Makes the first `len` bytes that the chip wrote to buffer `index` visible.
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn take_from_device(&mut self, index: usize, len: usize) {
        let memory = self.range(index, len);
        // SAFETY: the range starts a buffer, and buffers share no cache line. `&mut self` rules
        // out any reference to it.
        unsafe { self.0.dma.sync_for_cpu(memory, Direction::FromDevice) }
    }

    /// Lends the first `len` bytes of buffer `index`, and never more than the buffer.
    pub fn bytes(&mut self, index: usize, len: usize) -> &mut [u8] {
        // SAFETY: the range is inside the block, which is initialised and exclusively borrowed.
        // The driver, which has been vouched for, lends only what the chip has handed back.
        unsafe { self.range(index, len).as_mut() }
    }

    /// Readies buffer `index` for the chip, after its first `lent` bytes were lent.
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn give_to_device(&mut self, index: usize, lent: usize) {
        let memory = self.range(index, lent);
        // SAFETY: the range starts a buffer, and buffers share no cache line.
        unsafe { self.0.dma.sync_for_device(memory, Direction::FromDevice) }
    }

    /// The block, for a [`Grant`](super::grant::Grant) to map or release.
    pub const fn block(&mut self) -> &mut Block<M> {
        &mut self.0
    }

    /// The first `len` bytes of buffer `index`, or nothing if there is no such buffer.
    fn range(&self, index: usize, len: usize) -> NonNull<[u8]> {
        match index.checked_mul(self.0.stride).filter(|&offset| offset < self.0.len) {
            // SAFETY: the block is a whole number of buffers, and one starts at this offset.
            Some(offset) => NonNull::slice_from_raw_parts(
                unsafe { self.0.start.add(offset) },
                len.min(self.0.stride),
            ),
            None => NonNull::slice_from_raw_parts(self.0.start, 0),
        }
    }
}
