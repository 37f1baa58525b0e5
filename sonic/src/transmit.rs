//! The transmit list.
//!
//! The descriptors are linked in a circle, and the chip stops at a link marked EOL. It never looks
//! at who owns a descriptor, so a `TXP` that finds it stopped with nothing new to send makes it
//! send the whole circle again. So a `TXP` is given only for a frame that the chip cannot reach
//! without it. One that comes a moment too early is ignored instead, and `service` repeats it.

use core::sync::atomic::{Ordering, fence};

use barewire_common::internal::{Mark, Outgoing, Ring, Staging, TxRing};
use barewire_common::platform::{Dma, Platform};
use barewire_common::{Counter, Counters, Instant};

use crate::Board;
use crate::bus::Bus;
use crate::descriptors::{Area, EOL, abort_cause, halves, tx};
use crate::registers::{CR, CR_TXP, CTDA, UTDA};
use crate::resources::was_reset;
use crate::storage::MAX_TX;

/// `TXDN` comes only when the whole list has gone. One descriptor in this many asks for an
/// interrupt of its own, so that whoever sleeps for room can keep the wire busy.
const PROGRESS_PERIOD: usize = 4;

/// Longer than the longest frame takes on a free cable.
const PATIENCE_US: u64 = 2000;
/// Register reads that outlast the step from a status to its link.
const STOP_READS: usize = 8;

/// A frame that the chip may have stopped just short of.
#[derive(Clone, Copy)]
struct Doubt {
    slot: usize,
    /// When `service` first found it unsent.
    since: Option<Instant>,
}

/// A SONIC's transmit list.
// With the marks last, the other fields are within reach of short instructions.
#[repr(C)]
pub struct TransmitRing<P: Platform, B: Board> {
    bus: Bus<P::Registers, B>,
    pub(crate) descriptors: Area<P::Dma, B::Layout, { tx::FIELDS }>,
    pub(crate) staging: Staging,
    /// One slot stays unused: the chip reads a link after it has written that descriptor's status.
    ring: Ring,
    /// The last descriptor that the chip has been told of.
    tail: usize,
    /// The last that was filled.
    newest: usize,
    /// The chip may have stopped short of the tail, as it does on a frame that it gives up.
    unsure: bool,
    /// The chip may be told to send.
    pub(crate) running: bool,
    /// Frames turn round before the cable, so a missing carrier means nothing.
    pub(crate) looped: bool,
    /// The last look at the list found frames unsent.
    was_busy: bool,
    /// And the one after it found none, so the chip may still be on its way to the last link.
    just_drained: bool,
    doubt: Option<Doubt>,
    marks: [Mark; MAX_TX + 1],
}

impl<P: Platform, B: Board> TransmitRing<P, B> {
    /// A list of `frames` frames, which may be 0.
    #[inline(never)]
    pub(crate) fn new(bus: Bus<P::Registers, B>, dma: &P::Dma, frames: usize) -> Self {
        Self {
            bus,
            descriptors: Area::new(dma.clone()),
            staging: Staging::default(),
            ring: Ring::new(frames + 1),
            tail: frames,
            newest: frames,
            unsure: false,
            running: false,
            looped: false,
            was_busy: false,
            just_drained: false,
            doubt: None,
            marks: [Mark::default(); _],
        }
    }

    pub(crate) const fn slots(&self) -> usize {
        self.ring.slots()
    }

    /// Writes the fields that never change, and points a chip that is in reset at the first slot.
    pub(crate) fn fill(&mut self) {
        for slot in 0..self.slots() {
            let Some(descriptor) = self.descriptors.at(slot) else { break };
            let config = if slot % PROGRESS_PERIOD == 1 { tx::INTERRUPT } else { 0 };
            descriptor.set::<{ tx::STATUS }>(tx::SENT);
            descriptor.set::<{ tx::CONFIG }>(config);
            descriptor.set::<{ tx::FRAGMENTS }>(1);
            self.link(slot, EOL);
        }
        self.bus.write(UTDA, self.descriptors.page());
        self.bus.write(CTDA, self.descriptors.pointer(0));
    }

    #[inline]
    fn link(&self, slot: usize, end: u16) {
        if let Some(descriptor) = self.descriptors.at(slot) {
            descriptor.set::<{ tx::LINK }>(self.descriptors.pointer(self.ring.after(slot)) | end);
        }
    }

    #[inline]
    fn status(&self, slot: usize) -> u16 {
        self.descriptors.at(slot).map_or(0, |descriptor| descriptor.get::<{ tx::STATUS }>())
    }

    /// Joins the new frames to the list. They become the chip's here, and nowhere else.
    fn append(&mut self) {
        let old_tail = core::mem::replace(&mut self.tail, self.newest);
        let dma = self.descriptors.dma();
        self.link(self.tail, EOL);
        let was_sent = self.status(old_tail) & tx::SENT != 0;
        let doubt = Some(Doubt { slot: self.ring.after(old_tail), since: None });
        dma.write_barrier();
        if was_sent {
            // It has stopped, or is about to: that link keeps its EOL. However long we are held
            // up here, the doorbell cannot come after the frame has left.
            self.doubt = doubt;
            if !core::mem::take(&mut self.just_drained) {
                return self.bus.write(CR, CR_TXP);
            }
            // A sender that spins for room would miss every time, and so has to ask.
            let _ = (0..STOP_READS).any(|_| self.bus.read(CR) & CR_TXP == 0);
            return self.resume();
        }
        self.link(old_tail, 0);
        // The chip stores a status and then loads the link, and we do the reverse, so at least one
        // of us sees the other's store.
        dma.write_barrier();
        fence(Ordering::SeqCst);
        dma.read_barrier();
        if self.status(old_tail) != 0 {
            self.doubt = doubt;
            self.resume();
        } else if self.unsure {
            self.resume();
        }
    }

