//! Housekeeping: the link and the chip's status.

use barewire_common::internal::{Fault, Lifecycle};
use barewire_common::platform::Platform;
use barewire_common::{Counter, Error, Instant};

use super::{Core, Status};
use crate::registers::{CR, CR_RE, Events, ISR};
use crate::{Family, Habits, Intake, Rings};

/// While frames flow the card is plainly there, so only one tick in this many reads registers.
const BUSY_TICKS: u8 = 10;

impl<P: Platform, F: Family> Core<P, F> {
    #[inline(never)]
    pub(super) fn do_due_work(&mut self, now: Instant) -> Instant {
        let next_tick = self.ticker.upcoming(now).unwrap_or_else(|| self.tick(now));
        match self.habits().contains(Habits::REPEAT_DOORBELL) {
            true => {
                self.watchdog.chase(&mut self.tx, now).map_or(next_tick, |at| at.min(next_tick))
            }
            false => next_tick,
        }
    }

    #[cold]
    fn tick(&mut self, now: Instant) -> Instant {
        // In case the timer's interrupt never comes.
        self.holding_off = false;
        if self.is_running()
            && let Err(error) = self.inspect(now)
        {
            self.leave_running(Status::Failed(error));
        }
        self.ticker.ticked(now)
    }

    fn inspect(&mut self, now: Instant) -> Result<(), Fault> {
        let receiving = self.ticker.saw_frames(self.rx.counters());
        let sending =
            self.watchdog.observe(&mut self.tx, now, self.link.is_some() || self.loopback);
        let stuck = self.watchdog.has_expired(now);

        // A ring that has been full may have stalled the receiver, however much came in before.
        let habits = self.habits();
        let suspect = habits.contains(Habits::RESTART_ON_OVERFLOW)
            && *self.rx.ring_mut().may_have_overflowed();
        let routine = !self.ticker.is_hurried() && !stuck && !suspect && !self.has_aborted();
        // The older 8139's receiver can stall without a sign in memory.
        let flowing = receiving || (sending && F::Rings::DESCRIPTORS);
        self.ticks_unread += 1;
        if routine && flowing && self.ticks_unread < BUSY_TICKS {
            return Ok(());
        }
        self.ticks_unread = 0;

        self.acknowledge().ok_or(&Error::Gone)?;
        let events = core::mem::replace(&mut self.events, Events::empty());
        if !F::Rings::DESCRIPTORS && events.contains(Events::TX_ERROR) {
            // The abort may have come since the last look, and will not be announced again.
            self.tx.reclaim();
        }
        self.refresh_link(false)?;
        let astray = self.rx.ring_mut().inspect();
        let overflowed = events.intersects(Events::RX_NO_DESCRIPTOR | Events::RX_FIFO_OVERFLOW);
        if core::mem::take(self.rx.ring_mut().may_have_overflowed()) || overflowed {
            self.count_losses();
        }

        let bus_error =
            events.contains(Events::SYSTEM_ERROR) && habits.contains(Habits::REPORTS_BUS_ERRORS);
        let stalled = events.contains(Events::RX_FIFO_OVERFLOW)
            && habits.contains(Habits::RESTART_ON_OVERFLOW);
        let stuck = stuck && (self.link.is_some() || self.loopback);
        let reset_by_another = self.bus.read(CR) & CR_RE == 0;
        self.tx.count(Counter::BusErrors, bus_error.into());
        self.tx.count(Counter::TxTimeouts, stuck.into());
        self.tx.count(Counter::RxBadDescriptor, astray.into());
        if bus_error || stalled || stuck || astray || self.has_aborted() || reset_by_another {
            self.reset_and_start()?;
        }
        Ok(())
    }

    fn has_aborted(&mut self) -> bool {
        let [(normal, _), _] = self.tx.lanes();
        F::Rings::has_aborted(normal)
    }

    /// Clears the chip's status, keeps it for the next tick, and returns it, unless the card has gone.
    pub(super) fn acknowledge(&mut self) -> Option<Events> {
        let status = self.bus.read(ISR);
        if status == u16::MAX {
            self.bus.xid().ok()?;
        }
        let mut events = Events::from_bits_retain(status);
        // Some chips stay stalled unless these two are cleared together.
        if events.contains(Events::RX_FIFO_OVERFLOW) {
            events |= Events::RX_NO_DESCRIPTOR;
        }
        if !events.is_empty() {
            self.bus.write(ISR, events.bits());
        }
        self.events |= events;
        self.holding_off &= !events.contains(Events::TIMER);
        Some(events)
    }

    /// Reads the link, and does what a change calls for, or `restarted` does.
    pub(super) fn refresh_link(&mut self, restarted: bool) -> Result<(), Fault> {
        let link = self.chip.link(&self.bus);
        self.bus.xid()?;
        let changed = core::mem::replace(&mut self.link, link) != link;
        self.tx.count(Counter::LinkChanges, changed.into());
        if let Some(link) = link
            && (changed || restarted)
            && self.is_running()
        {
            self.chip.link_came_up(&mut self.bus, link)?;
        }
        Ok(())
    }
}
