//! A sleep in two steps, for a task, which returns to its executor between them.

use super::{Pacer, Signal, WARY_SLEEP_US};
use crate::{Driver, Instant};

impl Pacer {
    pub(crate) const fn signal(&self) -> &'static Signal {
        self.signal
    }

    pub(crate) fn wants_sleep(&mut self, driver: &mut impl Driver, now: Instant) -> bool {
        self.is_quiet(driver, now)
    }

    /// Arms the card and returns the sleep's deadline, unless there is work.
    pub(crate) fn begin_sleep(
        &mut self,
        driver: &mut impl Driver,
        now: Instant,
    ) -> Option<Instant> {
        let longest = if self.is_wary(now) { WARY_SLEEP_US } else { u64::MAX };
        let deadline = driver.service(now).min(now.plus_micros(longest));
        if deadline > now && driver.arm_interrupts() {
            return Some(deadline);
        }
        driver.disarm_interrupts();
        None
    }

    /// Disarms the card, and notices an interrupt that never came.
    pub(crate) fn end_sleep(&mut self, driver: &mut impl Driver, now: Instant, deadline: Instant) {
        let (was_raised, signal) = (driver.disarm_interrupts(), self.signal);
        if now < deadline || signal.is_stuck() {
            return;
        }
        signal.unclaimed_in_a_row.set(0);
        if was_raised && !signal.has_fired() {
            signal.lost.raise();
            self.wary_since = Some(deadline);
        }
    }
}
