//! Why a card that has a driver cannot be used.

use core::fmt;

use barewire_common::Error;
use rtl8169::Revision;
use tigon2::FirmwareError;

pub(crate) enum Refusal {
    Driver(Error),
    NoWindow,
    Firmware(FirmwareError),
    UnknownRealtek(Error),
    LikeNothing,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Driver(error)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Driver(error) => error.fmt(f),
            Self::NoWindow => f.write_str("firmware gave the card no usable memory address"),
            Self::Firmware(error) => write!(f, "{error}; build the image with --firmware"),
            Self::UnknownRealtek(error) => {
                write!(f, "{error}; a setting such as like=8168H tries it as that chip")
            }
            Self::LikeNothing => {
                f.write_str("like= names none of these chips")?;
                let marks = core::iter::once(':').chain(core::iter::repeat(','));
                let mut chips = marks.zip(Revision::ALL);
                chips.try_for_each(|(mark, chip)| write!(f, "{mark} {}", chip.name()))
            }
        }
    }
}
