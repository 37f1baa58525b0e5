//! The receive ring. Each descriptor keeps one buffer for good.

use core::marker::PhantomData;

use barewire_common::ethernet::{FCS_LEN, HEADER_LEN};
use barewire_common::internal::{Arrival, Pool, RxRing, Slot};
use barewire_common::platform::{Dma, Platform};
use barewire_common::{Config, Counter, Vlan};

use crate::descriptors::{Descriptor, Descriptors, EOR, FS, LS, OWN, RxStatus, stripped_tag};
use crate::registers::{CR, Events, ISR};
use crate::{DescriptorFamily, Habits, Intake, Profile, buffer_size};

/// A ring that the chip found full can look this much shorter: the chip may not have seen the last
/// slot's return, and we may see a gap that is long gone behind the next.
const LAGGING_SLOTS: usize = 2;

/// A Realtek chip's receive ring.
// In this order, the small fields are within reach of short instructions.
#[repr(C)]
pub struct ReceiveRing<P: Platform, F> {
    slots: usize,
    /// What the chip may write to each buffer.
    buffer_size: usize,
    next: usize,
    /// Slots recycled since the ring was last seen empty, up to a ring's worth.
    streak: usize,
    /// The ring may have filled since this was last taken.
    may_have_overflowed: bool,
    /// The slot before `next` began a frame, or went on with one, and did not end it.
    in_long_frame: bool,
    /// The same of the slot at `next`, once it has been looked at.
    continues: bool,
    habits: Habits,
    stripping: bool,
    trust_checksums: bool,
    family: PhantomData<F>,
    registers: P::Registers,
    pub(crate) descriptors: Descriptors<P::Dma>,
    pub(crate) pool: Pool<P::Dma>,
}

impl<P: Platform, F: DescriptorFamily> ReceiveRing<P, F> {
    pub(crate) fn new(
        registers: P::Registers,
        dma: &P::Dma,
        slots: usize,
        profile: &Profile,
        config: &Config,
    ) -> Self {
        Self {
            registers,
            descriptors: Descriptors::new(dma.clone()),
            pool: Pool::new(dma.clone()),
            slots,
            buffer_size: buffer_size(config.mtu),
            next: 0,
            streak: 0,
            may_have_overflowed: false,
            in_long_frame: false,
            continues: false,
            habits: profile.habits,
            stripping: false,
            trust_checksums: config.checksum_offload,
            family: PhantomData,
        }
    }

    fn is_with_chip(&self, slot: usize) -> bool {
        Descriptor::at(&self.descriptors, slot).is_none_or(|slot| slot.status() & OWN != 0)
    }

    /// The one place where a receive slot becomes the chip's.
    fn hand_over(&mut self, slot: usize, lent: usize) {
        self.pool.give_to_device(slot, lent);
        let Some(descriptor) = Descriptor::at(&self.descriptors, slot) else { return };
        let end_of_ring = if slot + 1 == self.slots { EOR } else { 0 };
        descriptor.set_options(0);
        // We must be done with the buffer before the chip can start on it.
        self.descriptors.dma().write_barrier();
        descriptor.set_status(OWN | end_of_ring | self.buffer_size as u32);
    }

    fn tag(&self, descriptor: &Descriptor<'_, P::Dma>) -> Option<Vlan> {
        let mut options = descriptor.options();
        let can_lag = self.stripping && self.habits.of::<F>().contains(Habits::TAG_CAN_LAG);
        if can_lag && stripped_tag(options).is_none() {
            // An untagged frame on a VLAN interface is about to be dropped, so make sure. A
            // register read returns only after the card's earlier writes have landed.
            CR.read(&self.registers);
            self.descriptors.dma().read_barrier();
            options = descriptor.options();
        }
        stripped_tag(options)
    }

