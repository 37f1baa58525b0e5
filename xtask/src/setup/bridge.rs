//! The program that makes a model a card in QEMU.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use crate::{step, workspace};

/// Only there does QEMU have its PCI proxy device.
pub(crate) const NEEDS_LINUX: &str =
    "modelled cards need a Linux host; --chip rtl8139cp is QEMU's own";
const PACKAGE: &str = "barewire-bridge";

/// The bridge's program, always optimised. Cargo is asked only once per process.
pub(crate) fn program() -> Result<PathBuf> {
    static BUILT: Mutex<bool> = Mutex::new(false);
    ensure!(cfg!(target_os = "linux"), NEEDS_LINUX);
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if !*built {
        step::shown(workspace::cargo("build").args(["--release", "--package", PACKAGE]))
            .context("cannot build the bridge to QEMU")?;
        *built = true;
    }
    Ok(workspace::target_dir().join("release").join(PACKAGE))
}
