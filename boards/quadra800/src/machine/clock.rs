//! Time from a VIA's free-running timer.
//!
//! A VIA is slow to read, on the machine and in an emulator. So the time is kept in memory, and is
//! read afresh only after an alarm, which comes every millisecond while the CPU is awake.

use barewire_common::Instant;
use barewire_common::platform::DelayNs;
use barewire_runtime::AlarmClock;

use super::cpu;
use super::via::{self, TIMER_HZ};

const MILLISECOND: u16 = (TIMER_HZ / 1000) as u16;
/// A quarter of the timer's period, so that a late wake-up loses no time.
const LONGEST_SLEEP_MICROS: u64 = 20_000;
/// 47 ticks last 60 microseconds, to 34 parts in a million.
const RATIO: (u32, u32) = (47, 60);

/// It loses time unless it is read at least once in 84 ms.
pub(super) struct Clock {
    now: Instant,
    /// The timer at `now`.
    ticks: u16,
}

impl Clock {
    pub(super) fn new() -> Self {
        let mut clock = Self { now: Instant::ZERO, ticks: via::ticks() };
        clock.refresh();
        clock
    }

    #[cold]
    fn refresh(&mut self) {
        let steps = u32::from(via::ticks().wrapping_sub(self.ticks)) / RATIO.0;
        self.ticks = self.ticks.wrapping_add((steps * RATIO.0) as u16);
        self.now = self.now.plus_micros((steps * RATIO.1).into());
        via::set_alarm(MILLISECOND);
        cpu::allow_timer();
    }
}

impl AlarmClock for Clock {
    const BOARD: &'static str = "quadra800";
    const SPLITS_WRITES: bool = true;

    #[inline]
    fn now(&mut self) -> Instant {
        if cpu::was_interrupted() {
            self.refresh();
        }
        self.now
    }

    fn sleep_until(&mut self, deadline: Instant, for_card: bool) -> bool {
        let micros = deadline.micros().saturating_sub(self.now().micros());
        if micros == 0 {
            return false;
        }
        let steps = (micros.min(LONGEST_SLEEP_MICROS) as u32).div_ceil(RATIO.1);
        cpu::mask_interrupts();
        via::set_alarm((steps * RATIO.0) as u16);
        if cpu::sleep(for_card) {
            return true;
        }
        // The alarm outranks the card, whose interrupt would otherwise look lost.
        via::forget_alarm();
        for_card && cpu::card_is_waiting()
    }

    fn seed(&mut self) -> u64 {
        via::ticks().into()
    }
}

pub(super) struct Delay;

impl DelayNs for Delay {
    fn delay_ns(&mut self, ns: u32) {
        // The first tick may come at once.
        let mut left = ns.div_ceil(1_000_000_000 / TIMER_HZ) + 1;
        let mut last = via::ticks();
        while left > 0 {
            let ticks = via::ticks();
            left = left.saturating_sub(ticks.wrapping_sub(last).into());
            last = ticks;
        }
    }
}
