//! The kernel's own memory management.

use core::ptr::{self, NonNull};

use rtl8139cp::Region;

/// Where `entry.s` maps physical memory.
pub const PHYSICAL_BASE: usize = 0xffff_8000_0000_0000;
const PAGE: usize = 4096;

pub fn pointer_to(physical: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(PHYSICAL_BASE + physical)
}

/// Hands out contiguous pages from the 16 MiB after the kernel, and never takes them back.
pub struct DmaAllocator {
    next: usize,
}

impl DmaAllocator {
    const START: usize = 16 << 20;
    const END: usize = 32 << 20;

    /// # Safety
    /// There is only one, and the machine has that memory.
    pub const unsafe fn new() -> Self {
        Self { next: Self::START }
    }

    pub fn allocate(&mut self, len: usize) -> Region {
        let physical = self.next;
        assert!(len <= Self::END - physical, "out of DMA memory");
        self.next += len.next_multiple_of(PAGE);
        let start = NonNull::new(pointer_to(physical)).expect("the base is not zero");
        crate::println!(
            "{len} bytes of DMA memory at {start:p}, which is {physical:#x} on the bus"
        );
        // SAFETY: these pages are mapped, and are given out once.
        unsafe { Region::from_raw_parts(start, len) }
    }
}
