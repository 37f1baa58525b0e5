//! The receive list, and recovery when the chip runs out of buffers.
//!
//! Descriptors and buffers are separate queues: a frame that is too long uses up a buffer and no
//! descriptor. There is one descriptor more than there are buffers, and each goes back before its
//! buffer, so the chip never reaches the end of the list, where it would hold a frame back.

use barewire_common::Counter;
use barewire_common::ethernet::{FCS_LEN, MIN_FRAME_LEN};
use barewire_common::internal::{Arrival, Fault, RxRing, Slot, Staging};
use barewire_common::platform::{Dma, Platform};

use crate::Board;
use crate::bus::Bus;
use crate::descriptors::{Area, EOL, rx};
use crate::registers::{CR, CR_RXDIS, CR_RXEN, CRDA, Events, ISR, RSC, URDA};
use crate::resources::Resources;
use crate::storage::{BUFFER, SPARE_BUFFERS};

/// A SONIC's receive descriptors and buffers.
pub struct ReceiveRing<P: Platform, B: Board> {
    bus: Bus<P::Registers, B>,
    pub(crate) descriptors: Area<P::Dma, B::Layout, { rx::FIELDS }>,
    pub(crate) resources: Resources<P::Dma, B>,
    pub(crate) staging: Staging,
    next: usize,
    /// What the descriptor at `next` holds, once it has been looked at.
    seen: Option<Slot>,
    /// That descriptor names the oldest buffer.
    has_buffer: bool,
    /// No descriptor has come back since the start.
    fresh: bool,
    /// The receiver is meant to be on.
    pub(crate) running: bool,
    /// Buffers returned since the list was last seen empty.
    streak: usize,
    /// Buffers that the chip will be found to have passed over, for a cause already known.
    excused: usize,
    /// The latest cause of lost buffers is a FIFO overrun, whose frames the chip counts itself.
    overran: bool,
    /// RBAE has come, and no frame has been counted for it yet.
    owed: bool,
    /// The RBAE that stands in the chip's status has been counted.
    settled: bool,
    /// Frames that were too long for a buffer.
    pub(crate) oversize: u64,
}

impl<P: Platform, B: Board> ReceiveRing<P, B> {
    pub(crate) fn new(bus: Bus<P::Registers, B>, dma: &P::Dma, buffers: usize) -> Self {
        Self {
            bus,
            descriptors: Area::new(dma.clone()),
            resources: Resources::new(dma, buffers),
            staging: Staging::default(),
            next: 0,
            seen: None,
            has_buffer: false,
            fresh: true,
            running: false,
            streak: 0,
            excused: 0,
            overran: false,
            owed: false,
            settled: false,
            oversize: 0,
        }
    }

    pub(crate) const fn slots(&self) -> usize {
        self.resources.buffers + 1
    }

    const fn after(&self, slot: usize) -> usize {
        if slot + 1 == self.slots() { 0 } else { slot + 1 }
    }

    /// Gives every descriptor and buffer to a chip that is in reset.
    pub(crate) fn fill(&mut self) {
        for slot in 0..self.slots() {
            self.reset_descriptor(slot, if self.after(slot) == 0 { EOL } else { 0 });
        }
        (self.next, self.seen, self.fresh, self.streak, self.excused) = (0, None, true, 0, 0);
        (self.owed, self.settled) = (false, false);
        self.resources.fill(&self.bus);
        self.bus.write(URDA, self.descriptors.page());
        self.bus.write(CRDA, self.descriptors.pointer(0));
        self.bus.write(RSC, 0);
    }

    #[inline]
    fn reset_descriptor(&self, slot: usize, end: u16) {
        if let Some(descriptor) = self.descriptors.at(slot) {
            descriptor.set::<{ rx::BYTES }>(0);
            descriptor.set::<{ rx::IN_USE }>(1);
            descriptor.set::<{ rx::LINK }>(self.descriptors.pointer(self.after(slot)) | end);
        }
    }

    #[inline]
    fn is_with_chip(&self, slot: usize) -> bool {
        self.descriptors.at(slot).is_none_or(|it| it.get::<{ rx::IN_USE }>() != 0)
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.is_with_chip(self.next)
    }

