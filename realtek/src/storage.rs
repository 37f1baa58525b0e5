//! DMA memory for a Realtek chip: how much, and where it comes from.

use barewire_common::ethernet::{FCS_LEN, HEADER_LEN, TAG_LEN};
use barewire_common::internal::{CACHE_LINE, Mark, Part};

use crate::descriptors::{DESCRIPTOR_BYTES, RING_ALIGN};
use crate::tally::TALLY_BYTES;

/// The chips need receive buffers aligned to this.
const BUFFER_ALIGN: usize = 8;

/// The bytes that a receive buffer needs at this MTU: the `BUFFER` of a `Storage`.
pub const fn buffer_size(mtu: usize) -> usize {
    (mtu + HEADER_LEN + TAG_LEN + FCS_LEN).next_multiple_of(CACHE_LINE)
}

/// Only its size is used.
#[repr(C, align(256))]
struct Aligned<const BYTES: usize, const COUNT: usize>([[u8; BYTES]; COUNT]);

/// As long as the descriptors. The slack lets the parts be aligned at any bus address.
#[repr(C)]
pub struct DescriptorRegion<const RX: usize, const TX: usize, const PRIORITY: usize> {
    slack: Aligned<RING_ALIGN, 1>,
    tally: Aligned<TALLY_BYTES, 1>,
    rx: Aligned<DESCRIPTOR_BYTES, RX>,
    tx: Aligned<DESCRIPTOR_BYTES, TX>,
    priority: Aligned<DESCRIPTOR_BYTES, PRIORITY>,
}

/// As long as the buffers.
#[repr(C)]
pub struct BufferRegion<
    const RX: usize,
    const ARENA: usize,
    const BUFFER: usize,
    const PRIORITY: usize,
> {
    slack: [u8; CACHE_LINE],
    rx: [[u8; BUFFER]; RX],
    arena: [u8; ARENA],
    priority: [[u8; BUFFER]; PRIORITY],
}

/// How DMA memory is cut up. A ring that was longer than its part would aim DMA outside it, so
/// both come from one constructor.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sizes {
    pub(crate) rx: usize,
    /// The pieces in the normal transmit ring.
    pub(crate) tx: usize,
    pub(crate) buffer: usize,
    /// The pieces in the high-priority transmit ring.
    pub(crate) priority: usize,
    /// One for each of [`Rings::blocks`](crate::Rings::blocks). The rest are ignored.
    pub(crate) parts: [Part; 7],
}

impl Sizes {
    /// For a `Storage` with these parameters, on chips whose rings are at most so long.
    ///
    /// # Panics
    /// If one is outside its limits. In a constant that is a compile error.
    pub const fn with_descriptors(
        [max_rx, max_tx]: [usize; 2],
        rx: usize,
        tx: usize,
        arena: usize,
        buffer: usize,
        priority: usize,
    ) -> Self {
        assert!(rx >= 2 && rx <= max_rx, "RX is below 2, or more than this chip's ring holds");
        assert!(tx >= 2 && tx <= max_tx, "TX is below 2, or more than this chip's ring holds");
        assert!(
            buffer > 0 && buffer.is_multiple_of(CACHE_LINE),
            "BUFFER must come from buffer_size(mtu)"
        );
        assert!(
            arena >= buffer && arena <= Mark::MAX_ARENAS[0] && arena.is_multiple_of(CACHE_LINE),
            "ARENA must be a multiple of 128, at least BUFFER, and under 2 MiB"
        );
        assert!(
            priority != 1 && priority <= max_tx && priority * buffer <= Mark::MAX_ARENAS[1],
            "PRIORITY must be 0, or at least 2, fit this chip's ring, and have under 128 KiB of buffers"
        );
        let parts = [
            // First, so that no ring lies at bus address 0, which means "none" to some chips.
            Part::descriptors(TALLY_BYTES, TALLY_BYTES),
            Part::descriptors(rx * DESCRIPTOR_BYTES, RING_ALIGN),
            Part::descriptors(tx * DESCRIPTOR_BYTES, RING_ALIGN),
            Part::descriptors(priority * DESCRIPTOR_BYTES, RING_ALIGN),
            Part::buffers(rx, buffer, BUFFER_ALIGN),
            Part::buffers(1, arena, BUFFER_ALIGN),
            Part::buffers(priority, buffer, BUFFER_ALIGN),
        ];
        Self { rx, tx, buffer, priority, parts }
    }

    /// For the older 8139: a ring of bytes, `spill` more behind it, and an arena to send from.
    ///
    /// # Panics
    /// If the chip has no ring of that size. In a constant that is a compile error.
    pub const fn without_descriptors(ring: usize, spill: usize, arena: usize) -> Self {
        /// The chip counts its ring as this much longer than its size.
        const PADDING: usize = 16;
        assert!(
            matches!(ring, 8192 | 16384 | 32768 | 65536),
            "RING must be 8192, 16384, 32768 or 65536"
        );
        let mut parts = [Part::buffers(1, arena, BUFFER_ALIGN); _];
        parts[0] = Part::descriptors((ring + PADDING).saturating_add(spill), align_of::<u32>());
        Self { rx: ring, tx: 0, buffer: spill, priority: 0, parts }
    }

    /// The receive ring, in its own unit.
    pub const fn rx(&self) -> usize {
        self.rx
    }

    /// The bytes that a received frame may take.
    pub const fn buffer(&self) -> usize {
        self.buffer
    }
}
