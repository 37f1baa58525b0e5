//! The page tables. The entry code maps the first 4 GiB to themselves.

use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use x86_64::instructions::tlb;
use x86_64::structures::paging::PageTableFlags as Flags;

pub(super) const IDENTITY_GIGABYTES: usize = 4;
const ENTRIES: usize = 512;
const PAGE: u64 = 4096;
const LARGE_PAGE: u64 = PAGE * ENTRIES as u64;
const WRITABLE: Flags = Flags::PRESENT.union(Flags::WRITABLE);

#[repr(C, align(4096))]
pub(super) struct Table([AtomicU64; ENTRIES]);

impl Table {
    const fn new() -> Self {
        Self([const { AtomicU64::new(0) }; ENTRIES])
    }

    fn map(&self, index: usize, address: u64, flags: Flags) {
        self.0[index].store(address | flags.bits(), Relaxed);
    }

    fn link(&self, index: usize, table: &'static Self) {
        self.map(index, core::ptr::from_ref(table).addr() as u64, WRITABLE);
    }
}

pub(super) static TOP_TABLE: Table = Table::new();
pub(super) static GIGABYTES: Table = Table::new();
pub(super) static LARGE_PAGES: [Table; IDENTITY_GIGABYTES] = [const { Table::new() }; _];

/// Unmaps the page below the stack, so that an overflow faults.
pub(super) fn guard_stack() {
    static FIRST_PAGES: Table = Table::new();
    unsafe extern "C" {
        static stack_guard: u8;
    }

    let guard = (&raw const stack_guard).addr() as u64;
    for index in 0..ENTRIES {
        let address = index as u64 * PAGE;
        if address != guard {
            FIRST_PAGES.map(index, address, WRITABLE);
        }
    }
    LARGE_PAGES[0].link(0, &FIRST_PAGES);
    tlb::flush_all();
}

/// Maps device memory at any physical address, uncached, into the gigabyte that follows the
/// identity map. Gives `None` if it does not fit there.
pub(super) fn map_device(address: u64, size: u64) -> Option<*mut u8> {
    static DEVICE_PAGES: Table = Table::new();
    static USED: AtomicUsize = AtomicUsize::new(0);

    let offset = address % LARGE_PAGE;
    let first = USED.load(Relaxed);
    let end = first + (offset + size).div_ceil(LARGE_PAGE) as usize;
    if end > ENTRIES {
        return None;
    }
    let uncached = WRITABLE | Flags::HUGE_PAGE | Flags::NO_CACHE | Flags::WRITE_THROUGH;
    for (index, page) in (first..end).zip(0..) {
        DEVICE_PAGES.map(index, address - offset + page * LARGE_PAGE, uncached);
    }
    USED.store(end, Relaxed);
    GIGABYTES.link(IDENTITY_GIGABYTES, &DEVICE_PAGES);
    tlb::flush_all();

    let window = (IDENTITY_GIGABYTES * ENTRIES + first) as u64 * LARGE_PAGE;
    Some(core::ptr::with_exposed_provenance_mut((window + offset) as usize))
}
