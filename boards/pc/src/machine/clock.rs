//! Time from the time-stamp counter, which an emulator reads without leaving the CPU.

use barewire_common::Instant;
use barewire_common::platform::DelayNs;

use super::apic::Apic;
use super::reference::Reference;

/// A reading is good to a few microseconds, so the rate is good to about 0.1%.
const CALIBRATION_MS: u32 = 3;
const CALIBRATION_TRIES: usize = 10;
/// A port read takes 30 ns at the very least.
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
    apic_ticks_per_ms: u64,
}

impl Clock {
    /// Measures the rates of the counter and the APIC's timer. Time counts from the cycle `start`.
    pub(super) fn calibrate(
        start: u64,
        acpi_port: Option<u16>,
        apic: Apic,
    ) -> Result<Self, &'static str> {
        let mut references = acpi_port.map(Reference::Acpi).into_iter().chain([Reference::Pit]);
        let clock = references.find_map(|reference| {
            (0..CALIBRATION_TRIES).find_map(|_| Self::measure(start, reference, apic))
        });
        apic.start_timer(0);
        clock.ok_or("cannot calibrate the clock: neither ACPI's timer nor the 8254 counts")
    }

    /// Fails if a virtual CPU is held up until a countdown has ended.
    fn measure(start: u64, reference: Reference, apic: Apic) -> Option<Self> {
        reference.start();
        apic.start_timer(u32::MAX);
        (0..MAX_TIMER_READS).find_map(|_| reference.read())?;
        let first = Sample::best(reference, apic)?;
        let since_first = |ticks: u32| ticks.wrapping_sub(first.ticks) & Reference::MASK;
        let enough = reference.hz() / 1000 * CALIBRATION_MS;
        let mut readings = (0..MAX_TIMER_READS).map_while(|_| reference.read());
        readings.find(|&ticks| since_first(ticks) >= enough)?;
        let last = Sample::best(reference, apic).filter(|last| last.apic_left > 0)?;

        let (ticks, hz) = (u128::from(since_first(last.ticks)), u128::from(reference.hz()));
        let cycles = u128::from(last.cycles.checked_sub(first.cycles)?);
        let apic_ticks = u128::from(first.apic_left.checked_sub(last.apic_left)?);
        Some(Self {
            start,
            micros_per_cycle: ((ticks * 1_000_000) << FRACTION_BITS).checked_div(cycles * hz)? as _,
            apic_ticks_per_ms: (apic_ticks * hz).checked_div(ticks * 1000)? as _,
        })
    }

    #[inline]
    pub(super) fn now(&self) -> Instant {
        let elapsed = u128::from(cycles().wrapping_sub(self.start));
        Instant::from_micros(
            ((elapsed * u128::from(self.micros_per_cycle)) >> FRACTION_BITS) as u64,
        )
    }

    /// At least one, and as many as the timer holds at most.
    pub(super) fn apic_ticks(&self, micros: u64) -> u32 {
        u32::try_from(micros.saturating_mul(self.apic_ticks_per_ms) / 1000 + 1).unwrap_or(u32::MAX)
    }
}

impl DelayNs for Clock {
    fn delay_ns(&mut self, ns: u32) {
        let end = self.now().plus_micros(u64::from(ns.div_ceil(1000)));
        while self.now() <= end {}
    }
}

/// The counter and the timers at one moment.
struct Sample {
    cycles: u64,
    ticks: u32,
    apic_left: u32,
    /// The cycles that the reading took.
    doubt: u64,
}

impl Sample {
    /// The quickest of several readings, since a virtual CPU can be held up in any of them.
    fn best(reference: Reference, apic: Apic) -> Option<Self> {
        let readings = (0..READINGS_PER_SAMPLE).map_while(|_| {
            let before = cycles();
            let (ticks, apic_left) = (reference.read()?, apic.ticks_left());
            let doubt = cycles().wrapping_sub(before);
            Some(Self { cycles: before.wrapping_add(doubt / 2), ticks, apic_left, doubt })
        });
        readings.min_by_key(|sample| sample.doubt)
    }
}
