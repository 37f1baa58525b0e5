use barewire_common::Instant;
use barewire_common::platform::DelayNs;

use crate::memory::pointer_to;

const FEMTOS_PER_TICK: usize = 0x04;
const CONFIGURATION: usize = 0x10;
const COUNTER: usize = 0xf0;

/// The HPET, at its usual address.
pub struct Clock;

impl Clock {
    fn register<T>(offset: usize) -> *mut T {
        pointer_to(0xfed0_0000 + offset).cast()
    }

    pub(crate) fn start() {
        // SAFETY: its registers are mapped uncached.
        unsafe { Self::register::<u32>(CONFIGURATION).write_volatile(1) };
    }

    fn nanos() -> u128 {
        // SAFETY: its registers are mapped uncached.
        let (ticks, femtos): (u64, u32) = unsafe {
            let ticks = Self::register::<u64>(COUNTER).read_volatile();
            (ticks, Self::register::<u32>(FEMTOS_PER_TICK).read_volatile())
        };
        u128::from(ticks) * u128::from(femtos) / 1_000_000
    }

    /// The time since start-up.
    pub fn now() -> Instant {
        Instant::from_micros((Self::nanos() / 1000) as u64)
    }
}

impl DelayNs for Clock {
    fn delay_ns(&mut self, ns: u32) {
        let end = Self::nanos() + u128::from(ns);
        while Self::nanos() <= end {}
    }
}
