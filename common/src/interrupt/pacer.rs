//! When a main loop polls, and when it sleeps.

#[cfg(feature = "embassy")]
mod task;

use super::Signal;
use crate::{Counter, Driver, Instant};

/// Longer than the default moderation, so that a lone frame costs one interrupt and no timer's.
const LINGER_US: u64 = 250;
/// After a lost interrupt or a stuck line, sleeps are this short.
const WARY_SLEEP_US: u64 = 1000;
/// And they stay so for this long.
const WARY_US: u64 = 1_000_000;

/// What a main loop does when it has no work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Mode {
    /// Polls while frames flow, and sleeps once they have stopped.
    #[default]
    Adaptive,
    /// Looks again at once. It needs no interrupt.
    Poll,
    /// Sleeps at once.
    Irq,
}

/// Ends each round of a main loop: it returns at once under load, and sleeps when it is quiet.
///
/// The card is masked while the loop polls, so no flood can raise an interrupt storm. Rounds must
/// be bounded, as [`poll_within_budget`](crate::adapter::poll_within_budget)'s are.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pacer {
    mode: Mode,
    signal: &'static Signal,
    linger_us: u64,
    /// The frames moved by the end of the last round, and when that last changed.
    frames: u64,
    moved_at: Instant,
    /// The handler has masked the card, and the driver has yet to be told.
    woken: bool,
    wary_since: Option<Instant>,
}

impl Pacer {
    /// `signal` is the one given to [`Driver::interrupt_handle`].
    pub const fn new(mode: Mode, signal: &'static Signal) -> Self {
        let (linger_us, moved_at) = (LINGER_US, Instant::ZERO);
        Self { mode, signal, linger_us, frames: 0, moved_at, woken: false, wary_since: None }
    }

    /// Sets how long [`Mode::Adaptive`] polls on after the last frame. The default is 250 µs.
    #[must_use]
    pub const fn with_linger_us(self, linger_us: u64) -> Self {
        Self { linger_us, ..self }
    }

    /// Calls `sleep` if there is nothing to do before `due`, the caller's own next deadline.
    ///
    /// `sleep` halts until [`Signal::has_fired`] or the deadline that it is given, and returns the
    /// time. Returning early is harmless.
    #[inline]
    pub fn wait<D: Driver>(
        &mut self,
        driver: &mut D,
        now: Instant,
        due: Instant,
        sleep: impl FnOnce(Instant) -> Instant,
    ) {
        if self.woken || self.is_quiet(driver, now) {
            self.rest(driver, now, due, sleep);
        }
    }

    #[inline]
    fn is_quiet(&mut self, driver: &mut impl Driver, now: Instant) -> bool {
        if self.mode != Mode::Adaptive {
            return self.mode == Mode::Irq;
        }
        let (receiver, transmitter) = driver.split();
        let received = receiver.queue.counters()[Counter::RxFrames];
        let frames = received.wrapping_add(transmitter.queue.counters()[Counter::TxFrames]);
        if core::mem::replace(&mut self.frames, frames) != frames {
            self.moved_at = now;
        }
        now.micros_since(self.moved_at) >= self.linger_us
    }

    #[inline(never)]
    fn rest<D: Driver>(
        &mut self,
        driver: &mut D,
        now: Instant,
        due: Instant,
        sleep: impl FnOnce(Instant) -> Instant,
    ) {
        if core::mem::take(&mut self.woken) {
            driver.disarm_interrupts();
            if !self.is_quiet(driver, now) {
                return;
            }
        }
        let mut deadline = driver.service(now).min(due);
        if self.is_wary(now) {
            deadline = deadline.min(now.plus_micros(WARY_SLEEP_US));
        }
        if deadline <= now {
            return;
        }
        if !driver.arm_interrupts() {
            driver.disarm_interrupts();
            return;
        }

        let woken_at = sleep(deadline);
        // The frame is answered first: disarming takes several register accesses.
        self.woken = self.signal.has_fired();
        if self.woken {
            return;
        }
        let was_raised = driver.disarm_interrupts();
        if self.signal.is_stuck() {
            return;
        }
        // A line that is stuck lets no sleep run its course.
        if woken_at >= deadline {
            self.signal.unclaimed_in_a_row.set(0);
        }
        if was_raised && !self.signal.has_fired() {
            self.signal.lost.raise();
            self.wary_since = Some(woken_at);
        }
    }

    fn is_wary(&mut self, now: Instant) -> bool {
        match self.wary_since {
            None => self.wary_since = self.signal.is_stuck().then_some(now),
            Some(since) if now.micros_since(since) < WARY_US => {}
            Some(_) => {
                self.wary_since = None;
                self.signal.unclaimed_in_a_row.set(0);
            }
        }
        self.wary_since.is_some()
    }
}
