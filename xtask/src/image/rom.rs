//! The bytes of a boot ROM or a flat image, from the ELF file that was linked for it.

use anyhow::{Context, Result, anyhow};
use object::Endianness;
use object::elf::PT_LOAD;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader};

/// Everything that `elf` loads, by load address. The result starts with the entry point.
pub(super) fn flatten(elf: &[u8]) -> Result<Vec<u8>> {
    match object::File::parse(elf)? {
        object::File::Elf32(file) => loaded_bytes(&file),
        object::File::Elf64(file) => loaded_bytes(&file),
        _ => Err(anyhow!("the image is no ELF file")),
    }
}

fn loaded_bytes(file: &ElfFile<'_, impl FileHeader<Endian = Endianness>>) -> Result<Vec<u8>> {
    let (elf, order, mut rom) = (file.data(), file.endian(), Vec::new());
    let start: u64 = file.elf_header().e_entry(order).into();
    for segment in file.elf_program_headers() {
        let bytes = segment.data(order, elf).map_err(|()| anyhow!("the image is cut short"))?;
        if segment.p_type(order) != PT_LOAD || bytes.is_empty() {
            continue;
        }
        let offset = u64::checked_sub(segment.p_paddr(order).into(), start);
        let offset = offset.context("the image loads something below its entry point")? as usize;
        rom.resize(rom.len().max(offset + bytes.len()), 0);
        rom[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(rom)
}
