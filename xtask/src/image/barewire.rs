//! Our own image: a board's program with the settings written into it.

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};

use super::{Image, compile_once, store};
use crate::setup::toolchain::Program;
use crate::{Log, Options};

const SETTINGS_SECTION: &str = ".settings";

pub(super) fn build(options: &Options) -> Result<Image> {
    let board = options.hardware.board;
    let features = if options.log == Log::Defmt { "defmt" } else { "" };
    let program = Program { features, ..Program::image(board.package) };
    let mut elf = compile_once(&program, board)?.to_vec();
    write_settings(&mut elf, &options.guest_settings())?;
    let path = store(options, "elf", &elf)?;
    let qemu_args = vec!["-kernel".into(), path.clone().into()];
    Ok(Image { path, memory_mib: 128, qemu_args })
}

fn write_settings(elf: &mut [u8], settings: &str) -> Result<()> {
    let (offset, size) = object::File::parse(&*elf)?
        .section_by_name(SETTINGS_SECTION)
        .and_then(|section| section.file_range())
        .with_context(|| format!("the image has no {SETTINGS_SECTION} section"))?;
    let section = &mut elf[usize::try_from(offset)?..][..usize::try_from(size)?];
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
