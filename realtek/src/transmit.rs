//! A transmit ring, normal or high-priority.

use barewire_common::Counters;
use barewire_common::internal::{Mark, Outgoing, Piece, Ring, TxRing};
use barewire_common::platform::{Dma, Platform};

use crate::descriptors::{
    Descriptor, Descriptors, EOR, FS, LS, OWN, TX_FAILED, tx_error, tx_request,
};
use crate::{DescriptorFamily, Habits, Profile};

/// One of a Realtek chip's two transmit rings.
// With the marks last, the other fields are within reach of short instructions.
#[repr(C)]
pub struct TransmitRing<P: Platform, F: DescriptorFamily> {
    registers: P::Registers,
    pub(crate) descriptors: Descriptors<P::Dma>,
    ring: Ring,
    doorbell: u8,
    habits: Habits,
    marks: F::Marks,
}

impl<P: Platform, F: DescriptorFamily> TransmitRing<P, F> {
    #[inline(never)]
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
            habits: profile.habits,
        }
    }

    /// What the chip is to be told: 0 for a ring that does not exist.
    pub(crate) fn bus_address(&self) -> u64 {
        if self.ring.slots() == 0 { 0 } else { self.descriptors.bus_address() }
    }

    fn end_of_ring(&self, slot: usize) -> u32 {
        if slot + 1 == self.ring.slots() { EOR } else { 0 }
    }

    /// Fills the next slot. It becomes the chip's here, and nowhere else.
    fn hand_over(&mut self, slot: usize, piece: Piece, [status, options]: [u32; 2], mark: Mark) {
        let (Some(descriptor), Some(kept)) =
            (Descriptor::at(&self.descriptors, slot), self.marks.as_mut().get_mut(slot))
        else {
            return;
        };
        *kept = mark;
        descriptor.set_options(options);
        descriptor.set_address(piece.bus_address);
        // A running chip may take the piece the moment that it owns it.
        self.descriptors.dma().write_barrier();
        descriptor.set_status(OWN | self.end_of_ring(slot) | status | piece.len as u32);
    }
}

impl<P: Platform, F: DescriptorFamily> TxRing for TransmitRing<P, F> {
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
        let reports_errors = self.habits.of::<F>().contains(Habits::REPORTS_TX_ERRORS);
        let unusual = if reports_errors { OWN | TX_FAILED } else { OWN };
        // A copy stays in registers.
        let mut ring = self.ring.clone();
        while let Some(oldest) = ring.oldest()
            && let Some(descriptor) = Descriptor::at(&self.descriptors, oldest)
        {
            let status = descriptor.status();
            if status & unusual != 0 {
                if status & OWN != 0 {
                    break;
                }
                counters.add(tx_error(status), u64::from(status & LS != 0));
            }
            ring.pop();
        }
        self.ring = ring;
        if self.ring.used() != before {
            // The arena may be written again only after we have seen the chip let go of it.
            self.descriptors.dma().read_barrier();
            if self.habits.of::<F>().contains(Habits::REPEAT_DOORBELL) && self.ring.used() != 0 {
                self.ring_doorbell();
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, frame: &Outgoing) {
        let second_generation = self.habits.of::<F>().contains(Habits::SECOND_GENERATION);
        let (request, options) = tx_request(second_generation, frame.work, frame.vlan);
        let Some(first) = self.ring.push() else { return };
        // The chip must not start on a frame whose second piece is not there yet.
        let mut ends = FS | LS;
        if let Some(rest) = frame.rest
            && let Some(second) = self.ring.push()
        {
            self.hand_over(second, rest, [request | LS, options], frame.mark);
            ends = FS;
        }
        self.hand_over(first, frame.head, [request | ends, options], frame.mark);
    }

    fn ring_doorbell(&mut self) {
        // A doorbell that overtook the ownership bit would find nothing to send.
        self.descriptors.dma().write_barrier();
        F::TPPOLL.write(&self.registers, self.doorbell);
    }

    fn clear(&mut self) -> usize {
        let mut unsent = 0;
        for slot in 0..self.ring.slots() {
            let Some(descriptor) = Descriptor::at(&self.descriptors, slot) else { break };
            unsent += usize::from(descriptor.status() & (OWN | LS) == OWN | LS);
            descriptor.set_status(self.end_of_ring(slot));
        }
        self.ring = Ring::new(self.ring.slots());
        unsent
    }
}
