//! When a driver's housekeeping is due.

use crate::{Counter, Counters, Instant};

/// Paces the work that `service` does ten times a second. The first tick is due at once.
#[derive(Default)]
pub struct Ticker {
    /// `None` when a tick is due at once.
    last: Option<Instant>,
    received: u64,
}

impl Ticker {
    /// The time from one tick to the next.
    pub const PERIOD_US: u64 = 100_000;

    /// When the last tick was, unless the next is due.
    #[inline]
    pub fn recent(&self, now: Instant) -> Option<Instant> {
        self.last.filter(|&last| now.micros_since(last) < Self::PERIOD_US)
    }

    /// When the next tick is, unless it is due.
    #[inline]
    pub fn upcoming(&self, now: Instant) -> Option<Instant> {
        self.recent(now).map(|last| last.plus_micros(Self::PERIOD_US))
    }

    /// Notes a tick, and returns when the next is.
    #[inline]
    pub const fn ticked(&mut self, at: Instant) -> Instant {
        self.last = Some(at);
        at.plus_micros(Self::PERIOD_US)
    }

    /// Makes the next call of `service` look at the chip.
    #[inline]
    pub const fn hurry(&mut self) {
        self.last = None;
    }

    /// Whether the tick that is due was asked for, and so is no routine one.
    #[inline]
    pub const fn is_hurried(&self) -> bool {
        self.last.is_none()
    }

    /// Whether frames have been received since this was last asked.
    #[inline]
    pub fn saw_frames(&mut self, counters: &Counters) -> bool {
        let received = counters[Counter::RxFrames];
        core::mem::replace(&mut self.received, received) != received
    }
}
