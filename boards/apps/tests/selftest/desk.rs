//! Runs the self-test on a modelled machine, and reads its table.

use std::fmt;
use std::time::Duration;

use barewire_apps::{Board, Error, LEAST_MEMORY, Settings, selftest};
use barewire_common::interrupt::{Handle, Signal};
use barewire_common::memory::Region;
use barewire_common::{Driver, Instant};
use barewire_models::host::{self, HostPciPlatform};
use barewire_models::{Card, Harness};

struct Desk<'a> {
    machine: host::Handle<()>,
    lines: Vec<String>,
    after_line: &'a mut dyn FnMut(&str),
}

impl Board for Desk<'_> {
    fn name(&self) -> &'static str {
        "desk"
    }

    /// Every reading takes a while, which keeps the frames of a rate few.
    fn now(&mut self) -> Instant {
        self.machine.advance(Duration::from_micros(200));
        Instant::from_micros(self.machine.now().as_micros())
    }

    fn print(&mut self, line: fmt::Arguments<'_>) {
        let line = line.to_string();
        println!("{line}");
        (self.after_line)(&line);
        self.lines.push(line);
    }

    fn sleep_until(&mut self, deadline: Instant, card: &Handle<impl Driver>) {
        let limit = Duration::from_micros(deadline.micros().saturating_sub(self.now().micros()));
        if self.machine.advance_until(limit, || self.machine.interrupt()) && !card.on_level() {
            card.signal().nobody_claimed();
        }
    }

    fn seed(&mut self) -> u64 {
        1
    }
}

pub(crate) struct Table {
    pub(crate) lines: Vec<String>,
    pub(crate) result: Result<(), Error>,
}

impl Table {
    /// Each step's name, grade and detail.
    pub(crate) fn rows(&self) -> impl Iterator<Item = [&str; 3]> {
        let rows = self.lines[1..self.lines.len() - 2].iter();
        rows.map(|row| [row[..16].trim(), row[16..25].trim(), &row[25..]])
    }

    pub(crate) fn steps(&self, grade: &str) -> Vec<&str> {
        self.rows().filter(|row| row[1] == grade).map(|row| row[0]).collect()
    }

    pub(crate) fn detail(&self, step: &str) -> &str {
        self.rows().find(|row| row[0] == step).expect("there is no such step")[2]
    }
}

pub(crate) fn region(len: usize) -> Region {
    Region::from(vec![0xaa; len].leak())
}

/// Two regions for this type of `Storage`.
macro_rules! place {
    ($storage:ty) => {
        <$storage>::place(
            $crate::desk::region(<$storage>::DESCRIPTOR_BYTES),
            $crate::desk::region(<$storage>::BUFFER_BYTES),
        )
    };
}
pub(crate) use place;

/// `after_line` sees each line as it is printed, and so can act between two steps.
pub(crate) fn run<C: Card, D: Driver>(
    harness: &Harness<C>,
    words: &str,
    start: impl FnOnce(HostPciPlatform, &Settings) -> D,
    after_line: &mut dyn FnMut(&str),
) -> Table {
    let settings = Settings::parse([words.as_bytes()]).unwrap();
    // SAFETY: every region is leaked.
    let mut driver = start(unsafe { harness.platform_with_pci() }, &settings);
    let mut desk = Desk { machine: harness.untyped(), lines: Vec::new(), after_line };
    let (memory, signal) = (&mut vec![0; LEAST_MEMORY], Box::leak(Box::new(Signal::new())));
    let result = selftest::run(&mut desk, &mut driver, &settings, memory, signal);
    Table { lines: desk.lines, result }
}
