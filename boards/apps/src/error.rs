//! Why an app gave up.

use core::fmt;

use barewire_common::SendError;

use crate::LEAST_MEMORY;

/// Why an app gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The card failed, and a restart did not help.
    Driver(barewire_common::Error),
    /// The board gave only this many bytes for the sockets.
    MemoryTooSmall(usize),
    /// `blast` could not send.
    Blast(SendError),
    /// `ttcp` could not finish its transfer.
    Ttcp(crate::ttcp::Failure),
    /// This many steps of `selftest` failed.
    Selftest(usize),
}

impl From<barewire_common::Error> for Error {
    fn from(error: barewire_common::Error) -> Self {
        Self::Driver(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Driver(error) => error.fmt(f),
            Self::MemoryTooSmall(given) => {
                write!(f, "socket memory of {given} bytes is too small: {LEAST_MEMORY} are enough")
            }
            Self::Ttcp(failure) => failure.fmt(f),
            Self::Selftest(failed) => write!(f, "the self-test failed in {failed} of its steps"),
            Self::Blast(error) => write!(f, "cannot blast: {error}"),
        }
    }
}

impl core::error::Error for Error {}
