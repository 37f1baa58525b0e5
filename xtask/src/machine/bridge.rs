//! A card that is one of our models, in a process beside QEMU.

use std::process::Command;

use anyhow::Result;
pub(super) use barewire_bridge::Bridge;
pub(super) use barewire_bridge::check_qemu;
use barewire_bridge::{Network, Setup};

use super::capture::LIMIT_MIB;
use super::qemu::NETDEV;
use crate::setup::bridge::program;
use crate::{Image, Options};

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
