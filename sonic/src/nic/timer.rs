//! The chip's general-purpose timer. It moderates interrupts while the user does not need it.

use core::time::Duration;

use barewire_common::Error;
use barewire_common::internal::Lifecycle;
use barewire_common::platform::Platform;

use super::Nic;
use crate::Board;
use crate::registers::{CR, CR_ST, CR_STP, Events, ISR, WT0, WT1};
use crate::resources::was_reset;

const TICK_NS: u64 = 200;

impl<P: Platform, B: Board> Nic<P, B> {
    /// Starts the timer, which counts in steps of 200 ns. When `span` has passed it wakes a
    /// sleeper, and [`arm_interrupts`](crate::Driver::arm_interrupts) refuses sleep until
    /// [`timer_expired`](Self::timer_expired) has said so. A restart cancels it. Until then,
    /// interrupts are not moderated.
    ///
    /// # Errors
    /// [`Error::Unsupported`] above 858 s, [`Error::Stopped`] or [`Error::Gone`].
    pub fn start_timer(&mut self, span: Duration) -> Result<(), Error> {
        let ticks = u64::try_from(span.as_nanos()).map(|ns| u32::try_from(ns.div_ceil(TICK_NS)));
        let Ok(Ok(ticks)) = ticks else {
            return Err(Error::Unsupported("a timer of more than 858 s"));
        };
        self.stop_timer()?;
        self.run_timer(ticks);
        self.timer_running = true;
        Ok(())
    }

    /// The timer must be stopped.
    fn run_timer(&self, ticks: u32) {
        self.bus.write(WT0, ticks as u16);
        self.bus.write(WT1, (ticks >> 16) as u16);
        self.bus.write(CR, CR_ST);
    }

    /// Holds interrupts for frames back until `acknowledge` finds that the timer has run out. Its
    /// count is never read, since that starts QEMU's afresh.
    pub(super) fn hold_off(&mut self) {
        if self.moderation_us != 0 && !self.timer_running && !self.holding_off {
            self.run_timer(u32::from(self.moderation_us) * (1000 / TICK_NS) as u32);
            self.holding_off = true;
        }
    }

    /// Stops the timer, and returns the time that was left. QEMU's does not count down, and so
    /// gives the whole span.
    ///
    /// # Errors
    /// [`Error::Stopped`] or [`Error::Gone`].
    pub fn stop_timer(&mut self) -> Result<Duration, Error> {
        self.check_running()?;
        self.bus.write(CR, CR_STP);
        self.holding_off = false;
        let ticks = u64::from(self.bus.read(WT1)) << 16 | u64::from(self.bus.read(WT0));
        let events = self.events | Events::from_bits_retain(self.bus.read_checked(ISR)?);
        self.bus.write(ISR, Events::TIMER.bits());
        self.events.remove(Events::TIMER);
        // The command has woken a chip that was reset behind our back, and it could send old frames.
        if was_reset(&self.bus) {
            self.reset_and_start()?;
        }
        // Past zero it counts on from the top.
        let pending = core::mem::take(&mut self.timer_running) && !events.contains(Events::TIMER);
        Ok(Duration::from_nanos(if pending { ticks * TICK_NS } else { 0 }))
    }

    /// Whether the timer has run out. It says so once, and stops the timer.
    ///
    /// # Errors
    /// [`Error::Stopped`] or [`Error::Gone`].
    pub fn timer_expired(&mut self) -> Result<bool, Error> {
        self.check_running()?;
        let events = self.events | Events::from_bits_retain(self.bus.read_checked(ISR)?);
        let expired = self.timer_running && events.contains(Events::TIMER);
        if expired {
            self.stop_timer()?;
        }
        Ok(expired)
    }
}
