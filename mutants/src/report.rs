//! What became of each mutant: as a file for the next run, and as a table.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use crate::list::Mutant;

pub const UNVIABLE: &str = "unviable";
pub const NOT_RUN: &str = "not run";
pub const CAUGHT: &str = "caught";
pub const TIMED_OUT: &str = "timed out";
pub const SURVIVED: &str = "survived";
const VERDICTS: [&str; 5] = [UNVIABLE, NOT_RUN, CAUGHT, TIMED_OUT, SURVIVED];

#[derive(Clone)]
pub struct Outcome {
    pub verdict: &'static str,
    /// The test that failed, or else a remark.
    pub detail: String,
}

impl Outcome {
    pub fn new(verdict: &'static str, detail: impl Into<String>) -> Self {
        Self { verdict, detail: detail.into() }
    }

    pub fn is_caught(&self) -> bool {
        [CAUGHT, TIMED_OUT].contains(&self.verdict)
    }
}

/// The outcomes of an earlier run, by key.
pub fn load(path: &Path) -> HashMap<String, Outcome> {
    let read = |line: &str| {
        let [verdict, _name, key, detail] = *line.split('\t').collect::<Vec<_>>() else {
            return None;
        };
        Some((key.into(), Outcome::new(VERDICTS.into_iter().find(|it| *it == verdict)?, detail)))
    };
    fs::read_to_string(path).unwrap_or_default().lines().filter_map(read).collect()
}

pub fn lines(results: &[(&Mutant, Outcome)]) -> String {
    let line = |(mutant, outcome): &(&Mutant, Outcome)| {
        format!("{}\t{}\t{}\t{}\n", outcome.verdict, mutant.name, mutant.key, outcome.detail)
    };
    results.iter().map(line).collect()
}

/// The share that is caught counts every mutant that was not run as a viable survivor.
pub fn table(results: &[(&Mutant, Outcome)]) -> String {
    let mut packages = BTreeMap::<&str, Vec<&Outcome>>::new();
    for (mutant, outcome) in results {
        packages.entry(&mutant.package).or_default().push(outcome);
    }
    let all = ("all", results.iter().map(|it| &it.1).collect());
    let mut table = format!("| crate | listed | {} | caught of viable |\n", VERDICTS.join(" | "));
    table += &format!("{}|\n", "|---".repeat(VERDICTS.len() + 3));
    for (name, outcomes) in packages.into_iter().chain([all]) {
        let count = |verdict| outcomes.iter().filter(|it| it.verdict == verdict).count();
        let counts = VERDICTS.map(|verdict| count(verdict).to_string()).join(" | ");
        let viable = outcomes.len() - count(UNVIABLE);
        let share = 100.0 * (count(CAUGHT) + count(TIMED_OUT)) as f64 / viable as f64;
        table += &format!("| {name} | {} | {counts} | {share:.1}% |\n", outcomes.len());
    }
    table
}