    /// Whether a frame waits behind a descriptor that has not come back, as after a lost report,
    /// or the chip has been given a buffer twice, as after a false one.
    pub(crate) fn is_out_of_step(&self) -> bool {
        let any_back = (0..self.slots()).any(|slot| !self.is_with_chip(slot));
        // Descriptors come back in order, so after the barrier in here the next one shows too.
        self.resources.unfetched(&self.bus) == Ok(None) || any_back && self.is_empty()
    }

    /// Has the chip's place among the buffers looked at, now or once the list is empty. `events` have
    /// just been acknowledged.
    pub(crate) fn suspect(&mut self, events: Events) {
        self.note_cause(events);
        self.settled &= !events.contains(Events::BUFFER_EXCEEDED);
        self.streak = self.resources.buffers;
        self.oldest();
    }

    const fn note_cause(&mut self, events: Events) {
        self.overran |= events.contains(Events::FIFO_OVERRUN);
        self.overran &= !events.contains(Events::BUFFER_EXCEEDED);
        self.owed |= events.contains(Events::BUFFER_EXCEEDED) && !self.settled;
    }

    /// Judges the descriptor at `next`, which the chip is done with.
    fn examine(&mut self) -> Option<Slot> {
        let descriptor = self.descriptors.at(self.next)?;
        // Nothing else that the chip wrote may be read ahead of `IN_USE`.
        self.descriptors.dma().read_barrier();
        let status = descriptor.get::<{ rx::STATUS }>();
        let len = usize::from(descriptor.get::<{ rx::BYTES }>());
        let address = u32::from(descriptor.get::<{ rx::ADDRESS_HIGH }>()) << 16
            | u32::from(descriptor.get::<{ rx::ADDRESS_LOW }>());

        let pool = &self.resources.pool;
        self.has_buffer = len != 0
            && (address == pool.bus_address(self.resources.oldest()) as u32
                || self.skip_to(address).is_some());
        if !self.has_buffer {
            return Some(self.stray(len));
        }
        if !(MIN_FRAME_LEN + FCS_LEN..=BUFFER).contains(&len)
            || status & (rx::RECEIVED_WELL | rx::ALIGNMENT_ERROR | rx::CRC_ERROR)
                != rx::RECEIVED_WELL
        {
            return Some(Slot::Lost(loss(status, len)));
        }
        let (len, buffer) = (len - FCS_LEN, self.resources.oldest());
        self.resources.pool.take_from_device(buffer, len);
        if P::Dma::COPYING {
            self.staging.copy_in(self.resources.pool.bytes(buffer, len));
        }
        Some(Slot::Frame(Arrival::new(len)))
    }

    /// A descriptor that names no buffer. If it used one up, RRP will show that.
    #[cold]
    fn stray(&mut self, len: usize) -> Slot {
        // QEMU remembers the end of an earlier driver's list through a reset, and then hands the
        // first descriptor back empty.
        if self.fresh && len == 0 {
            return Slot::Remainder;
        }
        (self.streak, self.excused) = (self.resources.buffers, self.excused.saturating_add(1));
        Slot::Lost(Counter::RxBadDescriptor)
    }

    /// Takes back the buffers before the one at `address`, if the chip has fetched that one.
    #[cold]
    fn skip_to(&mut self, address: u32) -> Option<()> {
        let skipped = self.resources.position(address.into())?;
        (skipped < self.resources.fetched(&self.bus).ok()?).then(|| self.take_back(skipped))
    }

    /// Returns `count` buffers that the chip has passed over.
    fn take_back(&mut self, count: usize) {
        let unexplained = count.saturating_sub(core::mem::take(&mut self.excused));
        if count == 0 {
            return;
        }
        let events = Events::from_bits_retain(self.bus.read(ISR));
        self.note_cause(events);
        if !self.overran && unexplained != 0 {
            self.oversize += unexplained as u64;
            (self.owed, self.settled) = (false, events.contains(Events::BUFFER_EXCEEDED));
        }
        self.streak = self.streak.saturating_add(count);
        (0..count).for_each(|_| self.resources.put_back(0));
        self.resources.publish(&self.bus);
    }

