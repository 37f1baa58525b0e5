//! Debian's U-Boot, and a disk with our image on it.

use std::fs;

use anyhow::{Result, bail};

use super::Image;
use crate::Options;
use crate::board::{AARCH64, RISCV64};
use crate::setup::{U_BOOT_AARCH64, U_BOOT_RISCV64};
use crate::workspace::{self, Cache, fingerprint};

/// U-Boot for RISC-V loads files up to 200 MiB into the memory.
const MEMORY_MIB: u32 = 256;

pub(super) fn build(options: &Options, command_line: &str) -> Result<Image> {
    let (loader, u_boot) = match options.hardware.board.name {
        name if name == RISCV64.name => ("-kernel", U_BOOT_RISCV64.path()?),
        name if name == AARCH64.name => ("-bios", U_BOOT_AARCH64.path()?),
        name => bail!("U-Boot boots {} and {}, not {name}", RISCV64.name, AARCH64.name),
    };
    let path = Image::build(options)?.path;
    let cache = Cache::lock("u-boot")?;
    let disk = cache.path(&fingerprint((&path, command_line)));
    fs::create_dir_all(disk.join("extlinux"))?;
    fs::write(disk.join("barewire.bin"), workspace::read(&path)?)?;
    let menu = format!("label barewire\n    kernel /barewire.bin\n    append {command_line}\n");
    fs::write(disk.join("extlinux/extlinux.conf"), menu)?;

    // QEMU shows the folder as a FAT disk. A doubled comma is a plain one to it.
    let folder = disk.display().to_string().replace(',', ",,");
    let drive = format!("if=none,id=boot,format=raw,readonly=on,file=fat:{folder}");
    let mut qemu_args = vec![loader.into(), u_boot.into(), "-drive".into(), drive.into()];
    qemu_args.extend(["-device".into(), "virtio-blk-pci,drive=boot".into()]);
    Ok(Image { path, memory_mib: MEMORY_MIB, qemu_args })
}
