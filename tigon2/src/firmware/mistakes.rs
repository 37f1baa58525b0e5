//! Telling the wrong files that people come with apart.

use super::forms::LINUX_HEADER;
use super::{Firmware, FirmwareError, Form};

/// Distributions compress their firmware directories.
const COMPRESSORS: [(&[u8], &str); 6] = [
    (b"\x1f\x8b", "gzip"),
    (b"\xfd7zXZ", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh", "bzip2"),
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"PK\x03\x04", "zip"),
];
/// Enough to get past the comment that opens a C header.
const TEXT_SAMPLE: usize = 4096;

/// Linux's form records no length, but Linux has shipped one version for each chip.
const LINUX_VERSION: [u8; 3] = [12, 4, 11];
const LINUX_TIGON1_BYTES: usize = 73_116;
const LINUX_TIGON2_BYTES: usize = 77_452;

/// The headers do not name the chip. The paths of the source files, in the image, do.
const TIGON1_SOURCES: &[u8; 8] = b"/nic/fw/";
const TIGON2_SOURCES: &[u8; 8] = b"nic/fw2/";

/// Refuses what is not a binary image at all.
pub(super) fn check_wrapping(file: &[u8]) -> Result<(), FirmwareError> {
    if file.is_empty() {
        return Err(FirmwareError::Empty);
    }
    if let Some((_, name)) = COMPRESSORS.iter().find(|(magic, _)| file.starts_with(magic)) {
        return Err(FirmwareError::Compressed(name));
    }
    // The width of a character, after any byte-order mark.
    let (text, width) = match file {
        [0xef, 0xbb, 0xbf, text @ ..] => (text, 1),
        [0xff, 0xfe, text @ ..] | [0xfe, 0xff, _, text @ ..] => (text, 2),
        text => (text, 1),
    };
    let sample = text.iter().step_by(width).take(TEXT_SAMPLE);
    if !sample.clone().all(|byte| byte.is_ascii_graphic() || b" \t\r\n".contains(byte)) {
        return Ok(());
    }
    let digits = sample.clone().filter(|byte| byte.is_ascii_hexdigit()).count();
    let visible = sample.filter(|byte| byte.is_ascii_graphic()).count();
    Err(if 2 * digits > visible { FirmwareError::HexText } else { FirmwareError::Unrecognised })
}

/// Refuses a well-formed image that is for the other chip, or is known to be longer.
pub(super) fn check_contents(firmware: &Firmware<'_>) -> Result<(), FirmwareError> {
    if holds(firmware, TIGON1_SOURCES) && !holds(firmware, TIGON2_SOURCES) {
        return Err(FirmwareError::Tigon1);
    }
    if firmware.form != Form::Linux || firmware.version != LINUX_VERSION {
        return Ok(());
    }
    match LINUX_HEADER + 4 * firmware.sections[0].words.len() {
        LINUX_TIGON1_BYTES => Err(FirmwareError::Tigon1),
        len @ ..LINUX_TIGON2_BYTES => {
            Err(FirmwareError::CutShort { len, needed: LINUX_TIGON2_BYTES })
        }
        _ => Ok(()),
    }
}

fn holds(firmware: &Firmware<'_>, text: &[u8; 8]) -> bool {
    let mut recent = 0u64;
    firmware.words().flat_map(|(_, word)| word.to_be_bytes()).any(|byte| {
        recent = recent << 8 | u64::from(byte);
        recent == u64::from_be_bytes(*text)
    })
}
