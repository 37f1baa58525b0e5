//! The bytes of a boot ROM or a flat image, from the ELF file that was linked for it.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, ensure};
use object::elf::PT_LOAD;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader};
use object::{Endianness, File, Object, ObjectSymbol};

/// Everything that `elf` loads, by load address. The result starts with the entry point.
pub(super) fn flatten(elf: &[u8]) -> Result<Vec<u8>> {
    let file = File::parse(elf)?;
    loaded(&file, file.entry()..u64::MAX)
}

/// What `elf` loads into its ROM, and then its program as an LZ4 block, which the former unpacks.
pub(super) fn packed(elf: &[u8]) -> Result<Vec<u8>> {
    let file = File::parse(elf)?;
    let symbol = |name| {
        let symbol = file.symbol_by_name(name);
        symbol.map(|it| it.address()).with_context(|| format!("the image has no {name}"))
    };
    let mut rom = loaded(&file, file.entry()..symbol("packed_program")?)?;
    let program = loaded(&file, symbol("program_start")?..symbol("program_end")?)?;
    rom.extend(lz4_flex::block::compress(&program));
    let (len, room) = (rom.len() as u64, symbol("rom_end")? - file.entry());
    ensure!(len <= room, "the image takes {len} bytes, and the ROM has room for {room}");
    Ok(rom)
}

/// The segments that start at one of `addresses`, with zeros between them.
fn loaded(file: &File<'_>, addresses: Range<u64>) -> Result<Vec<u8>> {
    match file {
        File::Elf32(file) => segments(file, addresses),
        File::Elf64(file) => segments(file, addresses),
        _ => Err(anyhow!("the image is no ELF file")),
    }
}

fn segments(
    file: &ElfFile<'_, impl FileHeader<Endian = Endianness>>,
    addresses: Range<u64>,
) -> Result<Vec<u8>> {
    let (elf, order, mut flat) = (file.data(), file.endian(), Vec::new());
    for segment in file.elf_program_headers() {
        let bytes = segment.data(order, elf).map_err(|()| anyhow!("the image is cut short"))?;
        let address = segment.p_paddr(order).into();
        if segment.p_type(order) == PT_LOAD && !bytes.is_empty() && addresses.contains(&address) {
            let offset = usize::try_from(address - addresses.start)?;
            flat.resize(flat.len().max(offset + bytes.len()), 0);
            flat[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }
    Ok(flat)
}
