//! Page tables in which addresses map to themselves.
//!
//! Sv39 and AArch64's 39-bit scheme have the same shape: three levels of 512 entries. Entries are
//! only ever added, so no live mapping has to be broken.

use core::ptr;

use barewire_devicetree::{BadTree, Span};

use super::cpu;

pub(super) const PAGE: u64 = 4096;
const ENTRIES: usize = 512;
const TOP_LEVEL: u32 = 2;
const TABLES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Code,
    Constants,
    Data,
    Device,
}

#[repr(C, align(4096))]
struct Table([u64; ENTRIES]);

/// The first is the root.
static mut POOL: [Table; TABLES] = [const { Table([0; _]) }; _];

pub(super) struct Tables {
    used: usize,
}

impl Tables {
    /// # Safety
    /// At most one call.
    pub(super) unsafe fn take() -> Self {
        Self { used: 1 }
    }

    pub(super) fn root(&self) -> u64 {
        (&raw mut POOL).expose_provenance() as u64
    }

    /// Maps the pages that `span` touches, in the largest blocks that fit, and returns its start.
    pub(super) fn map(&mut self, span: Span, kind: Kind) -> Result<*mut u8, BadTree<'static>> {
        if span.end > cpu::ADDRESS_LIMIT {
            return Err(BadTree::Whole("it has an address beyond the reach of the page tables"));
        }
        let (mut next, end) = (span.start / PAGE * PAGE, span.end.next_multiple_of(PAGE));
        while next < end {
            next = self.map_block(next, end, kind)?;
        }
        cpu::entries_added();
        Ok(ptr::with_exposed_provenance_mut(span.start as usize))
    }

    /// Returns the end of the block that holds `address`.
    fn map_block(&mut self, address: u64, end: u64, kind: Kind) -> Result<u64, BadTree<'static>> {
        let mut table = 0;
        for level in (0..=TOP_LEVEL).rev() {
            let size = PAGE << (level * ENTRIES.ilog2());
            let (index, start) = ((address / size) as usize % ENTRIES, address / size * size);
            let leaf = cpu::leaf_entry(start, kind, level);
            // SAFETY: the indices are checked, and only this value reaches the pool.
            let (entry, found) = unsafe {
                let entry = &raw mut POOL[table].0[index];
                (entry, entry.read_volatile())
            };
            let link = |table: usize| cpu::table_entry(self.root() + table as u64 * PAGE);
            let wanted = if found == leaf || (found == 0 && start == address && start + size <= end)
            {
                leaf
            } else if found != 0 {
                let Some(below) = (1..self.used).find(|&below| level > 0 && link(below) == found)
                else {
                    break;
                };
                table = below;
                continue;
            } else if self.used < TABLES {
                table = self.used;
                let link = link(table);
                self.used += 1;
                link
            } else {
                return Err(BadTree::Whole("its addresses need more than 32 page tables"));
            };
            // SAFETY: as above. The entry was empty, or already held this value.
            unsafe { entry.write_volatile(wanted) };
            if wanted == leaf {
                return Ok(start + size);
            }
        }
        Err(BadTree::Whole("it has a device and memory at the same address"))
    }
}
