//! One card's figures, and what follows from them.

mod json;
mod markdown;
mod plot;

use std::collections::BTreeMap;
use std::time::Duration;

use super::Measure;
use super::conditions::Conditions;
use super::cost::Counts;
use super::footprint::Footprint;
use super::spread::Spread;
use super::target::{FRAME_INSTRUCTIONS, Target};
use crate::Hardware;
use crate::board::Boot;

pub(super) use markdown::markdown;
pub(super) use plot::plot;

/// Whose figure it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Ours,
    Linux,
    /// Our own guest on the PC, beside a board that has no Linux.
    Pc,
    Ipxe,
    /// A native program at the tap.
    Ceiling,
}

impl Side {
    pub(super) fn rival_on(hardware: &Hardware) -> Self {
        if hardware.board.boot == Boot::Flat { Self::Pc } else { Self::Linux }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Ours => "barewire",
            Self::Linux => "Linux",
            Self::Pc => "pc",
            Self::Ipxe => "iPXE",
            Self::Ceiling => "ceiling",
        }
    }
}

pub(super) struct Report {
    pub(super) hardware: Hardware,
    pub(super) rounds: u32,
    pub(super) seconds: Duration,
    pub(super) conditions: Conditions,
    /// By the number of the round, since any may have failed.
    timed: BTreeMap<Measure, BTreeMap<Side, BTreeMap<u32, f64>>>,
    counted: BTreeMap<Measure, BTreeMap<Side, Vec<Counts>>>,
    pub(super) footprint: Option<Footprint>,
    pub(super) failures: Vec<String>,
}

impl Report {
    pub(super) fn new(hardware: &Hardware, rounds: u32, seconds: Duration) -> Self {
        let (conditions, timed, counted, footprint, failures) = Default::default();
        let hardware = hardware.clone();
        Self { hardware, rounds, seconds, conditions, timed, counted, footprint, failures }
    }

    pub(super) fn record(&mut self, measure: Measure, side: Side, round: u32, value: f64) {
        let ((label, unit), name) = (measure.label_and_unit(), side.name());
        eprintln!(
            "{}: round {round} of {}: {name}: {label}: {value:.0} {unit}",
            self.card(),
            self.rounds
        );
        self.timed.entry(measure).or_default().entry(side).or_default().insert(round, value);
    }

    pub(super) fn record_counts(&mut self, measure: Measure, side: Side, rounds: Vec<Counts>) {
        self.counted.entry(measure).or_default().insert(side, rounds);
        let (label, unit) = measure.label_and_unit();
        let median = Spread::of(&self.counts(measure, side, 0)).median;
        eprintln!("{}: {}: {label}: {median:.0} {unit}", self.card(), side.name());
    }

    pub(super) fn fail(&mut self, step: &str, error: &anyhow::Error) {
        let failure = format!("{}: {step}: {error:#}", self.card());
        eprintln!("Failed: {failure}");
        self.failures.push(failure);
    }

    fn card(&self) -> &'static str {
        self.hardware.chip().name
    }

    fn rival(&self) -> Side {
        Side::rival_on(&self.hardware)
    }

    fn rounds_of(&self, measure: Measure, side: Side) -> impl Iterator<Item = (&u32, &f64)> {
        self.timed.get(&measure).and_then(|sides| sides.get(&side)).into_iter().flatten()
    }

    /// A timed figure's rounds, or the instructions of a counted one.
    fn values(&self, measure: Measure, side: Side) -> Vec<f64> {
        if measure.is_counted() {
            return self.counts(measure, side, 0);
        }
        self.rounds_of(measure, side).map(|(_, &value)| value).collect()
    }

    /// The rounds of the count with this index.
    fn counts(&self, measure: Measure, side: Side, index: usize) -> Vec<f64> {
        let rounds = self.counted.get(&measure).and_then(|sides| sides.get(&side));
        rounds.into_iter().flatten().map(|counts| counts[index]).collect()
    }

    /// How many times better we were than `other`. Taken within each round, since the host drifts.
    fn ratios(&self, measure: Measure, other: Side) -> Vec<f64> {
        let ratio = |(round, &ours)| {
            let (_, &theirs) = self.rounds_of(measure, other).find(|(its, _)| *its == round)?;
            Some(measure.ratio(ours, theirs))
        };
        self.rounds_of(measure, Side::Ours).filter_map(ratio).collect()
    }

    /// The measure's target, and the figure that is held to it: not a number if it is missing.
    fn target(&self, measure: Measure) -> Option<(Target, f64)> {
        let (target, rounds) = match self.rival() {
            _ if measure == Measure::FrameCost => {
                (FRAME_INSTRUCTIONS, self.values(measure, Side::Ours))
            }
            Side::Pc => (Target::against_pc(measure)?, self.ratios(measure, Side::Pc)),
            linux => {
                (Target::against_linux(self.hardware.chip(), measure)?, self.ratios(measure, linux))
            }
        };
        Some((target, Spread::of_any(&rounds).map_or(f64::NAN, |spread| spread.median)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(figures: &[(Measure, Side, u32, f64)]) -> Report {
        let hardware = crate::Options::from_words("").unwrap().hardware;
        let mut report = Report::new(&hardware, 3, Duration::from_secs(1));
        for &(measure, side, round, value) in figures {
            report.record(measure, side, round, value);
        }
        report
    }

    #[test]
    fn ratios_pair_the_rounds_that_both_have_and_are_above_one_when_we_are_better() {
        for (measure, ratios) in [(Measure::TcpSend, [4.0, 0.5]), (Measure::RoundTrip, [0.25, 2.0])]
        {
            let ours = [(1, 8.0), (2, 5.0), (3, 1.0)].map(|(n, it)| (measure, Side::Ours, n, it));
            let linux = [1, 3].map(|round| (measure, Side::Linux, round, 2.0));
            assert_eq!(report(&[&ours[..], &linux].concat()).ratios(measure, Side::Linux), ratios);
        }
    }

    #[test]
    fn a_failed_measure_is_shown_as_such_and_misses_its_target() {
        let mut report = report(&[(Measure::TcpSend, Side::Ours, 1, 8.0)]);
        report.fail("Linux, tcp-send", &anyhow::anyhow!("the stream stalled"));
        let json = report.to_json();
        assert_eq!(json["measures"]["tcp-send"]["met"], false);
        assert_eq!(json["failures"][0], "rtl8139cp: Linux, tcp-send: the stream stalled");

        let reports = [report];
        let text = markdown(&reports);
        let row = text.lines().find(|line| line.contains("TCP send")).unwrap();
        let cells: Vec<_> = row.split('|').map(str::trim).skip(2).take(4).collect();
        assert_eq!(cells, ["8", "failed", "failed", "at least 2.7: MISSED"]);
        assert!(text.contains("the stream stalled") && plot(&reports).contains("TCP send"));
    }
}
