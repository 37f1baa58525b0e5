//! Noticing frames that do not leave.

use super::{TxQueue, TxRing};
use crate::Instant;

/// Longer than the longest pause that a partner can ask for: 3.4 s at 10 Mb/s.
const TIMEOUT_US: u64 = 4_000_000;
/// How soon a frame is freed that a lost doorbell has stranded.
const FIRST_CHASE_US: u64 = 50;
/// The wait doubles while nothing moves, so that a link that is down does not keep the CPU awake.
const LAST_CHASE_US: u64 = 100_000;

/// Watches a [`TxQueue`] for a driver's `service`. Start a new one whenever the chip starts.
#[derive(Default)]
pub struct Watchdog {
    /// What each ring had finished at the last tick.
    finished: [u32; 2],
    /// Since when each ring has held frames and finished none.
    stuck_since: [Option<Instant>; 2],
    chase: Option<Chase>,
}

#[derive(Clone, Copy)]
struct Chase {
    since: Instant,
    wait_us: u64,
    finished: [u32; 2],
}

impl Watchdog {
    /// Looks at the rings, once a tick. Returns whether any frame has left since the last look.
    pub fn observe<T: TxRing>(
        &mut self,
        tx: &mut TxQueue<T>,
        now: Instant,
        can_send: bool,
    ) -> bool {
        let [(normal, normal_held), (urgent, urgent_held)] = tx.reclaim();
        let [old_normal, old_urgent] = core::mem::replace(&mut self.finished, [normal, urgent]);
        let urgent_moved = urgent != old_urgent;
        // The normal ring rightly waits for the high-priority one.
        let any_moved = urgent_moved || normal != old_normal;
        let stuck = [normal_held != 0 && !any_moved, urgent_held != 0 && !urgent_moved];

        let mut stuck_before = false;
        for (since, stuck) in self.stuck_since.iter_mut().zip(stuck) {
            stuck_before |= stuck && since.is_some();
            *since = (stuck && can_send).then(|| since.map_or(now, |since| since.min(now)));
        }
        // The doorbell may never have rung: a batch guard can be forgotten.
        if stuck_before {
            tx.ring_again();
        }
        any_moved
    }

    /// Whether a ring has held frames for 4 s, with a link to send them on, and finished none.
    pub fn has_expired(&self, now: Instant) -> bool {
        self.stuck_since.iter().flatten().any(|&since| now.micros_since(since) >= TIMEOUT_US)
    }

    /// For chips that lose a doorbell that comes while they are sending. Returns when to look
    /// again, while any frame remains.
    pub fn chase<T: TxRing>(&mut self, tx: &mut TxQueue<T>, now: Instant) -> Option<Instant> {
        self.chase = match self.chase {
            _ if !tx.is_busy() => None,
            Some(chase) if now.micros_since(chase.since) < chase.wait_us => Some(chase),
            Some(chase) => Self::look_again(chase, tx, now),
            None => Some(Chase { since: now, wait_us: FIRST_CHASE_US, finished: self.finished }),
        };
        self.chase.map(|chase| chase.since.plus_micros(chase.wait_us))
    }

    fn look_again<T: TxRing>(last: Chase, tx: &mut TxQueue<T>, now: Instant) -> Option<Chase> {
        // Reclaiming rings again by itself when it finds some frames done and others not.
        let finished = tx.reclaim().map(|(finished, _)| finished);
        let mut wait_us = FIRST_CHASE_US;
        if finished == last.finished {
            tx.ring_again();
            wait_us = (last.wait_us * 2).min(LAST_CHASE_US);
        }
        tx.is_busy().then_some(Chase { since: now, wait_us, finished })
    }
}
