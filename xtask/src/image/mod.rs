//! Bootable images that behave as their options say.

mod barewire;
mod ipxe;
pub(crate) mod kernel;
mod linux;
mod outside;
mod program;
mod quadra_linux;
mod rom;
mod u_boot;
mod uefi;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::program::compile_once;
use crate::board::Peer;
use crate::options::name_of;
use crate::workspace::{Cache, fingerprint};
use crate::{Guest, Options, setup};

pub(crate) use linux::INIT_PACKAGE;
pub use outside::Source;
pub(crate) use outside::clippy_for_examples;
pub(crate) use program::Program;
pub(crate) use uefi::how_to_flash;

/// A guest that is ready to boot.
#[derive(Debug)]
pub struct Image {
    path: PathBuf,
    /// The machine's memory.
    pub(crate) memory_mib: u32,
    /// The arguments that make QEMU boot it.
    pub qemu_args: Vec<OsString>,
}

impl Image {
    /// Does whatever set-up and building `options` need.
    pub fn build(options: &Options) -> Result<Self> {
        options.check()?;
        if options.hardware.model().is_some() {
            setup::bridge::program()?;
        }
        match options.guest {
            Guest::Barewire => barewire::build(options),
            Guest::Linux if options.hardware.board.peer == Some(Peer::Quadra) => {
                quadra_linux::build(options)
            }
            Guest::Linux => linux::build(options),
        }
    }

    /// OVMF, with a USB stick that holds `files`: each one's path and contents.
    pub fn usb_stick(files: &[(&str, &[u8])]) -> Result<Self> {
        let name = format!("stick-{}.img", fingerprint(files));
        uefi::booting(&Cache::lock("images")?.store(&name, &uefi::usb_disk(files)?)?)
    }

    /// Debian's iPXE, which runs `script`.
    pub fn ipxe(script: &str) -> Result<Self> {
        ipxe::build(script)
    }

    /// One of the programs in `examples`, with its drivers taken from `source`.
    pub(crate) fn example(name: &str, source: Source) -> Result<Self> {
        outside::build(name, source)
    }

    /// Debian's U-Boot, with a disk from which it boots our image with `command_line`.
    pub fn u_boot(options: &Options, command_line: &str) -> Result<Self> {
        u_boot::build(options, command_line)
    }

    /// Our ELF file, flat image or ROM, or Linux's initial RAM disk.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Our ELF file, which a flat image or a ROM has beside it.
    pub(crate) fn symbols(&self) -> PathBuf {
        self.path.with_extension("elf")
    }
}

/// Writes an image under a name that no image with other options has.
fn store(options: &Options, extension: &str, contents: &[u8]) -> Result<PathBuf> {
    let firmware = options.firmware_file()?;
    let name = format!(
        "{}-{}-{}-{}.{extension}",
        options.hardware.board.name,
        options.hardware.chip().name,
        name_of(options.app),
        fingerprint((options.guest_settings(), name_of(options.log), firmware)),
    );
    Cache::lock("images")?.store(&name, contents)
}