    /// Some chips receive nothing more until an overflow is acknowledged, and a driver that polls
    /// never reads the status. The ring can have been full only if a ring's worth of frames came
    /// without a gap, and a stalled chip leaves a gap, so one blind write at that gap is enough.
    #[cold]
    fn acknowledge_overflow(&mut self) {
        let mut events = Events::RX_NO_DESCRIPTOR;
        // Where an overflow calls for a restart, `service` has to see it.
        events.set(
            Events::RX_FIFO_OVERFLOW,
            !self.habits.of::<F>().contains(Habits::RESTART_ON_OVERFLOW),
        );
        // A chip that resumes too early for the last slot only stalls again, with a full ring.
        ISR.write(&self.registers, events.bits());
    }
}

impl<P: Platform, F: DescriptorFamily> Intake for ReceiveRing<P, F> {
    /// Gives every slot to a chip that has just been reset, and so starts from the first.
    #[inline(never)]
    fn fill(&mut self) {
        for slot in 0..self.slots {
            if let Some(descriptor) = Descriptor::at(&self.descriptors, slot) {
                descriptor.set_address(self.pool.bus_address(slot));
            }
            (self.next, self.streak) = (slot, 0);
            self.recycle(self.buffer_size);
        }
        (self.next, self.streak, self.in_long_frame) = (0, 0, false);
    }

    fn is_empty(&self) -> bool {
        self.is_with_chip(self.next)
    }

    #[inline(never)]
    fn inspect(&mut self) -> bool {
        let any_back = (0..self.slots).any(|slot| !self.is_with_chip(slot));
        // Slots come back in order, so whoever has seen a later one will see the next.
        self.descriptors.dma().read_barrier();
        any_back && self.is_empty()
    }

    fn may_have_overflowed(&mut self) -> &mut bool {
        &mut self.may_have_overflowed
    }

    fn set_stripping(&mut self, on: bool) {
        self.stripping = on;
    }
}

impl<P: Platform, F: DescriptorFamily> RxRing for ReceiveRing<P, F> {
    fn capacity(&self) -> usize {
        self.slots
    }

    fn oldest(&mut self) -> Option<Slot> {
        let descriptor = Descriptor::at(&self.descriptors, self.next)?;
        let word = descriptor.status();
        if word & OWN != 0 {
            if core::mem::take(&mut self.streak) > self.slots.saturating_sub(1 + LAGGING_SLOTS) {
                self.acknowledge_overflow();
            }
            return None;
        }
        // Nothing else that the chip wrote may be read ahead of the ownership bit.
        self.descriptors.dma().read_barrier();

        // A frame too long for one buffer spills into the next ones.
        let (first, last) = (word & FS != 0, word & LS != 0);
        self.continues = !last && (first || self.in_long_frame);
        match (first, last) {
            (true, true) => {}
            (true, false) => return Some(Slot::Lost(Counter::RxOversize)),
            (false, _) if self.in_long_frame => return Some(Slot::Remainder),
            (false, _) => return Some(Slot::Lost(Counter::RxBadDescriptor)),
        }

        let status = RxStatus { word, shift: F::RX_STATUS_SHIFT };
        if let Some(cause) = status.error() {
            return Some(Slot::Lost(cause));
        }
        if !(HEADER_LEN + FCS_LEN..=self.buffer_size).contains(&status.len()) {
            return Some(Slot::Lost(Counter::RxBadDescriptor));
        }
        let mut arrival = Arrival::new(status.len() - FCS_LEN);
        arrival.stripped = self.tag(&descriptor);
        if self.trust_checksums {
            arrival.verified = status.verified();
        }
        self.pool.take_from_device(self.next, arrival.len);
        Some(Slot::Frame(arrival))
    }

    fn bytes(&mut self, len: usize) -> &mut [u8] {
        self.pool.bytes(self.next, len)
    }

    fn recycle(&mut self, lent: usize) {
        self.hand_over(self.next, lent);
        self.next = if self.next + 1 == self.slots { 0 } else { self.next + 1 };
        self.in_long_frame = self.continues;
        self.streak = self.slots.min(self.streak + 1);
        self.may_have_overflowed |= self.streak == self.slots;
    }
}
