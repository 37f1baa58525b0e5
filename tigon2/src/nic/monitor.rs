//! Following the statistics that the card writes.

use barewire_common::internal::{Fault, Lifecycle, Wait, new_advice};
use barewire_common::platform::Platform;
use barewire_common::{Advice, Error, Instant};

use super::Nic;
use crate::registers::STATISTICS_TICKS;
use crate::statistics::Circumstances;
use crate::storage::STANDARD_MTU;
use crate::{Bottleneck, Diagnosis, Remedy, Statistic, Statistics};

const STATISTICS: Wait = Wait::new("the statistics", 50, 20_000);
/// How much time the driver's own diagnosis covers.
const WINDOW_US: u64 = 1_000_000;

pub(super) struct Monitor {
    latest: Statistics,
    snapshots: u32,
    window_start: Statistics,
    /// The last window in which anything was the limit, and when it ended.
    finding: Option<(Diagnosis, Instant)>,
    /// Pause frames have arrived since this was last taken.
    pub(super) was_paused: bool,
}

impl Monitor {
    pub(super) fn new() -> Self {
        let latest = Statistics::zeros(0, Instant::ZERO);
        Self {
            window_start: latest.clone(),
            latest,
            snapshots: 0,
            finding: None,
            was_paused: false,
        }
    }

    /// The firmware counts from zero again.
    pub(super) fn restart(&mut self, now: Instant) {
        self.latest = Statistics::zeros(self.latest.run.wrapping_add(1), now);
        self.window_start = self.latest.clone();
    }

    pub(super) fn advice(&self) -> Advice {
        let diagnosis = self.finding.map_or(Diagnosis::NOTHING, |(diagnosis, _)| diagnosis);
        let (limit, at) = (diagnosis.limit.name(), self.finding.map(|(_, at)| at));
        new_advice(limit, diagnosis.finding, at, diagnosis.remedies().map(Remedy::text))
    }
}

impl<P: Platform> Nic<P> {
    /// The statistics that `service` last saw. The card writes them every
    /// [`statistics_ms`](crate::Tuning::statistics_ms).
    pub const fn statistics(&self) -> &Statistics {
        &self.monitor.latest
    }

    /// Waits a millisecond or two for new statistics.
    ///
    /// # Errors
    /// [`Error::Stopped`], [`Error::Gone`] or a timeout.
    pub fn refresh_statistics(&mut self) -> Result<&Statistics, Error> {
        if !self.is_running() {
            return Err(Error::Stopped);
        }
        self.catch_up()?;
        self.await_statistics()?;
        Ok(&self.monitor.latest)
    }

    /// No command makes the firmware write them, but it does follow a change of their period.
    pub(super) fn await_statistics(&mut self) -> Result<(), Fault> {
        self.bus.status()?;
        self.handle_events()?;
        let before = self.monitor.snapshots;
        self.write_statistics_period(1);
        let result = self.await_event(&STATISTICS, |nic| nic.monitor.snapshots != before);
        self.write_statistics_period(self.tuning.statistics_ms);
        result
    }

    pub(super) fn write_statistics_period(&self, millis: u16) {
        self.bus.write(STATISTICS_TICKS, u32::from(millis) * 1000);
    }

    pub(super) fn take_snapshot(&mut self) {
        let (monitor, now) = (&mut self.monitor, self.schedule.now);
        let earlier = monitor.latest.clone();
        let latest = &mut monitor.latest;
        self.information.copy_statistics(&mut latest.words);
        latest.taken = now;
        latest.circumstances = Circumstances {
            slot: self.slot,
            link: self.link,
            jumbo: self.config.mtu > STANDARD_MTU,
            tuning: self.tuning,
            backlog: self.rx.ring_mut().backlog(),
        };
        latest.count_losses(&earlier, |counter, lost| self.tx.count(counter, lost));
        let lost_events = latest.since(&earlier, Statistic::EventRingFull);
        self.incidents.lost_events = self.incidents.lost_events.wrapping_add(lost_events);
        monitor.was_paused |= latest.since(&earlier, Statistic::MacRxFlowControl) != 0;
        monitor.snapshots = monitor.snapshots.wrapping_add(1);

        if now.micros_since(monitor.window_start.taken) >= WINDOW_US {
            let diagnosis = Diagnosis::between(&monitor.window_start, latest);
            if diagnosis.limit != Bottleneck::Nothing {
                monitor.finding = Some((diagnosis, now));
            }
            monitor.window_start = latest.clone();
        }
    }
}
