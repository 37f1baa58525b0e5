//! DMA memory for a Realtek chip: how much, and where it comes from.

use core::marker::PhantomData;

use barewire_common::ethernet::{FCS_LEN, HEADER_LEN, TAG_LEN};
use barewire_common::memory::{Part, Region, Reserved};
use barewire_common::transmit::Mark;

use crate::descriptors::{DESCRIPTOR_BYTES, RING_ALIGN};
use crate::tally::TALLY_BYTES;
use crate::{DescriptorFamily, Family};

/// The longest cache line that static buffers are laid out for.
const CACHE_LINE: usize = 128;
/// The chips need receive buffers aligned to this.
const BUFFER_ALIGN: usize = 8;

/// The bytes that a receive buffer needs at this MTU: the `BUFFER` of a `Storage`.
pub const fn buffer_size(mtu: usize) -> usize {
    (mtu + HEADER_LEN + TAG_LEN + FCS_LEN).next_multiple_of(CACHE_LINE)
}

/// Only its size is used.
#[repr(C, align(256))]
struct Aligned<const BYTES: usize, const COUNT: usize>([[u8; BYTES]; COUNT]);

/// Only its size is used. The slack lets the parts be aligned at any bus address.
#[repr(C)]
struct Rings<const RX: usize, const TX: usize, const PRIORITY: usize> {
    slack: Aligned<RING_ALIGN, 1>,
    tally: Aligned<TALLY_BYTES, 1>,
    rx: Aligned<DESCRIPTOR_BYTES, RX>,
    tx: Aligned<DESCRIPTOR_BYTES, TX>,
    priority: Aligned<DESCRIPTOR_BYTES, PRIORITY>,
}

/// Only its size is used.
#[repr(C)]
struct Buffers<const RX: usize, const ARENA: usize, const BUFFER: usize, const PRIORITY: usize> {
    slack: [u8; CACHE_LINE],
    rx: [[u8; BUFFER]; RX],
    arena: [u8; ARENA],
    priority: [[u8; BUFFER]; PRIORITY],
}

/// Static DMA memory for one card. Each chip crate names it with its own defaults.
///
/// | Size | Meaning | Limits |
/// |---|---|---|
/// | `RX` | frames in the receive ring | 2 to the chip's limit |
/// | `TX` | pieces in the transmit ring | 2 to the chip's limit |
/// | `ARENA` | bytes for frames being sent | a multiple of 128, from `BUFFER` to under 2 MiB |
/// | `BUFFER` | bytes for each received frame: [`buffer_size`] of the largest MTU | a multiple of 128 |
/// | `PRIORITY` | frames in the high-priority transmit ring | 0 for none, or from 2 up to under 128 KiB of `BUFFER`s |
///
/// Sizes outside these limits do not compile.
pub struct Storage<
    F,
    const RX: usize,
    const TX: usize,
    const ARENA: usize,
    const BUFFER: usize,
    const PRIORITY: usize,
> {
    descriptors: Reserved<Rings<RX, TX, PRIORITY>>,
    buffers: Reserved<Buffers<RX, ARENA, BUFFER, PRIORITY>>,
    family: PhantomData<fn() -> F>,
}

impl<
    F: DescriptorFamily,
    const RX: usize,
    const TX: usize,
    const ARENA: usize,
    const BUFFER: usize,
    const PRIORITY: usize,
