//! Time from the CPU's counter.

use barewire_common::Instant;
use barewire_common::platform::DelayNs;
use barewire_runtime::AlarmClock;

use super::cpu;

/// The Magnum's R4000 runs at 100 MHz and counts every second cycle.
const TICKS_PER_MICRO: u32 = 50;
/// Well within the 85 s after which the counter wraps.
const LONGEST_SLEEP_MICROS: u64 = 10_000_000;

/// It must be read at least once in 85 s.
pub(super) struct Clock {
    now: Instant,
    /// The counter at `now`.
    count: u32,
}

impl Clock {
    pub(super) fn new() -> Self {
        Self { now: Instant::ZERO, count: cpu::count() }
    }
}

impl AlarmClock for Clock {
    const BOARD: &'static str = if cfg!(target_endian = "big") { "jazz-be" } else { "jazz" };

    #[inline]
    fn now(&mut self) -> Instant {
        let micros = cpu::count().wrapping_sub(self.count) / TICKS_PER_MICRO;
        self.count = self.count.wrapping_add(micros * TICKS_PER_MICRO);
        self.now = self.now.plus_micros(micros.into());
        self.now
    }

    fn sleep_until(&mut self, deadline: Instant, for_card: bool) -> bool {
        let micros = deadline.micros().saturating_sub(self.now().micros());
        cpu::sleep(micros.min(LONGEST_SLEEP_MICROS) as u32 * TICKS_PER_MICRO, for_card)
    }

    fn seed(&mut self) -> u64 {
        cpu::count().into()
    }
}

pub(super) struct Delay;

impl DelayNs for Delay {
    fn delay_ns(&mut self, ns: u32) {
        let (start, ticks) = (cpu::count(), ns.div_ceil(1000 / TICKS_PER_MICRO));
        while cpu::count().wrapping_sub(start) <= ticks {}
    }
}
