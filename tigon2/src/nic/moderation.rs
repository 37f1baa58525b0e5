//! Coalescing that follows the load.
//!
//! The firmware's timers run freely, so coalescing delays a lone frame too, even for a host that
//! polls. Each direction is therefore coalesced only while its frames come close together. The load
//! is judged from the driver's own counts, and a direction is set at most twice in two periods.

use barewire_common::internal::{Lifecycle, TxRing, fit_moderation};
use barewire_common::platform::Platform;
use barewire_common::{Config, Counter, Instant, Speed};

use super::Nic;
use crate::Coalescing;
use crate::registers::{
    RECEIVE_MAX_COALESCED, RECEIVE_TICKS, SEND_MAX_COALESCED, SEND_TICKS, Word,
};

/// Spares the bus most index writes, and keeps a host that polls busy.
const POLLED_RECEIVE: Coalescing = Coalescing::new(16, 50);
/// Nobody waits for these reports: the ring asks for one when room runs short.
const USUAL_SEND: Coalescing = Coalescing::new(32, 500);
/// The firmware's timers count in these steps. Less could be taken for no timer.
const STEP_US: u32 = 5;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Load {
    #[default]
    Light,
    /// Heavy, and the host has not slept lately.
    Polled,
    /// Heavy, and each report would be an interrupt.
    Slept,
}

/// One direction's load.
#[derive(Default)]
struct Gauge {
    /// The moderation, or 0.
    period_us: u32,
    /// More frames than this in a period are a heavy load.
    threshold: u64,
    /// As many frames as the ring can spare.
    batch: u16,
    load: Load,
    /// When the present two periods began, the frames moved by then, and whether the host has slept.
    since: Instant,
    frames: u64,
    slept: bool,
}

impl Gauge {
    fn new(mut config: Config, ring_frames: usize, threshold: u64) -> Self {
        fit_moderation(&mut config, ring_frames, Speed::Mbps1000);
        let period_us = u32::from(config.moderation_us).next_multiple_of(STEP_US);
        Self { period_us, threshold, batch: (ring_frames * 3 / 4) as u16, ..Self::default() }
    }

    /// Returns whether the load has changed.
    #[inline]
    fn observe(&mut self, now: Instant, frames: u64) -> bool {
        let (period_us, elapsed_us) = (u64::from(self.period_us), now.micros_since(self.since));
        let (moved, is_over) = (frames.wrapping_sub(self.frames), elapsed_us >= 2 * period_us);
        let has_risen = self.load == Load::Light && moved > 2 * self.threshold;
        if !is_over && !has_risen {
            return false;
        }
        let is_heavy = moved.saturating_mul(period_us) > elapsed_us.saturating_mul(self.threshold);
        let load = match (is_heavy, core::mem::take(&mut self.slept)) {
            (false, _) => Load::Light,
            (true, false) => Load::Polled,
            (true, true) => Load::Slept,
        };
        (self.since, self.frames) = (now, frames);
        core::mem::replace(&mut self.load, load) != load
    }

    /// A report for each period, and no other unless the ring fills.
    const fn by_timer(&self) -> Coalescing {
        Coalescing::new(self.batch, self.period_us)
    }
}

#[derive(Default)]
pub(super) struct Moderation {
    receive: Gauge,
    send: Gauge,
    /// What the card has been told of the timer and the batch, for receiving and then for sending.
    written: [Option<u32>; 4],
}

impl Moderation {
    pub(super) const fn note_sleep(&mut self) {
        (self.receive.slept, self.send.slept) = (true, true);
    }
}

impl<P: Platform> Nic<P> {
    /// For a card that is about to start.
    pub(super) fn start_moderation(&mut self) {
        let (rx_frames, [(tx, _), _]) = (self.rx.ring().standard_frames(), self.tx.lanes());
        self.moderation = Moderation {
            receive: Gauge::new(self.config, rx_frames, 1),
            // Below this, the usual reports are further apart than the timer's would be.
            send: Gauge::new(self.config, tx.capacity(), u64::from(USUAL_SEND.frames / 2)),
            written: [None; 4],
        };
        self.write_coalescing();
    }

