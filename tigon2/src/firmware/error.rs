//! What can be wrong with a firmware file.

use core::fmt;

use barewire_common::Error;

use super::{SRAM_END, SRAM_START};

/// Why a file is not fit to load. `?` turns it into an [`Error`], without the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FirmwareError {
    /// There is no file.
    Missing,
    /// The file has no bytes.
    Empty,
    /// The file ends too soon.
    CutShort {
        /// The bytes that it has.
        len: usize,
        /// The fewest that it could have.
        needed: usize,
    },
    /// The file was compressed, by the program named here.
    Compressed(&'static str),
    /// The file is hexadecimal text, such as Intel HEX or a C header.
    HexText,
    /// The firmware is for the Tigon 1.
    Tigon1,
    /// The firmware's major version, given here, is not 12.
    Version(u8),
    /// Part of the firmware is aimed outside the SRAM that firmware may use.
    OutsideSram {
        /// Where that part starts.
        address: u32,
        /// Its bytes.
        len: usize,
    },
    /// An address, given here, is not a multiple of 4.
    Misaligned(u32),
    /// The start address, given here, is not in the code.
    StartOutsideCode(u32),
    /// The file is in neither form.
    Unrecognised,
}

impl FirmwareError {
    const fn cause(self) -> &'static str {
        match self {
            Self::Missing => "is missing: supply Linux's acenic/tg2.bin or OpenBSD's tigon2",
            Self::Empty => "is empty",
            Self::CutShort { .. } => "is cut short",
            Self::Compressed(_) => "is compressed",
            Self::HexText => "is hex text: convert it to binary first",
            Self::Tigon1 => "is for the Tigon 1: use tg2.bin or tigon2, not tg1.bin or tigon1",
            Self::Version(_) => "is not of version 12",
            Self::OutsideSram { .. } => "is aimed outside SRAM",
            Self::Misaligned(_) => "has an address that is not a multiple of 4",
            Self::StartOutsideCode(_) => "starts outside its code",
            Self::Unrecognised => "is neither Linux's acenic/tg2.bin nor OpenBSD's tigon2",
        }
    }
}

impl From<FirmwareError> for Error {
    fn from(error: FirmwareError) -> Self {
        Self::Firmware(error.cause())
    }
}

impl fmt::Display for FirmwareError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(*self).fmt(f)?;
        match *self {
            Self::CutShort { len, needed } => write!(f, ": {len} bytes of at least {needed}"),
            Self::Compressed(program) => write!(f, " with {program}: unpack it first"),
            Self::Version(major) => write!(f, " but of version {major}"),
            Self::OutsideSram { address, len } => {
                write!(f, ": {len} bytes at {address:#x} leave {SRAM_START:#x} to {SRAM_END:#x}")
            }
            Self::Misaligned(address) | Self::StartOutsideCode(address) => {
                write!(f, ": {address:#x}")
            }
            _ => Ok(()),
        }
    }
}

impl core::error::Error for FirmwareError {}
