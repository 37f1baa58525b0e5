//! How a card reaches memory: addresses, ordering and caches.

use core::fmt;
use core::ptr::NonNull;

use super::Field;

/// Bus addresses, barriers and cache upkeep for one card.
///
/// Memory is mapped once, at set-up. Every ring holds a clone.
///
/// # Safety
/// An implementation promises that:
/// - until [`unmap`](Self::unmap), the card reaches exactly the mapped bytes, in order, at the
///   bus address that [`map`](Self::map) returned, and their provenance is exposed;
/// - the barriers order against the card and the compiler, not only against other CPUs;
/// - memory is either coherent or reported as [`Mapping::cached`], with upkeep to match;
/// - the card and the loads see what the stores were given;
/// - all of this holds across clones.
pub unsafe trait Dma: Clone {
    /// Whether frames should be copied between uncached buffers and cached memory, because that
    /// costs less here than cache upkeep. Only the SONIC's driver copies; the others lend their
    /// buffers whatever this says.
    const COPYING: bool = false;

    /// Whether the loads and stores put a word's highest byte first. Only a test's platform, which
    /// plays another CPU, has reason to change this.
    fn is_big_endian(&self) -> bool {
        cfg!(target_endian = "big")
    }

    /// Makes `memory` reachable by the card, as one run of bus addresses.
    ///
    /// # Errors
    /// If the card cannot reach all of it that way.
    ///
    /// # Safety
    /// `memory` is the caller's own, and stays valid until it is unmapped.
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError>;

    /// Undoes a [`map`](Self::map) of the same range.
    ///
    /// # Safety
    /// The caller mapped it, and the card has stopped using it: its addresses may be given out again.
    unsafe fn unmap(&self, memory: NonNull<[u8]>) {
        let _ = memory;
    }

    /// Completes every earlier load and store of DMA memory before the card can see any later
    /// store, to memory or to a register. A store that no barrier follows arrives soon all the same.
    ///
    /// This, a `SeqCst` fence and a [`read_barrier`](Self::read_barrier) in a row also complete
    /// those stores before any later load.
    fn write_barrier(&self);

    /// Completes every earlier load, of DMA memory or of a register, before any later access to
    /// DMA memory.
    fn read_barrier(&self);

    /// Cache upkeep before the card gets a buffer. The CPU may have written to it in either
    /// direction, so no dirty line may remain. A [`write_barrier`](Self::write_barrier) follows.
    ///
    /// # Safety
    /// `memory` is mapped, or empty. For [`Direction::FromDevice`], every cache line that it touches holds
    /// nothing but this buffer.
    #[inline]
    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, direction: Direction) {
        let _ = (memory, direction);
    }

    /// Cache upkeep after the card has written to a buffer: drops lines fetched meanwhile.
    ///
    /// # Safety
    /// `memory` is mapped or empty, every cache line that it touches holds nothing but this buffer, and
    /// no reference to it exists.
    #[inline]
    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, direction: Direction) {
        let _ = (memory, direction);
    }

    /// Loads a 32-bit descriptor field as it lies in memory.
    #[inline]
    fn load32(&self, field: &Field<u32>) -> u32 {
        field.read()
    }

    /// Stores a 32-bit descriptor field as it is to lie in memory.
    ///
    /// # Safety
    /// `field` lies in memory that the caller has mapped.
    #[inline]
    unsafe fn store32(&self, field: &Field<u32>, value: u32) {
        // SAFETY: mapped memory is plain memory, so the store has no side effect.
        unsafe { field.write(value) }
    }

    /// Loads a 16-bit descriptor field as it lies in memory.
    #[inline]
    fn load16(&self, field: &Field<u16>) -> u16 {
        field.read()
    }

    /// Stores a 16-bit descriptor field as it is to lie in memory.
    ///
    /// # Safety
    /// `field` lies in memory that the caller has mapped.
    #[inline]
    unsafe fn store16(&self, field: &Field<u16>, value: u16) {
        // SAFETY: mapped memory is plain memory, so the store has no side effect.
        unsafe { field.write(value) }
    }
}

/// Which way a buffer's contents travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(clippy::exhaustive_enums, reason = "a platform has to know every case")]
pub enum Direction {
    /// The CPU writes and the card reads.
    ToDevice,
    /// The card writes and the CPU reads.
    FromDevice,
}

/// Where the card finds a mapped range, and whether a cache stands in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mapping {
    pub(crate) bus_address: u64,
    pub(crate) cache_line: Option<usize>,
}

impl Mapping {
    /// Memory that is uncached, or whose cache the hardware keeps coherent.
    pub const fn coherent(bus_address: u64) -> Self {
        Self { bus_address, cache_line: None }
    }

    /// Memory behind a cache that needs upkeep in lines of `cache_line` bytes.
    ///
    /// Good for buffers. Descriptors are refused there: the CPU and the chip write to
    /// neighbouring ones, so writing a line back would undo the chip's work.
    pub const fn cached(bus_address: u64, cache_line: usize) -> Self {
        Self { bus_address, cache_line: Some(cache_line) }
    }
}

/// Why a platform could not map memory for the card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum MapError {
    /// The bus has no address for it.
    OutOfReach,
    /// Its pages are not adjacent on the bus.
    NotContiguous,
    /// The platform's translation table is full.
    Exhausted,
}

impl fmt::Display for MapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfReach => "it is out of the bus's reach",
            Self::NotContiguous => "it is not contiguous on the bus",
            Self::Exhausted => "the translation table is full",
        })
    }
}

impl core::error::Error for MapError {}
