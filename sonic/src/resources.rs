//! The resource ring: the queue of empty receive buffers.
//!
//! A buffer holds one frame, and buffers go back in the order that the chip used them. So the ring
//! is written once, and returning a buffer only moves RWP. It lists every buffer twice, so that
//! RRP meets RWP only when the chip has fetched them all.

use barewire_common::internal::{Fault, Pool};
use barewire_common::platform::{Dma, Registers};

use crate::Board;
use crate::bus::Bus;
use crate::descriptors::{Area, halves, resource};
use crate::registers::{EOBC, REA, RRP, RSA, RWP, URRA};
use crate::storage::BUFFER;

const BUFFER_WORDS: u16 = (BUFFER / 2) as u16;
/// Any frame leaves less than this, and so is the last in its buffer.
const END_OF_BUFFER: u16 = BUFFER_WORDS - 2;

/// Whether the chip has had a hardware reset since it was set up. RST cannot tell, since any
/// command clears it.
pub(crate) fn was_reset(bus: &Bus<impl Registers, impl Board>) -> bool {
    bus.read(EOBC) != END_OF_BUFFER
}

type Entries<M, B> = Area<M, <B as Board>::Layout, { resource::FIELDS }>;

pub(crate) struct Resources<M, B: Board> {
    pub(crate) entries: Entries<M, B>,
    pub(crate) pool: Pool<M>,
    pub(crate) buffers: usize,
    /// The buffer that has been with the chip longest.
    oldest: usize,
    /// The entry that RWP points at: the second listing of that buffer.
    limit: usize,
}

impl<M: Dma, B: Board> Resources<M, B> {
    pub(crate) fn new(dma: &M, buffers: usize) -> Self {
        let (entries, pool) = (Area::new(dma.clone()), Pool::new(dma.clone()));
        Self { entries, pool, buffers, oldest: 0, limit: buffers }
    }

    pub(crate) const fn len(&self) -> usize {
        2 * self.buffers
    }

    pub(crate) const fn oldest(&self) -> usize {
        self.oldest
    }

    /// Gives every buffer to a chip that is in reset. Mapping and stopping leave no line dirty.
    pub(crate) fn fill(&mut self, bus: &Bus<impl Registers, B>) {
        for buffer in 0..self.buffers {
            let [low, high] = halves(self.pool.bus_address(buffer));
            for listing in [buffer, buffer + self.buffers] {
                let Some(entry) = self.entries.at(listing) else { break };
                entry.set::<{ resource::ADDRESS_LOW }>(low);
                entry.set::<{ resource::ADDRESS_HIGH }>(high);
                entry.set::<{ resource::WORDS_LOW }>(BUFFER_WORDS);
                entry.set::<{ resource::WORDS_HIGH }>(0);
            }
        }
        (self.oldest, self.limit) = (0, self.buffers);
        self.publish(bus);
        bus.write(URRA, self.entries.page());
        bus.write(RSA, self.entries.pointer(0));
        bus.write(REA, self.entries.pointer(self.len()));
        bus.write(EOBC, END_OF_BUFFER);
        self.rewind(bus);
    }

    /// Makes the first buffer the next that the chip fetches.
    pub(crate) fn rewind(&self, bus: &Bus<impl Registers, B>) {
        bus.write(RRP, self.entries.pointer(0));
    }

    /// Readies the oldest buffer, of which `lent` bytes were lent, for [`publish`](Self::publish).
    #[inline]
    pub(crate) fn put_back(&mut self, lent: usize) {
        self.pool.give_to_device(self.oldest, lent);
        self.oldest = if self.oldest + 1 == self.buffers { 0 } else { self.oldest + 1 };
        self.limit = if self.limit + 1 == self.len() { 0 } else { self.limit + 1 };
    }

    /// The one place where buffers become the chip's.
    #[inline]
    pub(crate) fn publish(&self, bus: &Bus<impl Registers, B>) {
        self.entries.dma().write_barrier();
        bus.write(RWP, self.entries.pointer(self.limit));
    }

    /// How many buffers come before the one at `bus_address`, if one starts there.
    pub(crate) fn position(&self, bus_address: u64) -> Option<usize> {
        let buffer = self.pool.find(bus_address)?;
        Some(buffer + if buffer < self.oldest { self.buffers } else { 0 } - self.oldest)
    }

    /// How many buffers, from the oldest on, the chip has fetched. A count that cannot be is 0.
    pub(crate) fn fetched(&self, bus: &Bus<impl Registers, B>) -> Result<usize, Fault> {
        Ok(self.unfetched(bus)?.map_or(0, |unfetched| self.buffers - unfetched))
    }

    /// How many it can still fetch. `None` if that is more than there are, so that it could
    /// write over a frame that is waiting.
    pub(crate) fn unfetched(&self, bus: &Bus<impl Registers, B>) -> Result<Option<usize>, Fault> {
        let offset = bus.read_checked(RRP)?.wrapping_sub(self.entries.pointer(0));
        self.entries.dma().read_barrier();
        let next = usize::from(offset) / Entries::<M, B>::ENTRY_BYTES;
        let lap = if next > self.limit { self.len() } else { 0 };
        let unfetched = (self.limit + lap).checked_sub(next);
        Ok(unfetched.filter(|&unfetched| next < self.len() && unfetched <= self.buffers))
    }
}
