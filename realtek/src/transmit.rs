//! A transmit ring, normal or high-priority.

use barewire_common::platform::{Dma, Platform};
use barewire_common::transmit::{Mark, Outgoing, Piece, TxRing};
use barewire_common::{Counters, Ring};

use crate::descriptors::{Descriptor, Descriptors, EOR, FS, LS, OWN, tx_error, tx_request};
use crate::{Family, Generation, Habits, Profile};

/// One of a Realtek chip's two transmit rings.
pub struct TransmitRing<P: Platform, F: Family> {
    registers: P::Registers,
    pub(crate) descriptors: Descriptors<P::Dma>,
    ring: Ring,
    marks: F::Marks,
    doorbell: u8,
    generation: Generation,
    repeat_doorbell: bool,
}

impl<P: Platform, F: Family> TransmitRing<P, F> {
    pub(crate) fn new(
        registers: P::Registers,
        dma: &P::Dma,
        slots: usize,
        doorbell: u8,
        profile: &Profile,
    ) -> Self {
        Self {
            registers,
            descriptors: Descriptors::new(dma.clone()),
            ring: Ring::new(slots),
            marks: F::marks(),
            doorbell,
            generation: profile.generation,
            repeat_doorbell: profile.habits.contains(Habits::REPEAT_DOORBELL),
        }
    }

    /// What the chip is to be told: 0 for a ring that does not exist.
    pub(crate) fn bus_address(&self) -> u64 {
        if self.ring.slots() == 0 { 0 } else { self.descriptors.bus_address() }
    }

    fn end_of_ring(&self, slot: usize) -> u32 {
        if slot + 1 == self.ring.slots() { EOR } else { 0 }
    }

    /// Fills the next slot but for word 0, and returns the slot and that word.
    fn prepare(&mut self, piece: Piece, options: u32, mark: Mark) -> Option<(usize, u32)> {
        let slot = self.ring.push()?;
        *self.marks.as_mut().get_mut(slot)? = mark;
        let descriptor = Descriptor::at(&self.descriptors, slot)?;
        descriptor.set_options(options);
        descriptor.set_address(piece.bus_address);
        Some((slot, OWN | self.end_of_ring(slot) | piece.len as u32))
    }

    fn set_status(&self, slot: usize, status: u32) {
        if let Some(descriptor) = Descriptor::at(&self.descriptors, slot) {
            descriptor.set_status(status);
        }
    }

    fn oldest_status(&self) -> Option<u32> {
        Some(Descriptor::at(&self.descriptors, self.ring.oldest()?)?.status())
    }
}

impl<P: Platform, F: Family> TxRing for TransmitRing<P, F> {
    type Dma = P::Dma;

    fn capacity(&self) -> usize {
        self.ring.slots()
    }

    fn in_flight(&self) -> usize {
        self.ring.used()
    }

    fn oldest_mark(&self) -> Option<Mark> {
        self.marks.as_ref().get(self.ring.oldest()?).copied()
    }

    fn reclaim(&mut self, counters: &mut Counters) {
        let before = self.ring.used();
        for _ in 0..before {
            let Some(status) = self.oldest_status().filter(|status| status & OWN == 0) else {
                break;
            };
            if F::REPORTS_TX_ERRORS
                && let Some(cause) = tx_error(status)
            {
                counters.add(cause, 1);
            }
            self.ring.pop();
        }
        if self.ring.used() != before {
            // The arena may be written again only after we have seen the chip let go of it.
            self.descriptors.dma().read_barrier();
            if F::LOSES_DOORBELLS && self.repeat_doorbell && self.ring.used() != 0 {
                self.ring_doorbell();
            }
        }
    }

    /// The one place where transmit slots become the chip's.
    fn push(&mut self, frame: &Outgoing) {
        let (request, options) = tx_request(self.generation, frame.work, frame.vlan);
        let Some((first, status)) = self.prepare(frame.head, options, frame.mark) else { return };
        let mut last = LS;
        if let Some((slot, status)) =
            frame.rest.and_then(|rest| self.prepare(rest, options, frame.mark))
        {
            self.set_status(slot, status | request | core::mem::take(&mut last));
        }
        // A running chip may take the frame the moment that it owns the first piece.
        self.descriptors.dma().write_barrier();
        self.set_status(first, status | request | FS | last);
    }

    fn ring_doorbell(&mut self) {
        // A doorbell that overtook the ownership bit would find nothing to send.
        self.descriptors.dma().write_barrier();
        F::TPPOLL.write(&self.registers, self.doorbell);
    }

    fn clear(&mut self) -> usize {
        let mut unsent = 0;
        for _ in 0..self.ring.used() {
            unsent += usize::from(self.oldest_status().is_some_and(|status| status & LS != 0));
            self.ring.pop();
        }
        self.ring = Ring::new(self.ring.slots());
        for slot in 0..self.ring.slots() {
            self.set_status(slot, self.end_of_ring(slot));
        }
        unsent
    }
}
