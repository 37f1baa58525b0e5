//! When a main loop polls, and when it sleeps.

use super::Signal;
use crate::{Counter, Driver, Instant};

/// Longer than the default moderation, so that a lone frame costs one interrupt and no timer's.
const LINGER_US: u64 = 250;
/// A long burst is likely to go on after a pause, so each of its frames adds a microsecond, up to
/// this many times the linger.
const LONGEST_LINGERS: u64 = 8;
/// A machine's timer may not reach a distant deadline in one go, but it reaches this far.
const SOUND_SLEEP_US: u64 = 10_000;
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
    frames: u32,
    moved_at: Instant,
    frames_at_sleep: u32,
    /// The handler has masked the card, and the driver has yet to be told.
    woken: bool,
    /// A sleep that lasts until then was not cut short by another device.
    sound_from: Instant,
    wary_since: Option<Instant>,
}

impl Pacer {
    /// `signal` is the one given to [`Driver::interrupt_handle`].
    pub const fn new(mode: Mode, signal: &'static Signal) -> Self {
        let (linger_us, moved_at) = (LINGER_US, Instant::ZERO);
        Self {
            mode,
            signal,
            linger_us,
            frames: 0,
            frames_at_sleep: 0,
            moved_at,
            woken: false,
            sound_from: moved_at,
            wary_since: None,
        }
    }

    /// [`Mode::Poll`], for a card that has no interrupt handle and so no signal.
    pub const fn polling() -> Self {
        static NEVER_RAISED: Signal = Signal::new();
        Self::new(Mode::Poll, &NEVER_RAISED)
    }

    /// Sets how long [`Mode::Adaptive`] polls on after the last frame. The default is 250 µs.
    /// After a long burst it polls for up to eight times as long.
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
    pub(crate) fn is_quiet(&mut self, driver: &mut impl Driver, now: Instant) -> bool {
        if self.mode != Mode::Adaptive {
            return self.mode == Mode::Irq;
        }
        let (receiver, transmitter) = driver.split();
        // Frames that are dropped would raise interrupts too.
        let sent = transmitter.queue.counters()[Counter::TxFrames] as u32;
        let frames = receiver.queue.recycled.wrapping_add(sent);
        if core::mem::replace(&mut self.frames, frames) != frames {
            self.moved_at = now;
        }
        let burst = u64::from(frames.wrapping_sub(self.frames_at_sleep));
        let more = burst.min(self.linger_us.saturating_mul(LONGEST_LINGERS - 1));
        now.micros_since(self.moved_at) >= self.linger_us.saturating_add(more)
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
        let Some(deadline) = self.begin_sleep(driver, now, due) else { return };
        let woken_at = sleep(deadline);
        // The frame is answered first: disarming takes several register accesses.
        self.woken = self.signal.has_fired();
        if !self.woken {
            self.end_sleep(driver, woken_at);
        }
    }

    /// Arms the card and returns the sleep's deadline, unless there is work.
    pub(crate) fn begin_sleep(
        &mut self,
        driver: &mut impl Driver,
        now: Instant,
        due: Instant,
    ) -> Option<Instant> {
        let longest = if self.is_wary(now) { WARY_SLEEP_US } else { u64::MAX };
        let deadline = driver.service(now).min(due).min(now.plus_micros(longest));
        if deadline > now && driver.arm_interrupts() {
            self.frames_at_sleep = self.frames;
            self.sound_from = deadline.min(now.plus_micros(SOUND_SLEEP_US));
            return Some(deadline);
        }
        driver.disarm_interrupts();
        None
    }

    /// Disarms the card, and notices an interrupt that never came.
    pub(crate) fn end_sleep(&mut self, driver: &mut impl Driver, now: Instant) {
        let (was_raised, signal) = (driver.disarm_interrupts(), self.signal);
        if now < self.sound_from || signal.is_stuck() {
            return;
        }
        // A line that is stuck lets no sleep last.
        signal.unclaimed_in_a_row.set(0);
        if was_raised && !signal.has_fired() {
            signal.lost.raise();
            self.wary_since = Some(now);
        }
    }

    #[cfg(feature = "embassy")]
    pub(crate) const fn signal(&self) -> &'static Signal {
        self.signal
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
