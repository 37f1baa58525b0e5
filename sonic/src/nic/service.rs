//! Housekeeping: aborts, the chip's status, and its tallies.

use barewire_common::platform::Platform;
use barewire_common::{Counter, Fault, Instant};

use super::{Sonic, Status};
use crate::Board;
use crate::registers::{CR, CR_RST, CR_RXEN, Events, ISR};

/// How often housekeeping runs.
const TICK_US: u64 = 100_000;
/// One tick in this many reads the tallies, which take 4.4 s to wrap at line rate. While frames
/// arrive the chip is plainly well, so the others then read no register at all.
const SLOW_TICKS: u8 = 10;

/// Signs that the chip has used buffers up.
const SHORTAGE: Events =
    Events::BUFFER_EXCEEDED.union(Events::BUFFERS_EXHAUSTED).union(Events::DESCRIPTORS_EXHAUSTED);

/// When housekeeping is due, and what it saw last time.
#[derive(Default)]
pub(super) struct Schedule {
    /// `None` when a tick is due at once.
    last_tick: Option<Instant>,
    ticks: u8,
    received: u64,
}

impl<P: Platform, B: Board> Sonic<P, B> {
    #[inline]
    pub(super) fn do_due_work(&mut self, now: Instant) -> Instant {
        // The frames behind one that was given up wait until that is seen.
        if self.tx.is_busy() {
            self.tx.reclaim();
        }
        match self.schedule.last_tick {
            Some(last) if now.micros_since(last) < TICK_US => last.plus_micros(TICK_US),
            _ => self.tick(now),
        }
    }

    #[cold]
    fn tick(&mut self, now: Instant) -> Instant {
        if self.is_running()
            && let Err(error) = self.inspect(now)
        {
            self.leave_running(Status::Failed(error));
        }
        self.schedule.last_tick = Some(now);
        now.plus_micros(TICK_US)
    }

    fn inspect(&mut self, now: Instant) -> Result<(), Fault> {
        let received = self.rx.counters()[Counter::RxFrames];
        let receiving = core::mem::replace(&mut self.schedule.received, received) != received;
        self.watchdog.observe(&mut self.tx, now, true);
        let stuck = self.watchdog.has_expired(now);

        self.schedule.ticks = (self.schedule.ticks + 1) % SLOW_TICKS;
        if self.schedule.ticks == 0 {
            self.tallies.update(&self.bus)?;
        } else if receiving && !stuck && self.schedule.last_tick.is_some() {
            return Ok(());
        }

        self.acknowledge()?;
        let commands = self.bus.commands()?;
        let bus_error = self.events.contains(Events::BUS_RETRY);
        self.tx.count(Counter::BusErrors, bus_error.into());
        self.tx.count(Counter::TxTimeouts, stuck.into());
        if bus_error || stuck || commands & CR_RST != 0 {
            self.reset_and_start()?;
        } else if commands & CR_RXEN == 0 {
            self.bus.write(CR, CR_RXEN);
        }
        Ok(())
    }

    /// Clears the chip's status, sees to the receiver, keeps what is for later, and returns it.
    pub(super) fn acknowledge(&mut self) -> Result<Events, Fault> {
        let events = Events::from_bits_retain(self.bus.read_checked(ISR)?);
        let clear = events.difference(Events::BUFFERS_EXHAUSTED);
        if !clear.is_empty() {
            self.bus.write(ISR, clear.bits());
        }
        if events.intersects(SHORTAGE) {
            self.rx.ring_mut().suspect();
        }
        // RTEMS expects a frame that is too long to turn the receiver off.
        if events.contains(Events::BUFFER_EXCEEDED) {
            self.bus.write(CR, CR_RXEN);
        }
        self.events |= events & Events::BUS_RETRY;
        if self.timer_running {
            self.events |= events & Events::TIMER;
        }
        Ok(events)
    }

    /// Makes the next call of `service` look at the chip.
    pub(super) const fn make_tick_due(&mut self) {
        self.schedule.last_tick = None;
    }
}