    /// Counts the oversize frames behind the last descriptor, once the chip has been stopped.
    pub(crate) fn count_last_losses(&mut self) -> Result<(), Fault> {
        self.note_cause(Events::from_bits_retain(self.bus.read_checked(ISR)?));
        self.take_back(self.resources.fetched(&self.bus)?.saturating_sub(1));
        self.oversize += u64::from(self.owed);
        Ok(())
    }

    /// Takes back the buffers that the chip has used up without a descriptor, and lets it fetch
    /// again if it had run out. The list was just seen empty.
    #[cold]
    fn resume(&mut self) -> Result<(), Fault> {
        let events = Events::from_bits_retain(self.bus.read_checked(ISR)?);
        self.note_cause(events);
        let exhausted = events.contains(Events::BUFFERS_EXHAUSTED);
        let mut fetched = self.resources.fetched(&self.bus)?;
        // Clearing RBE fetches whatever RRP points at, even past RWP. QEMU's chip goes on fetching
        // while RBE is set, so one that may still have a buffer is held still meanwhile.
        let held = exhausted && fetched != 0;
        if held {
            self.bus.write(CR, CR_RXDIS);
            fetched = self.resources.fetched(&self.bus)?;
        }
        // A frame that came meanwhile may lie in any of those buffers: it has to be read first.
        if self.is_empty() {
            // The last one fetched may be in use. A frame in a later one will free it.
            self.take_back(fetched.saturating_sub(1));
            if exhausted {
                // The fetch passes over that one, used or not. Only an RBAE that nothing else
                // explains shows that it was.
                self.excused = usize::from(fetched != 0 && !self.owed);
                self.bus.write(ISR, Events::BUFFERS_EXHAUSTED.bits());
            }
            self.streak = 0;
        }
        if held {
            self.bus.write(CR, CR_RXEN);
        }
        Ok(())
    }
}

/// Why a frame is unfit.
#[cold]
const fn loss(status: u16, len: usize) -> Counter {
    if len > BUFFER {
        Counter::RxBadDescriptor
    } else if len < MIN_FRAME_LEN + FCS_LEN {
        Counter::RxRunt
    } else if status & (rx::CRC_ERROR | rx::ALIGNMENT_ERROR) == rx::CRC_ERROR {
        Counter::RxCrcError
    } else {
        Counter::RxFrameError
    }
}

impl<P: Platform, B: Board> RxRing for ReceiveRing<P, B> {
    fn capacity(&self) -> usize {
        self.resources.buffers - SPARE_BUFFERS
    }

    fn oldest(&mut self) -> Option<Slot> {
        if self.seen.is_some() {
            return self.seen;
        }
        if self.is_empty() {
            // The chip can have fetched its last buffer only if more frames than the capacity came
            // without a gap, so only then is a register read.
            if self.streak <= self.capacity() || !self.running || self.resume().is_err() {
                self.streak = 0;
            }
            if self.streak == 0 {
                return None;
            }
        }
        self.seen = self.examine();
        self.seen
    }

    fn bytes(&mut self, len: usize) -> &mut [u8] {
        match P::Dma::COPYING {
            true => self.staging.bytes(len),
            false => self.resources.pool.bytes(self.resources.oldest(), len),
        }
    }

    fn recycle(&mut self, lent: usize) {
        let slot = self.next;
        self.reset_descriptor(slot, EOL);
        // The list must have its new end before it loses the old one.
        self.descriptors.dma().write_barrier();
        if let Some(tail) = self.descriptors.at(slot.checked_sub(1).unwrap_or(self.slots() - 1)) {
            tail.set::<{ rx::LINK }>(self.descriptors.pointer(slot));
        }
        (self.next, self.seen, self.fresh) = (self.after(slot), None, false);
        if self.has_buffer {
            self.streak = self.streak.saturating_add(1);
            self.resources.put_back(if P::Dma::COPYING { 0 } else { lent });
        }
        self.resources.publish(&self.bus);
    }
}
