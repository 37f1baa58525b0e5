//! Runs the mutants that cargo-mutants lists, all from one build. See docs/mutants.md.

mod cfg;
mod compile;
mod constants;
mod edits;
mod list;
mod process;
mod reasons;
mod rebuild;
mod report;
mod rewrite;
mod search;
mod suite;
mod tree;

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use list::{Form, Mutant};
use report::{NOT_RUN, Outcome, SURVIVED, UNVIABLE};
use search::Search;
use suite::Test;

const REASONS: &str = "mutants/survivors.txt";
/// So that a run that is interrupted leaves something to go on from.
const TESTS_PER_SAVE: usize = 100;

/// Tries every mutant of the library crates against the host's tests.
#[derive(Parser)]
struct Options {
    /// The workspace.
    #[arg(long, default_value = ".")]
    root: PathBuf,
    /// The directory of a package without mutants whose tests also count.
    #[arg(long, default_value = "conformance")]
    also_test: Vec<String>,
    /// How many of a binary's chips to try each case on, for a mutant that is not caught.
    #[arg(long, default_value_t = 2)]
    chips: usize,
    /// Keep crowds from tests that take longer. Some mutants may then survive that they catch.
    #[arg(long, value_name = "MS", default_value_t = 120_000)]
    dearest: u64,
    /// Keep what the last run caught, and try the rest against the tests whose names hold this.
    #[arg(long, value_name = "TEXT")]
    retry_with: Vec<String>,
    /// Leave out the tests whose names hold this. Those of the barriers read the source's lines.
    #[arg(long, value_name = "TEXT", default_value = "conformance/barriers")]
    skip: Vec<String>,
    /// How many tests to run at once. The default is one for each core.
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let root = options.root.canonicalize().context("cannot find the workspace")?;
    let reasons = fs::read_to_string(root.join(REASONS)).context(REASONS)?;
    let explained = reasons::keys(&reasons).context(REASONS)?;
    let scratch = root.join("target/mutants");
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?.get();

    let mut mutants = list::read(&root)?;
    eprintln!("building {} mutants", mutants.len());
    let tree = tree::Tree::copy(&root, scratch.join("tree"), &mutants, &options.also_test)?;
    let binaries = compile::build(&tree, &mut mutants)?;

    let mut tests = Vec::new();
    for binary in &binaries {
        tests.extend(Test::all_in(binary)?.into_iter().filter(|it| options.wants(&it.name)));
    }
    eprintln!("running {} tests with no mutant on", tests.len());
    let measured = in_parallel(jobs, &tests, |_, test| test.measured())?;
    let failing = tests.iter().zip(&measured).filter(|it| it.1.is_none());
    let failing: String = failing.map(|it| format!("\n{}", it.0.name)).collect();
    if !failing.is_empty() {
        eprintln!("going on without these, which fail:{failing}");
    }
    let tests: Vec<_> = measured.into_iter().flatten().collect();

    let costs: String =
        tests.iter().map(|it| format!("{}\t{}\n", it.cost.as_millis(), it.name)).collect();
    fs::write(scratch.join("milliseconds.tsv"), costs)?;

    let record = scratch.join("outcomes.tsv");
    let earlier = report::load(&record);
    let rebuilt = match options.retry_with.is_empty() {
        true => rebuild::each(&root, scratch.join("plain"), &mutants)?,
        false => earlier.clone(),
    };
    let known = |mutant: &Mutant| match mutant.form {
        Form::Unviable => Some(Outcome::new(UNVIABLE, "")),
        Form::Absent => Some(Outcome::new(NOT_RUN, "not compiled for the host's tests")),
        Form::Rebuilt => Some(rebuilt.get(&mutant.key).cloned().unwrap_or(rebuild::undecided())),
        _ if options.retry_with.is_empty() => None,
        _ => earlier.get(&mutant.key).filter(|it| it.is_caught()).cloned(),
    };
    eprintln!("trying each mutant alone");
    let search = Search::new(&mutants, tests, options.chips);
    in_parallel(jobs, &mutants, |number, mutant| match known(mutant) {
        None => search.alone(number, earlier.get(&mutant.key)),
        Some(_) => Ok(()),
    })?;
    eprintln!("trying each test on the rest");
    let save = || -> Result<Vec<_>> {
        let outcome = |(number, it)| (it, known(it).unwrap_or_else(|| search.outcome(number)));
        let results: Vec<_> = mutants.iter().enumerate().map(outcome).collect();
        fs::write(&record, report::lines(&results))?;
        Ok(results)
    };
    let affordable =
        search.tests.partition_point(|it| it.cost.as_millis() <= options.dearest.into());
    let plan: Vec<_> = search.plan().into_iter().enumerate().take(affordable).collect();
    for (done, tests) in plan.chunks(TESTS_PER_SAVE).enumerate() {
        let survivors = save()?.iter().filter(|it| it.1.verdict == SURVIVED).count();
        eprintln!("  {} of {affordable}, with {survivors} left", done * TESTS_PER_SAVE);
        in_parallel(jobs, tests, |_, (test, rest)| search.in_crowds(*test, rest))?;
    }
    eprintln!("trying every test on each survivor that has no reason");
    in_parallel(jobs, &mutants, |number, mutant| match explained.contains(&*mutant.key) {
        true => Ok(()),
        false => search.thoroughly(number, affordable),
    })?;
    eprintln!("trying other tests on those that timed out");
    in_parallel(jobs, &mutants, |number, _| search.after_timeout(number))?;

    let results = save()?;
    println!("{}\nEach mutant's outcome is in {}.", report::table(&results), record.display());
    ensure!(failing.is_empty(), "these tests fail with no mutant on:{failing}");
    check_reasons(&results, explained)
}

impl Options {
    fn wants(&self, test: &str) -> bool {
        let holds_any = |texts: &[String]| texts.iter().any(|text| test.contains(text));
        (self.retry_with.is_empty() || holds_any(&self.retry_with)) && !holds_any(&self.skip)
    }
}

fn check_reasons(results: &[(&Mutant, Outcome)], mut unused: BTreeSet<&str>) -> Result<()> {
    let mut faults = String::new();
    for (mutant, _) in results.iter().filter(|it| [SURVIVED, NOT_RUN].contains(&it.1.verdict)) {
        if !unused.remove(&*mutant.key) {
            faults += &format!("\nsurvives without a reason: {}", mutant.key);
        }
    }
    faults.extend(unused.iter().map(|key| format!("\nhas a reason, but does not survive: {key}")));
    ensure!(faults.is_empty(), "{REASONS} is out of date:{faults}");
    Ok(())
}

/// Maps `items` in order. The first error stops every thread.
fn in_parallel<'a, T: Sync, U: Send>(
    jobs: usize,
    items: &'a [T],
    work: impl Fn(usize, &'a T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let (waiting, done) = (Mutex::new(0..items.len()), Mutex::new(Vec::new()));
    let waiting = || waiting.lock().expect("no thread should panic");
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                for index in std::iter::from_fn(|| waiting().next()) {
                    let result = work(index, &items[index]).inspect_err(|_| *waiting() = 0..0);
                    done.lock().expect("no thread should panic").push((index, result));
                    if index % 500 == 499 {
                        eprintln!("  {} of {}", index + 1, items.len());
                    }
                }
            });
        }
    });
    let mut done = done.into_inner().expect("no thread should panic");
    done.sort_by_key(|it| it.0);
    done.into_iter().map(|it| it.1).collect()
}
