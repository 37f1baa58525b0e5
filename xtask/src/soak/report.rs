//! What a guest says of itself, and the table of what each survived.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::clients::Tally;
use crate::chip::RTL8169;

/// Nothing that the soak does can raise these. TCP would hide each loss by sending again, and the
/// watchdog would hide a stuck transmitter.
const NEVER_COUNTED: [&str; 7] = [
    "rx_bad_checksum",
    "rx_malformed",
    "rx_bad_descriptor",
    "rx_bad_fragment",
    "tx_refused",
    "tx_timeouts",
    "bus_errors",
];

#[derive(Default)]
pub(super) struct Console {
    pub(super) restarts: u64,
    /// The bytes in the sink's reports.
    pub(super) sunk: usize,
}

impl Console {
    pub(super) fn note(&mut self, line: &str) -> Result<()> {
        ensure!(!line.starts_with("restarting the card"), "the driver failed: {line}");
        self.restarts += u64::from(line.starts_with("restarted the card"));
        if let Some((bytes, _)) = line.strip_prefix("ttcp-r: ").and_then(|it| it.split_once(' ')) {
            self.sunk += bytes.parse::<usize>().with_context(|| format!("in {line:?}"))?;
        }
        Ok(())
    }
}

/// Returns the frames that the driver received and sent.
pub(super) fn check_counters(chip: &str, counters: &Value, restarts: u64) -> Result<u64> {
    let count = |name| counters[name].as_u64().with_context(|| format!("no counter {name}"));
    // The 8169S reports oversize junk with a garbage status.
    let is_excused = |name| (chip, name) == (RTL8169.name, "rx_bad_descriptor");
    for name in NEVER_COUNTED.into_iter().filter(|&name| !is_excused(name)) {
        ensure!(count(name)? == 0, "the driver counted {name}: {counters}");
    }
    ensure!(count("restarts")? <= restarts, "only {restarts} restarts were asked for: {counters}");
    Ok(count("rx_frames")? + count("tx_frames")?)
}

#[derive(Default)]
pub(super) struct Survived {
    pub(super) frames: u64,
    pub(super) audited: usize,
    pub(super) tally: Tally,
    pub(super) floods: usize,
    pub(super) flaps: usize,
    pub(super) restarts: u64,
    pub(super) slowest_resumption: Duration,
}

const HEADINGS: [&str; 8] =
    ["Frames", "Audited", "TCP MiB", "Datagrams", "Floods", "Flaps", "Restarts", "Resumed in"];

impl Survived {
    fn cells(&self) -> [String; HEADINGS.len()] {
        let Tally { compared, sunk, answers } = self.tally;
        [
            self.frames.to_string(),
            self.audited.to_string(),
            format!("{:.1}", (compared + sunk) as f64 / f64::from(1 << 20)),
            answers.to_string(),
            self.floods.to_string(),
            self.flaps.to_string(),
            self.restarts.to_string(),
            format!("{:.1} s", self.slowest_resumption.as_secs_f64()),
        ]
    }
}

pub(super) fn table(outcomes: &[(String, Result<Survived>)]) -> String {
    let row = |name: &str, cells: &[String], verdict: &str| {
        let cells: String = cells.iter().map(|cell| format!("{cell:>11}")).collect();
        format!("{name:<20}{cells}  {verdict}\n")
    };
    let rows = outcomes.iter().map(|(name, outcome)| match outcome {
        Ok(survived) => row(name, &survived.cells(), "survived"),
        Err(error) => row(name, &[], &format!("FAILED: {error:#}")),
    });
    [row("Guest", &HEADINGS.map(String::from), "Verdict")].into_iter().chain(rows).collect()
}
