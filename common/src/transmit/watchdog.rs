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
    /// The progress at the last tick.
    finished: u32,
    /// There were frames then, and no progress.
    stuck: bool,
    /// Since when it has been stuck with a link to send on.
    since: Instant,
    chase: Option<Chase>,
}

#[derive(Clone, Copy)]
struct Chase {
    since: Instant,
    wait_us: u64,
    finished: [u32; 2],
    pushed: [u32; 2],
}

impl Chase {
    fn new<T: TxRing>(tx: &TxQueue<T>, since: Instant, wait_us: u64) -> Self {
        Self { since, wait_us, finished: finished(tx), pushed: pushed(tx) }
    }
}

impl Watchdog {
    /// Starts afresh, for a chip that has just been started.
    pub const fn forget(&mut self) {
        self.stuck = false;
    }

    /// Looks at the rings, once a tick. Returns whether any frame has left since the last look.
    pub fn observe<T: TxRing>(
        &mut self,
        tx: &mut TxQueue<T>,
        now: Instant,
        can_send: bool,
    ) -> bool {
        tx.reclaim();
        let [normal, urgent] = &tx.lanes;
        // The normal ring rightly waits for the other, and its progress must not hide that one's hang.
        let behind = if urgent.ring.in_flight() == 0 { normal.finished } else { 0 };
        let finished = urgent.finished.wrapping_add(behind);
        let moved = core::mem::replace(&mut self.finished, finished) != finished;
        let stuck = !moved && tx.is_busy();
        let stuck_before = core::mem::replace(&mut self.stuck, stuck) && stuck;
        if !(stuck_before && can_send) || now < self.since {
            self.since = now;
        }
        // The doorbell may never have rung: a batch guard can be forgotten.
        if stuck_before {
            tx.ring_again();
        }
        moved
    }

    /// Whether a ring has held frames for 4 s, with a link to send them on, and finished none.
    pub fn has_expired(&self, now: Instant) -> bool {
        self.stuck && now.micros_since(self.since) >= TIMEOUT_US
    }

    /// For chips that lose a doorbell that comes while they are sending. Returns when to look
    /// again, while any frame remains.
    pub fn chase<T: TxRing>(&mut self, tx: &mut TxQueue<T>, now: Instant) -> Option<Instant> {
        self.chase = match self.chase {
            _ if !tx.is_busy() => None,
            // A new frame does not inherit the patience that an old one has earned.
            Some(chase) if chase.wait_us > FIRST_CHASE_US && chase.pushed != pushed(tx) => {
                Some(Chase::new(tx, now, FIRST_CHASE_US))
            }
            Some(chase) if now.micros_since(chase.since) < chase.wait_us => Some(chase),
            Some(chase) => Self::look_again(chase, tx, now),
            None => Some(Chase::new(tx, now, FIRST_CHASE_US)),
        };
        self.chase.map(|chase| chase.since.plus_micros(chase.wait_us))
    }

    fn look_again<T: TxRing>(last: Chase, tx: &mut TxQueue<T>, now: Instant) -> Option<Chase> {
        // Reclaiming rings again by itself when it finds some frames done and others not.
        tx.reclaim();
        let mut wait_us = FIRST_CHASE_US;
        if finished(tx) == last.finished {
            tx.ring_again();
            wait_us = (last.wait_us * 2).min(LAST_CHASE_US);
        }
        tx.is_busy().then(|| Chase::new(tx, now, wait_us))
    }
}

fn finished<T: TxRing>(tx: &TxQueue<T>) -> [u32; 2] {
    tx.lanes.each_ref().map(|lane| lane.finished)
}

fn pushed<T: TxRing>(tx: &TxQueue<T>) -> [u32; 2] {
    tx.lanes.each_ref().map(|lane| lane.finished.wrapping_add(lane.ring.in_flight() as u32))
}
