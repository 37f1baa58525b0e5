//! DMA memory for a Tigon 2: how much, and where it comes from.

use barewire_common::ethernet::{HEADER_LEN, TAG_LEN};
use barewire_common::memory::{Part, Region, Reserved};
use barewire_common::transmit::Mark;

use crate::descriptors::{RECEIVE_BYTES, RING_ALIGN, SEND_BYTES};
use crate::events::EVENT_RING_BYTES;
use crate::information::{INDEX_BYTES, INFORMATION_BYTES};
use crate::supply;

/// The longest cache line that static buffers are laid out for. Buffers start on one, which
/// Memory Write and Invalidate needs.
const CACHE_LINE: usize = 128;

pub(crate) const MAX_MTU: usize = 9000;
pub(crate) const STANDARD_MTU: usize = 1500;
pub(crate) const STANDARD_BUFFER: usize = buffer_size(STANDARD_MTU);
pub(crate) const MINI_BUFFER: usize = CACHE_LINE;
/// The return ring's slots without the mini ring. With it, there are twice as many.
const RETURN_SLOTS: usize = 1024;

/// The bytes that a receive buffer needs at this MTU: the `BUFFER` of a [`Storage`].
pub const fn buffer_size(mtu: usize) -> usize {
    (mtu + HEADER_LEN + TAG_LEN).next_multiple_of(CACHE_LINE)
}

/// What every configuration has, with slack that lets it be aligned at any bus address.
const FIXED_BYTES: usize = RING_ALIGN
    + INFORMATION_BYTES.next_multiple_of(RING_ALIGN)
    + 3 * INDEX_BYTES
    + EVENT_RING_BYTES
    + (supply::STANDARD.slots + RETURN_SLOTS) * RECEIVE_BYTES;

// The firmware fixes the length of a ring, however few buffers back it. Rounding a count up to an
// alignment gives the whole ring, or nothing for a count of 0; packing drops the alignment again.
#[repr(C, align(8192))]
struct JumboRing<const COUNT: usize>([u8; COUNT]);
/// With the longer return ring that it needs.
#[repr(C, align(65536))]
struct MiniRing<const COUNT: usize>([u8; COUNT]);
#[repr(C, packed)]
struct Packed<T>(T);

/// Only its size is used.
#[repr(C)]
struct Rings<const TX: usize, const JUMBO: usize, const MINI: usize> {
    fixed: [u8; FIXED_BYTES],
    send: [[u8; SEND_BYTES]; TX],
    optional: (Packed<JumboRing<JUMBO>>, Packed<MiniRing<MINI>>),
}

/// Only its size is used.
#[repr(C)]
struct Buffers<const RX: usize, const ARENA: usize, Jumbo, const MINI: usize> {
    slack: [u8; CACHE_LINE],
    standard: [[u8; STANDARD_BUFFER]; RX],
    jumbo: Jumbo,
    mini: [[u8; MINI_BUFFER]; MINI],
    arena: [u8; ARENA],
}

/// Static DMA memory for one card.
///
/// | Size | Meaning | Limits |
/// |---|---|---|
/// | `RX` | standard buffers, for frames of an MTU of 1500 | 2 to 511 |
/// | `TX` | slots in the send ring, which holds one frame fewer | 128, 256 or 512 |
/// | `ARENA` | bytes for frames being sent | a multiple of 128, from one frame to under 2 MiB |
/// | `JUMBO` | buffers for longer frames | 0 to 255; an MTU above 1500 needs some |
/// | `MINI` | buffers for frames of up to 128 bytes, which otherwise take standard ones | 0 to 1023 |
/// | `BUFFER` | bytes for each jumbo buffer: [`buffer_size`] of the largest MTU | up to that of 9000 |
///
/// Sizes outside these limits do not compile.
pub struct Storage<
    const RX: usize = 256,
    const TX: usize = 256,
    const ARENA: usize = { 256 * 1024 },
    const JUMBO: usize = 0,
    const MINI: usize = 0,
    const BUFFER: usize = { buffer_size(MAX_MTU) },
> {
    descriptors: Reserved<Rings<TX, JUMBO, MINI>>,
    buffers: Reserved<Buffers<RX, ARENA, [[u8; BUFFER]; JUMBO], MINI>>,
}

/// The default [`Storage`], with 64 jumbo buffers for an MTU of up to 9000.
pub type JumboStorage = Storage<256, 256, { 256 * 1024 }, 64>;

impl<
    const RX: usize,
    const TX: usize,
    const ARENA: usize,
    const JUMBO: usize,
    const MINI: usize,
    const BUFFER: usize,
