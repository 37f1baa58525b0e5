//! The two layouts.

use super::{Firmware, FirmwareError, Form, MAJOR_VERSION, SRAM_END, SRAM_START, Section};

pub(super) const LINUX_HEADER: usize = 12;
const OPENBSD_WORDS: usize = 17;

pub(super) fn parse(file: &[u8]) -> Result<Firmware<'_>, FirmwareError> {
    match *file {
        // Its version is three small little-endian words.
        [MAJOR_VERSION, 0, 0, 0, _, 0, 0, 0, ..] => openbsd(file),
        [MAJOR_VERSION, _, _, 0, ..] => linux(file),
        [MAJOR_VERSION, ..] if file.len() < 4 => linux(file),
        [major @ 1..32, _, _, 0, ..] => Err(FirmwareError::Version(major)),
        _ => Err(FirmwareError::Unrecognised),
    }
}

fn linux(file: &[u8]) -> Result<Firmware<'_>, FirmwareError> {
    let cut_short = |needed| FirmwareError::CutShort { len: file.len(), needed };
    let (&[[major, minor, fix, _], start, load, ref words @ ..], []) = file.as_chunks::<4>() else {
        return Err(cut_short(file.len().next_multiple_of(4).max(LINUX_HEADER + 4)));
    };
    let (start, address) = (u32::from_be_bytes(start), u32::from_be_bytes(load));
    check_range(address, file.len() - LINUX_HEADER)?;
    check_range(start, 4)?;
    let before_start = start.checked_sub(address).ok_or(FirmwareError::StartOutsideCode(start))?;
    let needed = LINUX_HEADER + before_start as usize + 4;
    if file.len() < needed {
        return Err(cut_short(needed));
    }
    let code = Section { address, words, form: Form::Linux };
    let none = Section { words: &[], ..code };
    Ok(Firmware {
        form: Form::Linux,
        version: [major, minor, fix],
        start,
        sections: [code, none, none],
    })
}

fn openbsd(file: &[u8]) -> Result<Firmware<'_>, FirmwareError> {
    let cut_short = |needed| FirmwareError::CutShort { len: file.len(), needed };
    let header = file.as_chunks::<4>().0.first_chunk::<OPENBSD_WORDS>();
    let header = header.ok_or(cut_short(4 * OPENBSD_WORDS))?.map(u32::from_le_bytes);
    // Address and length of text, rodata, data, sbss and bss; then where the first three lie.
    let [_, minor, fix, start, ranges @ .., text_at, rodata_at, data_at] = header;
    let (Ok(minor), Ok(fix)) = (minor.try_into(), fix.try_into()) else {
        return Err(FirmwareError::Unrecognised);
    };
    let ranges = ranges.as_chunks::<2>().0;
    for &[address, len] in ranges.iter().filter(|[_, len]| *len != 0) {
        check_range(address, len as usize)?;
    }

    let mut sections = [Section { address: 0, words: &[], form: Form::OpenBsd }; 3];
    for ((section, &[address, len]), offset) in
        sections.iter_mut().zip(ranges).zip([text_at, rodata_at, data_at])
    {
        let from = (offset as usize).saturating_add(4 * OPENBSD_WORDS);
        let to = from.saturating_add((len as usize).next_multiple_of(4));
        section.address = address;
        section.words = file.get(from..to).ok_or(cut_short(to))?.as_chunks().0;
    }
    check_range(start, 4)?;
    let [text, ..] = sections;
    if start.checked_sub(text.address).is_none_or(|at| at as usize / 4 >= text.words.len()) {
        return Err(FirmwareError::StartOutsideCode(start));
    }
    Ok(Firmware { form: Form::OpenBsd, version: [MAJOR_VERSION, minor, fix], start, sections })
}

fn check_range(address: u32, len: usize) -> Result<(), FirmwareError> {
    let room = SRAM_END.checked_sub(address).filter(|_| address >= SRAM_START);
    if room.is_none_or(|room| len > room as usize) {
        return Err(FirmwareError::OutsideSram { address, len });
    }
    match address % 4 {
        0 => Ok(()),
        _ => Err(FirmwareError::Misaligned(address)),
    }
}
