//! Why an app gave up.

use core::fmt;

use barewire_common::SendError;

/// Why an app gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The card failed, and a restart did not help.
    Driver(barewire_common::Error),
    /// The board gave too few bytes for the sockets.
    MemoryTooSmall {
        /// The bytes that it gave.
        given: usize,
        /// The bytes that would do.
        enough: usize,
    },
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
            Self::MemoryTooSmall { given, enough } => {
                write!(f, "socket memory of {given} bytes is too small: {enough} are enough")
            }
            Self::Ttcp(failure) => failure.fmt(f),
            Self::Selftest(failed) => write!(f, "the self-test failed in {failed} of its steps"),
            Self::Blast(error) => write!(f, "cannot blast: {error}"),
        }
    }
}

impl core::error::Error for Error {}
