//! Housekeeping: aborts, the chip's status, and its tallies.

use barewire_common::internal::{Fault, Lifecycle, Ticker};
use barewire_common::platform::Platform;
use barewire_common::{Counter, Instant};

use super::{Nic, Status};
use crate::Board;
use crate::registers::{CR, CR_RST, CR_RXEN, CR_STP, Events, ISR};
use crate::resources::was_reset;

/// One tick in this many reads the tallies, which take 4.4 s to wrap at line rate. While frames
/// arrive the chip is plainly well, so the others then read no register at all.
const SLOW_TICKS: u8 = 10;

/// Half the time of a frame that is too long for a buffer.
const HALF_FRAME_US: u64 = 600;

/// Signs that the chip has used buffers up.
const SHORTAGE: Events = Events::BUFFER_EXCEEDED
    .union(Events::FIFO_OVERRUN)
    .union(Events::BUFFERS_EXHAUSTED)
    .union(Events::DESCRIPTORS_EXHAUSTED);

/// When housekeeping is due, and what it saw last time.
///
/// Frames that are too long use buffers up and leave no trace in memory. They wake a sleeper. For
/// a caller who polls, a glance at the status finds them before the chip runs out.
#[derive(Default)]
pub(super) struct Schedule {
    last_look: Instant,
    /// For so long after that, nothing is due.
    quiet_us: u64,
    next_tick: Instant,
    ticker: Ticker,
    glance_us: u64,
    ticks: u8,
}

impl Schedule {
    pub(super) fn new(rx_frames: usize) -> Self {
        Self { glance_us: rx_frames as u64 * HALF_FRAME_US, ..Self::default() }
    }
}

impl<P: Platform, B: Board> Nic<P, B> {
    #[inline]
    pub(super) fn do_due_work(&mut self, now: Instant) -> Instant {
        let mut due = Instant::NEVER;
        // The frames behind one that was given up wait until that is seen.
        if self.tx.is_busy() {
            self.tx.reclaim();
            due = self.tx_ring().follow_up(now);
        }
        if !self.tx.is_starved() {
            self.tx_ring().forget_looks();
        }
        if now.micros_since(self.schedule.last_look) >= self.schedule.quiet_us {
            self.look(now);
        }
        self.schedule.next_tick.min(due)
    }

    #[cold]
    fn look(&mut self, now: Instant) {
        let silent = !self.schedule.ticker.saw_frames(self.rx.counters());
        let recent = self.schedule.ticker.recent(now);
        let outcome = match recent {
            _ if !self.is_running() => Ok(()),
            None => self.inspect(now, silent),
            Some(_) if silent => self.acknowledge().map(drop),
            Some(_) => Ok(()),
        };
        if let Err(error) = outcome {
            self.leave_running(Status::Failed(error));
        }
        let (schedule, tick) = (&mut self.schedule, recent.unwrap_or(now));
        schedule.next_tick = schedule.ticker.ticked(tick);
        schedule.last_look = now;
        schedule.quiet_us = schedule.glance_us.min(Ticker::PERIOD_US - now.micros_since(tick));
    }

    fn inspect(&mut self, now: Instant, silent: bool) -> Result<(), Fault> {
        self.watchdog.observe(&mut self.tx, now, true);
        let stuck = self.watchdog.has_expired(now);

        self.schedule.ticks = (self.schedule.ticks + 1) % SLOW_TICKS;
        if self.schedule.ticks == 0 {
            self.tallies.update(&self.bus)?;
        } else if !silent && !stuck && !self.schedule.ticker.is_hurried() {
            return Ok(());
        }

        self.acknowledge()?;
        let commands = self.bus.commands()?;
        let bus_error = self.events.contains(Events::BUS_RETRY);
        let astray = self.rx.ring().is_out_of_step();
        self.tx.count(Counter::RxBadDescriptor, astray.into());
        self.tx.count(Counter::TxTimeouts, stuck.into());
        if bus_error || astray || stuck || commands & CR_RST != 0 || was_reset(&self.bus) {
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
            self.rx.ring_mut().suspect(events);
        }
        // RTEMS expects a frame that is too long to turn the receiver off.
        if events.contains(Events::BUFFER_EXCEEDED) {
            self.bus.write(CR, CR_RXEN);
        }
        self.events |= events & Events::BUS_RETRY;
        if self.timer_running {
            self.events |= events & Events::TIMER;
        } else if self.holding_off && events.contains(Events::TIMER) {
            self.bus.write(CR, CR_STP);
            self.holding_off = false;
        }
        Ok(events)
    }

    /// Makes the next call of `service` look at the chip.
    pub(super) const fn make_tick_due(&mut self) {
        self.schedule.ticker.hurry();
        self.schedule.quiet_us = 0;
    }
}
