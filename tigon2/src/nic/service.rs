//! Housekeeping: events, and noticing firmware that has died or lost its way.

use barewire_common::internal::{Fault, Lifecycle, Ticker};
use barewire_common::platform::Platform;
use barewire_common::{Counter, Error, Instant, Link};

use super::{Nic, Status};
use crate::events::{EVENT_SLOTS, Event};
use crate::link::{self, Medium};
use crate::registers::{CPU_A_STATE, CPU_STOPPED};

/// Firmware whose statistics are this overdue is taken for hung.
const OVERDUE_US: u64 = 2_000_000;

/// What has gone wrong with the firmware since the driver was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Incidents {
    /// Events of a kind that the driver does not know. They are skipped.
    pub unknown_events: u64,
    /// Events that found their ring full, because `service` was not called for a long time.
    pub lost_events: u64,
    /// Commands that the firmware called invalid or unimplemented.
    pub refused_commands: u64,
    /// Restarts because the card's CPU had halted, as it does after a DMA error.
    pub halts: u64,
    /// Restarts because the statistics had stopped coming.
    pub hangs: u64,
    /// Restarts because of a ring index that cannot be, or a buffer that never came back.
    pub bad_indices: u64,
}

/// What housekeeping knows of the time, and of the firmware.
#[derive(Default)]
pub(super) struct Schedule {
    /// The latest time that `service` was given.
    pub(super) now: Instant,
    pub(super) firmware_runs: bool,
    /// Ticks since the statistics last came.
    silent_ticks: u64,
}

impl Schedule {
    pub(super) const fn restart(&mut self) {
        (self.firmware_runs, self.silent_ticks) = (false, 0);
    }
}

impl<P: Platform> Nic<P> {
    /// What has gone wrong with the firmware. [`Driver::counters`](crate::Driver::counters) has
    /// the lost frames.
    pub const fn incidents(&self) -> Incidents {
        self.incidents
    }

    pub(super) fn do_due_work(&mut self, now: Instant) -> Instant {
        self.schedule.now = now;
        if self.events.has_work() && self.is_running() {
            // A failure shows in the state.
            let _ = self.catch_up();
        }
        let next_tick = self.ticker.upcoming(now).unwrap_or_else(|| self.tick(now));
        next_tick.min(self.follow_load(now))
    }

    #[cold]
    fn tick(&mut self, now: Instant) -> Instant {
        if self.is_running()
            && let Err(error) = self.inspect(now)
        {
            self.leave_running(Status::Failed(error));
        }
        self.ticker.ticked(now)
    }

    fn inspect(&mut self, now: Instant) -> Result<(), Fault> {
        let receiving = self.ticker.saw_frames(self.rx.counters());
        // A partner that keeps asking for a pause makes a sound transmitter look stuck.
        let paused = core::mem::take(&mut self.monitor.was_paused);
        let can_send = (self.link.is_some() || self.loopback) && !paused;
        let sending = self.watchdog.observe(&mut self.tx, now, can_send);
        let stuck = self.watchdog.has_expired(now);

        let period_us = u64::from(self.tuning.statistics_ms) * 1000;
        let silent_us = self.schedule.silent_ticks.saturating_mul(Ticker::PERIOD_US);
        self.schedule.silent_ticks += 1;
        let hung = period_us != 0 && silent_us > period_us + OVERDUE_US;

        let (rx, [(tx, _), _]) = (self.rx.ring(), self.tx.lanes());
        let astray = rx.unaccounted != 0
            || rx.reported().is_none()
            || tx.reported().is_none()
            || self.events.index_is_bad();

        // While frames or statistics flow the firmware plainly runs, so no register is read.
        let alive = receiving || sending || silent_us == 0;
        if alive && !self.ticker.is_hurried() && !(stuck || hung || astray) {
            return Ok(());
        }
        // A DMA error halts the CPU without any event.
        let halted = self.bus.read(CPU_A_STATE) & CPU_STOPPED != 0;
        self.bus.status()?;
        match () {
            () if halted => {
                self.incidents.halts += 1;
                self.tx.count(Counter::BusErrors, 1);
            }
            () if astray => self.incidents.bad_indices += 1,
            () if stuck && self.is_paused() => {
                self.watchdog.forget();
                return Ok(());
            }
            () if stuck => self.tx.count(Counter::TxTimeouts, 1),
            () if hung => self.incidents.hangs += 1,
            () => return Ok(()),
        }
        self.reset_and_start()
    }

    /// Only statistics tell of pause frames, and the user may have made those rare.
    fn is_paused(&mut self) -> bool {
        self.await_statistics().is_ok() && core::mem::take(&mut self.monitor.was_paused)
    }

    /// Handles the events of a running card, which fails if one of them says so.
    #[cold]
    pub(super) fn catch_up(&mut self) -> Result<(), Fault> {
        self.handle_events().inspect_err(|error| self.leave_running(Status::Failed(error)))
    }

    /// Handles one ring's worth at most.
    pub(super) fn handle_events(&mut self) -> Result<(), Fault> {
        if !self.events.has_work() {
            return Ok(());
        }
        let mut statistics_came = false;
        for _ in 0..EVENT_SLOTS {
            match self.events.pop() {
                None => break,
                Some(Event::Running) => self.schedule.firmware_runs = true,
                Some(Event::StatisticsWritten) => statistics_came = true,
                Some(Event::Link(port)) => {
                    self.note_link(port.map(|port| link::read(&self.bus, port)));
                }
                Some(Event::CommandRefused) => self.incidents.refused_commands += 1,
                Some(Event::BadConfiguration) => {
                    return Err(&Error::Firmware("refuses its configuration"));
                }
                Some(Event::MulticastUpdated) => {}
                Some(Event::Unknown) => self.incidents.unknown_events += 1,
            }
        }
        self.events.acknowledge(&self.bus.registers);
        if statistics_came {
            self.schedule.silent_ticks = 0;
            let lost_before = self.incidents.lost_events;
            self.take_snapshot();
            if self.incidents.lost_events != lost_before {
                return self.relearn_link();
            }
        }
        Ok(())
    }

    /// A lost event may have been a change of the link. Only a new negotiation shows whether a
    /// link of 10 or 100 Mb/s is up.
    fn relearn_link(&mut self) -> Result<(), Fault> {
        let gigabit = link::read_gigabit(&self.bus);
        if self.medium == Medium::Fibre || gigabit.is_some() && gigabit == self.link {
            self.note_link(gigabit);
            return Ok(());
        }
        self.note_link(None);
        self.write_link()
    }

    pub(super) fn note_link(&mut self, link: Option<Link>) {
        let changed = core::mem::replace(&mut self.link, link) != link;
        self.tx.count(Counter::LinkChanges, changed.into());
    }
}
