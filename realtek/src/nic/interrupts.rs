//! Sleeping until the card has something to say.

use barewire_common::platform::{Dma, Platform};

use super::Nic;
use crate::registers::{Events, IMR};
use crate::{Family, Habits};

const RECEIVED: Events = Events::RX_OK.union(Events::RX_ERROR);
const SENT: Events = Events::TX_OK.union(Events::TX_ERROR);

impl<P: Platform, F: Family> Nic<P, F> {
    /// The events that `service` has to act on without waiting for its tick.
    fn urgent_events(&self) -> Events {
        let habits = self.habits();
        let mut events = Events::LINK_CHANGE;
        events.set(Events::SYSTEM_ERROR, habits.contains(Habits::REPORTS_BUS_ERRORS));
        events.set(Events::RX_FIFO_OVERFLOW, habits.contains(Habits::RESTART_ON_OVERFLOW));
        events
    }

    /// Clears the status, unmasks, and only then looks at the rings. An event before the look is
    /// seen by it; an event after it raises the line from low, which also serves edge delivery.
    pub(super) fn arm(&mut self) -> bool {
        if !self.is_running() {
            return true;
        }
        let urgent = self.urgent_events();
        if self.acknowledge().is_err() || self.events.intersects(urgent) {
            self.make_tick_due();
            return false;
        }
        self.armed = RECEIVED | urgent;
        self.armed.set(SENT, self.tx.is_starved());
        self.bus.write(IMR, self.armed.bits());
        // A posted acknowledgement could otherwise land later, and wipe out a newer event.
        self.bus.flush();
        self.tally.dma().read_barrier();
        !self.rx.has_work(self.tx.is_starved()) && !self.tx.has_work()
    }

    pub(super) fn disarm(&mut self) -> bool {
        let armed = core::mem::replace(&mut self.armed, Events::empty());
        if armed.is_empty() {
            return false;
        }
        self.bus.write(IMR, 0);
        let events = self.acknowledge();
        if events.is_err() || self.events.intersects(self.urgent_events()) {
            self.make_tick_due();
        }
        events.is_ok_and(|events| events.intersects(armed))
    }
}
