//! Mapping a driver's memory once, and getting it back.

use core::ptr::NonNull;

use super::{Block, Region};
use crate::Error;
use crate::platform::{Direction, Dma, Mapping};

/// The longest cache line that static buffers are laid out for.
pub const CACHE_LINE: usize = 128;

const DESCRIPTORS: usize = 0;
const BUFFERS: usize = 1;

/// One of the blocks that a driver wants.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Part {
    region: usize,
    count: usize,
    size: usize,
    /// The alignment, less one.
    mask: usize,
}

impl Part {
    /// `len` bytes that both the CPU and the chip write, at a bus address that is a multiple of
    /// `align`. For a [`Table`](super::table::Table).
    pub const fn descriptors(len: usize, align: usize) -> Self {
        Self { region: DESCRIPTORS, ..Self::buffers(1, len, align) }
    }

    /// `count` buffers of at least `size` bytes, each aligned to `align` on the bus and each with
    /// cache lines of its own. For a [`Pool`](super::pool::Pool), or with a count of one for an
    /// [`Arena`](super::Arena).
    pub const fn buffers(count: usize, size: usize, align: usize) -> Self {
        Self { region: BUFFERS, count, size, mask: align.next_power_of_two() - 1 }
    }
}

/// A driver's two regions, the descriptors' and the buffers', which it lends out as blocks.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Grant<M> {
    dma: M,
    regions: [Region; 2],
    /// How many of the regions are mapped.
    mapped: usize,
    /// How many blocks point into them.
    lent: usize,
}

impl<M: Dma> Grant<M> {
    /// Holds the regions, and does not touch them yet.
    pub const fn new(dma: M, regions: [Region; 2]) -> Self {
        Self { dma, regions, mapped: 0, lent: 0 }
    }

    /// Maps and zeroes the regions, for a card whose highest bus address is `reach`, and makes
    /// each of `blocks` the part that goes with it.
    ///
    /// # Errors
    /// A region cannot be mapped, or is out of reach, too small, misaligned, or cached where
    /// descriptors are to go. [`release`](Self::release) then gives both back.
    pub fn map(
        &mut self,
        reach: u64,
        parts: &[Part],
        blocks: &mut [&mut Block<M>],
    ) -> Result<(), Error> {
        if self.mapped != 0 {
            return Err(Error::StorageTaken);
        }
        let owner = self.owner();
        for (index, region) in self.regions.iter().enumerate() {
            let memory = region.as_raw();
            // SAFETY: the region is ours, and only `release` gives it up, once it is unmapped.
            let mapping = unsafe { self.dma.map(memory) }.map_err(Error::Map)?;
            self.mapped += 1;
            if index == DESCRIPTORS && mapping.cache_line.is_some() {
                return Err(Error::CachedDescriptors);
            }
            let line_mask = line_mask(memory, mapping).ok_or(Error::Misaligned)?;
            let start = memory.cast::<u8>();
            // SAFETY: the region is ours alone and valid for writes, and it was just mapped.
            unsafe {
                start.write_bytes(0, memory.len());
                self.dma.sync_for_device(memory, Direction::ToDevice);
            }

            // A byte is kept spare, so that the region's address is no other region's.
            let mut end = 0usize;
            for (part, block) in parts.iter().zip(&mut *blocks) {
                if part.region != index {
                    continue;
                }
                let mask = part.mask | line_mask;
                let padding =
                    (mapping.bus_address as usize).wrapping_add(end).wrapping_neg() & mask;
                let offset = end.saturating_add(padding);
                let stride = part.size.saturating_add(mask) & !mask;
                let len = stride.saturating_mul(part.count);
                end = offset.saturating_add(len);
                if end < memory.len() {
                    // SAFETY: the part lies inside the region, behind those before it.
                    let start = unsafe { start.add(offset) };
                    let bus_address = mapping.bus_address.wrapping_add(offset as u64);
                    // First, since dropping the old block may panic.
                    self.lent += 1;
                    **block =
                        Block { dma: self.dma.clone(), start, bus_address, len, stride, owner };
                }
            }
            if end >= memory.len() {
                return Err(Error::MemoryTooSmall {
                    needed: end.saturating_add(1),
                    given: memory.len(),
                });
            }
            if mapping.bus_address.checked_add(end as u64).is_none_or(|last| last > reach) {
                return Err(Error::OutOfReach { bus_address: mapping.bus_address, limit: reach });
            }
        }
        Ok(())
    }

    /// Empties the blocks, unmaps the regions and gives them back. The chip must have stopped.
    ///
    /// Returns `None`, and the memory stays mapped for good, if a block is missing.
    pub fn release(mut self, blocks: &mut [&mut Block<M>]) -> Option<[Region; 2]> {
        let owner = self.owner();
        for block in blocks {
            // A block that was never mapped has no owner, and ours is an address.
            if block.owner == owner {
                (block.len, block.owner) = (0, 0);
                self.lent = self.lent.wrapping_sub(1);
            }
        }
        if self.lent != 0 {
            return None;
        }
        for region in self.regions.iter().take(self.mapped) {
            // SAFETY: we mapped it. Whoever has the card's registers answers for its having stopped.
            unsafe { self.dma.unmap(region.as_raw()) };
        }
        Some(self.regions)
    }

    fn owner(&self) -> usize {
        self.regions[DESCRIPTORS].as_raw().addr().get()
    }
}

/// What every block must be aligned to, less one, if the CPU and the bus agree on that alignment.
fn line_mask(memory: NonNull<[u8]>, mapping: Mapping) -> Option<usize> {
    let line = mapping.cache_line.unwrap_or(1).max(align_of::<u32>());
    let skew = memory.addr().get() ^ mapping.bus_address as usize;
    (line.is_power_of_two() && skew & (line - 1) == 0).then_some(line - 1)
}
