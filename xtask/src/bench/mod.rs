//! `cargo xtask bench`: our guest and its rivals take turns on the same card.

mod ceiling;
mod compare;
mod conditions;
mod cost;
mod download;
mod flood;
mod footprint;
mod measure;
mod probe;
mod report;
#[path = "../../../experiment/src/sheet.rs"]
mod sheet;
mod spread;
mod study;
#[cfg_attr(not(target_os = "linux"), path = "no_system.rs")]
mod system;
mod target;
mod traffic;
mod turn;

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use crate::board::{PC, Peer, QUADRA800};
use crate::chip::{RTL8139CP, RTL8168, RTL8169, SONIC, TIGON2};
use crate::options::name_of;
use crate::setup::{self, IPROUTE2};
use crate::{App, Board, Chip, Hardware, private_network};
use compare::Comparison;
use measure::Measure;
use report::{Report, Side};
use study::Study;

pub(crate) use footprint::PACKAGE as FOOTPRINT_PACKAGE;

/// Longer than any measurement. The guest is ended long before.
const BLAST_SECONDS: &str = "seconds=86400";
static HEADLINE: [(&Board, &Chip); 5] =
    [(&PC, &RTL8139CP), (&PC, &RTL8169), (&PC, &RTL8168), (&PC, &TIGON2), (&QUADRA800, &SONIC)];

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
    /// Measure five cards: the 8139C+, the 8169, the 8168, the Tigon 2 and the Quadra's SONIC
    #[arg(long, conflicts_with_all = ["board", "chip", "model", "study"])]
    headline: bool,
    /// Also write every figure to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Take this study in place of the usual measures
    #[arg(long, conflicts_with_all = ["only", "mode"])]
    study: Option<Study>,
    /// Draw the figures into this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.1 to 600")
}

impl Options {
    fn cards(&self) -> Vec<Hardware> {
        let card = |(board, chip)| Hardware { board, chip: Some(chip), ..self.hardware.clone() };
        if self.headline { HEADLINE.map(card).into() } else { vec![self.hardware.clone()] }
    }

    fn wants(&self, measure: Measure, hardware: &Hardware) -> bool {
        (self.only.is_empty() || self.only.contains(&measure)) && can_take(measure, hardware)
    }

    fn check(&self) -> Result<()> {
        let cards = self.cards();
        cards.iter().try_for_each(Hardware::check)?;
        match self.study {
            Some(study) => study.check(self)?,
            None if Side::rival_on(&self.hardware) == Side::Pc => {}
            None => self.hardware.check_peer()?,
        }
        for &measure in &self.only {
            ensure!(
                cards.iter().any(|card| can_take(measure, card)),
                "{} is not measured on {}",
                name_of(measure),
                self.hardware.board.name
            );
        }
        for file in self.json.iter().chain(&self.plot) {
            // Found out now rather than minutes later, and without losing earlier figures.
            let opened = File::options().append(true).create(true).open(file);
            opened.with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }

    fn save(&self, json: &Value, plot: &str) -> Result<()> {
        for (file, text) in [(&self.json, &*format!("{json:#}\n")), (&self.plot, plot)] {
            let Some(file) = file else { continue };
            fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }
}

fn can_take(measure: Measure, hardware: &Hardware) -> bool {
    match measure {
        Measure::EntryToReady => Side::rival_on(hardware) == Side::Pc,
        // The Quadra's Linux has no client.
        Measure::Download => hardware.board.peer != Some(Peer::Quadra),
        _ => !measure.is_counted() || hardware.board.peer.is_some(),
    }
}

/// Our guest, running `app` for as long as it is needed.
fn guest(hardware: &Hardware, app: App) -> crate::Options {
    let usual = crate::Options::from_words("--ready-timeout 120").expect("these words are valid");
    let settings = Vec::from_iter((app == App::Blast).then(|| BLAST_SECONDS.into()));
    crate::Options { hardware: hardware.clone(), app, settings, ..usual }
}

pub(crate) fn bench(options: &Options) -> Result<()> {
    options.check()?;
    setup::require(&[options.hardware.board.qemu, &IPROUTE2])?;
    let Some(study) = options.study else { return compare_cards(options) };
    let findings = study.run(options)?;
    print!("{findings}");
    options.save(&findings.to_json(), &findings.plot)
}

fn compare_cards(options: &Options) -> Result<()> {
    let comparisons: Vec<_> =
        options.cards().iter().map(|card| Comparison::prepare(options, card)).collect();
    if comparisons.iter().any(Comparison::boots_guests) {
        private_network::gain_privilege()?;
    }
    let mut reports = Vec::new();
    for comparison in comparisons {
        reports.push(comparison.run());
        // After each card, so that a run that is cut short keeps what it has.
        let json = match options.headline {
            true => json!({ "cards": Value::from_iter(reports.iter().map(Report::to_json)) }),
            false => reports[0].to_json(),
        };
        options.save(&json, &report::plot(&reports))?;
    }
    print!("{}", report::markdown(&reports));
    let failures: Vec<_> = reports.iter().flat_map(|report| &report.failures).collect();
    match failures[..] {
        [] => Ok(()),
        [only] => bail!("{only}"),
        [first, ..] => bail!("{} steps failed; the first was {first}", failures.len()),
    }
}
