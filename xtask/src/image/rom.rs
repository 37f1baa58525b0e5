//! The bytes of a boot ROM, from the ELF file that was linked for it.

use anyhow::{Context, Result, anyhow};
use object::Endianness;
use object::elf::PT_LOAD;
use object::read::elf::{ElfFile32, ProgramHeader};

/// Everything that `elf` loads, by load address. The ROM starts with the entry point.
pub(super) fn flatten(elf: &[u8]) -> Result<Vec<u8>> {
    let file = ElfFile32::<Endianness>::parse(elf)?;
    let (order, mut rom) = (file.endian(), Vec::new());
    let start = file.elf_header().e_entry.get(order);
    for segment in file.elf_program_headers() {
        let bytes = segment.data(order, elf).map_err(|()| anyhow!("the image is cut short"))?;
        if segment.p_type(order) != PT_LOAD || bytes.is_empty() {
            continue;
        }
        let offset = segment.p_paddr(order).checked_sub(start);
        let offset = offset.context("the image loads something below its ROM")? as usize;
        rom.resize(rom.len().max(offset + bytes.len()), 0);
        rom[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(rom)
}
