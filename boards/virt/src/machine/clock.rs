//! The time since the image's first instruction, from the CPU's counter.

use barewire_common::Instant;
use barewire_common::platform::DelayNs;

use super::cpu;

const FRACTION_BITS: u32 = 40;
const MICROS_PER_SECOND: u64 = 1_000_000;

#[derive(Clone, Copy)]
pub(super) struct Clock {
    start: u64,
    hz: u32,
    /// In fixed point, so that reading the clock takes no division.
    micros_per_tick: u64,
}

impl Clock {
    pub(super) fn new(start: u64, hz: u32) -> Self {
        // Rounded up, so that the clock has reached a deadline once `ticks_at` has come.
        let micros_per_tick = (MICROS_PER_SECOND << FRACTION_BITS).div_ceil(hz.into());
        Self { start, hz, micros_per_tick }
    }

    #[inline]
    pub(super) fn now(&self) -> Instant {
        let ticks = u128::from(cpu::ticks().wrapping_sub(self.start));
        Instant::from_micros(((ticks * u128::from(self.micros_per_tick)) >> FRACTION_BITS) as u64)
    }

    /// The counter's value at `time`.
    pub(super) fn ticks_at(&self, time: Instant) -> u64 {
        let ticks =
            (u128::from(time.micros()) * u128::from(self.hz)).div_ceil(MICROS_PER_SECOND.into());
        self.start.saturating_add(ticks.try_into().unwrap_or(u64::MAX))
    }
}

impl DelayNs for Clock {
    fn delay_ns(&mut self, ns: u32) {
        let ticks = (u64::from(ns) * u64::from(self.hz)).div_ceil(1_000_000_000);
        let start = cpu::ticks();
        while cpu::ticks().wrapping_sub(start) <= ticks {}
    }
}