> Storage<F, RX, TX, ARENA, BUFFER, PRIORITY>
{
    /// The bytes of descriptors that [`place`](Self::place) needs.
    pub const DESCRIPTOR_BYTES: usize = size_of::<Rings<RX, TX, PRIORITY>>();
    /// The bytes of buffers that [`place`](Self::place) needs.
    pub const BUFFER_BYTES: usize = size_of::<Buffers<RX, ARENA, BUFFER, PRIORITY>>();

    const SIZES: &Sizes = &{
        assert!(
            RX >= 2 && RX <= F::MAX_RX_RING,
            "RX is below 2, or more than this chip's ring holds"
        );
        assert!(
            TX >= 2 && TX <= F::MAX_TX_RING,
            "TX is below 2, or more than this chip's ring holds"
        );
        assert!(
            BUFFER > 0 && BUFFER.is_multiple_of(CACHE_LINE),
            "BUFFER must come from buffer_size(mtu)"
        );
        assert!(
            ARENA >= BUFFER && ARENA <= Mark::MAX_ARENAS[0] && ARENA.is_multiple_of(CACHE_LINE),
            "ARENA must be a multiple of 128, at least BUFFER, and under 2 MiB"
        );
        assert!(
            PRIORITY != 1 && PRIORITY <= F::MAX_TX_RING && PRIORITY * BUFFER <= Mark::MAX_ARENAS[1],
            "PRIORITY must be 0, or at least 2, fit this chip's ring, and have under 128 KiB of buffers"
        );
        let parts = [
            // First, so that no ring lies at bus address 0, which means "none" to some chips.
            Part::descriptors(TALLY_BYTES, TALLY_BYTES),
            Part::descriptors(RX * DESCRIPTOR_BYTES, RING_ALIGN),
            Part::descriptors(TX * DESCRIPTOR_BYTES, RING_ALIGN),
            Part::descriptors(PRIORITY * DESCRIPTOR_BYTES, RING_ALIGN),
            Part::buffers(RX, BUFFER, BUFFER_ALIGN),
            Part::buffers(1, ARENA, BUFFER_ALIGN),
            Part::buffers(PRIORITY, BUFFER, BUFFER_ALIGN),
        ];
        Sizes { rx: RX, tx: TX, buffer: BUFFER, priority: PRIORITY, parts }
    };

    /// All zeros, so a static of it lies in `.bss` or in the section that it names.
    pub const fn new() -> Self {
        let _ = Self::SIZES;
        Self { descriptors: Reserved::new(), buffers: Reserved::new(), family: PhantomData }
    }

    /// Takes the memory, for a driver's constructor.
    ///
    /// # Errors
    /// [`StorageTaken`](barewire_common::Error::StorageTaken) the second time.
    #[cfg(target_has_atomic = "8")]
    pub fn take(&'static self) -> Result<Memory<F>, barewire_common::Error> {
        Ok(Self::place(self.descriptors.take()?, self.buffers.take()?))
    }

    /// Takes the memory through an exclusive borrow. This serves cores without atomic swaps, and
    /// sections that start-up code does not zero.
    pub fn take_exclusive(&'static mut self) -> Memory<F> {
        Self::place(self.descriptors.take_exclusive(), self.buffers.take_exclusive())
    }

    /// Memory of these sizes from somewhere else: a kernel's DMA allocator, or two statics in
    /// different sections. Descriptors must be uncached or coherent; buffers may be cached.
    /// Neither region needs aligning.
    pub const fn place(descriptors: Region, buffers: Region) -> Memory<F> {
        Memory::new([descriptors, buffers], Self::SIZES)
    }
}

impl<
    F: DescriptorFamily,
    const RX: usize,
    const TX: usize,
    const ARENA: usize,
    const BUFFER: usize,
    const PRIORITY: usize,
> Default for Storage<F, RX, TX, ARENA, BUFFER, PRIORITY>
{
    fn default() -> Self {
        Self::new()
    }
}

/// How a [`Memory`] is cut up. A ring that was longer than its part would aim DMA outside it, so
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

/// DMA memory that no driver is using, and the ring sizes that go with it.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Memory<F> {
    pub(crate) regions: [Region; 2],
    pub(crate) sizes: &'static Sizes,
    family: PhantomData<fn() -> F>,
}

impl<F> Memory<F> {
    /// For the older 8139's storage type.
    #[doc(hidden)]
    pub const fn without_descriptors(regions: [Region; 2], sizes: &'static Sizes) -> Self
    where
        F: Family,
    {
        const { assert!(!<F::Rings as crate::Rings<F>>::DESCRIPTORS) };
        Self::new(regions, sizes)
    }

    pub(crate) const fn new(regions: [Region; 2], sizes: &'static Sizes) -> Self {
        Self { regions, sizes, family: PhantomData }
    }

    /// The descriptors' region and the buffers', to give back to their allocator.
    pub fn into_regions(self) -> [Region; 2] {
        self.regions
    }
}
