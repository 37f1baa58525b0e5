//! DMA memory for the older 8139.

use barewire_common::memory::{Region, Reserved};
use barewire_realtek::{Sizes, buffer_size};

use super::Memory;
use super::setup::MAX_MTU;

pub(super) const LEAST_RING: usize = 8 * 1024;
const LARGEST_RING: usize = 64 * 1024;
/// With tag and FCS.
pub(super) const LONGEST_FRAME: usize = buffer_size(MAX_MTU);
/// The least `SPILL` of a [`Storage`]: room to join the two parts of a frame.
pub const LEAST_SPILL: usize = LONGEST_FRAME;

/// The longest cache line that static buffers are laid out for.
const CACHE_LINE: usize = 128;

/// Only its size is used. The slack lets the parts be aligned at any bus address.
type Padded<const A: usize, const B: usize> = ([u8; A], [u8; B], [u8; CACHE_LINE]);

/// Static DMA memory for one card.
///
/// | Size | Meaning | Limits |
/// |---|---|---|
/// | `RING` | bytes in the receive ring | 8192, 16384, 32768 or 65536 |
/// | `ARENA` | bytes for frames being sent | a multiple of 128, from 1792 to 65536 |
/// | `SPILL` | bytes behind the ring | `RING`, which 65536 does not allow, or [`LEAST_SPILL`] |
///
/// With a `SPILL` of `RING`, the chip lets a frame run past the ring's end, and nothing is copied.
/// It does so for a frame of any length, so less room would not be safe. With [`LEAST_SPILL`] it
/// goes on at the front, and the driver copies that part of one frame in each lap.
///
/// Sizes outside these limits do not compile.
pub struct Storage<const RING: usize = 32768, const ARENA: usize = 9216, const SPILL: usize = RING>
{
    ring: Reserved<Padded<RING, SPILL>>,
    arena: Reserved<Padded<ARENA, 0>>,
}

impl<const RING: usize, const ARENA: usize, const SPILL: usize> Storage<RING, ARENA, SPILL> {
    /// The bytes of ring that [`place`](Self::place) needs. It holds the chip's headers, and so
    /// counts as descriptors.
    pub const DESCRIPTOR_BYTES: usize = size_of::<Padded<RING, SPILL>>();
    /// The bytes of buffers that [`place`](Self::place) needs.
    pub const BUFFER_BYTES: usize = size_of::<Padded<ARENA, 0>>();

    const SIZES: &Sizes = &{
        assert!(
            SPILL == LEAST_SPILL || (SPILL == RING && RING < LARGEST_RING),
            "SPILL must be LEAST_SPILL, or RING if that is below 65536"
        );
        assert!(
            ARENA >= LONGEST_FRAME && ARENA <= 65536 && ARENA.is_multiple_of(CACHE_LINE),
            "ARENA must be a multiple of 128, from 1792 to 65536"
        );
        Sizes::without_descriptors(RING, SPILL, ARENA)
    };

    /// All zeros, so a static of it lies in `.bss` or in the section that it names.
    pub const fn new() -> Self {
        let _ = Self::SIZES;
        Self { ring: Reserved::new(), arena: Reserved::new() }
    }

    /// Takes the memory, for the driver's constructor.
    ///
    /// # Errors
    /// [`StorageTaken`](barewire_common::Error::StorageTaken) the second time.
    #[cfg(target_has_atomic = "8")]
    pub fn take(&'static self) -> Result<Memory, barewire_common::Error> {
        Ok(Self::place(self.ring.take()?, self.arena.take()?))
    }

    /// As [`take`](Self::take), for cores without atomic swaps and sections that are not zeroed.
    pub fn take_exclusive(&'static mut self) -> Memory {
        Self::place(self.ring.take_exclusive(), self.arena.take_exclusive())
    }

    /// Memory of these sizes from somewhere else. The ring must be uncached or coherent, because
    /// neighbouring frames share cache lines. Buffers may be cached. Neither needs aligning.
    pub const fn place(ring: Region, buffers: Region) -> Memory {
        Memory::without_descriptors([ring, buffers], Self::SIZES)
    }
}

impl<const RING: usize, const ARENA: usize, const SPILL: usize> Default
    for Storage<RING, ARENA, SPILL>
{
    fn default() -> Self {
        Self::new()
    }
}

/// Whether any frame that fits the ring also fits behind it.
pub(super) const fn spills(sizes: &Sizes) -> bool {
    sizes.buffer() >= sizes.rx()
}
