//! The tests, and what each costs and reaches.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

use crate::compile::Binary;
use crate::process::{self, Ending};

const BASELINE_LIMIT: Duration = Duration::from_secs(120);
/// A mutant may take this many times as long as the test did, and `GRACE` more.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_millis(300);

pub struct Test<'a> {
    binary: &'a Binary,
    /// The binary's name, and then the test's.
    pub name: String,
    pub cost: Duration,
    /// The mutants' numbers, in order.
    pub reaches: Vec<usize>,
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

    /// Runs it with no mutant on. `None` if it fails.
    pub fn measured(&self) -> Result<Option<Self>> {
        let Run { ending, cost, reached } = self.run_within(&[], BASELINE_LIMIT)?;
        let test = Self { binary: self.binary, name: self.name.clone(), cost, reaches: reached };
        Ok((ending == Ending::Passed).then_some(test))
    }

    pub fn run(&self, mutants: &[usize]) -> Result<Run> {
        self.run_within(mutants, self.cost * SLOWDOWN + GRACE)
    }

    fn run_within(&self, mutants: &[usize], limit: Duration) -> Result<Run> {
        let log = self.binary.path.with_file_name(format!("reached-{:?}", thread::current().id()));
        // A test that is killed, or links no mutated crate, writes nothing.
        fs::write(&log, "")?;
        let mut command = Command::new(&self.binary.path);
        command.args(["--exact", &self.name[self.binary.name.len() + 1..], "--test-threads=1"]);
        command.current_dir(&self.binary.directory).env("MUTANTS_REACHED", &log);
        command.env("MUTANTS", mutants.iter().map(|it| format!("{it} ")).collect::<String>());
        // Only the failure matters, and not its place or its smallest example.
        command.env("RUST_BACKTRACE", "0").env("PROPTEST_MAX_SHRINK_ITERS", "0");
        let (ending, cost) = process::limited(&mut command, limit)?;
        let reached = fs::read_to_string(log)?.lines().map(str::parse).collect::<Result<_, _>>()?;
        Ok(Run { ending, cost, reached })
    }

    /// What it shares with the same test of the binary's other chips.
    pub fn case(&self) -> (&str, &str) {
        (&self.binary.name, self.name.rsplit([':', ' ']).next().unwrap_or_default())
    }
}

pub struct Run {
    pub ending: Ending,
    pub cost: Duration,
    pub reached: Vec<usize>,
}
