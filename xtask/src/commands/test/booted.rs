//! The stages that boot guests in QEMU.

use std::env;
use std::process::Command;
use std::thread::{self, ScopedJoinHandle};

use anyhow::Result;
use clap::ValueEnum;

use crate::board::Peer;
use crate::setup::{self, CHROMIUM, FONTS, IPERF, IPERF3, IPROUTE2, NUTTCP};
use crate::workspace::cargo;
use crate::{BOARDS, Example, Image, Options, Source, private_network, step};

pub(super) fn require_tools() -> Result<()> {
    let mut tools = vec![&IPROUTE2, &CHROMIUM, &FONTS, &NUTTCP, &IPERF, &IPERF3];
    tools.push(&setup::U_BOOT_AARCH64);
    tools.push(&setup::GIT);
    tools.extend(BOARDS.iter().flat_map(|board| board.tools()));
    tools.extend([&setup::DNSMASQ, &setup::GRUB_BIOS, &setup::GRUB_MKIMAGE]);
    setup::require(&tools)
}

/// Tests in a private network can fetch nothing, and none should spend its patience on a build.
pub(super) fn build_images() -> Result<()> {
    for board in BOARDS {
        build_image(&format!("--board {}", board.name))?;
        if board.peer == Some(Peer::Stock) {
            build_image(&format!("--board {} --guest linux", board.name))?;
        }
    }
    ["--log defmt", "--app embassy"].into_iter().try_for_each(build_image)?;
    Image::ipxe("")?;
    for &example in Example::value_variants() {
        example.image(Source::Checkout)?;
    }
    setup::bridge::program().map(drop)
}

fn build_image(words: &str) -> Result<()> {
    Image::build(&Options::from_words(words)?).map(drop)
}

pub(super) fn booted(images: Option<ScopedJoinHandle<'_, Result<()>>>) -> Result<()> {
    step::shown(booted_tests().arg("--no-run"))?;
    images.map_or(Ok(()), |it| it.join().expect("building the images has panicked"))?;
    run_booted(&mut booted_tests())
}

/// The ignored tests, which together would add minutes to every cold run.
pub(super) fn extra() -> Result<()> {
    build_images()?;
    for board in ["riscv64", "jazz", "jazz-be", "quadra800"] {
        build_image(&format!("--board {board} --log defmt"))?;
    }
    for source in [Source::Packages, Source::Git] {
        Example::Kernel.image(source)?;
    }
    run_booted(booted_tests().args(["--", "--ignored"]))
}

fn booted_tests() -> Command {
    let mut test = cargo("test");
    // The same packages as in the host stage, so that their dependencies are not built again.
    test.args(["--workspace", "--no-fail-fast", "--features", "xtask/booted"]);
    test.args(["--test", "commands", "--test", "booted"]);
    test
}

fn run_booted(test: &mut Command) -> Result<()> {
    // Many of these wait for a link, a lease or a boot loader.
    if env::var_os("RUST_TEST_THREADS").is_none() {
        let cores = thread::available_parallelism()?.get();
        test.env("RUST_TEST_THREADS", (cores + cores.div_ceil(2)).to_string());
    }
    private_network::run_privileged(test)
}
