//! The command line.

mod fuzz;
mod mutants;
mod run;
mod soak;
mod test;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use clap::error::ErrorKind;

use crate::board::{Boot, PC};
use crate::image::how_to_flash;
use crate::setup::toolchain::Rustc;
use crate::{Example, Guest, Image, Options, api, bench, firmware, step, workspace};

/// The status of a command line that was not understood.
const USAGE: u8 = 2;

/// Builds, boots, tests and measures barewire's images. See docs/commands.md.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build an image, boot it in QEMU and print where it serves; Ctrl-C ends it
    Run(Options),
    /// Do all set-up and building for `run`, and print the image's path last
    Build(Options),
    /// Boot one of the programs in examples/, and print where it serves; Ctrl-C ends it
    Example { example: Example },
    /// Check format, lints and docs, and run the tests, the booted ones too
    Test(test::Options),
    /// Compare the published crates' interface with its listing in api/
    Api(api::Options),
    /// Measure our guest beside Linux on the same card
    Bench(bench::Options),
    /// Run every driver through seeded faults, and print what it survived
    Soak(soak::Options),
    /// Fuzz the drivers and the checksum code, and print the coverage reached
    Fuzz(fuzz::Options),
    /// Put small faults into the libraries, and count those that the tests catch
    Mutants(mutants::Options),
}

/// Does what the process's arguments say. A failure is one line on standard error.
pub fn main() -> ExitCode {
    let task = match Task::try_parse() {
        Ok(task) => task,
        Err(help)
            if !help.use_stderr()
                || help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            help.exit()
        }
        Err(error) => {
            let text = error.to_string();
            eprintln!("{}", one_line(text.split("\n\n").next().unwrap_or(&text)));
            return ExitCode::from(USAGE);
        }
    };
    let outcome = match task {
        Task::Run(options) => run::run(&options.with_a_card_for_the_guest()),
        Task::Build(options) => build(&options.with_a_card_for_the_guest()),
        Task::Example { example } => run::example(example),
        Task::Test(options) => test::test(&options),
        Task::Api(options) => api::api(options),
        Task::Soak(options) => soak::soak(&options),
        Task::Fuzz(options) => fuzz::fuzz(&options),
        Task::Mutants(options) => mutants::mutants(&options),
        Task::Bench(mut options) => {
            // Both guests get the same card.
            options.hardware.suit_linux();
            bench::bench(&options)
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", one_line(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn build(options: &Options) -> Result<()> {
    options.check()?;
    let board = options.hardware.board;
    board.qemu.path()?;
    let image = Image::build(options)?;
    // A later `run` with another log format compiles other crates, perhaps without a network.
    let mut fetch = workspace::cargo("fetch");
    let target = board.derived.as_ref().map_or(board.target, |derived| derived.base);
    fetch.args(["--target", target, "--target", &Rustc::detect()?.host]);
    if board.boot == Boot::Uefi {
        fetch.args(["--target", PC.target]);
    }
    step::shown(&mut fetch).context("cannot fetch the crates that other options need")?;
    if options.guest == Guest::Barewire
        && let Some(line) = firmware::describe(&options.firmware_file()?)
    {
        eprintln!("{line}");
    }
    if board.boot == Boot::Uefi {
        println!("{}", how_to_flash(image.path()));
    }
    println!("{}", image.path().display());
    Ok(())
}
