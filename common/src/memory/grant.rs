//! Mapping a region once, and getting it back.

use super::{Block, Region};
use crate::Error;
use crate::platform::{Direction, Dma, Mapping};

/// One of the blocks that a driver wants from a region.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Part {
    count: usize,
    size: usize,
    align: usize,
    needs_coherence: bool,
}

impl Part {
    const MIN_ALIGN: usize = align_of::<u32>();

    /// `len` bytes that both the CPU and the chip write, at a bus address that is a multiple of
    /// `align`. For a [`Table`](super::Table).
    pub const fn descriptors(len: usize, align: usize) -> Self {
        Self { count: 1, size: len, align, needs_coherence: true }
    }

    /// `count` buffers of at least `size` bytes, each aligned to `align` on the bus and each with
    /// cache lines of its own. For a [`Pool`](super::Pool), or with a count of one for an
    /// [`Arena`](super::Arena).
    pub const fn buffers(count: usize, size: usize, align: usize) -> Self {
        Self { count, size, align, needs_coherence: false }
    }
}

/// Why a region will not do, and the region.
type Refusal = (Error, Region);

/// Where a part lies in its region.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: usize,
    len: usize,
    stride: usize,
}

/// A region that is mapped for a card and cut into `N` blocks.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Grant<M, const N: usize> {
    dma: M,
    region: Region,
}

impl<M: Dma, const N: usize> Grant<M, N> {
    /// Maps `region`, zeroes it and cuts it into `parts`, for a card whose highest bus address
    /// is `reach`.
    ///
    /// # Errors
    /// The cause, with the region unmapped and untouched: it cannot be mapped, or is out of
    /// reach, too small, misaligned, or cached where descriptors are to go.
    pub fn new(
        dma: &M,
        region: Region,
        reach: u64,
        parts: &[Part; N],
    ) -> Result<(Self, [Block<M>; N]), Refusal> {
        let memory = region.as_raw();
        let start = memory.cast::<u8>();
        let mapping = match dma.map(memory) {
            Ok(mapping) => mapping,
            Err(cause) => return Err((Error::Map(cause), region)),
        };
        let mut places = [Place::default(); N];
        let address = start.addr().get();
        if let Err(error) = lay_out(address, memory.len(), mapping, reach, parts, &mut places) {
            dma.unmap(memory);
            return Err((error, region));
        }

        // SAFETY: the region is ours alone and valid for writes, and it was just mapped.
        unsafe {
            start.write_bytes(0, memory.len());
            dma.sync_for_device(memory, Direction::ToDevice);
        }
        let blocks = core::array::from_fn(|n| Block {
            dma: dma.clone(),
            // SAFETY: `lay_out` kept every part inside the region, and apart from the others.
            start: unsafe { start.add(places[n].offset) },
            bus_address: mapping.bus_address.wrapping_add(places[n].offset as u64),
            len: places[n].len,
            stride: places[n].stride,
            owner: address,
        });
        Ok((Self { dma: dma.clone(), region }, blocks))
    }

    /// Empties the blocks, unmaps the region and gives it back. The chip must have stopped.
    ///
    /// Returns `None`, and the memory stays mapped for good, if these are not the grant's blocks.
    pub fn release(self, blocks: [&mut Block<M>; N]) -> Option<Region> {
        let memory = self.region.as_raw();
        if blocks.iter().any(|block| block.owner != memory.addr().get()) {
            return None;
        }
        for block in blocks {
            block.len = 0;
            block.owner = 0;
        }
        self.dma.unmap(memory);
        Some(self.region)
    }
}

fn lay_out(
    address: usize,
    len: usize,
    mapping: Mapping,
    reach: u64,
    parts: &[Part],
    places: &mut [Place],
) -> Result<(), Error> {
    let Mapping { bus_address, cache_line } = mapping;
    let line = cache_line.unwrap_or(1).max(Part::MIN_ALIGN);
    if !line.is_power_of_two() || (address ^ bus_address as usize) & (line - 1) != 0 {
        return Err(Error::Misaligned);
    }

    let mut end = 0usize;
    for (part, place) in parts.iter().zip(places) {
        if part.needs_coherence && cache_line.is_some() {
            return Err(Error::CachedDescriptors);
        }
        let mask = part.align.max(line).checked_next_power_of_two().ok_or(Error::Misaligned)? - 1;
        let padding = (bus_address as usize).wrapping_add(end).wrapping_neg() & mask;
        place.offset = end.saturating_add(padding);
        place.stride = part.size.saturating_add(mask) & !mask;
        place.len = place.stride.saturating_mul(part.count);
        end = place.offset.saturating_add(place.len);
    }

    // An empty region could share its address, which is how blocks know their owner.
    let needed = end.max(1);
    if needed > len {
        return Err(Error::MemoryTooSmall { needed, given: len });
    }
    match bus_address.checked_add(needed as u64 - 1) {
        Some(last) if last <= reach => Ok(()),
        _ => Err(Error::OutOfReach { bus_address, limit: reach }),
    }
}
