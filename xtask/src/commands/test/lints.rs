//! rustfmt and Clippy, on everything.

use std::collections::BTreeSet;
use std::process::Command;
use std::thread;

use anyhow::Result;

use crate::bench::FOOTPRINT_PACKAGE;
use crate::board::{PC, QUADRA800};
use crate::image::{INIT_PACKAGE, clippy_for_examples};
use crate::setup::toolchain::{cargo_for, require_component};
use crate::workspace::cargo;
use crate::{BOARDS, Library, step};

const EXAMPLE_MANIFEST: &str = "examples/Cargo.toml";
/// Host programs that are workspaces of their own.
const TOOL_MANIFESTS: [&str; 2] = ["fuzz/Cargo.toml", "mutants/Cargo.toml"];

pub(super) fn format() -> Result<()> {
    require_component("fmt", "rustfmt")?;
    step::shown(cargo("fmt").args(["--all", "--check"]))?;
    TOOL_MANIFESTS.into_iter().chain([EXAMPLE_MANIFEST]).try_for_each(|manifest| {
        step::shown(cargo("fmt").args(["--all", "--check", "--manifest-path", manifest]))
    })
}

/// Each half keeps only one core busy for much of its time.
pub(super) fn lints() -> Result<()> {
    thread::scope(|scope| {
        let bare_metal = scope.spawn(lint_bare_metal);
        lint_host().and(bare_metal.join().expect("the lints have panicked"))
    })
}

fn lint_host() -> Result<()> {
    clippy(cargo("clippy"), "--workspace --all-targets --features xtask/booted")?;
    // Without its default feature the fuzzer compiles no C++.
    let all = "--workspace --all-targets --no-default-features";
    TOOL_MANIFESTS.into_iter().try_for_each(|manifest| {
        clippy(cargo("clippy"), &format!("--manifest-path {manifest} {all}"))
    })
}

fn lint_bare_metal() -> Result<()> {
    lint_libraries()?;
    let embassy = "--package barewire-pc --package barewire-embassy --features barewire-pc/embassy";
    clippy(cargo_for(&PC, "clippy", "image")?, embassy)?;
    for &board in BOARDS {
        clippy(cargo_for(board, "clippy", "image")?, &format!("--package {}", board.package))?;
    }
    // Beside the runtime, only these boards have code that depends on the feature.
    for board in [&PC, &QUADRA800] {
        let selection = format!("--package {} --features defmt", board.package);
        clippy(cargo_for(board, "clippy", "image")?, &selection)?;
    }
    for package in [FOOTPRINT_PACKAGE, INIT_PACKAGE] {
        clippy(cargo_for(&PC, "clippy", "image")?, &format!("--package {package}"))?;
    }
    Ok(())
}

/// With no feature, with each alone and with all. Clippy also holds them to their `rust-version`.
fn lint_libraries() -> Result<()> {
    let libraries = Library::all()?;
    let packages: String = libraries.iter().map(|it| format!("--package {} ", it.name)).collect();
    let features: BTreeSet<_> = libraries.iter().flat_map(|it| &it.features).collect();
    let alone = features.iter().map(|feature| format!("--features {feature}"));
    for features in alone.chain([String::new(), "--all-features".into()]) {
        // A target without `std` shows that they need none.
        let cargo = cargo_for(&PC, "clippy", "image")?;
        clippy(cargo, &format!("{packages}--no-default-features {features}"))?;
    }
    clippy(clippy_for_examples()?, "--workspace")
}

pub(super) fn clippy(mut cargo: Command, selection: &str) -> Result<()> {
    eprintln!("-- clippy {selection}");
    step::shown(cargo.args(selection.split_whitespace()).args([
        "--keep-going",
        "--",
        "--deny",
        "warnings",
    ]))
}
