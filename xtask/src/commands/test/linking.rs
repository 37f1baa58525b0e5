//! The stages in which linking a program is the test.

use anyhow::{Result, ensure};

use super::lints::clippy;
use crate::bench::FOOTPRINT_PACKAGE;
use crate::board::PC;
use crate::setup::toolchain::{Target, cargo_for};
use crate::{Library, step};

const CORTEX_M0: Target<'_> = Target::stock("thumbv6m-none-eabi");
const CORTEX_M7: Target<'_> = Target::stock("thumbv7em-none-eabihf");
const CORTEX_M_FIRMWARE: &str = "--package barewire-cortex-m";

pub(super) fn cortex_m() -> Result<()> {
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
pub(super) fn panics() -> Result<()> {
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
