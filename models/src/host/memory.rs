//! The memory that a card has been granted.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::NonNull;

use barewire_common::platform::{MapError, Mapping};

use super::grant::{Grant, addresses};
use super::transit::Span;
use super::views::Views;
use crate::{Content, DmaFault, Memory};

const PAGE: u64 = 4096;
const TRANSFERS_KEPT: usize = 4096;

pub(super) struct HostMemory {
    pub(super) views: Views,
    pub(super) next_bus: u64,
    pub(super) cached: Vec<(Range<usize>, usize)>,
    /// How many more calls of `map` succeed, and what the rest return.
    pub(super) failure: Option<(usize, MapError)>,
    pub(super) frame_reads: VecDeque<Range<usize>>,
    pub(super) frame_writes: VecDeque<Range<usize>>,
    owned: Vec<NonNull<[u8]>>,
}

impl HostMemory {
    pub(super) fn new(bus_base: u64, views: Views) -> Self {
        Self {
            views,
            next_bus: bus_base,
            cached: Vec::new(),
            failure: None,
            frame_reads: VecDeque::new(),
            frame_writes: VecDeque::new(),
            owned: Vec::new(),
        }
    }

    pub(super) fn map(&mut self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        match &mut self.failure {
            Some((0, error)) => return Err(*error),
            Some((successes, _)) => *successes -= 1,
            None => {}
        }
        let grant = self.grant(memory).ok_or(MapError::OutOfReach)?;
        Ok(grant
            .cache_line
            .map_or(Mapping::coherent(grant.bus), |line| Mapping::cached(grant.bus, line)))
    }

    /// Every grant has new addresses and a page of nothing behind it, so that stale and
    /// overlong transfers fault.
    fn grant(&mut self, memory: NonNull<[u8]>) -> Option<&Grant> {
        let range = addresses(memory);
        let bus = self.next_bus.checked_next_multiple_of(PAGE)? + range.start as u64 % PAGE;
        self.next_bus = bus.checked_add(memory.len() as u64 + PAGE)?;
        let mut caches = self.cached.iter();
        let cache = caches.find(|(cached, _)| cached.start < range.end && range.start < cached.end);
        let grant = Grant::new(memory, bus, cache.map(|cache| cache.1), self.views.reorders());
        self.views.grants.push(grant);
        self.views.grants.last()
    }

    pub(super) fn unmap(&mut self, memory: NonNull<[u8]>) -> Option<()> {
        // No store may be left on its way to memory that has gone.
        self.views.write_barrier();
        self.views.read_barrier();
        let mut grants = self.views.grants.iter_mut();
        grants.find(|it| it.live && addresses(it.memory) == addresses(memory)).map(Grant::revoke)
    }

    pub(super) fn mapped(&self) -> Vec<Range<usize>> {
        let by_driver = self
            .views
            .grants
            .iter()
            .filter(|grant| grant.live && !self.owned.contains(&grant.memory));
        by_driver.map(|grant| addresses(grant.memory)).collect()
    }

    /// Zeroed memory of our own, at a bus address that is a multiple of the page size.
    pub(super) fn allocate(&mut self, length: usize) -> Option<u64> {
        let memory = NonNull::from(Box::leak(vec![0; length].into_boxed_slice()));
        self.owned.push(memory);
        self.grant(memory)?;
        let grant = self.views.grants.last_mut()?;
        grant.bus -= grant.bus % PAGE;
        Some(grant.bus)
    }

    /// Where a range of host addresses is mapped.
    pub(super) fn holding(&self, range: Range<usize>) -> Option<Span> {
        self.views.grants.iter().enumerate().rev().find_map(|(index, grant)| {
            let start = range.start.checked_sub(grant.start())?;
            let end = start + range.len();
            (grant.live && end <= grant.memory.len())
                .then_some(Span { grant: index, range: start..end })
        })
    }

    pub(super) fn bus_address(&self, span: &Span) -> u64 {
        self.views.grants[span.grant].bus + span.range.start as u64
    }

    /// Where a transfer goes, and its host address.
    fn locate(&self, address: u64, length: usize) -> Result<(Span, usize), DmaFault> {
        let found = self.views.grants.iter().enumerate().rev().find_map(|(index, grant)| {
            let start = usize::try_from(address.checked_sub(grant.bus)?).ok()?;
            let end = start.checked_add(length).filter(|&end| end <= grant.memory.len())?;
            Some((grant, Span { grant: index, range: start..end }))
        });
        let (grant, span) = found.ok_or(DmaFault::NeverGranted)?;
        let start = grant.start() + span.range.start;
        if grant.live { Ok((span, start)) } else { Err(DmaFault::Revoked) }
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
        let (span, start) = self.locate(address, into.len())?;
        self.views.read(span, into, content);
        note(&mut self.frame_reads, start, into.len(), content);
        Ok(())
    }

    fn write(&mut self, address: u64, from: &[u8], content: Content) -> Result<(), DmaFault> {
        let (span, start) = self.locate(address, from.len())?;
        self.views.write(span, from)?;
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
