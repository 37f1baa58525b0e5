//! A card that is one of our models, in a process beside QEMU.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
pub(super) use barewire_bridge::Bridge;
pub(super) use barewire_bridge::check_qemu;
use barewire_bridge::{Network, Setup};

use super::capture::LIMIT_MIB;
use super::qemu::NETDEV;
use crate::{Image, Options, step, workspace};

const PACKAGE: &str = "barewire-bridge";

/// The bridge's program, always optimised. Cargo is asked only once per process.
pub(crate) fn program() -> Result<PathBuf> {
    static BUILT: Mutex<bool> = Mutex::new(false);
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if !*built {
        step::shown(workspace::cargo("build").args(["--release", "--package", PACKAGE]))
            .context("cannot build the bridge to QEMU")?;
        *built = true;
    }
    Ok(workspace::target_dir().join(Path::new("release")).join(PACKAGE))
}

/// Starts `model`, and adds it to `qemu`. The bridge itself holds a tap device and writes the capture.
pub(super) fn start(
    model: &str,
    options: &Options,
    image: &Image,
    qemu: &mut Command,
) -> Result<Bridge> {
    let network = options.tap.clone().map_or_else(|| Network::Netdev(NETDEV.into()), Network::Tap);
    let mut setup = Setup::new(model, network, image.memory_mib);
    if let Some(file) = &options.pcap {
        setup = setup.capture(file, (LIMIT_MIB as u64) << 20);
    }
    setup.start(&program()?, qemu)
}
