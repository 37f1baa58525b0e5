//! DMA at physical addresses, behind a copy-back cache that does not snoop.

use core::num::NonZero;
use core::ptr::{self, NonNull};

use barewire_common::memory::Region;
use barewire_common::platform::{Direction, Dma, Field, MapError, Mapping};

use super::cpu;

/// `native/start.s` has the 68040 cache the first 16 MiB and nothing else. Its transparent
/// translation cannot draw a finer line.
const UNCACHED: NonZero<usize> = NonZero::new(16 << 20).unwrap();
const DESCRIPTORS_LEN: usize = 64 * 1024;
const CACHE_LINE: usize = 16;
const PAGE: usize = 4096;
/// From here on, one sweep of the cache for a page is about as quick as a push for each line.
const WORTH_A_PAGE: usize = 32 * CACHE_LINE;

/// Uncached memory.
///
/// # Safety
/// At most one call.
pub(super) unsafe fn descriptor_memory() -> Region {
    // SAFETY: this RAM lies beyond the module and the code, and the translation checks no bounds.
    unsafe { Region::from_raw_parts(NonNull::with_exposed_provenance(UNCACHED), DESCRIPTORS_LEN) }
}

#[derive(Clone)]
pub(super) struct Physical;

// SAFETY: pointers are physical addresses, and cached memory is reported so. The 68040 fetches no
// data that was not asked for, so a buffer that was flushed for the card is still absent from the
// cache when it comes back, and flushing a whole page cannot harm a neighbour that the card holds.
unsafe impl Dma for Physical {
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        let start = memory.cast::<u8>().as_ptr().expose_provenance();
        Ok(match start < UNCACHED.get() {
            true => Mapping::cached(start as u64, CACHE_LINE),
            false => Mapping::coherent(start as u64),
        })
    }

    #[inline]
    fn write_barrier(&self) {
        cpu::barrier();
    }

    #[inline]
    fn read_barrier(&self) {
        cpu::barrier();
    }

    #[inline]
    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, _: Direction) {
        match memory.len() < WORTH_A_PAGE {
            true => each::<CACHE_LINE>(memory, |line| cpu::flush_line(line)),
            false => each::<PAGE>(memory, |page| cpu::flush_page(page)),
        }
    }

    // "As it lies in memory" is little-endian to Rust here. These swaps cancel against the
    // driver's own.
    #[inline]
    fn load32(&self, field: &Field<u32>) -> u32 {
        // SAFETY: the field is valid to read.
        unsafe { cpu::load32(address(field)) }.to_be()
    }

    #[inline]
    unsafe fn store32(&self, field: &Field<u32>, value: u32) {
        // SAFETY: the field is a cell of plain memory.
        unsafe { cpu::store32(address(field), u32::from_be(value)) }
    }

    #[inline]
    fn load16(&self, field: &Field<u16>) -> u16 {
        // SAFETY: the field is valid to read.
        unsafe { cpu::load16(address(field)) }.to_be()
    }

    #[inline]
    unsafe fn store16(&self, field: &Field<u16>, value: u16) {
        // SAFETY: the field is a cell of plain memory.
        unsafe { cpu::store16(address(field), u16::from_be(value)) }
    }
}

fn address<T>(field: &T) -> usize {
    ptr::from_ref(field).expose_provenance()
}

/// Calls `step` with the address of each block of `SIZE` bytes that `memory` touches.
#[inline]
fn each<const SIZE: usize>(memory: NonNull<[u8]>, step: impl Fn(usize)) {
    let start = memory.addr().get();
    let mut block = start & !(SIZE - 1);
    while block < start + memory.len() {
        step(block);
        block += SIZE;
    }
}
