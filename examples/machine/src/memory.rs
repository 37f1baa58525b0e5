use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicUsize, Ordering};

use barewire_common::memory::Region;

/// Where `entry.s` maps physical memory. The program's own code and statics are mapped one to one.
pub const PHYSICAL_BASE: usize = 0xffff_8000_0000_0000;
const PAGE: usize = 4096;
const DMA_START: usize = 16 << 20;
const DMA_END: usize = 32 << 20;

pub(crate) fn pointer_to(physical: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(PHYSICAL_BASE + physical)
}

/// Hands out contiguous pages from the 16 MiB after the program, and never takes them back.
pub fn allocate_dma(len: usize) -> Region {
    static NEXT: AtomicUsize = AtomicUsize::new(DMA_START);
    let physical = NEXT.fetch_add(len.next_multiple_of(PAGE), Ordering::Relaxed);
    assert!(len <= DMA_END.saturating_sub(physical), "out of DMA memory");
    let start = NonNull::new(pointer_to(physical)).expect("the base is not zero");
    crate::println!("{len} bytes of DMA memory at {start:p}, which is {physical:#x} on the bus");
    // SAFETY: QEMU's PC has these pages, and they are mapped and given out once.
    unsafe { Region::from_raw_parts(start, len) }
}
