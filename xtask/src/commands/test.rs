//! `cargo xtask test`.

use std::collections::BTreeSet;
use std::process::Command;
use std::thread::{self, ScopedJoinHandle};
use std::time::Instant;
use std::{env, panic};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::bench::FOOTPRINT_PACKAGE;
use crate::board::{PC, Peer, QUADRA800};
use crate::image::{INIT_PACKAGE, clippy_for_examples};
use crate::options::name_of;
use crate::setup::toolchain::{Target, cargo_for, require_component};
use crate::setup::{self, CHROMIUM, FONTS, IPERF, IPERF3, IPROUTE2, NUTTCP};
use crate::workspace::cargo;
use crate::{BOARDS, Example, Image, Library, Source, api, private_network, step};

const CORTEX_M0: Target<'_> = Target::stock("thumbv6m-none-eabi");
const CORTEX_M7: Target<'_> = Target::stock("thumbv7em-none-eabihf");
const CORTEX_M_FIRMWARE: &str = "--package barewire-cortex-m";
const EXAMPLE_MANIFEST: &str = "examples/Cargo.toml";
/// Host programs that are workspaces of their own.
const TOOL_MANIFESTS: [&str; 2] = ["fuzz/Cargo.toml", "mutants/Cargo.toml"];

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
}

pub(super) fn test(options: &Options) -> Result<()> {
    let mut stages = Stage::value_variants().to_vec();
    stages.retain(|stage| options.stages.is_empty() || options.stages.contains(stage));
    // Any question comes now, before the user has walked away.
    if stages.contains(&Stage::Booted) {
        let mut tools = vec![&IPROUTE2, &CHROMIUM, &FONTS, &NUTTCP, &IPERF, &IPERF3];
        tools.push(&setup::U_BOOT_AARCH64);
        tools.push(&setup::GIT);
        tools.extend(BOARDS.iter().flat_map(|board| board.tools()));
        tools.extend([&setup::DNSMASQ, &setup::GRUB_BIOS, &setup::GRUB_MKIMAGE]);
        setup::require(&tools)?;
    }
    if stages.contains(&Stage::Lints) || stages.contains(&Stage::CortexM) {
        require_component("clippy", "clippy")?;
    }
    let mut failed = Vec::new();
    thread::scope(|scope| {
        // An image's build keeps only one core busy, so the other stages run beside these.
        let mut images = stages.contains(&Stage::Booted).then(|| scope.spawn(build_images));
        for (index, &stage) in stages.iter().enumerate() {
            let (name, started) = (name_of(stage), Instant::now());
            eprintln!("== {name} ({} of {})", index + 1, stages.len());
            let outcome = match stage {
                Stage::Format => format(),
                Stage::Lints => lint_host().and(lint_bare_metal()),
                Stage::Docs => docs(),
                Stage::Api => api::api(api::Options::default()),
                Stage::CortexM => cortex_m(),
                Stage::Panics => panics(),
                Stage::Host => step::shown(cargo("test").args(["--workspace", "--no-fail-fast"])),
                Stage::Booted => booted(images.take()),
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

fn format() -> Result<()> {
    require_component("fmt", "rustfmt")?;
    step::shown(cargo("fmt").args(["--all", "--check"]))?;
    TOOL_MANIFESTS.into_iter().chain([EXAMPLE_MANIFEST]).try_for_each(|manifest| {
        step::shown(cargo("fmt").args(["--all", "--check", "--manifest-path", manifest]))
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

fn clippy(mut cargo: Command, selection: &str) -> Result<()> {
    eprintln!("-- clippy {selection}");
    step::shown(cargo.args(selection.split_whitespace()).args([
        "--keep-going",
        "--",
        "--deny",
        "warnings",
    ]))
}

fn cortex_m() -> Result<()> {
    clippy(cargo_for(CORTEX_M7, "clippy", "footprint")?, CORTEX_M_FIRMWARE)?;
    let libraries: String =
        Library::all()?.iter().map(|it| format!("--package {} ", it.name)).collect();
    for (target, selection) in
        [(CORTEX_M0, &*libraries), (CORTEX_M7, &libraries), (CORTEX_M7, CORTEX_M_FIRMWARE)]
    {
        step::shown(cargo_for(target, "build", "footprint")?.args(selection.split_whitespace()))?;
    }
    Ok(())
}

/// The programs' panic handler calls a function that does not exist.
fn panics() -> Result<()> {
    let build = |target, profile, selection: &str| {
        let mut cargo = cargo_for(target, "build", profile)?;
        cargo.args(["--package", FOOTPRINT_PACKAGE]).args(selection.split_whitespace());
        anyhow::Ok(cargo)
    };
    for (target, profile) in [(Target::from(&PC), "image"), (CORTEX_M7, "footprint")] {
        step::shown(&mut build(target, profile, "--bin panic_free")?)?;
    }
    let planted =
        build((&PC).into(), "image", "--bin rtl8139 --features planted-panic")?.output()?;
    let complaint = String::from_utf8_lossy(&planted.stderr);
    ensure!(complaint.contains("a_panic_is_reachable"), "a planted panic was missed: {complaint}");
    Ok(())
}

fn docs() -> Result<()> {
    let mut doc = cargo("doc");
    doc.args(["--workspace", "--lib", "--no-deps"]).env("RUSTDOCFLAGS", "--deny warnings");
    step::shown(&mut doc)
}

/// Tests in a private network can fetch nothing, and none should spend its patience on a build.
fn build_images() -> Result<()> {
    for board in BOARDS {
        let linux = (board.peer == Some(Peer::Stock)).then_some("--guest linux");
        // Each of these shares its code with a board that the tests boot with defmt.
        let defmt = (!["aarch64", "jazz"].contains(&board.name)).then_some("--log defmt");
        for variant in ["--log text"].into_iter().chain(defmt).chain(linux) {
            Image::build(&crate::Options::from_words(&format!(
                "--board {} {variant}",
                board.name
            ))?)?;
        }
    }
    Image::build(&crate::Options::from_words("--app embassy")?)?;
    Image::ipxe("")?;
    for &example in Example::value_variants() {
        example.image(Source::Checkout)?;
    }
    for source in [Source::Packages, Source::Git] {
        Example::Kernel.image(source)?;
    }
    setup::bridge::program().map(drop)
}

fn booted(images: Option<ScopedJoinHandle<'_, Result<()>>>) -> Result<()> {
    let tests = || {
        let mut test = cargo("test");
        // The same packages as in the host stage, so that their dependencies are not built again.
        test.args(["--workspace", "--no-fail-fast", "--features", "xtask/booted"]);
        test.args(["--test", "commands", "--test", "booted"]);
        test
    };
    step::shown(tests().arg("--no-run"))?;
    images.map_or(Ok(()), |it| it.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))?;

    let mut test = tests();
    // Many of these wait for a link, a lease or a boot loader.
    if env::var_os("RUST_TEST_THREADS").is_none() {
        let cores = thread::available_parallelism()?.get();
        test.env("RUST_TEST_THREADS", (cores + cores.div_ceil(2)).to_string());
    }
    private_network::run_privileged(&mut test)
}
