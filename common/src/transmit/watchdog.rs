//! Noticing frames that do not leave.

use super::{TxQueue, TxRing};
use crate::Instant;

/// Longer than the longest pause that a partner can ask for: 3.4 s at 10 Mb/s.
const TIMEOUT_US: u64 = 4_000_000;
/// How soon a frame is freed that a lost doorbell has stranded.
const FIRST_CHASE_US: u64 = 50;
/// The wait doubles while nothing moves, so that a link that is down does not keep the CPU awake.
const LAST_CHASE_US: u64 = 100_000;

/// Watches a [`TxQueue`] for a driver's `service`.
#[derive(Default)]
pub struct Watchdog {
    rings: [Seen; 2],
    chase: Option<Chase>,
}

/// A ring at the last tick.
#[derive(Default)]
struct Seen {
    finished: u32,
    /// It held frames and had finished none.
    stuck: bool,
    /// Since when it has been stuck with a link to send on.
    since: Instant,
}

#[derive(Clone, Copy)]
struct Chase {
    since: Instant,
    wait_us: u64,
    finished: [u32; 2],
}

impl Watchdog {
    /// Starts afresh, for a chip that has just been started.
    pub const fn forget(&mut self) {
        (self.rings[0].stuck, self.rings[1].stuck) = (false, false);
    }

    /// Looks at the rings, once a tick. Returns whether any frame has left since the last look.
    pub fn observe<T: TxRing>(
        &mut self,
        tx: &mut TxQueue<T>,
        now: Instant,
        can_send: bool,
    ) -> bool {
        tx.reclaim();
        let (mut moved, mut stuck_before) = (false, false);
        // From the high-priority ring down: the normal ring rightly waits for it.
        for (lane, seen) in tx.lanes.iter().zip(&mut self.rings).rev() {
            moved |= core::mem::replace(&mut seen.finished, lane.finished) != lane.finished;
            let stuck = !moved && lane.ring.in_flight() != 0;
            stuck_before |= stuck && seen.stuck;
            if !(stuck && seen.stuck && can_send) || now < seen.since {
                seen.since = now;
            }
            seen.stuck = stuck;
        }
        // The doorbell may never have rung: a batch guard can be forgotten.
        if stuck_before {
            tx.ring_again();
        }
        moved
    }

    /// Whether a ring has held frames for 4 s, with a link to send them on, and finished none.
    pub fn has_expired(&self, now: Instant) -> bool {
        self.rings.iter().any(|seen| seen.stuck && now.micros_since(seen.since) >= TIMEOUT_US)
    }

    /// For chips that lose a doorbell that comes while they are sending. Returns when to look
    /// again, while any frame remains.
    pub fn chase<T: TxRing>(&mut self, tx: &mut TxQueue<T>, now: Instant) -> Option<Instant> {
        self.chase = match self.chase {
            _ if !tx.is_busy() => None,
            Some(chase) if now.micros_since(chase.since) < chase.wait_us => Some(chase),
            Some(chase) => Self::look_again(chase, tx, now),
            None => Some(Chase { since: now, wait_us: FIRST_CHASE_US, finished: finished(tx) }),
        };
        self.chase.map(|chase| chase.since.plus_micros(chase.wait_us))
    }

    fn look_again<T: TxRing>(last: Chase, tx: &mut TxQueue<T>, now: Instant) -> Option<Chase> {
        // Reclaiming rings again by itself when it finds some frames done and others not.
        tx.reclaim();
        let finished = finished(tx);
        let mut wait_us = FIRST_CHASE_US;
        if finished == last.finished {
            tx.ring_again();
            wait_us = (last.wait_us * 2).min(LAST_CHASE_US);
        }
        tx.is_busy().then_some(Chase { since: now, wait_us, finished })
    }
}

fn finished<T: TxRing>(tx: &TxQueue<T>) -> [u32; 2] {
    tx.lanes.each_ref().map(|lane| lane.finished)
}
