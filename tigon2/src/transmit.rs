//! The send ring, in host memory. Every frame takes one descriptor.

use barewire_common::Counters;
use barewire_common::internal::{Mark, Outgoing, Ring, TxRing, Work};
use barewire_common::platform::{Dma, Platform};

use crate::descriptors::{END, REPORT_NOW, SendDescriptors, TAGGED, TRANSPORT_SUM, set_address};
use crate::information::{
    Index, RING_IN_HOST, RING_NO_PSEUDO_HEADER, RING_TRANSPORT_SUM, RING_VLAN_ASSIST, RingControl,
};
use crate::registers::SEND_PRODUCER;

pub(crate) const MAX_SEND_SLOTS: usize = 512;

/// A Tigon 2's send ring.
pub struct TransmitRing<P: Platform> {
    registers: P::Registers,
    pub(crate) descriptors: SendDescriptors<P::Dma>,
    pub(crate) consumer: Index<P::Dma>,
    ring: Ring,
    marks: [Mark; MAX_SEND_SLOTS],
    /// A frame's bytes count against this, and so does its share of the ring.
    arena: usize,
    /// How much has been pushed, by that measure, since a report was last asked for.
    unreported: usize,
    share: usize,
    /// Off while the card's timer spaces a sleeping sender's interrupts.
    pub(crate) asks_for_reports: bool,
}

impl<P: Platform> TransmitRing<P> {
    /// With no slots, this stands for the high-priority ring that the chip lacks.
    pub(crate) fn new(registers: P::Registers, dma: &P::Dma, slots: usize, arena: usize) -> Self {
        Self {
            registers,
            descriptors: SendDescriptors::new(dma.clone()),
            consumer: Index::new(dma.clone()),
            ring: Ring::new(slots),
            marks: [Mark::default(); MAX_SEND_SLOTS],
            arena,
            unreported: 0,
            share: arena.checked_div(slots).unwrap_or(0),
            asks_for_reports: true,
        }
    }

    /// Readies an empty ring for a halted card.
    pub(crate) fn rewind(&mut self, checksums: bool) -> RingControl {
        self.consumer.clear();
        let sums = if checksums { RING_TRANSPORT_SUM | RING_NO_PSEUDO_HEADER } else { 0 };
        RingControl {
            bus_address: self.descriptors.bus_address(),
            max_len: self.ring.slots(),
            flags: RING_IN_HOST | RING_VLAN_ASSIST | sums,
        }
    }

    /// How many frames the card has copied and we have not reclaimed, unless its index cannot be.
    pub(crate) fn reported(&self) -> Option<usize> {
        self.ring.done_at(self.consumer.load())
    }
}

impl<P: Platform> TxRing for TransmitRing<P> {
    type Dma = P::Dma;

    fn capacity(&self) -> usize {
        self.ring.slots().saturating_sub(1)
    }

    fn in_flight(&self) -> usize {
        self.ring.used()
    }

    fn oldest_mark(&self) -> Option<Mark> {
        self.marks.get(self.ring.oldest()?).copied()
    }

    /// The card reports errors only in its statistics.
    fn reclaim(&mut self, _: &mut Counters) {
        if self.ring.used() != 0
            && let Some(done @ 1..) = self.reported()
        {
            self.ring.pop_many(done);
            // The arena may be written again only after we have seen the card let go of it.
            self.descriptors.dma().read_barrier();
        }
    }

    /// The one place where send slots are filled. They are the card's once the doorbell rings.
    #[inline(always)]
    fn push(&mut self, frame: &Outgoing) {
        let Some(slot) = self.ring.push() else { return };
        let (Some(mark), Some(entry)) = (self.marks.get_mut(slot), self.descriptors.entry(slot))
        else {
            return;
        };
        *mark = frame.mark;
        let mut flags = END;
        if frame.work != Work::None {
            flags |= TRANSPORT_SUM;
        }
        if frame.vlan.is_some() {
            flags |= TAGGED;
        }
        // A sender must not have to wait for the timer when the ring or the arena is full.
        self.unreported += frame.head.len.max(self.share);
        if self.unreported >= self.arena / 4 {
            self.unreported = 0;
            flags |= if self.asks_for_reports { REPORT_NOW } else { 0 };
        }
        set_address(&entry, frame.head.bus_address);
        entry.store::<2>((frame.head.len as u32) << 16 | flags);
        entry.store::<3>(frame.vlan.map_or(0, |vlan| vlan.tci().into()));
    }

    fn ring_doorbell(&mut self) {
        self.descriptors.dma().write_barrier();
        SEND_PRODUCER.write(&self.registers, self.ring.producer() as u32);
    }

    fn clear(&mut self) -> usize {
        let slots = self.ring.slots();
        core::mem::replace(&mut self.ring, Ring::new(slots)).used()
    }
}