> Storage<RX, TX, ARENA, JUMBO, MINI, BUFFER>
{
    /// The bytes of descriptors that [`place`](Self::place) needs.
    pub const DESCRIPTOR_BYTES: usize = size_of::<Rings<TX, JUMBO, MINI>>();
    /// The bytes of buffers that [`place`](Self::place) needs.
    pub const BUFFER_BYTES: usize = size_of::<Buffers<RX, ARENA, [[u8; BUFFER]; JUMBO], MINI>>();

    const SIZES: &Sizes = &{
        assert!(RX >= 2 && RX < supply::STANDARD.slots, "RX must be from 2 to 511");
        assert!(matches!(TX, 128 | 256 | 512), "TX must be 128, 256 or 512");
        assert!(JUMBO < supply::JUMBO.slots, "JUMBO must be at most 255");
        assert!(MINI < supply::MINI.slots, "MINI must be at most 1023");
        assert!(
            BUFFER >= STANDARD_BUFFER
                && BUFFER <= buffer_size(MAX_MTU)
                && BUFFER.is_multiple_of(CACHE_LINE),
            "BUFFER must come from buffer_size(mtu), for an MTU from 1500 to 9000"
        );
        let longest = if JUMBO == 0 { STANDARD_BUFFER } else { BUFFER };
        assert!(
            ARENA >= longest && ARENA <= Mark::MAX_ARENAS[0] && ARENA.is_multiple_of(CACHE_LINE),
            "ARENA must be a multiple of 128, hold the longest frame, and be under 2 MiB"
        );
        let returns = if MINI == 0 { RETURN_SLOTS } else { 2 * RETURN_SLOTS };
        let parts = [
            Part::descriptors(INFORMATION_BYTES, RING_ALIGN),
            Part::descriptors(INDEX_BYTES, INDEX_BYTES),
            Part::descriptors(INDEX_BYTES, INDEX_BYTES),
            Part::descriptors(INDEX_BYTES, INDEX_BYTES),
            Part::descriptors(EVENT_RING_BYTES, RING_ALIGN),
            receive_ring(supply::STANDARD.slots, RX),
            receive_ring(supply::JUMBO.slots, JUMBO),
            receive_ring(supply::MINI.slots, MINI),
            receive_ring(returns, RX),
            Part::descriptors(TX * SEND_BYTES, RING_ALIGN),
            Part::buffers(RX, STANDARD_BUFFER, CACHE_LINE),
            Part::buffers(JUMBO, BUFFER, CACHE_LINE),
            Part::buffers(MINI, MINI_BUFFER, CACHE_LINE),
            Part::buffers(1, ARENA, CACHE_LINE),
        ];
        let (rx, tx, arena, jumbo, mini, buffer) = (RX, TX, ARENA, JUMBO, MINI, BUFFER);
        Sizes { rx, tx, arena, jumbo, mini, buffer, longest, returns, parts }
    };

    /// All zeros, so a static of it lies in `.bss` or in the section that it names.
    pub const fn new() -> Self {
        let _ = Self::SIZES;
        Self { descriptors: Reserved::new(), buffers: Reserved::new() }
    }

    /// Takes the memory, for a driver's constructor.
    ///
    /// # Errors
    /// [`StorageTaken`](barewire_common::Error::StorageTaken) the second time.
    #[cfg(target_has_atomic = "8")]
    pub fn take(&'static self) -> Result<Memory, barewire_common::Error> {
        Ok(Self::place(self.descriptors.take()?, self.buffers.take()?))
    }

    /// Takes the memory through an exclusive borrow. This serves cores without atomic swaps, and
    /// sections that start-up code does not zero.
    pub fn take_exclusive(&'static mut self) -> Memory {
        Self::place(self.descriptors.take_exclusive(), self.buffers.take_exclusive())
    }

    /// Memory of these sizes from somewhere else, such as a kernel's DMA allocator. Descriptors
    /// must be uncached or coherent; buffers may be cached. Neither region needs aligning.
    pub const fn place(descriptors: Region, buffers: Region) -> Memory {
        Memory { regions: [descriptors, buffers], sizes: Self::SIZES }
    }
}

impl<
    const RX: usize,
    const TX: usize,
    const ARENA: usize,
    const JUMBO: usize,
    const MINI: usize,
    const BUFFER: usize,
> Default for Storage<RX, TX, ARENA, JUMBO, MINI, BUFFER>
{
    fn default() -> Self {
        Self::new()
    }
}

const fn receive_ring(slots: usize, buffers: usize) -> Part {
    Part::descriptors(if buffers == 0 { 0 } else { slots * RECEIVE_BYTES }, RING_ALIGN)
}

pub(crate) const PARTS: usize = 14;

#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Sizes {
    pub(crate) rx: usize,
    pub(crate) tx: usize,
    pub(crate) arena: usize,
    pub(crate) jumbo: usize,
    pub(crate) mini: usize,
    pub(crate) buffer: usize,
    /// The bytes of the largest buffer that there is.
    pub(crate) longest: usize,
    pub(crate) returns: usize,
    pub(crate) parts: [Part; PARTS],
}

/// DMA memory that no driver is using, and the ring sizes that go with it.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Memory {
    pub(crate) regions: [Region; 2],
    pub(crate) sizes: &'static Sizes,
}

impl Memory {
    /// The descriptors' region and the buffers', to give back to their allocator.
    pub fn into_regions(self) -> [Region; 2] {
        self.regions
    }
}
