//! DMA through the rc4030's translation table, behind a cache that does not snoop.

use core::ops::Range;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering};

use barewire_common::memory::Region;
use barewire_common::platform::{Direction, Dma, MapError, Mapping};

use super::{cpu, devices};

const PAGE: usize = 4096;
/// The bus's addresses are shared out in windows, one for each mapping. A window starts on a
/// 64 KiB boundary, which the SONIC's descriptors must not cross.
const WINDOW_PAGES: usize = 128;
const WINDOWS: usize = 4;
const CACHED: Range<usize> = 0x8000_0000..0xa000_0000;
const UNCACHED: Range<usize> = 0xa000_0000..0xc000_0000;
const DESCRIPTORS_LEN: usize = 64 * 1024;

/// A page's physical address, and a word that is not used.
type Entry = [u32; 2];

// `image.ld` sets these aside, and gives their addresses in kseg1.
unsafe extern "C" {
    static mut descriptors: [u8; DESCRIPTORS_LEN];
    static mut dma_table: [[Entry; WINDOW_PAGES]; WINDOWS];
}

/// The CPU's address of what each window shows; zero if it is free.
static SHOWN: [AtomicUsize; WINDOWS] = [const { AtomicUsize::new(0) }; _];

/// Uncached memory.
///
/// # Safety
/// At most one call.
pub(super) unsafe fn descriptor_memory() -> Region {
    // SAFETY: a static's address is not null, and nothing else uses this one.
    unsafe {
        Region::from_raw_parts(
            NonNull::new_unchecked((&raw mut descriptors).cast()),
            DESCRIPTORS_LEN,
        )
    }
}

#[derive(Clone)]
pub(super) struct Rc4030 {
    cache_line: usize,
}

impl Rc4030 {
    pub(super) fn new() -> Self {
        for (window, shown) in SHOWN.iter().enumerate() {
            if shown.load(Ordering::Relaxed) == 0 {
                point(window, 0..0);
            }
        }
        Self { cache_line: cpu::cache_line() }
    }
}

const fn physical(address: usize) -> usize {
    address % (CACHED.end - CACHED.start)
}

/// Points `window` at the physical `pages`, and the rest of it at page 0, which nothing uses.
fn point(window: usize, mut pages: Range<usize>) {
    let table = &raw mut dma_table;
    for index in 0..WINDOW_PAGES {
        // QEMU reads the table as little-endian, whatever the CPU is.
        let entry = [((pages.next().unwrap_or(0) * PAGE) as u32).to_le(), 0];
        // SAFETY: the indices are checked, and the CPU reaches the table only from here.
        unsafe { (&raw mut (*table)[window][index]).write_volatile(entry) };
    }
    cpu::barrier();
    let size = WINDOWS * WINDOW_PAGES * size_of::<Entry>();
    // SAFETY: the card is given no address in a window that has not been filled here.
    unsafe { devices::load_dma_table(physical(table.addr()) as u32, size as u32) };
}

fn window_showing(address: usize) -> Option<usize> {
    SHOWN.iter().position(|shown| shown.load(Ordering::Relaxed) == address)
}

// SAFETY: kseg0 and kseg1 are physically contiguous, and a window shows their pages in order.
// Only kseg0 is cached, and is reported so. The R4000 fetches no data that was not asked for, so a
// buffer that was flushed for the card is still absent from the cache when it comes back.
unsafe impl Dma for Rc4030 {
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        let start = memory.cast::<u8>().as_ptr().expose_provenance();
        if !CACHED.contains(&start) && !UNCACHED.contains(&start) {
            return Err(MapError::OutOfReach);
        }
        let pages = physical(start) / PAGE..(physical(start) + memory.len()).div_ceil(PAGE);
        let window = window_showing(0).filter(|_| pages.len() <= WINDOW_PAGES);
        let window = window.ok_or(MapError::Exhausted)?;
        SHOWN[window].store(start, Ordering::Relaxed);
        point(window, pages);

        let bus_address = (window * WINDOW_PAGES * PAGE + start % PAGE) as u64;
        Ok(match CACHED.contains(&start) {
            true => Mapping::cached(bus_address, cpu::LONGEST_CACHE_LINE),
            false => Mapping::coherent(bus_address),
        })
    }

    unsafe fn unmap(&self, memory: NonNull<[u8]>) {
        if let Some(window) = window_showing(memory.addr().get()) {
            point(window, 0..0);
            SHOWN[window].store(0, Ordering::Relaxed);
        }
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
        if CACHED.contains(&memory.addr().get()) {
            cpu::flush(memory, self.cache_line);
        }
    }
}
