//! Waits that end.

use embedded_hal::delay::DelayNs;

use crate::error::{Error, Fault};

/// A bounded wait for a chip.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Wait {
    timeout: Error,
    step_us: u32,
    steps: u32,
}

impl Wait {
    /// Looks every `step_us`, for `limit_us` in all. `awaited` completes "timed out waiting for".
    ///
    /// # Panics
    /// If `step_us` is 0. In a constant that is a compile error.
    pub const fn new(awaited: &'static str, step_us: u32, limit_us: u32) -> Self {
        Self { timeout: Error::Timeout(awaited), step_us, steps: limit_us.div_ceil(step_us) + 1 }
    }

    /// Waits until `done` says so.
    ///
    /// # Errors
    /// [`Error::Timeout`] at the limit.
    pub fn until(
        &'static self,
        delay: &mut impl DelayNs,
        mut done: impl FnMut() -> bool,
    ) -> Result<(), Fault> {
        for _ in 0..self.steps {
            if done() {
                return Ok(());
            }
            delay.delay_us(self.step_us);
        }
        Err(&self.timeout)
    }
}
