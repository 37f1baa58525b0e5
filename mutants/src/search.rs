//! The search for a test that catches each mutant.
//!
//! Most fall to one of the first few. The rest meet each test in crowds: if it passes, it has been
//! tried on them all. If it fails, the crowd is halved, since only a lone mutant counts as caught.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;

use crate::list::Mutant;
use crate::process::Ending;
use crate::report::{CAUGHT, Outcome, SURVIVED, TIMED_OUT};
use crate::suite::Test;

/// What a mutant may cost alone, besides the test that caught it last time.
const ALONE: Duration = Duration::from_millis(40);
const AFTER_TIMEOUT: Duration = Duration::from_millis(1500);
const CROWD: usize = 48;

pub struct Search<'a> {
    mutants: &'a [Mutant],
    /// The cheapest come first.
    pub tests: Vec<Test<'a>>,
    /// How many chips of one binary a mutant meets a case on.
    chips: usize,
    state: Mutex<State<'a>>,
}

#[derive(Default)]
struct State<'a> {
    /// The uncaught mutants, each with the tests that it has passed.
    alive: HashMap<usize, HashSet<usize>>,
    caught: HashMap<usize, Outcome>,
    /// The tests that have caught a mutant, by its file and function.
    killers: HashMap<(&'a str, &'a str), Vec<usize>>,
}

impl<'a> Search<'a> {
    pub fn new(mutants: &'a [Mutant], mut tests: Vec<Test<'a>>, chips: usize) -> Self {
        tests.sort_by_key(|test| test.cost);
        Self { mutants, tests, chips, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().expect("no thread should panic")
    }

    fn reaching(&self, mutant: usize) -> impl Iterator<Item = usize> {
        let reaches = move |test: &usize| self.tests[*test].reaches.binary_search(&mutant).is_ok();
        (0..self.tests.len()).filter(reaches)
    }

    fn place(&self, mutant: usize) -> (&'a str, &'a str) {
        (&self.mutants[mutant].file, &self.mutants[mutant].owner)
    }

    /// Enters a mutant, and tries the likeliest tests on it.
    pub fn alone(&self, mutant: usize, earlier: Option<&Outcome>) -> Result<()> {
        self.state().alive.insert(mutant, HashSet::new());
        let killers = self.state().killers.get(&self.place(mutant)).cloned().unwrap_or_default();
        let mut order: Vec<_> = self.reaching(mutant).collect();
        order.sort_by_cached_key(|test| {
            let is_new = earlier.is_none_or(|it| it.detail != self.tests[*test].name);
            (is_new, killers.iter().rev().position(|it| it == test).unwrap_or(usize::MAX))
        });
        let mut spent = Duration::ZERO;
        for test in order {
            if spent >= ALONE || !self.state().alive.contains_key(&mutant) {
                break;
            }
            self.try_on(test, vec![mutant])?;
            spent += self.tests[test].cost;
        }
        Ok(())
    }

    /// For each test, the uncaught mutants that are to meet it.
    pub fn plan(&self) -> Vec<Vec<usize>> {
        let (state, mut plan) = (self.state(), vec![Vec::new(); self.tests.len()]);
        let mut order: Vec<_> = self.tests.iter().enumerate().collect();
        // Each case picks other chips, but the same ones for every mutant.
        order.sort_by_cached_key(|(_, test)| shuffled(&test.name));
        let mut met = HashMap::<_, usize>::new();
        for (index, test) in order {
            for &mutant in test.reaches.iter().filter(|it| state.alive.contains_key(it)) {
                let chips = met.entry((mutant, test.case())).or_default();
                *chips += 1;
                plan[index].extend((*chips <= self.chips).then_some(mutant));
            }
        }
        plan
    }

    pub fn in_crowds(&self, test: usize, mutants: &[usize]) -> Result<()> {
        let mut mutants = self.untried(test, mutants.to_vec());
        mutants.sort_by_cached_key(|mutant| shuffled((test, mutant)));
        while !mutants.is_empty() {
            // Two faults in one function are the likeliest to undo each other.
            let mut places = HashSet::new();
            let is_apart = |it: &mut usize| places.insert(self.place(*it));
            let crowd = mutants.extract_if(.., is_apart).take(CROWD).collect();
            mutants.extend(self.try_on(test, crowd)?);
        }
        Ok(())
    }

    /// Tries the cheapest `count` tests on an uncaught mutant alone, on every chip, and even those
    /// that it passed in a crowd: another mutant may have undone it there.
    pub fn thoroughly(&self, mutant: usize, count: usize) -> Result<()> {
        for test in self.reaching(mutant).take_while(|&test| test < count) {
            if !self.state().alive.contains_key(&mutant) {
                break;
            }
            self.try_on(test, vec![mutant])?;
        }
        Ok(())
    }

    /// A mutant that has timed out may only be slow, so this looks on for a test that fails.
    pub fn after_timeout(&self, mutant: usize) -> Result<()> {
        if self.state().caught.get(&mutant).is_none_or(|it| it.verdict != TIMED_OUT) {
            return Ok(());
        }
        let mut spent = Duration::ZERO;
        for test in self.reaching(mutant).map(|test| &self.tests[test]) {
            let run = test.run(&[mutant])?;
            spent += run.cost;
            if run.ending == Ending::Failed {
                self.state().caught.insert(mutant, Outcome::new(CAUGHT, &test.name));
            }
            if run.ending == Ending::Failed || spent >= AFTER_TIMEOUT {
                break;
            }
        }
        Ok(())
    }

    fn untried(&self, test: usize, mut mutants: Vec<usize>) -> Vec<usize> {
        let state = self.state();
        mutants.retain(|it| state.alive.get(it).is_some_and(|passed| !passed.contains(&test)));
        mutants
    }

    /// Returns the mutants that others kept the test from reaching.
    fn try_on(&self, test: usize, mut crowd: Vec<usize>) -> Result<Vec<usize>> {
        let run = self.tests[test].run(&crowd)?;
        let was_hidden = |mutant: &mut usize| run.reached.binary_search(mutant).is_err();
        let mut hidden: Vec<_> = crowd.extract_if(.., was_hidden).collect();
        if crowd.is_empty() {
            crowd = std::mem::take(&mut hidden);
        }
        match (run.ending, &*crowd) {
            (Ending::Passed, _) => {
                let alive = &mut self.state().alive;
                for mutant in crowd {
                    alive.entry(mutant).and_modify(|passed| passed.extend([test]));
                }
            }
            (ending, &[mutant]) if hidden.is_empty() => {
                let verdict = if ending == Ending::Failed { CAUGHT } else { TIMED_OUT };
                let mut state = self.state();
                state.alive.remove(&mutant);
                state.caught.insert(mutant, Outcome::new(verdict, &self.tests[test].name));
                state.killers.entry(self.place(mutant)).or_default().push(test);
            }
            _ => {
                for half in crowd.chunks(crowd.len().div_ceil(2)) {
                    hidden.extend(self.try_on(test, half.to_vec())?);
                }
            }
        }
        Ok(hidden)
    }

    pub fn outcome(&self, mutant: usize) -> Outcome {
        let state = self.state();
        state.caught.get(&mutant).cloned().unwrap_or_else(|| {
            let (passed, reaching) = (state.alive[&mutant].len(), self.reaching(mutant).count());
            Outcome::new(SURVIVED, format!("{passed} of {reaching} tests tried"))
        })
    }
}

fn shuffled(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