    /// Returns when to look again, so that a sleeper's next lone frame is not held.
    #[inline]
    pub(super) fn follow_load(&mut self, now: Instant) -> Instant {
        let Moderation { receive, send, .. } = &mut self.moderation;
        let changed = receive.observe(now, self.rx.counters()[Counter::RxFrames])
            | send.observe(now, self.tx.counters()[Counter::TxFrames]);
        // While the load lasts, an interrupt comes before this.
        let due = match receive.load {
            Load::Light => Instant::NEVER,
            _ => receive.since.plus_micros(4 * u64::from(receive.period_us)),
        };
        if changed && self.is_running() {
            self.write_coalescing();
        }
        due
    }

    /// Writes what has changed. The user's own settings come first.
    #[cold]
    pub(super) fn write_coalescing(&mut self) {
        const REGISTERS: [Word; 4] =
            [RECEIVE_TICKS, RECEIVE_MAX_COALESCED, SEND_TICKS, SEND_MAX_COALESCED];
        let Moderation { receive, send, written } = &mut self.moderation;
        // The timer runs on under a light load, for the last frames of a heavy one.
        let micros = receive.period_us.clamp(STEP_US, POLLED_RECEIVE.period_us);
        let receive = self.tuning.rx_coalescing.unwrap_or(match receive.load {
            Load::Light => Coalescing::new(1, micros),
            Load::Polled => Coalescing::new(POLLED_RECEIVE.frames.min(receive.batch), micros),
            Load::Slept => receive.by_timer(),
        });
        let is_paced = self.tuning.tx_coalescing.is_none() && send.load == Load::Slept;
        let usual = self.tuning.tx_coalescing.unwrap_or(USUAL_SEND);
        let send = if is_paced { send.by_timer() } else { usual };
        let [(tx, _), _] = self.tx.lanes();
        tx.asks_for_reports = !is_paced;

        // Stopping a timer would strand the batch that the card has gathered so far.
        let values = [receive, send]
            .map(|it| [it.period_us.max(1).next_multiple_of(STEP_US), it.frames.into()]);
        for ((register, &value), old) in REGISTERS.iter().zip(values.as_flattened()).zip(written) {
            if old.replace(value) != Some(value) {
                self.bus.write(*register, value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Gauge, Instant, Load};

    #[test]
    fn a_load_is_heavy_above_its_threshold_and_ends_only_after_two_periods() {
        for (load, micros, frames, expected) in [
            (Load::Light, 0, 6, Load::Light),
            (Load::Light, 0, 7, Load::Polled),
            (Load::Light, 0, 9, Load::Polled),
            (Load::Light, 300, 9, Load::Light),
            (Load::Light, 300, 10, Load::Polled),
            (Load::Slept, 199, 0, Load::Slept),
            (Load::Slept, 199, 9, Load::Slept),
            (Load::Slept, 200, 6, Load::Light),
            (Load::Slept, 200, 7, Load::Polled),
            (Load::Polled, 200, 7, Load::Polled),
        ] {
            let mut gauge = Gauge { period_us: 100, threshold: 3, load, ..Gauge::default() };
            let changed = gauge.observe(Instant::from_micros(micros), frames);
            assert!(gauge.load == expected, "{frames} frames in {micros} µs");
            assert_eq!(changed, expected != load);
        }
    }

    #[test]
    fn frames_add_up_over_the_looks_of_two_periods() {
        let mut gauge = Gauge { period_us: 100, threshold: 3, ..Gauge::default() };
        let changes = [5, 6, 7].map(|frames| gauge.observe(Instant::from_micros(frames), frames));
        assert_eq!(changes, [false, false, true]);
    }
}
