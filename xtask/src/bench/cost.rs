//! What a frame costs the guest, counted by QEMU and not timed.

use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tempfile::NamedTempFile;

use super::measure::{Measure, segment_bytes};
use super::probe::STALL_LIMIT;
use super::system;
use super::traffic::Traffic;
use crate::{Attachment, Hardware, Machine, PrivateNetwork};

/// What is counted: each one's name in the JSON, and its heading.
pub(super) const COUNTS: [(&str, &str); 3] = [
    ("instructions", "Instructions"),
    ("accesses", "Register accesses"),
    ("interrupts", "Interrupts"),
];
/// A reading can cut one ring's worth of frames in two, so a round has many more.
const LEAST_FRAMES: f64 = 10_000.0;
const LEAST_TIME: Duration = Duration::from_millis(100);

/// One figure for each of [`COUNTS`].
pub(super) type Counts = [f64; COUNTS.len()];

/// Counts while a guest runs whose options have `counts_instructions`.
pub(super) struct Meter<'a> {
    machine: &'a mut Machine,
    log: NamedTempFile,
    accesses: u64,
    interrupts: u64,
}

impl<'a> Meter<'a> {
    /// The guest must have been started [on one core](system::stay_on_one_core), ours.
    pub(super) fn attach(machine: &'a mut Machine, hardware: &Hardware) -> Result<Self> {
        let log = new_log(machine)?;
        let interrupts: &[&str] = match hardware.chip().attachment {
            Attachment::Onboard(_) => &["log int"],
            _ => &["trace-event pic_interrupt on", "trace-event ioapic_clear_remote_irr on"],
        };
        for line in ["trace-event memory_region_ops_* on"].iter().chain(interrupts) {
            tell(machine, line)?;
        }
        Ok(Self { machine, log, accesses: 0, interrupts: 0 })
    }

    /// Then the card, the host's stack and this program have always finished before the guest goes
    /// on. It never waits for them, and their speed does not decide the size of its batches.
    fn let_the_guest_run_last(&mut self) -> Result<()> {
        let thread = self.machine.qmp("query-cpus-fast", json!({}))?[0]["thread-id"].as_i64();
        system::run_last(thread.context("QEMU names no thread for its processor")?.try_into()?)
    }

    /// The counts for each frame or full segment, in each round after one of warm-up.
    pub(super) fn take(
        &mut self,
        measure: Measure,
        network: &PrivateNetwork,
        hardware: &Hardware,
        rounds: u32,
    ) -> Result<Vec<Counts>> {
        // QEMU's own cards send within the doorbell's write, and a busy host would starve the guest.
        if measure != Measure::FrameCost || hardware.model().is_some() {
            self.let_the_guest_run_last()?;
        }
        let (mut traffic, unit) = match measure {
            Measure::ReceiveCost => (Traffic::to_sink()?, segment_bytes(hardware.mtu)),
            Measure::SendCost => (Traffic::from_source()?, segment_bytes(hardware.mtu)),
            _ => (Traffic::Frames(network), 1.0),
        };
        let round = |_| {
            go_on(&mut traffic, (LEAST_FRAMES * unit) as u64)?;
            self.machine.qmp("stop", json!({}))?;
            let reading = (traffic.total()? as f64 / unit, self.totals()?);
            self.machine.qmp("cont", json!({}))?;
            Ok(reading)
        };
        let readings = (0..=rounds).map(round).collect::<Result<Vec<_>>>()?;
        let between = |((start, before), (end, after)): (&(f64, Counts), &(f64, Counts))| {
            std::array::from_fn(|index| (after[index] - before[index]) / (end - start))
        };
        let counts: Vec<Counts> = readings.iter().zip(&readings[1..]).map(between).collect();
        ensure!(self.accesses > 0, "QEMU's trace shows no access to the card");
        Ok(counts)
    }

    /// The machine must be standing still.
    fn totals(&mut self) -> Result<Counts> {
        let full = std::mem::replace(&mut self.log, new_log(self.machine)?);
        for line in BufReader::new(full).lines() {
            let line = line?;
            self.accesses += u64::from(is_access(&line));
            self.interrupts += u64::from(is_interrupt(&line));
        }
        Ok([self.machine.instructions()?, self.accesses, self.interrupts].map(|count| count as f64))
    }
}

/// Has QEMU write its trace to a fresh file.
fn new_log(machine: &mut Machine) -> Result<NamedTempFile> {
    let log = NamedTempFile::new()?;
    tell(machine, &format!("logfile {}", json!(log.path().to_string_lossy())))?;
    Ok(log)
}

/// Runs a command of the human monitor, which answers only to complain.
fn tell(machine: &mut Machine, line: &str) -> Result<()> {
    let answer = machine.qmp("human-monitor-command", json!({ "command-line": line }))?;
    ensure!(answer == "", "QEMU answered {line:?} with {answer}");
    Ok(())
}

/// Until the total has grown by `amount`.
fn go_on(traffic: &mut Traffic<'_>, amount: u64) -> Result<()> {
    let (start, mut total) = (Instant::now(), traffic.total()?);
    let (goal, mut grown_at) = (total + amount, start);
    while total < goal || start.elapsed() < LEAST_TIME {
        traffic.advance()?;
        if std::mem::replace(&mut total, traffic.total()?) != total {
            grown_at = Instant::now();
        }
        ensure!(grown_at.elapsed() < STALL_LIMIT, "nothing arrives");
    }
    Ok(())
}

/// A line of the trace ends with the region's name: of QEMU's two cards, or of a bridged one.
fn is_access(line: &str) -> bool {
    let region = line.rsplit_once(" name '").map_or("", |(_, region)| region);
    ["rtl8139", "dp8393x-regs", "bar-region-"].iter().any(|name| region.starts_with(name))
}

/// The card's interrupts that the processor takes. It has line 10 or 11 of the PC, which our guest
/// gets from the second 8259 and Linux from the I/O APIC, and level 3 of the Quadra.
fn is_interrupt(line: &str) -> bool {
    let after = |mark| line.split_once(mark).map(|(_, rest)| rest);
    let pc_line = after("pic_interrupt irq ").or_else(|| after("clear remote irr for pin "));
    pc_line.is_some_and(|rest| rest.starts_with("10 ") || rest.starts_with("11 "))
        || line.contains("Level 3 Interrupt")
}
