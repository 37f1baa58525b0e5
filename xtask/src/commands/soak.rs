//! `cargo xtask soak`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::options::{name_of, row_of};
use crate::{BOARDS, Board, CHIPS, Mode, step, workspace};

/// Between them these carry every chip, in both byte orders.
const USUAL_BOARDS: [&str; 3] = ["pc", "jazz", "quadra800"];

#[derive(Args)]
pub(super) struct Options {
    /// How long to go on [default with --booted: 60]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    seconds: Option<u64>,
    /// Decides the traffic and the faults [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Only this chip [default: all]
    #[arg(long)]
    chip: Option<String>,
    /// Go on until each driver has moved this many frames
    #[arg(long, value_name = "N", conflicts_with = "booted")]
    frames: Option<u64>,
    /// Replay this one episode, as a failure names it
    #[arg(long, value_name = "E", conflicts_with = "booted")]
    episode: Option<u64>,
    /// Compare the cost of a frame on small and large rings
    #[arg(long, conflicts_with = "booted")]
    scaling: bool,
    /// Soak images in QEMU, with floods, link flaps and restarts, in place of drivers on models
    #[arg(long)]
    booted: bool,
    /// Only this machine [default: pc, jazz and quadra800]
    #[arg(long, requires = "booted", value_parser = row_of(BOARDS, |board| board.name))]
    board: Option<&'static Board>,
    /// How the guests wait for frames [default: adaptive]
    #[arg(long, requires = "booted")]
    mode: Option<Mode>,
    /// Capture the wire of the only guest, up to 256 MiB
    #[arg(long, value_name = "FILE", requires = "booted")]
    pcap: Option<PathBuf>,
}

pub(super) fn soak(options: &Options) -> Result<()> {
    if options.booted {
        return booted(&guests(options)?, options.seconds.unwrap_or(60), options.seed.unwrap_or(1));
    }
    let mut soak = workspace::cargo("run");
    soak.args(["--package", "barewire-conformance", "--bin", "soak", "--"]);
    let numbers = [
        ("seed", options.seed),
        ("seconds", options.seconds),
        ("frames", options.frames),
        ("episode", options.episode),
    ];
    for (name, number) in numbers {
        soak.args(number.iter().flat_map(|number| [format!("--{name}"), number.to_string()]));
    }
    soak.args(options.scaling.then_some("--scaling"));
    step::shown(soak.args(options.chip.iter().flat_map(|chip| ["--chip", chip])))
}

fn guests(options: &Options) -> Result<Vec<crate::Options>> {
    let boards = BOARDS.iter().filter(|board| match options.board {
        Some(chosen) => board.name == chosen.name,
        None => USUAL_BOARDS.contains(&board.name),
    });
    let mut pairs: Vec<_> = boards
        .flat_map(|board| board.chips().into_iter().map(|chip| (board.name, chip.name)))
        .collect();
    if let Some(chosen) = &options.chip {
        let chips = options.board.map_or(CHIPS.to_vec(), Board::chips);
        let names: Vec<_> = chips.iter().map(|chip| chip.name).collect();
        pairs.retain(|(_, chip)| chip == chosen);
        ensure!(!pairs.is_empty(), "there is no {chosen:?} to boot; take {}", names.join(", "));
    }
    let mode = name_of(options.mode.unwrap_or_default());
    ensure!(
        options.pcap.is_none() || pairs.len() == 1,
        "--pcap takes one guest; choose it with --board and --chip"
    );
    let guests = pairs.into_iter().map(|(board, chip)| {
        let words = format!("--board {board} --chip {chip} --mode {mode}");
        Ok(crate::Options { pcap: options.pcap.clone(), ..crate::Options::from_words(&words)? })
    });
    guests.collect()
}

#[cfg(target_os = "linux")]
use crate::soak::booted;

#[cfg(not(target_os = "linux"))]
fn booted(_: &[crate::Options], _: u64, _: u64) -> Result<()> {
    anyhow::bail!("a booted soak needs Linux")
}
