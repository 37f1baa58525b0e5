//! The four transmit slots, which are registers.

use barewire_common::ethernet::TAG_LEN;
use barewire_common::internal::{Mark, Outgoing, Ring, TxRing};
use barewire_common::platform::{Dma, Platform};
use barewire_common::{Counter, Counters};

use super::registers::{
    SUMMARY_ABORTED, SUMMARY_FETCHED, SUMMARY_SENT, SUMMARY_UNDERRUN, TSAD, TSD, TSD_CARRIER_LOST,
    TSD_COLLISIONS, TSD_THRESHOLD_SHIFT, TX_SUMMARY,
};

pub(super) const SLOTS: usize = TSD.len();

/// In units of 32 bytes: sending starts at 256, and each underrun puts that off by 64, until the
/// longest frame is in the FIFO whole.
const FIRST_THRESHOLD: u32 = 8;
const THRESHOLD_STEP: u32 = 2;
const LAST_THRESHOLD: u32 = 56;

#[derive(Clone, Copy, Default)]
struct Slot {
    address: u32,
    len: u32,
    mark: Mark,
    /// What the slot's address register is known to hold.
    written: Option<u32>,
}

/// The older 8139's transmit slots.
pub struct Slots<P: Platform> {
    registers: P::Registers,
    dma: P::Dma,
    ring: Ring,
    /// How many of the newest frames the chip has not been told of.
    unannounced: usize,
    /// The transmitter stands still, and is to be reset. Clearing the abort is not enough: the
    /// data sheet has the chip send that frame again, and Linux has it go on with the next.
    pub(super) has_aborted: bool,
    threshold: u32,
    slots: [Slot; SLOTS],
}

impl<P: Platform> Slots<P> {
    pub(super) fn new(registers: P::Registers, dma: P::Dma, count: usize) -> Self {
        Self {
            registers,
            dma,
            ring: Ring::new(count),
            unannounced: 0,
            has_aborted: false,
            threshold: FIRST_THRESHOLD,
            slots: [Slot::default(); SLOTS],
        }
    }

    #[cold]
    fn cause_of_abort(&self, slot: usize) -> Counter {
        let status = TSD[slot % SLOTS].read(&self.registers);
        if status & TSD_COLLISIONS != 0 {
            Counter::TxCollision
        } else if status & TSD_CARRIER_LOST != 0 {
            Counter::TxCarrierLost
        } else {
            Counter::TxError
        }
    }
}

impl<P: Platform> TxRing for Slots<P> {
    type Dma = P::Dma;

    // A frame starts at a multiple of 4 with a tag and without, as the chip needs.
    const HEADROOM: usize = TAG_LEN;

    fn capacity(&self) -> usize {
        self.ring.slots()
    }

    fn in_flight(&self) -> usize {
        self.ring.used()
    }

    fn oldest_mark(&self) -> Option<Mark> {
        Some(self.slots.get(self.ring.oldest()?)?.mark)
    }

    fn reclaim(&mut self, counters: &mut Counters) {
        if self.ring.used() == self.unannounced {
            return;
        }
        let summary = TX_SUMMARY.read(&self.registers);
        // All ones is a card that has gone.
        while summary != u16::MAX
            && self.ring.used() > self.unannounced
            && let Some(slot) = self.ring.oldest()
        {
            let has = |bits: u16| summary >> slot & bits == bits;
            if has(SUMMARY_ABORTED) {
                counters.add(self.cause_of_abort(slot), 1);
                self.has_aborted = true;
            } else if has(SUMMARY_UNDERRUN | SUMMARY_FETCHED) {
                self.threshold = (self.threshold + THRESHOLD_STEP).min(LAST_THRESHOLD);
                counters.add(Counter::TxUnderrun, u64::from(!has(SUMMARY_SENT)));
            } else if !has(SUMMARY_SENT) {
                break;
            }
            self.ring.pop();
        }
        // The arena may be written again only after we have seen the chip let go of it.
        self.dma.read_barrier();
    }

    fn push(&mut self, frame: &Outgoing) {
        if let Some(slot) = self.ring.push().and_then(|slot| self.slots.get_mut(slot)) {
            (slot.address, slot.len) = (frame.head.bus_address as u32, frame.head.len as u32);
            slot.mark = frame.mark;
            self.unannounced += 1;
        }
    }

    /// Each frame has a doorbell of its own. Slots become the chip's here, and nowhere else.
    fn ring_doorbell(&mut self) {
        self.dma.write_barrier();
        for age in (1..=core::mem::take(&mut self.unannounced)).rev() {
            let index = self.ring.producer().wrapping_sub(age) % SLOTS;
            let slot = &mut self.slots[index];
            if slot.written.replace(slot.address) != Some(slot.address) {
                TSAD[index].write(&self.registers, slot.address);
            }
            TSD[index].write(&self.registers, self.threshold << TSD_THRESHOLD_SHIFT | slot.len);
            // Linux and the BSDs both report trouble with posted writes that follow each other.
            TSD[index].read(&self.registers);
        }
    }

    fn clear(&mut self) -> usize {
        (self.unannounced, self.has_aborted, self.slots) = (0, false, [Slot::default(); SLOTS]);
        let empty = Ring::new(self.ring.slots());
        core::mem::replace(&mut self.ring, empty).used()
    }
}
