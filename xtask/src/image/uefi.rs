//! The UEFI application that carries the PC image, and a disk that boots it.

use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fatfs::{FatType, FileSystem, FormatVolumeOptions, FsOptions};

use super::Program;
use super::barewire::{section, section_range};
use super::{Image, compile_once, store};
use crate::Options;
use crate::setup::OVMF;

const IMAGE_SECTION: &str = ".pc";
const SECTOR: usize = 512;
const DISK_LEN: usize = 8 << 20;
const PARTITION_START: usize = 1 << 20;
const PARTITION_TABLE: usize = 446;
/// Not the type of an EFI system partition, which desktops hide from whoever edits the settings.
const FAT16: u8 = 0x0e;
const MEMORY_MIB: u32 = 256;

/// A BIOS runs the start of the disk: `int 0x18` has it try the next one, and a loop follows.
const NOT_FOR_A_BIOS: [u8; 4] = [0xcd, 0x18, 0xeb, 0xfe];

/// Keys, each with an example and a hint.
const HINTS: [(&str, &str, &str); 5] = [
    ("app", "server", "server, selftest, blast or ttcp"),
    ("ip", "dhcp", "dhcp, or an address such as 192.0.2.2/24"),
    ("mtu", "1500", "up to the card's limit"),
    ("gateway", "192.0.2.1", "with a static address"),
    ("card", "03:00.0", "if the PC has several"),
];

/// Each key comes once, since a later line would silently override an edit.
fn settings_file(words: &str) -> String {
    let mut text = String::from("# barewire's settings. Nothing after a # counts.\r\n");
    let given: Vec<_> = words.split(' ').filter_map(|word| word.split_once('=')).collect();
    for (key, example, hint) in HINTS {
        let line = match given.iter().rfind(|given| given.0 == key) {
            Some((_, value)) => format!("{key}={value}"),
            None => format!("#{key}={example}"),
        };
        text += &format!("{line:<23} # {hint}\r\n");
    }
    let others = given.iter().filter(|given| HINTS.iter().all(|hint| hint.0 != given.0));
    others.fold(text, |text, (key, value)| text + &format!("{key}={value}\r\n"))
}

/// `elf` is the PC image, with its settings.
pub(super) fn build(options: &Options, elf: &[u8]) -> Result<Image> {
    let board = options.hardware.board;
    let mut efi = compile_once(&Program::image(board.package), board)?.to_vec();
    let loaded = &elf[section_range(elf, ".boot")?.start..section_range(elf, ".data")?.end];
    let room = section(&mut efi, IMAGE_SECTION)?;
    let (needs, has) = (loaded.len(), room.len());
    ensure!(needs <= has, "the image takes {needs} bytes, and the UEFI loader has room for {has}");
    room[..needs].copy_from_slice(loaded);
    store(options, "efi", &efi)?;

    let settings = settings_file(&options.guest_settings());
    let files = [("EFI/BOOT/BOOTX64.EFI", &efi[..]), ("barewire.txt", settings.as_bytes())];
    booting(&store(options, "img", &usb_disk(&files)?)?)
}

/// OVMF, with `disk` as a USB stick that is left as it is.
pub(super) fn booting(disk: &Path) -> Result<Image> {
    // A doubled comma is a plain one to QEMU.
    let quoted = |path: &Path| path.display().to_string().replace(',', ",,");
    let qemu_args = [
        "-drive",
        &format!("if=pflash,format=raw,readonly=on,file={}", quoted(&OVMF.path()?)),
        "-drive",
        &format!("if=none,id=stick,format=raw,readonly=on,file={}", quoted(disk)),
        "-device",
        "qemu-xhci,addr=1d",
        "-device",
        "usb-storage,drive=stick,removable=on,bootindex=0",
        // Keeps BARs below 4 GiB: QEMU takes those of a modelled card to be 32 bits wide. OVMF
        // heeds the setting only on a CPU with few address bits.
        "-cpu",
        "qemu64,phys-bits=36",
        "-fw_cfg",
        "name=opt/ovmf/X-PciMmio64Mb,string=0",
    ];
    let qemu_args = qemu_args.map(Into::into).to_vec();
    Ok(Image { path: disk.into(), memory_mib: MEMORY_MIB, qemu_args })
}

/// A disk with one FAT partition, which holds `files`: each one's path and contents.
///
/// Its table is an MBR, which stays right on a larger stick. A GPT must also lie at the end.
pub(super) fn usb_disk(files: &[(&str, &[u8])]) -> Result<Vec<u8>> {
    let mut disk = vec![0; DISK_LEN];
    let sectors = |bytes: usize| ((bytes / SECTOR) as u32).to_le_bytes();
    // Active, and with cylinder numbers that say "use the sector numbers".
    let kind = [0x80, 0xfe, 0xff, 0xff, FAT16, 0xfe, 0xff, 0xff];
    let entry = [&kind[..], &sectors(PARTITION_START), &sectors(DISK_LEN - PARTITION_START)];
    disk[..NOT_FOR_A_BIOS.len()].copy_from_slice(&NOT_FOR_A_BIOS);
    disk[PARTITION_TABLE..][..16].copy_from_slice(&entry.concat());
    disk[PARTITION_TABLE - 6..][..4].copy_from_slice(b"bare");
    disk[SECTOR - 2..SECTOR].copy_from_slice(&[0x55, 0xaa]);

    let partition = &mut disk[PARTITION_START..];
    let format = FormatVolumeOptions::new().fat_type(FatType::Fat16).bytes_per_cluster(1024);
    fatfs::format_volume(Cursor::new(&mut *partition), format.volume_label(*b"BAREWIRE   "))?;
    let volume = FileSystem::new(Cursor::new(partition), FsOptions::new())?;
    for (path, contents) in files {
        for (end, _) in path.match_indices('/') {
            volume.root_dir().create_dir(&path[..end])?;
        }
        let written = volume.root_dir().create_file(path)?.write_all(contents);
        written.with_context(|| format!("cannot put {path} on the disk"))?;
    }
    volume.unmount()?;
    Ok(disk)
}

/// What `build` says about the files. It never writes to a device itself.
pub(crate) fn how_to_flash(disk: &Path) -> String {
    let quoted = disk.display().to_string().replace('\'', r"'\''");
    format!(
        "{}\n\
         To write the disk image to a USB stick, which erases it, put the stick's name from lsblk \
         in place of sdX:\n  sudo dd if='{quoted}' of=/dev/sdX bs=1M conv=fsync",
        disk.with_extension("efi").display()
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn with_every_example_switched_on_the_file_has_each_key_once() {
        let file = super::settings_file("app=selftest ip=dhcp mtu=1400 mode=irq card=01:00.0");
        let lines = file.lines().skip(1).map(|line| line.trim_start_matches('#'));
        let words: Vec<_> = lines.map(|line| line.split('#').next().unwrap().trim()).collect();
        let expected = "app=selftest ip=dhcp mtu=1400 gateway=192.0.2.1 card=01:00.0 mode=irq";
        assert_eq!(words.join(" "), expected);
    }
}
