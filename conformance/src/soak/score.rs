//! What a driver has survived, and the table of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;

use super::trouble::Trouble;

/// What it took for traffic to resume.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Recovery {
    ByItself,
    /// One call, after the driver's state or a constructor's error had asked for it.
    Prompted,
    /// `restart`, with nothing but missing traffic to ask for it.
    Unprompted,
}

/// What a driver has survived.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Score {
    /// Whole episodes.
    pub episodes: u64,
    /// Frames that the driver lent as they were sent, in order. Those of probes are left out.
    pub received: u64,
    /// The same of frames that reached the wire.
    pub sent: u64,
    /// Lost frames that the driver's counters were checked against.
    pub losses_matched: u64,
    /// False reports and register values.
    pub lies: u64,
    /// The time that the episodes took on the models' clock.
    pub virtual_time: Duration,
    /// How often one direction's counters were checked, and how often that was suspended.
    pub(super) books: [u64; 2],
    /// The rounds of each fault, by how they ended.
    faults: BTreeMap<(u8, &'static str), [u64; 3]>,
    rounds: [u64; 3],
}

fn add<const N: usize>(sums: &mut [u64; N], more: [u64; N]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Score {
    /// The sound frames of both directions.
    pub fn frames(&self) -> u64 {
        self.received + self.sent
    }

    /// The kinds of fault that have struck.
    pub fn faults(&self) -> Vec<&'static str> {
        self.faults.keys().map(|row| row.1).collect()
    }

    /// Adds another's figures.
    pub fn merge(&mut self, other: &Self) {
        self.episodes += other.episodes;
        self.received += other.received;
        self.sent += other.sent;
        self.losses_matched += other.losses_matched;
        self.lies += other.lies;
        self.virtual_time += other.virtual_time;
        add(&mut self.books, other.books);
        add(&mut self.rounds, other.rounds);
        for (&row, &rounds) in &other.faults {
            add(self.faults.entry(row).or_default(), rounds);
        }
    }

    pub(super) fn note_round(
        &mut self,
        troubles: impl Iterator<Item = Trouble>,
        lies: u64,
        recovery: Recovery,
    ) {
        self.lies += lies;
        self.rounds[recovery as usize] += 1;
        for trouble in troubles {
            self.faults.entry(trouble.row()).or_default()[recovery as usize] += 1;
        }
    }
}

/// A table with a column for each chip.
pub fn table(scores: &[(&str, Score)]) -> String {
    let mut rows = vec![("", scores.iter().map(|it| it.0.to_string()).collect::<Vec<_>>())];
    let mut row = |name, cell: &dyn Fn(&Score) -> String| {
        rows.push((name, scores.iter().map(|it| cell(&it.1)).collect()));
    };
    let outcomes =
        |[alone, prompted, unprompted]: [u64; 3]| format!("{alone}/{prompted}/{unprompted}");
    row("episodes", &|it| it.episodes.to_string());
    row("frames", &|it| it.frames().to_string());
    row("  received", &|it| it.received.to_string());
    row("  sent", &|it| it.sent.to_string());
    row("lost and counted", &|it| it.losses_matched.to_string());
    row("counts checked/suspended", &|it| format!("{}/{}", it.books[0], it.books[1]));
    row("lies told", &|it| it.lies.to_string());
    row("virtual seconds", &|it| it.virtual_time.as_secs().to_string());
    row("rounds*", &|it| outcomes(it.rounds));
    let faults: BTreeSet<_> = scores.iter().flat_map(|it| it.1.faults.keys()).collect();
    for fault in faults {
        row(fault.1, &|it| it.faults.get(fault).copied().map_or("-".into(), outcomes));
    }
    columns(&rows)
        + "* traffic resumed: by itself / after a call that the driver asked for / after a \
           restart that it did not\n"
}

/// Names on the left, and cells to the right of columns of one width.
pub(super) fn columns(rows: &[(&str, Vec<String>)]) -> String {
    let names = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    let width = rows.iter().flat_map(|row| &row.1).map(String::len).max().unwrap_or(0) + 2;
    let mut text = String::new();
    for (name, cells) in rows {
        let cells: String = cells.iter().map(|cell| format!("{cell:>width$}")).collect();
        writeln!(text, "{name:names$}{cells}").expect("a string takes any text");
    }
    text
}
