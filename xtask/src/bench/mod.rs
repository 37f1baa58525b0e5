//! `cargo xtask bench`: our guest and a rival take turns on the same card.

mod flood;
mod footprint;
mod measure;
mod probe;
mod report;
mod study;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::board::{Boot, PC, Peer};
use crate::options::name_of;
use crate::setup::{self, IPROUTE2};
use crate::{App, Guest, Hardware, Image, Machine, Mode, PrivateNetwork, private_network};
use footprint::Footprint;
use report::{Comparison, Report};
use study::Study;

pub(crate) use footprint::PACKAGE as FOOTPRINT_PACKAGE;
pub use measure::Measure;

/// How long `blast` is told to go on after the measurement should have ended.
const BLAST_MARGIN_SECONDS: u64 = 60;
/// The headers of IPv4 and TCP.
const SEGMENT_HEADERS: u32 = 40;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    pub(crate) hardware: Hardware,
    /// How many turns each guest gets
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: u32,
    /// The length of each measurement
    #[arg(long, value_name = "N", default_value = "3", value_parser = parse_seconds)]
    seconds: Duration,
    /// Take only these measures, separated by commas
    #[arg(long, value_name = "MEASURES", value_delimiter = ',')]
    only: Vec<Measure>,
    /// Also write every figure to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Take this study in place of the usual measures
    #[arg(long, conflicts_with_all = ["only", "mode"])]
    study: Option<Study>,
    /// Draw the load study into this SVG file
    #[arg(long, value_name = "FILE", requires = "study")]
    plot: Option<PathBuf>,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.1 to 600")
}

impl Options {
    /// Whether the rival is our own guest on the PC, and not Linux.
    fn is_against_pc(&self) -> bool {
        self.hardware.board.boot == Boot::Flat
    }

    fn wants(&self, measure: Measure) -> bool {
        let is_usual = match measure {
            Measure::EntryToReady => self.is_against_pc(),
            _ => !measure.is_counted() || self.hardware.board.peer == Some(Peer::Quadra),
        };
        (self.only.is_empty() && is_usual) || self.only.contains(&measure)
    }

    fn blast_setting(&self) -> String {
        format!("seconds={}", self.seconds.as_secs() + BLAST_MARGIN_SECONDS)
    }

    /// The boots that make up one guest's turn, each with what is measured in it.
    fn boots(
        &self,
        hardware: &Hardware,
        guest: Guest,
    ) -> Result<Vec<(crate::Options, Vec<Measure>)>> {
        let mut boots = Vec::new();
        for (app, is_counted) in [(App::Server, false), (App::Server, true), (App::Blast, false)] {
            let mut measures = Measure::value_variants().to_vec();
            measures.retain(|&measure| self.wants(measure) && measure.app() == Some(app));
            measures.retain(|measure| measure.is_counted() == is_counted);
            if measures.is_empty() {
                continue;
            }
            let mut options = crate::Options::from_words("--ready-timeout 120")?;
            (options.hardware, options.guest, options.app) = (hardware.clone(), guest, app);
            if is_counted {
                // A guest that polls would be charged for its waiting.
                (options.counts_instructions, options.hardware.mode) = (true, Some(Mode::Irq));
            }
            if guest == Guest::Linux {
                options.hardware.mode = None;
            }
            if app == App::Blast {
                options.settings.push(self.blast_setting());
            }
            boots.push((options, measures));
        }
        Ok(boots)
    }
}

