//! Sleeping until the chip has something to say.
//!
//! Interrupts are moderated by the chip's timer, unless the user has it. One for a frame starts it,
//! and until it runs out frames raise no other. So a lone frame is not delayed, in either direction.

use barewire_common::internal::{Lifecycle, Line};
use barewire_common::platform::{Dma, Platform, Registers};

use super::Nic;
use crate::Board;
use crate::bus::Bus;
use crate::registers::{Events, IMR, ISR};

/// RBE is not among these. It stays set while buffers are short, and one of the first three comes
/// with every buffer used.
const RECEIVED: Events = Events::RECEIVED
    .union(Events::BUFFER_EXCEEDED)
    .union(Events::FIFO_OVERRUN)
    .union(Events::DESCRIPTORS_EXHAUSTED);
/// These are never held back.
const URGENT: Events = Events::TX_ABORTED.union(Events::BUS_RETRY);
const SENT: Events = Events::TX_DONE.union(Events::TX_PROGRESS);

/// What an interrupt handler needs of a SONIC.
pub struct InterruptLine<R, B>(pub(super) Bus<R, B>);

impl<R: Registers, B: Board> Line for InterruptLine<R, B> {
    fn is_raised(&self) -> bool {
        self.0.read(ISR) & self.0.read(IMR) != 0
    }

    fn mask(&self) {
        self.0.write(IMR, 0);
        self.0.read(IMR);
    }
}

impl<P: Platform, B: Board> Nic<P, B> {
    /// Clears the status, unmasks, and only then looks at the lists. An event before the look is
    /// seen by it; an event after it raises the line from low, which also serves edge delivery.
    pub(super) fn arm(&mut self) -> bool {
        self.disarm();
        self.gate.forget();
        if !self.is_running() {
            return true;
        }
        if self.take_events().is_none() {
            return false;
        }
        self.wanted = if self.tx.is_starved() { RECEIVED | SENT } else { RECEIVED };
        self.armed = if self.holding_off { URGENT } else { URGENT | self.wanted };
        self.armed.set(Events::TIMER, self.timer_running || self.holding_off);
        self.gate.open();
        self.bus.write(IMR, self.armed.bits());
        // A posted acknowledgement could otherwise land later, and wipe out a newer event.
        let _ = self.bus.commands();
        self.cam.dma().read_barrier();
        self.tx.reclaim();
        !self.rx.has_work(self.tx.is_starved())
            && !self.tx.has_work()
            && !self.events.contains(Events::TIMER)
    }

    pub(super) fn disarm(&mut self) -> bool {
        let armed = core::mem::replace(&mut self.armed, Events::empty());
        if armed.is_empty() {
            return false;
        }
        self.bus.write(IMR, 0);
        let events = self.take_events().unwrap_or(self.events & Events::BUS_RETRY);
        self.gate.close();
        // The timer's own interrupt stands for the frames that it held back.
        if events.intersects(self.wanted) && events.intersects(armed) {
            self.hold_off();
        }
        events.intersects(armed)
    }

    /// Acknowledges. `None` if there is something that `service` has to act on at once.
    fn take_events(&mut self) -> Option<Events> {
        let events = self.acknowledge().ok().filter(|_| !self.events.contains(Events::BUS_RETRY));
        if events.is_none() {
            self.make_tick_due();
        }
        events
    }
}
