//! The page tables. The entry code maps the image, and the rest of the first 4 GiB to itself.

use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use x86_64::instructions::tlb;
use x86_64::registers::model_specific::Msr;
use x86_64::structures::paging::PageTableFlags as Flags;

pub(super) const IDENTITY_GIGABYTES: usize = 4;
const ENTRIES: usize = 512;
const PAGE: u64 = 4096;
const LARGE_PAGE: u64 = PAGE * ENTRIES as u64;
const WRITABLE: Flags = Flags::PRESENT.union(Flags::WRITABLE);
const PHYSICAL_LIMIT: u64 = 1 << 52;
const PAGE_ATTRIBUTES: u32 = 0x277;
/// As after a reset, but that the write-through bit alone combines writes.
const ATTRIBUTES: u64 = 0x0007_0406_0007_0106;

/// For registers.
pub(super) const UNCACHED: Flags = Flags::NO_CACHE.union(Flags::WRITE_THROUGH);
/// For a screen.
pub(super) const COMBINING: Flags = Flags::WRITE_THROUGH;

static DISPLACEMENT: AtomicU64 = AtomicU64::new(0);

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
        self.map(index, core::ptr::from_ref(table).addr() as u64 + displacement(), WRITABLE);
    }
}

pub(super) static TOP_TABLE: Table = Table::new();
pub(super) static GIGABYTES: Table = Table::new();
pub(super) static LARGE_PAGES: [Table; IDENTITY_GIGABYTES] = [const { Table::new() }; _];
/// The gigabyte that follows the identity map.
static WINDOW: Table = Table::new();

/// How far above its addresses the image lies in memory.
pub(super) fn displacement() -> u64 {
    DISPLACEMENT.load(Relaxed)
}

/// Readies [`map`], and unmaps the page below the stack, so that an overflow faults.
pub(super) fn init(displacement: u64) {
    static AROUND_GUARD: Table = Table::new();
    unsafe extern "C" {
        static stack_guard: u8;
    }

    DISPLACEMENT.store(displacement, Relaxed);
    let guard = (&raw const stack_guard).addr() as u64;
    for index in 0..ENTRIES {
        let address = guard - guard % LARGE_PAGE + index as u64 * PAGE;
        if address != guard {
            AROUND_GUARD.map(index, address + displacement, WRITABLE);
        }
    }
    LARGE_PAGES[0].link((guard / LARGE_PAGE) as usize, &AROUND_GUARD);
    GIGABYTES.link(IDENTITY_GIGABYTES, &WINDOW);
    // SAFETY: every x86-64 CPU has the register, and no page uses the entry that changes.
    unsafe { Msr::new(PAGE_ATTRIBUTES).write(ATTRIBUTES) };
    tlb::flush_all();
}

/// Maps memory at any physical address, for good. Gives `None` once a gigabyte is used up.
pub(super) fn map(address: u64, size: u64, caching: Flags) -> Option<*mut u8> {
    static USED: AtomicUsize = AtomicUsize::new(0);

    address.checked_add(size).filter(|&end| address != 0 && end <= PHYSICAL_LIMIT)?;
    let offset = address % LARGE_PAGE;
    let pages = (offset + size).div_ceil(LARGE_PAGE) as usize;
    // The CPU would set the last two, and the entries are compared.
    let flags = WRITABLE | Flags::HUGE_PAGE | caching | Flags::ACCESSED | Flags::DIRTY;
    let physical = |page: usize| address - offset + page as u64 * LARGE_PAGE;

    let used = USED.load(Relaxed);
    let holds = |first: usize, page: usize| {
        first + page < used && WINDOW.0[first + page].load(Relaxed) == physical(page) | flags.bits()
    };
    let first = (0..used).find(|&first| (0..pages).all(|page| holds(first, page))).unwrap_or(used);
    if first + pages > ENTRIES {
        return None;
    }
    (0..pages).for_each(|page| WINDOW.map(first + page, physical(page), flags));
    USED.store(used.max(first + pages), Relaxed);
    // No entry that was present has changed, but the stores must come before any use.
    core::sync::atomic::fence(core::sync::atomic::Ordering::SeqCst);

    let window = (IDENTITY_GIGABYTES * ENTRIES + first) as u64 * LARGE_PAGE;
    Some(core::ptr::with_exposed_provenance_mut((window + offset) as usize))
}
