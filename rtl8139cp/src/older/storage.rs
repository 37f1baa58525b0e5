//! DMA memory for the older 8139.

use barewire_common::internal::{CACHE_LINE, storage};
use barewire_realtek::buffer_size;
use barewire_realtek::internal::Sizes;

/// The largest MTU. With header, tag and FCS, that is the 1792 bytes that a slot can send.
pub const MAX_MTU: usize = 1770;

pub(super) const LEAST_RING: usize = 8 * 1024;
const LARGEST_RING: usize = 64 * 1024;
/// With tag and FCS.
pub(super) const LONGEST_FRAME: usize = buffer_size(MAX_MTU);
/// The least `SPILL` of a [`Storage`]: room to join the two parts of a frame.
pub const LEAST_SPILL: usize = LONGEST_FRAME;

/// Only its size is used. The slack lets the parts be aligned at any bus address.
type Padded<const A: usize, const B: usize> = ([u8; A], [u8; B], [u8; CACHE_LINE]);

storage! {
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
    /// The ring holds the chip's headers, and neighbouring frames share cache lines. So it counts as
    /// descriptors, and must be uncached or coherent.
    pub struct Storage<const RING: usize = 32768, const ARENA: usize = 9216, const SPILL: usize = RING> {
        descriptors: Padded<RING, SPILL>,
        buffers: Padded<ARENA, 0>,
    }

    pub struct Memory {
        sizes: Sizes = sizes(RING, ARENA, SPILL),
    }
}

/// Storage that moves TCP in under 16 KiB.
pub type SmallStorage = Storage<8192, 4096, LEAST_SPILL>;

const fn sizes(ring: usize, arena: usize, spill: usize) -> Sizes {
    assert!(
        spill == LEAST_SPILL || (spill == ring && ring < LARGEST_RING),
        "SPILL must be LEAST_SPILL, or RING if that is below 65536"
    );
    assert!(
        arena >= LONGEST_FRAME && arena <= 65536 && arena.is_multiple_of(CACHE_LINE),
        "ARENA must be a multiple of 128, from 1792 to 65536"
    );
    Sizes::without_descriptors(ring, spill, arena)
}

/// Whether any frame that fits the ring also fits behind it.
pub(super) const fn spills(sizes: &Sizes) -> bool {
    sizes.buffer() >= sizes.rx()
}
