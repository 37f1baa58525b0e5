//! The memory that a card has been granted, and the cache that may stand before it.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::{self, NonNull};

use barewire_common::platform::{MapError, Mapping};

use crate::{Content, DmaFault, Memory};

const PAGE: u64 = 4096;
/// What the chip reads from cached memory that was never written back.
const STALE: u8 = 0xa5;
const TRANSFERS_KEPT: usize = 4096;

/// A mapped range. Whoever took the platform vouched that it is valid while `live`.
struct Grant {
    memory: NonNull<[u8]>,
    bus: u64,
    live: bool,
    cache: Option<Cache>,
}

/// The host's own memory plays the cache, which holds every line and evicts none.
struct Cache {
    line: usize,
    ram: Vec<u8>,
    /// Each line as it was when last synced, to tell the dirty ones.
    clean: Vec<u8>,
}

pub(super) fn addresses(memory: NonNull<[u8]>) -> Range<usize> {
    memory.addr().get()..memory.addr().get() + memory.len()
}

impl Grant {
    fn start(&self) -> usize {
        self.memory.addr().get()
    }

    fn pointer(&self, offset: usize) -> *mut u8 {
        self.memory.cast::<u8>().as_ptr().wrapping_add(offset)
    }

    /// The offsets of the whole cache lines that `offsets` touches, as far as they are granted.
    fn lines(&self, offsets: Range<usize>, line: usize) -> Range<usize> {
        let first = (self.start() + offsets.start) / line * line;
        let end = (self.start() + offsets.end).next_multiple_of(line);
        first.saturating_sub(self.start())..(end - self.start()).min(self.memory.len())
    }

    fn copy_out(&self, offset: usize, into: &mut [u8]) {
        assert!(self.live && offset + into.len() <= self.memory.len());
        // SAFETY: the range is inside a live grant, which no slice of ours overlaps.
        unsafe { ptr::copy_nonoverlapping(self.pointer(offset), into.as_mut_ptr(), into.len()) }
    }

    fn copy_in(&self, offset: usize, from: &[u8]) {
        assert!(self.live && offset + from.len() <= self.memory.len());
        // SAFETY: as in `copy_out`.
        unsafe { ptr::copy_nonoverlapping(from.as_ptr(), self.pointer(offset), from.len()) }
    }
}

#[derive(Default)]
pub(super) struct HostMemory {
    grants: Vec<Grant>,
    pub(super) next_bus: u64,
    pub(super) cached: Vec<(Range<usize>, usize)>,
    /// How many more calls of `map` succeed, and what the rest return.
    pub(super) failure: Option<(usize, MapError)>,
    pub(super) frame_reads: VecDeque<Range<usize>>,
    pub(super) frame_writes: VecDeque<Range<usize>>,
    owned: Vec<NonNull<[u8]>>,
}

impl HostMemory {
    pub(super) fn starting_at(bus_base: u64) -> Self {
        let mut memory = Self::default();
        memory.next_bus = bus_base;
        memory
    }

    pub(super) fn map(&mut self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        match &mut self.failure {
            Some((0, error)) => return Err(*error),
            Some((successes, _)) => *successes -= 1,
            None => {}
        }
        let grant = self.grant(memory).ok_or(MapError::OutOfReach)?;
        Ok(grant
            .cache
            .as_ref()
            .map_or(Mapping::coherent(grant.bus), |cache| Mapping::cached(grant.bus, cache.line)))
    }

    /// Every grant has new addresses and a page of nothing behind it, so that stale and
    /// overlong transfers fault.
    fn grant(&mut self, memory: NonNull<[u8]>) -> Option<&Grant> {
        let range = addresses(memory);
        let bus = self.next_bus.checked_next_multiple_of(PAGE)? + range.start as u64 % PAGE;
        self.next_bus = bus.checked_add(memory.len() as u64 + PAGE)?;
        let mut grant = Grant { memory, bus, live: true, cache: None };
        if let Some(&(_, line)) = self
            .cached
            .iter()
            .find(|(cached, _)| cached.start < range.end && range.start < cached.end)
        {
            let mut clean = vec![0; memory.len()];
            grant.copy_out(0, &mut clean);
            grant.cache = Some(Cache { line, ram: vec![STALE; memory.len()], clean });
        }
        self.grants.push(grant);
        self.grants.last()
    }

