//! The benchmark's figures, as a table and as JSON.

use std::collections::BTreeMap;
use std::process::Command;
use std::{fmt, fs, thread};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Footprint, Measure, Options};
use crate::image::kernel::Kernel;
use crate::options::name_of;
use crate::setup::toolchain::Rustc;
use crate::{Hardware, step};

/// The share of the PC's speed that another board is meant to reach.
const AGAINST_PC: &[(Measure, f64)] = &[(Measure::TcpReceive, 0.5), (Measure::TcpSend, 0.5)];

/// One measure's figures, round by round.
#[derive(Default)]
pub(super) struct Comparison {
    ours: Vec<f64>,
    rival: Vec<f64>,
}

impl Comparison {
    pub(super) fn record(&mut self, is_ours: bool, value: f64) {
        if is_ours { self.ours.push(value) } else { self.rival.push(value) }
    }

    /// Taken within each round, since the host's speed drifts.
    fn ratios(&self, measure: Measure) -> Vec<f64> {
        let rounds = self.ours.iter().zip(&self.rival);
        rounds.map(|(&ours, &rival)| measure.ratio(ours, rival)).collect()
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct Spread {
    pub(super) median: f64,
    min: f64,
    max: f64,
}

impl Spread {
    /// There must be at least one value.
    pub(super) fn of(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        Self { median, min: sorted[0], max: sorted[last] }
    }
}

pub(super) fn cell(values: &[f64], decimals: usize) -> String {
    let Spread { median, min, max } = Spread::of(values);
    format!("{median:.decimals$} ({min:.decimals$}-{max:.decimals$})")
}

fn series(values: &[f64]) -> Value {
    let Spread { median, min, max } = Spread::of(values);
    json!({ "median": median, "min": min, "max": max, "rounds": values })
}

/// What the figures were taken on.
pub(super) type Conditions = Vec<(&'static str, String)>;

pub(super) fn conditions(hardware: &Hardware, has_linux: bool) -> Result<Conditions> {
    let qemu = step::output(Command::new(hardware.board.qemu.path()?).arg("--version"))?;
    let mut conditions = vec![
        ("host", describe_host()?),
        ("qemu", format!("{}, TCG", qemu.lines().next().unwrap_or_default())),
        ("rust", Rustc::detect()?.release),
    ];
    if has_linux {
        conditions.push(("linux", Kernel::provide_for(hardware.board)?.version()?));
    }
    conditions.extend([
        ("board", hardware.board.name.to_owned()),
        ("chip", hardware.chip().name.to_owned()),
        ("mode", name_of(hardware.mode.unwrap_or_default())),
        ("mtu", hardware.mtu.to_string()),
    ]);
    conditions.extend(hardware.model().map(|model| ("model", model.to_owned())));
    Ok(conditions)
}

pub(super) struct Report<'a> {
    options: &'a Options,
    conditions: Conditions,
    comparisons: BTreeMap<Measure, Comparison>,
    footprint: Option<Footprint>,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        options: &'a Options,
        comparisons: BTreeMap<Measure, Comparison>,
        footprint: Option<Footprint>,
    ) -> Result<Self> {
        let conditions =
            conditions(&options.hardware, !comparisons.is_empty() && !options.is_against_pc())?;
        Ok(Self { options, conditions, comparisons, footprint })
    }

    /// The measure's target and whether it is met, if the chip has one.
    fn verdict(&self, measure: Measure, ratios: &[f64]) -> Option<(f64, bool)> {
        let against_linux = self.options.hardware.chip().targets;
        let targets = if self.options.is_against_pc() { AGAINST_PC } else { against_linux };
        let &(_, target) = targets.iter().find(|(listed, _)| *listed == measure)?;
        Some((target, Spread::of(ratios).median >= target))
    }

    pub(super) fn to_json(&self) -> Value {
        let mut report = json!({
            "conditions": Value::from_iter(self.conditions.clone()),
            "rounds": self.options.rounds,
            "seconds": self.options.seconds.as_secs_f64(),
            "measures": {},
        });
        let rival = if self.options.is_against_pc() { "pc" } else { "linux" };
        for (&measure, comparison) in &self.comparisons {
            let ratios = comparison.ratios(measure);
            let (target, met) = self.verdict(measure, &ratios).unzip();
            report["measures"][name_of(measure)] = json!({
                "unit": measure.label_and_unit().1,
                "barewire": series(&comparison.ours),
                rival: series(&comparison.rival),
                "ratio": series(&ratios),
                "target": target,
                "met": met,
            });
        }
        if let Some(footprint) = &self.footprint {
            report["measures"][name_of(Measure::CodeSize)] = json!({
                "unit": Measure::CodeSize.label_and_unit().1,
                "code": footprint.code,
                "read_only_data": footprint.read_only_data,
                "limit": footprint.limit,
                "met": footprint.fits(),
            });
        }
        report
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Options { rounds, seconds, .. } = self.options;
        writeln!(f, "\nMedian (lowest-highest) of {rounds} x {seconds:?}, under emulation\n")?;
        let mut row = |[label, ours, rival, ratio, target]: [&str; 5]| {
            writeln!(f, "{label:<29}{ours:<20}{rival:<22}{ratio:<20}{target}")
        };
        let (ours, rival) = match self.options.is_against_pc() {
            true => (self.options.hardware.board.name, "pc"),
            false => ("barewire", "Linux"),
        };
        row(["", ours, rival, "Times better", "Target"])?;
        for (&measure, comparison) in &self.comparisons {
            let ((label, unit), ratios) = (measure.label_and_unit(), comparison.ratios(measure));
            let verdict = self.verdict(measure, &ratios);
            row([
                &format!("{label}, {unit}"),
                &cell(&comparison.ours, 0),
                &cell(&comparison.rival, 0),
                &cell(&ratios, 2),
                &verdict.map_or("none".into(), |(target, met)| format!("{target}: {}", word(met))),
            ])?;
        }
        Ok(())
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.conditions {
            writeln!(f, "{name:<7}{value}")?;
        }
        if !self.comparisons.is_empty() {
            self.write_table(f)?;
        }
        if let Some(footprint) = &self.footprint {
            writeln!(
                f,
                "\nDriver and common at opt-level \"s\": {} bytes of code{}, {} of read-only data",
                footprint.code,
                footprint.limit.zip(footprint.fits()).map_or(String::new(), |(limit, fits)| {
                    format!(" (at most {limit}: {})", word(fits))
                }),
                footprint.read_only_data,
            )?;
        }
        Ok(())
    }
}

pub(super) fn word(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

fn describe_host() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let system = step::output(Command::new("uname").arg("-sr"))?;
    Ok(format!("{model}, {} cores, {system}", thread::available_parallelism()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_value_or_between_the_middle_two() {
        assert_eq!(Spread::of(&[9.0, 1.0, 2.0]), Spread { median: 2.0, min: 1.0, max: 9.0 });
        assert_eq!(Spread::of(&[9.0, 1.0, 2.0, 4.0]).median, 3.0);
    }

    #[test]
    fn ratios_pair_the_rounds_and_are_above_one_when_we_are_better() {
        let comparison = Comparison { ours: vec![8.0, 1.0], rival: vec![2.0, 2.0] };
        assert_eq!(comparison.ratios(Measure::TcpSend), [4.0, 0.5]);
        assert_eq!(comparison.ratios(Measure::RoundTrip), [0.25, 2.0]);
    }
}
