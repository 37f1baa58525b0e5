//! The platform that drivers run on: guarded memory, and DMA that can be made to forget a step.

use std::cell::RefCell;
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;

use barewire_common::memory::Region;
use barewire_common::platform::{Direction, Dma, Field, MapError, Mapping};
use barewire_models::host::{Handle, HostDelay, HostDma, HostPci, HostRegisters};

/// What a [`Subject`](crate::Subject) is given. One that is not on PCI leaves the last part out.
pub type Platform = (HostRegisters, ForgetfulDma, HostDelay, HostPci);

const DIRT: u8 = 0xaa;
const GUARD: usize = 4096;

/// Hands out dirty DMA memory, with guard bytes on both sides.
pub struct Allocator {
    machine: Handle<()>,
    offset: usize,
    cache_lines: [Option<usize>; 2],
    blocks: RefCell<Vec<Block>>,
}

struct Block {
    whole: NonNull<[u8]>,
    lent: Range<usize>,
}

impl Allocator {
    /// Regions start `offset` bytes into a page. The cache lines are the descriptors' and the
    /// buffers'.
    pub(crate) fn new(machine: Handle<()>, offset: usize, cache_lines: [Option<usize>; 2]) -> Self {
        Self { machine, offset, cache_lines, blocks: RefCell::default() }
    }

    /// Memory for descriptors.
    pub fn descriptors(&self, len: usize) -> Region {
        self.allocate(len, self.cache_lines[0])
    }

    /// Memory for buffers, which may be cached.
    pub fn buffers(&self, len: usize) -> Region {
        self.allocate(len, self.cache_lines[1])
    }

    /// The bytes handed out so far.
    pub fn total(&self) -> usize {
        self.blocks.borrow().iter().map(|block| block.lent.len()).sum()
    }

    fn allocate(&self, len: usize, cache_line: Option<usize>) -> Region {
        let whole = NonNull::from(vec![DIRT; len + self.offset + 3 * GUARD].leak());
        let start = whole.cast::<u8>().align_offset(GUARD) + GUARD + self.offset;
        self.blocks.borrow_mut().push(Block { whole, lent: start..start + len });
        // SAFETY: the range is inside the block. That is freed only with this allocator, which
        // every clone of the driver's `Dma` keeps alive.
        let region = unsafe { Region::from_raw_parts(whole.cast().add(start), len) };
        if let Some(line) = cache_line {
            self.machine.put_behind_cache(region.as_raw(), line);
        }
        region
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        for Block { whole, lent } in self.blocks.take() {
            // SAFETY: `allocate` leaked this box, and the driver and the bench have both gone.
            let bytes = unsafe { Box::from_raw(whole.as_ptr()) };
            let guards = [&bytes[lent.start - GUARD..lent.start], &bytes[lent.end..][..GUARD]];
            let intact = guards.iter().all(|guard| **guard == [DIRT; GUARD]);
            assert!(intact || std::thread::panicking(), "bytes beside the DMA memory have changed");
        }
    }
}

/// The model's DMA, which [can be made to forget calls](Handle::omit_calls). It keeps the
/// allocator's memory alive.
#[derive(Clone)]
pub struct ForgetfulDma {
    pub(crate) host: HostDma,
    pub(crate) _memory: Rc<Allocator>,
}

// SAFETY: the card is a model on this thread, so an omission can spoil only the bytes of frames.
unsafe impl Dma for ForgetfulDma {
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host.map(memory) }
    }

    unsafe fn unmap(&self, memory: NonNull<[u8]>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host.unmap(memory) }
    }

    #[track_caller]
    fn write_barrier(&self) {
        self.host.write_barrier();
    }

    #[track_caller]
    fn read_barrier(&self) {
        self.host.read_barrier();
    }

    #[track_caller]
    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, direction: Direction) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host.sync_for_device(memory, direction) }
    }

    #[track_caller]
    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, direction: Direction) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host.sync_for_cpu(memory, direction) }
    }

    fn load32(&self, field: &Field<u32>) -> u32 {
        self.host.load32(field)
    }

    unsafe fn store32(&self, field: &Field<u32>, value: u32) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host.store32(field, value) }
    }

    fn load16(&self, field: &Field<u16>) -> u16 {
        self.host.load16(field)
    }

    unsafe fn store16(&self, field: &Field<u16>, value: u16) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host.store16(field, value) }
    }
}
