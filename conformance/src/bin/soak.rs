//! Runs every driver through seeded faults, and prints what it survived.

use std::process::ExitCode;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use barewire_conformance::chips::FAMILIES;
use barewire_conformance::soak::{self, Failure, Score, scaling};
use clap::Parser;
use clap::builder::PossibleValuesParser;

const DEFAULT_SECONDS: u64 = 30;
/// An episode takes well under a second.
const HUNG: Duration = Duration::from_secs(120);

/// Runs every driver through seeded faults, and prints what it survived.
#[derive(Parser)]
struct Options {
    /// How long to run, shared among the chips [default: 30, or no limit with --frames]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: Option<u64>,
    /// Stop a chip once it has moved this many frames
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// The seed from which the episodes' own follow
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Only this chip
    #[arg(long, value_parser = PossibleValuesParser::new(FAMILIES))]
    chip: Option<String>,
    /// Replay the one episode that a failure names
    #[arg(long, requires = "chip", conflicts_with_all = ["seconds", "frames"])]
    episode: Option<u64>,
    /// Measure the cost of a frame with short rings and with long ones
    #[arg(long, conflicts_with_all = ["seconds", "frames", "episode"])]
    scaling: bool,
    /// Go on after a broken check, and report them all
    #[arg(long)]
    keep_going: bool,
}

/// A loop that makes no access is out of the soak's sight, so the episode gets a thread.
fn run_watched(family: &'static str, seed: u64) -> Result<Score, Failure> {
    let (report, outcome) = channel();
    std::thread::spawn(move || report.send(soak::run_episode(family, seed)));
    outcome.recv_timeout(HUNG).unwrap_or_else(|error| {
        let what = if error == RecvTimeoutError::Timeout { "hangs" } else { "has crashed" };
        eprintln!("the episode {what}\nreplay: cargo xtask soak --chip {family} --episode {seed}");
        std::process::exit(1)
    })
}

/// Returns the score and the number of episodes that failed.
fn soak(family: &'static str, options: &Options, time: Duration) -> (Score, usize) {
    let (started, mut score, mut failures) = (Instant::now(), Score::default(), 0);
    for seed in soak::episodes(options.seed) {
        match run_watched(family, options.episode.unwrap_or(seed)) {
            Ok(more) => score.merge(&more),
            Err(failure) => {
                eprintln!("{failure}");
                failures += 1;
            }
        }
        let enough = options.frames.is_some_and(|frames| score.frames() >= frames);
        let ends = options.episode.is_some() || failures != 0 && !options.keep_going;
        if enough || ends || started.elapsed() >= time {
            break;
        }
    }
    eprintln!("{family}: {} frames in {:.1?}", score.frames(), started.elapsed());
    (score, failures)
}

fn main() -> ExitCode {
    let options = Options::parse();
    let wanted = |family: &&str| options.chip.as_deref().is_none_or(|chip| chip == *family);
    let families: Vec<_> = FAMILIES.iter().copied().filter(wanted).collect();
    if options.scaling {
        let costs: Vec<_> = families.iter().map(|&it| (it, scaling::measure(it))).collect();
        print!("{}", scaling::table(&costs));
        return ExitCode::SUCCESS;
    }

    let seconds = options.seconds.or(options.frames.is_none().then_some(DEFAULT_SECONDS));
    let time = seconds.map_or(Duration::MAX, Duration::from_secs) / families.len() as u32;
    let (mut scores, mut failures) = (Vec::new(), 0);
    for family in families {
        let (score, failed) = soak(family, &options, time);
        scores.push((family, score));
        failures += failed;
    }
    print!("{}", soak::table(&scores));
    if failures != 0 {
        println!("checks broke in {failures} episodes");
        return ExitCode::FAILURE;
    }
    println!("no check broke");
    ExitCode::SUCCESS
}
