//! Firmware files, checked before the card is touched.

mod error;
mod forms;
mod mistakes;

use core::fmt;

pub use error::FirmwareError;

/// Firmware lies between here and [`SRAM_END`].
const SRAM_START: u32 = 0x4000;
/// What the smallest board has.
pub(crate) const SRAM_END: u32 = 0x8_0000;
/// The host interface that this driver speaks.
const MAJOR_VERSION: u8 = 12;

/// How a firmware file is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Form {
    /// `acenic/tg2.bin`: a 12-byte header, then one image of big-endian words.
    Linux,
    /// `/etc/firmware/tigon2`: a 68-byte header, then three sections of little-endian words.
    OpenBsd,
}

/// A firmware file that is fit to load. It borrows the file's bytes, which a driver needs again
/// at every restart.
///
/// ```
/// # use tigon2::{Firmware, FirmwareError};
/// assert!(Firmware::parse(Firmware::PLACEHOLDER)?.is_placeholder());
/// assert_eq!(Firmware::parse(b":100000000C040B00").unwrap_err(), FirmwareError::HexText);
/// # Ok::<(), FirmwareError>(())
/// ```
///
/// The files carry no checksum, so damage inside the code goes unnoticed until it fails to start.
#[derive(Clone, Copy)]
pub struct Firmware<'a> {
    form: Form,
    version: [u8; 3],
    start: u32,
    /// The first holds the code.
    sections: [Section<'a>; 3],
}

/// Words for one range of SRAM.
#[derive(Clone, Copy)]
pub(crate) struct Section<'a> {
    pub(crate) address: u32,
    words: &'a [[u8; 4]],
    form: Form,
}

impl Section<'_> {
    pub(crate) fn words(&self) -> impl Iterator<Item = u32> + Clone {
        self.words.iter().map(|&word| match self.form {
            Form::Linux => u32::from_be_bytes(word),
            Form::OpenBsd => u32::from_le_bytes(word),
        })
    }
}

impl<'a> Firmware<'a> {
    /// A file with a valid header and no firmware in it, for models of the card, which execute
    /// nothing. On a real card it loops at its first instruction, and never starts.
    pub const PLACEHOLDER: &'static [u8] = b"\x0c\x04\x00\x00\x00\x00\x40\x00\x00\x00\x40\x00\
        \x10\x00\xff\xff\x00\x00\x00\x00barewire placeholder: not firmware, for models only.";

    /// What to tell the user of a program that holds the [`PLACEHOLDER`](Self::PLACEHOLDER).
    pub const PLACEHOLDER_WARNING: &'static str =
        "The Tigon 2 firmware is a placeholder: it runs on the model, and on no real card.";

    /// Checks a file in either [`Form`].
    ///
    /// # Errors
    /// What is wrong with it.
    pub fn parse(file: &'a [u8]) -> Result<Self, FirmwareError> {
        mistakes::check_wrapping(file)?;
        let firmware = forms::parse(file)?;
        mistakes::check_contents(&firmware)?;
        Ok(firmware)
    }

    /// Checks a file that may not have been found.
    ///
    /// # Errors
    /// [`FirmwareError::Missing`], or as for [`parse`](Self::parse).
    pub fn require(file: Option<&'a [u8]>) -> Result<Self, FirmwareError> {
        Self::parse(file.ok_or(FirmwareError::Missing)?)
    }

    /// The file's form.
    pub const fn form(&self) -> Form {
        self.form
    }

    /// Major, minor and fix, as the file labels itself. Different images share labels.
    pub const fn version(&self) -> [u8; 3] {
        self.version
    }

    /// Whether this is the [`PLACEHOLDER`](Self::PLACEHOLDER).
    pub fn is_placeholder(&self) -> bool {
        Self::PLACEHOLDER.get(forms::LINUX_HEADER..) == Some(self.sections[0].words.as_flattened())
    }

    /// Where the card's CPU starts.
    pub const fn start(&self) -> u32 {
        self.start
    }

    /// Every word that is loaded, after its address in the card's SRAM.
    pub fn words(&self) -> impl Iterator<Item = (u32, u32)> {
        self.sections().flat_map(|section| (section.address..).step_by(4).zip(section.words()))
    }

    pub(crate) fn sections(&self) -> impl Iterator<Item = &Section<'a>> {
        self.sections.iter().filter(|section| !section.words.is_empty())
    }
}

impl fmt::Display for Firmware<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, fix] = self.version;
        match self.form {
            _ if self.is_placeholder() => {
                f.write_str("a placeholder, which only the model accepts")
            }
            Form::Linux => write!(f, "{major}.{minor}.{fix}, in Linux's form"),
            Form::OpenBsd => write!(f, "{major}.{minor}.{fix}, in OpenBSD's form"),
        }
    }
}

impl fmt::Debug for Firmware<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Firmware({self})")
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Firmware<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Firmware({}, {})", self.version, self.form);
    }
}
