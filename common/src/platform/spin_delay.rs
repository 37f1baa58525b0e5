//! A delay for programs that have no timer yet.

use embedded_hal::delay::DelayNs;

/// Waits by counting. It never waits too little, but may wait many times too long, which slows
/// only set-up and recovery. Prefer a delay that has a timer behind it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct SpinDelay {
    cpu_mhz: u32,
}

impl SpinDelay {
    /// For a CPU that runs at no more than `cpu_mhz`.
    pub const fn new(cpu_mhz: u32) -> Self {
        Self { cpu_mhz }
    }
}

impl DelayNs for SpinDelay {
    fn delay_ns(&mut self, ns: u32) {
        // A turn of the loop takes at least one cycle.
        for turn in 0..(u64::from(ns) * u64::from(self.cpu_mhz)).div_ceil(1000) {
            core::hint::black_box(turn);
        }
    }
}
