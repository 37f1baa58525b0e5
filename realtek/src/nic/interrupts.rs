//! Sleeping until the card has something to say.
//!
//! Interrupts are moderated by the chip's timer. One for a frame starts it, and until it runs out
//! frames raise no other. So a lone frame is not delayed, in either direction.

use barewire_common::internal::{Lifecycle, Line};
use barewire_common::platform::{Dma, Platform, Registers};

use super::Core;
use crate::registers::{Events, IMR, ISR, TCTR};
use crate::{Family, Habits, Rings};

const RECEIVED: Events = Events::RX_OK.union(Events::RX_ERROR);
const SENT: Events = Events::TX_OK.union(Events::TX_ERROR);

/// What an interrupt handler needs of a Realtek chip.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct InterruptLine<R>(pub(super) R);

impl<R: Registers> Line for InterruptLine<R> {
    fn is_raised(&self) -> bool {
        ISR.read(&self.0) & IMR.read(&self.0) != 0
    }

    fn mask(&self) {
        IMR.write(&self.0, 0);
        IMR.read(&self.0);
    }
}

impl<P: Platform, F: Family> Core<P, F> {
    /// The older 8139's four transmit slots would run dry while the timer runs.
    const MODERATED: Events = if F::Rings::DESCRIPTORS { RECEIVED.union(SENT) } else { RECEIVED };

    /// The events that `service` has to act on without waiting for its tick.
    fn urgent_events(&self) -> Events {
        let habits = self.habits();
        let mut events = Events::LINK_CHANGE;
        events.set(Events::SYSTEM_ERROR, habits.contains(Habits::REPORTS_BUS_ERRORS));
        events.set(Events::RX_FIFO_OVERFLOW, habits.contains(Habits::RESTART_ON_OVERFLOW));
        // The older 8139 sends nothing after an abort.
        events.set(Events::TX_ERROR, !F::Rings::DESCRIPTORS);
        events
    }

    /// Clears the status, unmasks, and only then looks at the rings. An event before the look is
    /// seen by it; an event after it raises the line from low, which also serves edge delivery.
    pub(super) fn arm(&mut self) -> bool {
        self.disarm();
        self.gate.forget();
        if !self.is_running() {
            return true;
        }
        self.take_events();
        if self.ticker.is_hurried() {
            return false;
        }
        let starved = self.tx.is_starved();
        let mut wanted = if starved { RECEIVED | SENT } else { RECEIVED };
        // Its ring can overflow without being full, and then takes nothing until told.
        wanted.set(Events::RX_NO_DESCRIPTOR | Events::RX_FIFO_OVERFLOW, !F::Rings::DESCRIPTORS);
        if self.holding_off {
            wanted = wanted.difference(Self::MODERATED) | Events::TIMER;
        }
        self.armed = wanted | self.urgent_events();
        self.gate.open();
        self.bus.write(IMR, self.armed.bits());
        // A posted acknowledgement could otherwise land later, and wipe out a newer event.
        self.bus.flush();
        self.tally.dma().read_barrier();
        !self.rx.has_work(starved) && !self.tx.has_work() && !self.has_missed_timer()
    }

    /// QEMU's timer never fires if the status is written between its mark and QEMU's noticing.
    fn has_missed_timer(&mut self) -> bool {
        let missed = self.holding_off && self.bus.read(TCTR) >= self.bus.read(F::TIMER_INT);
        self.holding_off ^= missed;
        missed
    }

    #[inline(never)]
    pub(super) fn disarm(&mut self) -> bool {
        let armed = core::mem::replace(&mut self.armed, Events::empty());
        if armed.is_empty() {
            return false;
        }
        self.bus.write(IMR, 0);
        let events = self.take_events();
        self.gate.close();
        // The timer's own interrupt stands for the frames that it held back, whoever acknowledged them.
        let moved = self.events.intersects(Self::MODERATED);
        if moved && events.intersects(armed) && self.config.moderation_us != 0 {
            self.events.remove(Self::MODERATED);
            self.bus.write(TCTR, 0);
            self.holding_off = true;
        }
        events.intersects(armed)
    }

    /// Acknowledges, and has `service` look at the chip at once if that is called for.
    #[inline(never)]
    fn take_events(&mut self) -> Events {
        let events = self.acknowledge();
        if events.is_none() || self.events.intersects(self.urgent_events()) {
            self.ticker.hurry();
        }
        events.unwrap_or(Events::empty())
    }
}
