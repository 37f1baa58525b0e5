//! Makes a model a PCI card in QEMU's `pc` machine, with DMA and interrupts, for any guest.
//!
//! The model runs in a process of its own, the `barewire-bridge` program. QEMU's
//! `x-pci-proxy-dev` sends it every access and shares the guest's memory with it. That device has
//! no working interrupt without KVM, so the bridge drives the interrupt controllers through qtest.
//!
//! ```no_run
//! # fn main() -> anyhow::Result<()> {
//! use barewire_bridge::{Network, Setup, check_qemu};
//! use std::{path::Path, process::Command};
//!
//! check_qemu(Path::new("qemu-system-x86_64"))?;
//! let mut qemu = Command::new("qemu-system-x86_64");
//! qemu.args(["-accel", "tcg", "-M", "pc", "-m", "256", "-nodefaults", "-kernel", "guest"]);
//! let setup = Setup::new("rtl8168h", Network::Tap("tap0".into()), 256);
//! let mut bridge = setup.start(Path::new("target/release/barewire-bridge"), &mut qemu)?;
//! qemu.status()?;
//! drop(qemu);
//! bridge.finish()
//! # }
//! ```

mod capture;
mod interrupt;
mod launch;
mod memory;
mod proxy;
mod serve;
mod tap;
mod version;
mod wire;

use anyhow::{Result, anyhow};
use barewire_models::internals::Model;
use barewire_models::realtek::{Realtek, Timing};
use barewire_models::tigon2::{self, Medium, Tigon2};

pub use capture::Capture;
pub use launch::{Bridge, Network, Setup, hand_over};
pub use serve::{Channels, serve};
pub use tap::open as open_tap;
pub use version::check_qemu;

/// The program's exit status when the guest's driver broke the chip's rules.
pub const VIOLATIONS_STATUS: u8 = 3;

const TIGONS: [(&str, Medium); 2] = [("tigon2", Medium::Fibre), ("tigon2-copper", Medium::Copper)];

/// The model of that name, such as `rtl8168h`, set to take no time over its work.
///
/// # Errors
/// If there is none. The error lists those that there are.
pub fn model(name: &str) -> Result<Box<dyn Model>> {
    if let Some((_, medium)) = TIGONS.into_iter().find(|tigon| tigon.0 == name) {
        return Ok(Box::new(
            Tigon2::builder().medium(medium).timing(tigon2::Timing::INSTANT).build(),
        ));
    }
    let tigons = TIGONS.map(|tigon| tigon.0).join(", ");
    let revision = name.parse().map_err(|unknown| anyhow!("{unknown}, {tigons}"))?;
    Ok(Box::new(Realtek::builder(revision).timing(Timing::INSTANT).build()))
}
