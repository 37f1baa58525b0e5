//! Our own image: a board's program with the settings and any firmware written into it.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};

use super::Program;
use super::{Image, compile_once, rom, store, uefi};
use crate::board::{Boot, PC};
use crate::{App, Log, Options};

const SETTINGS_SECTION: &str = ".settings";
const FIRMWARE_SECTION: &str = ".firmware";

pub(super) fn build(options: &Options) -> Result<Image> {
    let by_uefi = options.hardware.board.boot == Boot::Uefi;
    let board = if by_uefi { &PC } else { options.hardware.board };
    let log = if options.log == Log::Defmt { "defmt" } else { "" };
    let app = if options.app == App::Embassy { " embassy" } else { "" };
    let features = &format!("{log}{app}");
    let program = Program { features, ..Program::image(board.package) };
    let mut elf = compile_once(&program, board)?.to_vec();
    write_settings(&mut elf, &options.guest_settings())?;
    write_firmware(&mut elf, &options.firmware_file()?)?;
    let (mut path, mut loader) = (store(options, "elf", &elf)?, "-kernel");
    if by_uefi {
        return uefi::build(options, &elf);
    }
    if board.boot == Boot::Rom {
        (path, loader) = (store(options, "rom", &rom::packed(&elf)?)?, "-bios");
    } else if board.boot == Boot::Flat {
        path = store(options, "bin", &rom::flatten(&elf)?)?;
    }
    let qemu_args = vec![loader.into(), path.clone().into()];
    Ok(Image { path, memory_mib: 128, qemu_args })
}

pub(super) fn section_range(file: &[u8], name: &str) -> Result<Range<usize>> {
    let (offset, size) = object::File::parse(file)?
        .section_by_name(name)
        .and_then(|section| section.file_range())
        .with_context(|| format!("the image has no {name} section"))?;
    Ok(usize::try_from(offset)?..usize::try_from(offset + size)?)
}

pub(super) fn section<'a>(file: &'a mut [u8], name: &str) -> Result<&'a mut [u8]> {
    let range = section_range(file, name)?;
    Ok(&mut file[range])
}

/// The section holds the file's length, in four little-endian bytes, and then the file.
fn write_firmware(elf: &mut [u8], file: &[u8]) -> Result<()> {
    if file.is_empty() {
        return Ok(());
    }
    let section = section(elf, FIRMWARE_SECTION)?;
    let (len, room) = section.split_first_chunk_mut().context("the image has no room for it")?;
    ensure!(
        file.len() <= room.len(),
        "the firmware takes {} bytes, and an image has room for {}",
        file.len(),
        room.len()
    );
    *len = u32::try_from(file.len())?.to_le_bytes();
    room[..file.len()].copy_from_slice(file);
    Ok(())
}

fn write_settings(elf: &mut [u8], settings: &str) -> Result<()> {
    let section = section(elf, SETTINGS_SECTION)?;
    ensure!(
        settings.len() < section.len(),
        "the settings take {} bytes, and an image has room for {}",
        settings.len(),
        section.len().saturating_sub(1)
    );
    section.fill(0);
    section[..settings.len()].copy_from_slice(settings.as_bytes());
    Ok(())
}