pub(crate) fn bench(options: &Options) -> Result<()> {
    options.hardware.check()?;
    match options.study {
        Some(study) => study.check(options)?,
        None if options.is_against_pc() => {}
        None => options.hardware.check_peer()?,
    }
    ensure!(
        options.is_against_pc() || !options.only.contains(&Measure::EntryToReady),
        "entry-to-ready is measured only on riscv64 and aarch64"
    );
    let cannot_write = |file: &PathBuf| format!("cannot write {}", file.display());
    for file in options.json.iter().chain(&options.plot) {
        // Found out now rather than minutes later, and without losing earlier figures.
        File::options().append(true).create(true).open(file).with_context(|| cannot_write(file))?;
    }
    setup::require(&[options.hardware.board.qemu, &IPROUTE2])?;
    let write = |file: &Option<PathBuf>, text: &str| {
        file.iter().try_for_each(|file| fs::write(file, text).with_context(|| cannot_write(file)))
    };
    if let Some(study) = options.study {
        let findings = study.run(options)?;
        print!("{findings}");
        write(&options.plot, &findings.plot)?;
        return write(&options.json, &format!("{:#}\n", findings.to_json()));
    }
    let footprint =
        options.wants(Measure::CodeSize).then(|| Footprint::of(options.hardware.chip()));
    let footprint = footprint.transpose()?;
    let report = Report::new(options, compare(options)?, footprint)?;
    print!("{report}");
    write(&options.json, &format!("{:#}\n", report.to_json()))
}

fn compare(options: &Options) -> Result<BTreeMap<Measure, Comparison>> {
    let ours = &options.hardware;
    let rival = match options.is_against_pc() {
        true => options.boots(&Hardware { board: &PC, ..ours.clone() }, Guest::Barewire)?,
        false => options.boots(ours, Guest::Linux)?,
    };
    let mut turns = [options.boots(ours, Guest::Barewire)?, rival];
    let mut comparisons = BTreeMap::<_, Comparison>::new();
    if turns[0].is_empty() {
        return Ok(comparisons);
    }
    // Nothing can be fetched from inside the private network.
    for (boot, _) in turns.iter().flatten() {
        Image::build(boot)?;
    }
    private_network::gain_privilege()?;
    PrivateNetwork::run(|network| {
        for round in 1..=options.rounds {
            for (boot, measures) in turns.iter().flatten() {
                let board = boot.hardware.board.name;
                let is_ours = boot.guest == Guest::Barewire && board == ours.board.name;
                let guest =
                    if options.is_against_pc() { board.into() } else { name_of(boot.guest) };
                let mut machine =
                    network.boot(boot).with_context(|| format!("cannot boot {guest}"))?;
                for &measure in measures {
                    let (label, unit) = measure.label_and_unit();
                    let value = take(measure, &mut machine, network, options)
                        .with_context(|| format!("cannot measure {guest}'s {label}"))?;
                    eprintln!(
                        "Round {round} of {}: {guest}: {label}: {value:.0} {unit}",
                        options.rounds
                    );
                    comparisons.entry(measure).or_default().record(is_ours, value);
                }
            }
            // A drift in the host's speed then favours neither.
            turns.reverse();
        }
        Ok(comparisons)
    })
}

/// One figure, in the measure's unit.
fn take(
    measure: Measure,
    machine: &mut Machine,
    network: &PrivateNetwork,
    options: &Options,
) -> Result<f64> {
    let (guest, length) = (PrivateNetwork::GUEST.address(), options.seconds);
    let segment = f64::from(options.hardware.mtu - SEGMENT_HEADERS);
    let instructions = &mut || Ok(machine.instructions()? as f64);
    Ok(match measure {
        Measure::TcpReceive => probe::byte_rate_to(guest, length, &mut probe::seconds())? * 8e-6,
        Measure::TcpSend => probe::byte_rate_from(guest, length, &mut probe::seconds())? * 8e-6,
        Measure::ReceiveCost => segment / probe::byte_rate_to(guest, length, instructions)?,
        Measure::SendCost => segment / probe::byte_rate_from(guest, length, instructions)?,
        Measure::Frames => probe::frames_per_second(network, length)? * 1e-3,
        Measure::RoundTrip => probe::round_trip_seconds(guest, length)? * 1e6,
        Measure::StartUp => machine.time_to_ready().context("it is not ready")?.as_secs_f64() * 1e3,
        Measure::EntryToReady => {
            probe::stats(guest)?["ready_ms"].as_f64().context("it is not ready")?
        }
        Measure::CodeSize => unreachable!("no guest is booted for it"),
    })
}
