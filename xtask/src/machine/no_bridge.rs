//! Stands for the bridge on hosts whose QEMU has no PCI proxy device.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::setup::bridge::NEEDS_LINUX;
use crate::{Image, Options};

pub(super) enum Bridge {}

impl Bridge {
    pub(super) fn set_link(&mut self, _: bool) -> Result<()> {
        match *self {}
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        match *self {}
    }
}

fn refuse<T>() -> Result<T> {
    bail!(NEEDS_LINUX)
}

pub(super) fn check_qemu(_: &Path) -> Result<()> {
    refuse()
}

pub(super) fn start(_: &str, _: &Options, _: &Image, _: &mut Command) -> Result<Bridge> {
    refuse()
}