    /// Says that nobody is spinning for room.
    pub(crate) const fn forget_looks(&mut self) {
        (self.was_busy, self.just_drained) = (false, false);
    }

    /// Starts a chip that has missed its doorbell. Returns when to call again. Reclaim first.
    pub(crate) fn follow_up(&mut self, now: Instant) -> Instant {
        let Some(doubt) = &mut self.doubt else { return Instant::NEVER };
        let since = *doubt.since.get_or_insert(now);
        if now.micros_since(since) < PATIENCE_US {
            return since.plus_micros(PATIENCE_US);
        }
        self.doubt = None;
        self.resume();
        Instant::NEVER
    }

    /// If the chip has stopped, points it at the first unsent frame and starts it. After an abort
    /// it rests on the failed descriptor, whose memory may have another use by now.
    #[cold]
    fn resume(&mut self) {
        self.unsure = true;
        if !self.running || self.bus.read(CR) & CR_TXP != 0 {
            return;
        }
        (self.unsure, self.doubt) = (false, None);
        self.descriptors.dma().read_barrier();
        let end = self.ring.after(self.tail);
        let mut slot = self.ring.oldest().unwrap_or(end);
        while slot != end && self.status(slot) != 0 {
            slot = self.ring.after(slot);
        }
        self.bus.write(CTDA, self.descriptors.pointer(slot));
        // A reset may have come between a frame's last bit and its status.
        if slot != end && !was_reset(&self.bus) {
            self.bus.write(CR, CR_TXP);
        }
    }
}

impl<P: Platform, B: Board> TxRing for TransmitRing<P, B> {
    type Dma = P::Dma;

    /// Two bytes more than a tag needs. The chip reads from any byte, and this aligns IP headers.
    const HEADROOM: usize = 6;

    fn staging(&mut self) -> Option<&mut Staging> {
        P::Dma::COPYING.then_some(&mut self.staging)
    }

    fn capacity(&self) -> usize {
        self.slots() - 1
    }

    fn in_flight(&self) -> usize {
        self.ring.used()
    }

    fn oldest_mark(&self) -> Option<Mark> {
        self.marks.get(self.ring.oldest()?).copied()
    }

    fn reclaim(&mut self, counters: &mut Counters) {
        let (before, end) = (self.ring.used(), self.ring.after(self.tail));
        while let Some(slot) = self.ring.oldest().filter(|&slot| slot != end) {
            let status = self.status(slot);
            if status == 0 {
                break;
            }
            self.doubt.take_if(|doubt| doubt.slot == slot);
            let aborted = status & tx::SENT == 0;
            self.unsure = aborted || self.unsure && self.doubt.is_some();
            if aborted {
                counters.add(abort_cause(status), 1);
            } else if status & tx::NO_CARRIER != 0 && !self.looped {
                counters.add(Counter::TxCarrierLost, 1);
            }
            self.ring.pop();
        }
        let busy = self.ring.oldest().is_some_and(|slot| slot != end);
        self.just_drained = !busy && (self.was_busy || self.just_drained);
        self.was_busy = busy;
        if self.ring.used() != before {
            // The arena may be written again only after we have seen the chip let go of it.
            self.descriptors.dma().read_barrier();
        }
        if self.unsure {
            self.resume();
        }
    }

    fn push(&mut self, frame: &Outgoing) {
        let Some(slot) = self.ring.push() else { return };
        let (Some(descriptor), Some(mark)) = (self.descriptors.at(slot), self.marks.get_mut(slot))
        else {
            return;
        };
        *mark = frame.mark;
        let [low, high] = halves(frame.head.bus_address);
        descriptor.set::<{ tx::STATUS }>(0);
        descriptor.set::<{ tx::BYTES }>(frame.head.len as u16);
        descriptor.set::<{ tx::ADDRESS_LOW }>(low);
        descriptor.set::<{ tx::ADDRESS_HIGH }>(high);
        descriptor.set::<{ tx::FRAGMENT_BYTES }>(frame.head.len as u16);
        // The chip cannot get past the tail, so the frames of a batch can be joined at once.
        let previous = core::mem::replace(&mut self.newest, slot);
        if previous != self.tail {
            self.link(previous, 0);
        }
    }

    fn ring_doorbell(&mut self) {
        if self.newest == self.tail { self.resume() } else { self.append() }
    }

    fn clear(&mut self) -> usize {
        let unsent = self.ring.used();
        self.ring = Ring::new(self.slots());
        (self.tail, self.newest, self.unsure) = (self.capacity(), self.capacity(), false);
        self.doubt = None;
        self.forget_looks();
        unsent
    }
}
