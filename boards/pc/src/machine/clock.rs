//! Time from the time-stamp counter, which an emulator reads without leaving the CPU.

use barewire_common::Instant;
use barewire_common::platform::DelayNs;

use super::pit;

/// About 3 ms of the timer. A reading is good to a few ticks, so the rate is good to about 0.1%.
const CALIBRATION_TICKS: u16 = 3500;
const CALIBRATION_TRIES: usize = 20;
/// A port read takes a tenth of a microsecond at the very least.
const MAX_TIMER_READS: usize = 100_000;
const READINGS_PER_SAMPLE: usize = 8;
const FRACTION_BITS: u32 = 40;

#[inline]
pub(super) fn cycles() -> u64 {
    // SAFETY: every x86-64 CPU has this instruction, and ring 0 may use it.
    unsafe { core::arch::x86_64::_rdtsc() }
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    start: u64,
    /// In fixed point, so that reading the clock takes no division.
    micros_per_cycle: u64,
}

impl Clock {
    /// Measures the counter's rate against the 8254 timer.
    pub(super) fn calibrate() -> Result<Self, &'static str> {
        (0..CALIBRATION_TRIES)
            .find_map(|_| Self::measure())
            .ok_or("cannot calibrate the clock: the 8254 timer does not count")
    }

    /// Fails if a virtual CPU is held up until the countdown has ended.
    fn measure() -> Option<Self> {
        pit::start(u16::MAX);
        (0..MAX_TIMER_READS).find_map(|_| pit::remaining())?;
        let first = Sample::best()?;
        let target = first.ticks.checked_sub(CALIBRATION_TICKS)?;
        (0..MAX_TIMER_READS).map_while(|_| pit::remaining()).find(|&ticks| ticks <= target)?;
        let last = Sample::best()?;

        let ticks = u128::from(first.ticks.checked_sub(last.ticks)?);
        let cycles = u128::from(last.cycles.checked_sub(first.cycles)?);
        let rate = ((ticks * 1_000_000) << FRACTION_BITS).checked_div(cycles * pit::HZ as u128)?;
        Some(Self { start: first.cycles, micros_per_cycle: rate as u64 })
    }

    #[inline]
    pub(super) fn now(&self) -> Instant {
        let elapsed = u128::from(cycles().wrapping_sub(self.start));
        Instant::from_micros(
            ((elapsed * u128::from(self.micros_per_cycle)) >> FRACTION_BITS) as u64,
        )
    }
}

impl DelayNs for Clock {
    fn delay_ns(&mut self, ns: u32) {
        let end = self.now().plus_micros(u64::from(ns.div_ceil(1000)));
        while self.now() <= end {}
    }
}

/// The counter and the timer at one moment.
struct Sample {
    cycles: u64,
    ticks: u16,
    /// The cycles that the reading took.
    doubt: u64,
}

impl Sample {
    /// The quickest of several readings, since a virtual CPU can be held up in any of them.
    fn best() -> Option<Self> {
        let readings = (0..READINGS_PER_SAMPLE).map_while(|_| {
            let before = cycles();
            let ticks = pit::remaining()?;
            let doubt = cycles().wrapping_sub(before);
            Some(Self { cycles: before.wrapping_add(doubt / 2), ticks, doubt })
        });
        readings.min_by_key(|sample| sample.doubt)
    }
}
