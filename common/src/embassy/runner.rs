//! The driver's task: housekeeping, waking the stack, and arming the card.

use core::future::poll_fn;
use core::task::{Poll, Waker};

use embassy_time_driver::TICK_HZ;

use super::Adapter;
use super::shared::{Awaiting, Doorbell, Shared};
use crate::{Driver, Instant, State};

const MICROS_HZ: u64 = 1_000_000;
/// Reading the link takes register accesses. This is less than the drivers' period of
/// housekeeping, so it needs no timer of its own.
const LINK_CHECK_US: u64 = 90_000;
/// A restart holds the executor up, so a card that keeps failing gets one only this often.
const RESTART_US: u64 = 1_000_000;

/// The driver's task.
#[must_use = "nothing wakes the stack unless `run` is polled"]
pub struct Runner<'a, D>(pub(super) &'a Adapter<D>);

impl<D: Driver> Runner<'_, D> {
    /// Calls [`Driver::service`], wakes the stack for frames, room and the link, and arms the card
    /// when it is quiet. A card that has [failed](State::Failed) is restarted once a second.
    ///
    /// Dropping the future disarms the card. It may be run again.
    pub async fn run(&mut self) -> ! {
        let running = Running::new(self.0);
        poll_fn(|cx| {
            match running.poll(cx.waker()) {
                Some(deadline) => embassy_time_driver::schedule_wake(ticks(deadline), cx.waker()),
                None => cx.waker().wake_by_ref(),
            }
            Poll::Pending
        })
        .await
    }
}

/// Doorbells are held back only while this exists.
struct Running<'a, D: Driver>(&'a Adapter<D>);

impl<'a, D: Driver> Running<'a, D> {
    fn new(adapter: &'a Adapter<D>) -> Self {
        adapter.doorbell.set(Doorbell::Once);
        Self(adapter)
    }

    /// Returns when to poll again at the latest; `None` is as soon as the other tasks have run.
    fn poll(&self, waker: &Waker) -> Option<Instant> {
        // This fails only if somebody keeps a token across an `await`.
        let shared = &mut *self.0.shared.try_borrow_mut().ok()?;
        let (now, signal) = (now(), shared.pacer.signal());
        let was_called = !shared.runner.is_waiting();
        shared.runner.register(waker);
        signal.waker.register(waker);
        self.0.end_batch(shared);

        if let Awaiting::Interrupt(deadline) = shared.awaiting {
            // Futures that share a task are polled for each other's events.
            if !was_called && now < deadline && !signal.has_fired() && !signal.is_stuck() {
                return Some(deadline);
            }
            shared.pacer.end_sleep(&mut shared.driver, now);
            if signal.has_fired() {
                shared.suspect_link();
            }
        }
        (shared.awaiting, shared.received_in_a_row) = (Awaiting::Turn, 0);
        shared.take_turn(now)
    }
}

impl<D: Driver> Drop for Running<'_, D> {
    fn drop(&mut self) {
        self.0.doorbell.set(Doorbell::Always);
        // Failing that, a token exists, which rings if it is used.
        if let Ok(mut shared) = self.0.shared.try_borrow_mut() {
            self.0.end_batch(&mut shared);
            shared.driver.disarm_interrupts();
            shared.awaiting = Awaiting::Turn;
        }
    }
}

impl<D: Driver> Shared<D> {
    fn take_turn(&mut self, now: Instant) -> Option<Instant> {
        let due = self.driver.service(now);
        self.look_after_card(now);
        if self.wants_room && self.has_room() {
            self.wants_room = false;
            self.room_waiter.wake();
        }
        // A frame comes with room for a reply, so without room none counts as work.
        self.driver.receiver().queue.blocked = self.wants_room;
        if self.has_frames() {
            self.frame_waiter.wake();
            self.awaiting = Awaiting::Stack;
            return Some(due);
        }

        if !self.pacer.is_quiet(&mut self.driver, now) {
            return None;
        }
        let deadline = self.pacer.begin_sleep(&mut self.driver, now, Instant::NEVER);
        match deadline {
            Some(deadline) => self.awaiting = Awaiting::Interrupt(deadline),
            None => self.suspect_link(),
        }
        deadline
    }

    fn has_frames(&mut self) -> bool {
        self.driver.receiver().queue.has_work(self.wants_room)
    }

    /// The card has had something to say. Unless traffic explains that, it may be the link.
    fn suspect_link(&mut self) {
        if !self.wants_room && !self.has_frames() {
            self.link_read_at = None;
        }
    }

    fn look_after_card(&mut self, now: Instant) {
        let is_due = |last: Option<Instant>, period| {
            last.is_none_or(|last| now.micros_since(last) >= period)
        };
        let failed = matches!(self.driver.state(), State::Failed(_));
        if (failed && self.link_up) || is_due(self.link_read_at, LINK_CHECK_US) {
            self.link_read_at = Some(now);
            self.read_link();
        }
        if failed && is_due(self.restarted_at, RESTART_US) {
            self.restarted_at = Some(now);
            // A failure shows in the state.
            let _ = self.driver.restart();
        }
    }
}

fn now() -> Instant {
    Instant::from_micros(rescale(embassy_time_driver::now(), TICK_HZ, MICROS_HZ, 0))
}

/// Rounded up, so that the deadline has passed when the timer fires.
fn ticks(deadline: Instant) -> u64 {
    rescale(deadline.micros(), MICROS_HZ, TICK_HZ, MICROS_HZ - 1)
}

#[inline(always)]
const fn rescale(count: u64, from_hz: u64, to_hz: u64, rounding: u64) -> u64 {
    if from_hz == to_hz {
        return count;
    }
    let fraction = (count % from_hz * to_hz + rounding) / from_hz;
    (count / from_hz).saturating_mul(to_hz).saturating_add(fraction)
}

#[cfg(test)]
mod tests {
    use super::{MICROS_HZ, rescale};

    #[test]
    fn a_timer_at_any_rate_fires_at_the_first_tick_past_its_deadline() {
        for hz in [100, 32_768, MICROS_HZ, 5_242_880_000] {
            for deadline in [1, 30, 31, 999_999, 1_000_001, 1 << 50] {
                let tick = rescale(deadline, MICROS_HZ, hz, MICROS_HZ - 1);
                assert!(rescale(tick, hz, MICROS_HZ, 0) >= deadline);
                assert!(rescale(tick - 1, hz, MICROS_HZ, 0) < deadline);
            }
        }
        assert_eq!(rescale(3 * 32_768, 32_768, MICROS_HZ, 0), 3 * MICROS_HZ);
        assert_eq!(rescale(u64::MAX, MICROS_HZ, 2 * MICROS_HZ, 0), u64::MAX);
    }
}
