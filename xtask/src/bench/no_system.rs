//! Stands for `system` on other hosts, where `bench` fails before it gets here.

use std::fs::File;

use anyhow::{Result, bail};

pub(super) fn open_tap(_: &str) -> Result<File> {
    bail!("bench needs Linux")
}

pub(super) fn stay_on_one_core() -> Result<()> {
    bail!("bench needs Linux")
}

pub(super) fn run_last(_: i32) -> Result<()> {
    bail!("bench needs Linux")
}
