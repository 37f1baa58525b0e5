//! A study's figures, as a table and as JSON.

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

use super::Study;
use crate::bench::Options;
use crate::bench::conditions::Conditions;
use crate::bench::spread::{Spread, cell};
use crate::bench::target::Target;
use crate::options::name_of;

struct Row {
    name: String,
    value: f64,
    /// What `value` is the median of, unless it stands for all rounds together.
    rounds: Vec<f64>,
    target: Option<Target>,
}

/// Rows that share a unit.
pub(super) struct Section {
    title: String,
    decimals: usize,
    rows: Vec<Row>,
}

impl Section {
    pub(super) fn row(&mut self, name: &str, rounds: &[f64], target: Option<Target>) {
        let value = Spread::of(rounds).median;
        self.rows.push(Row { name: name.into(), value, rounds: rounds.into(), target });
    }

    pub(super) fn single(&mut self, name: &str, value: f64, target: Option<Target>) {
        self.rows.push(Row { name: name.into(), value, rounds: Vec::new(), target });
    }
}

pub(in crate::bench) struct Findings {
    study: Study,
    rounds: u32,
    seconds: Duration,
    pub(super) conditions: Conditions,
    sections: Vec<Section>,
    /// What is too much for the table.
    pub(super) details: Value,
    /// An SVG document.
    pub(in crate::bench) plot: String,
}

impl Findings {
    pub(super) fn new(study: Study, &Options { rounds, seconds, .. }: &Options) -> Self {
        let (conditions, sections, details, plot) = Default::default();
        Self { study, rounds, seconds, conditions, sections, details, plot }
    }

    pub(super) fn section(&mut self, title: &str, decimals: usize) -> &mut Section {
        self.sections.push(Section { title: title.into(), decimals, rows: Vec::new() });
        self.sections.last_mut().expect("one was just added")
    }

    pub(in crate::bench) fn to_json(&self) -> Value {
        let row = |Row { name, value, rounds, target }: &Row| {
            json!({
                "name": name,
                "value": value,
                "rounds": rounds,
                "target": target.map(|target| Value::from_iter([target.words()])),
                "met": target.map(|target| target.is_met_by(*value)),
            })
        };
        let section = |Section { title, rows, .. }: &Section| json!({ "title": title, "rows": Value::from_iter(rows.iter().map(row)) });
        json!({
            "study": name_of(self.study),
            "conditions": Value::from_iter(self.conditions.clone()),
            "rounds": self.rounds,
            "seconds": self.seconds.as_secs_f64(),
            "sections": Value::from_iter(self.sections.iter().map(section)),
            "details": self.details,
        })
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rounds, seconds, .. } = self;
        for (name, value) in &self.conditions {
            writeln!(f, "{name:<7}{value}")?;
        }
        writeln!(f, "\nMedian (lowest-highest) of {rounds} x {seconds:?}, under emulation")?;
        for &Section { ref title, decimals, ref rows } in &self.sections {
            writeln!(f, "\n{title}")?;
            for Row { name, value, rounds, target } in rows {
                let figure = match rounds.is_empty() {
                    true if value.is_nan() => "not reached".into(),
                    true => format!("{value:.decimals$}"),
                    false => cell(rounds, decimals),
                };
                let verdict = target.map(|target| target.verdict(*value));
                let line = format!("  {name:<42}{figure:<24}{}", verdict.unwrap_or_default());
                writeln!(f, "{}", line.trim_end())?;
            }
        }
        Ok(())
    }
}