    pub(super) fn unmap(&mut self, memory: NonNull<[u8]>) -> Option<()> {
        let grant = self
            .grants
            .iter_mut()
            .find(|grant| grant.live && addresses(grant.memory) == addresses(memory))?;
        (grant.live, grant.cache) = (false, None);
        Some(())
    }

    pub(super) fn mapped(&self) -> Vec<Range<usize>> {
        let by_driver =
            self.grants.iter().filter(|grant| grant.live && !self.owned.contains(&grant.memory));
        by_driver.map(|grant| addresses(grant.memory)).collect()
    }

    /// Zeroed memory of our own, at a bus address that is a multiple of the page size.
    pub(super) fn allocate(&mut self, length: usize) -> Option<u64> {
        let memory = NonNull::from(Box::leak(vec![0; length].into_boxed_slice()));
        self.owned.push(memory);
        self.grant(memory)?;
        let grant = self.grants.last_mut()?;
        grant.bus -= grant.bus % PAGE;
        Some(grant.bus)
    }

    fn holding(&mut self, range: &Range<usize>) -> Option<&mut Grant> {
        self.grants.iter_mut().rev().find(|grant| {
            grant.live && grant.start() <= range.start && range.end <= addresses(grant.memory).end
        })
    }

    pub(super) fn bus_address(&mut self, range: Range<usize>) -> Option<u64> {
        self.holding(&range).map(|grant| grant.bus + (range.start - grant.start()) as u64)
    }

    /// Writes lines back for the device, or drops them for the CPU. `None` if they are not mapped.
    pub(super) fn sync(&mut self, range: Range<usize>, for_device: bool) -> Option<()> {
        if range.is_empty() {
            return Some(());
        }
        let grant = self.holding(&range)?;
        let Some(mut cache) = grant.cache.take() else { return Some(()) };
        let lines = grant.lines(range.start - grant.start()..range.end - grant.start(), cache.line);
        let ram = &mut cache.ram[lines.clone()];
        if for_device {
            grant.copy_out(lines.start, ram);
        } else {
            grant.copy_in(lines.start, ram);
        }
        cache.clean[lines].copy_from_slice(ram);
        grant.cache = Some(cache);
        Some(())
    }

    /// The grant that holds a transfer, and the offsets into it.
    fn locate(
        &mut self,
        address: u64,
        length: usize,
    ) -> Result<(&mut Grant, Range<usize>), DmaFault> {
        let found = self.grants.iter_mut().rev().find_map(|grant| {
            let start = usize::try_from(address.checked_sub(grant.bus)?).ok()?;
            let end = start.checked_add(length).filter(|&end| end <= grant.memory.len())?;
            Some((grant, start..end))
        });
        let (grant, offsets) = found.ok_or(DmaFault::NeverGranted)?;
        if grant.live { Ok((grant, offsets)) } else { Err(DmaFault::Revoked) }
    }
}

fn note(log: &mut VecDeque<Range<usize>>, start: usize, length: usize, content: Content) {
    if content == Content::Frame {
        if log.len() == TRANSFERS_KEPT {
            log.pop_front();
        }
        log.push_back(start..start + length);
    }
}

impl Memory for HostMemory {
    fn read(&mut self, address: u64, into: &mut [u8], content: Content) -> Result<(), DmaFault> {
        let (grant, offsets) = self.locate(address, into.len())?;
        let start = grant.start() + offsets.start;
        match &grant.cache {
            Some(cache) => into.copy_from_slice(&cache.ram[offsets]),
            None => grant.copy_out(offsets.start, into),
        }
        note(&mut self.frame_reads, start, into.len(), content);
        Ok(())
    }

    fn write(&mut self, address: u64, from: &[u8], content: Content) -> Result<(), DmaFault> {
        let (grant, offsets) = self.locate(address, from.len())?;
        let start = grant.start() + offsets.start;
        if let Some(cache) = &grant.cache {
            let lines = grant.lines(offsets.clone(), cache.line);
            let mut cached = vec![0; lines.len()];
            grant.copy_out(lines.start, &mut cached);
            if cached != cache.clean[lines] {
                return Err(DmaFault::DirtyLine);
            }
        }
        match &mut grant.cache {
            Some(cache) => cache.ram[offsets].copy_from_slice(from),
            None => grant.copy_in(offsets.start, from),
        }
        note(&mut self.frame_writes, start, from.len(), content);
        Ok(())
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        for memory in &self.owned {
            // SAFETY: `allocate` leaked this box, and only our grants point into it.
            drop(unsafe { Box::from_raw(memory.as_ptr()) });
        }
    }
}
