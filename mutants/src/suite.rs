//! The tests, what each costs and reaches, and the search for one that catches a mutant.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::compile::Binary;
use crate::process::{self, Ending};

const BASELINE_LIMIT: Duration = Duration::from_secs(120);
/// A mutant may take this many times as long as the test did, and `GRACE` more.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_millis(500);

pub struct Test<'a> {
    binary: &'a Binary,
    /// The binary's name, and then the test's.
    pub name: String,
    cost: Duration,
    /// The mutants' numbers, in order.
    reaches: Vec<usize>,
}

impl<'a> Test<'a> {
    pub fn all_in(binary: &'a Binary) -> Result<Vec<Self>> {
        let list = |extra: &[&str]| {
            process::output(
                Command::new(&binary.path).args(["--list", "--format=terse"]).args(extra),
            )
        };
        let (all, ignored) = (list(&[])?, list(&["--ignored"])?);
        let lines = all.lines().filter(|line| !ignored.lines().any(|it| it == *line));
        let names = lines.filter_map(|line| line.strip_suffix(": test"));
        let names = names.map(|name| format!("{} {name}", binary.name));
        Ok(names.map(|name| Self { binary, name, cost: GRACE, reaches: Vec::new() }).collect())
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.binary.path);
        command.args(["--exact", &self.name[self.binary.name.len() + 1..], "--test-threads=1"]);
        command.current_dir(&self.binary.directory).env("RUST_BACKTRACE", "0");
        // Only the failure matters, and not its smallest example.
        command
            .env("PROPTEST_MAX_SHRINK_ITERS", "0")
            .env("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1");
        command
    }

    /// Runs it with no mutant on.
    pub fn measured(&self, scratch: &Path) -> Result<Self> {
        let log = scratch.join(format!("reached-{:?}", std::thread::current().id()));
        let (ending, cost) =
            process::limited(self.command().env("MUTANTS_REACHED", &log), BASELINE_LIMIT)?;
        ensure!(ending == Ending::Passed, "{} fails with no mutant on", self.name);
        // A binary that links no mutated crate writes nothing.
        let reached = fs::read_to_string(&log).unwrap_or_default();
        fs::write(log, "")?;
        let reaches = reached.lines().map(str::parse).collect::<Result<_, _>>()?;
        Ok(Self { binary: self.binary, name: self.name.clone(), cost, reaches })
    }

    /// What it shares with the same test of other chips.
    fn case(&self) -> &str {
        self.name.rsplit([':', ' ']).next().unwrap_or_default()
    }
}

/// What a search came to.
pub enum Finding<'a> {
    Caught(&'a str),
    TimedOut(&'a str),
    /// It passed `tried` of the tests that reach it.
    Survived {
        tried: usize,
        reaching: usize,
    },
}

/// Tries the tests that reach `mutant` until one fails or `budget` is spent. `likely` names those
/// to start with, the likeliest last.
pub fn search<'a>(
    tests: &'a [Test<'_>],
    mutant: usize,
    likely: &[String],
    budget: Duration,
) -> Result<Finding<'a>> {
    let order = order(tests, mutant, likely);
    let (mut spent, mut tried) = (Duration::ZERO, 0);
    for test in &order {
        if spent >= budget {
            break;
        }
        let limit = test.cost * SLOWDOWN + GRACE;
        match process::limited(test.command().env("MUTANT", mutant.to_string()), limit)? {
            (Ending::Failed, _) => return Ok(Finding::Caught(&test.name)),
            (Ending::TimedOut, _) => return Ok(Finding::TimedOut(&test.name)),
            (Ending::Passed, cost) => (spent, tried) = (spent + cost, tried + 1),
        }
    }
    Ok(Finding::Survived { tried, reaching: order.len() })
}

/// Cheap tests come first, but a case counts as dearer for each chip that it has been tried on.
fn order<'a, 'b>(tests: &'a [Test<'b>], mutant: usize, likely: &[String]) -> Vec<&'a Test<'b>> {
    let mut order: Vec<_> =
        tests.iter().filter(|test| test.reaches.binary_search(&mutant).is_ok()).collect();
    order.sort_by_cached_key(|test| {
        let mut shuffle = DefaultHasher::new();
        (mutant, &test.name).hash(&mut shuffle);
        shuffle.finish()
    });
    let mut repeats = HashMap::new();
    order.sort_by_cached_key(|test| {
        let nth: &mut u32 = repeats.entry(test.case()).or_default();
        *nth += 1;
        let rank = likely.iter().rev().position(|name| *name == test.name);
        (rank.unwrap_or(usize::MAX), test.cost * nth.pow(2))
    });
    order
}
