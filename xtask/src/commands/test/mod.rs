//! `cargo xtask test`.

mod booted;
mod linking;
mod lints;

use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::options::name_of;
use crate::setup::toolchain::require_component;
use crate::workspace::cargo;
use crate::{api, step};

#[derive(Args)]
pub(super) struct Options {
    /// Run only these stages
    stages: Vec<Stage>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    /// rustfmt
    Format,
    /// rustdoc
    Docs,
    /// The public interface, against its listing
    Api,
    /// The tests that need only Rust
    Host,
    /// Build the libraries for Cortex-M, and link its firmware
    CortexM,
    /// Link the drivers in a program that can have no panic
    Panics,
    /// Clippy, for the host and for each board
    Lints,
    /// The tests that boot guests in QEMU
    Booted,
    /// Slow variants of the booted tests. Runs only when it is named
    Extra,
}

pub(super) fn test(options: &Options) -> Result<()> {
    let mut stages = Stage::value_variants().to_vec();
    stages.retain(|stage| match &*options.stages {
        [] => *stage != Stage::Extra,
        named => named.contains(stage),
    });
    // Any question comes now, before the user has walked away.
    if stages.contains(&Stage::Booted) || stages.contains(&Stage::Extra) {
        booted::require_tools()?;
    }
    if stages.contains(&Stage::Lints) || stages.contains(&Stage::CortexM) {
        require_component("clippy", "clippy")?;
    }
    let mut failed = Vec::new();
    thread::scope(|scope| {
        // An image's build keeps only one core busy, so the other stages run beside these.
        let mut images = stages.contains(&Stage::Booted).then(|| scope.spawn(booted::build_images));
        for (index, &stage) in stages.iter().enumerate() {
            let (name, started) = (name_of(stage), Instant::now());
            eprintln!("== {name} ({} of {})", index + 1, stages.len());
            let outcome = match stage {
                Stage::Format => lints::format(),
                Stage::Lints => lints::lints(),
                Stage::Docs => docs(),
                Stage::Api => api::api(api::Options::default()),
                Stage::CortexM => linking::cortex_m(),
                Stage::Panics => linking::panics(),
                Stage::Host => step::shown(cargo("test").args(["--workspace", "--no-fail-fast"])),
                Stage::Booted => booted::booted(images.take()),
                Stage::Extra => booted::extra(),
            };
            match outcome {
                Ok(()) => eprintln!("== {name} passed in {} s", started.elapsed().as_secs()),
                Err(error) => {
                    eprintln!("== {name} failed in {} s: {error:#}", started.elapsed().as_secs());
                    failed.push(name);
                }
            }
        }
    });
    ensure!(failed.is_empty(), "these stages did not pass: {}", failed.join(", "));
    Ok(())
}

fn docs() -> Result<()> {
    let mut doc = cargo("doc");
    doc.args(["--workspace", "--lib", "--no-deps"]).env("RUSTDOCFLAGS", "--deny warnings");
    step::shown(&mut doc)
}
