//! ttcp's options and report. The Linux guest's ttcp shares them.

mod options;
mod report;

use core::fmt;

pub use options::Options;
pub use report::{Format, Tally};

/// Over UDP, a datagram of at most this length marks the start or the end.
pub const MARKER_LEN: usize = 4;
/// How often the end is marked, since a receiver that has fallen behind drops datagrams.
pub const END_MARKERS: u32 = 5;
/// The pause after each end marker, in milliseconds.
pub const MARKER_GAP_MILLIS: u64 = 20;
/// A UDP receiver that has begun ends after this long without a datagram.
pub const UDP_SILENCE_SECONDS: u64 = 2;
/// How long a transmitter waits for its receiver's first answer.
pub const CONNECT_SECONDS: u64 = 10;

/// Fills `buffer` with ttcp's data: the printable ASCII characters, again and again.
pub fn fill(buffer: &mut [u8]) {
    const PRINTABLE: usize = 95;
    let ring: [u8; PRINTABLE] = core::array::from_fn(|index| b' ' + index as u8);
    for piece in buffer.chunks_mut(PRINTABLE) {
        piece.copy_from_slice(&ring[..piece.len()]);
    }
}

/// Why a transfer failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The receiver's host has nothing on that port.
    Refused,
    /// The receiver's host is silent, or there is no route to it.
    NoAnswer,
    /// The connection was reset or timed out after this many bytes.
    CutShort(u64),
    /// `buflen=` passes this, the longest datagram that can be sent.
    DatagramTooLong(usize),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused => f.write_str("ttcp: connection refused; start the receiver first"),
            Self::NoAnswer => f.write_str("ttcp: no answer from the receiver, or no route to it"),
            Self::CutShort(bytes) => write!(f, "ttcp: the connection broke after {bytes} bytes"),
            Self::DatagramTooLong(most) => {
                write!(f, "ttcp: buflen is too long: a datagram can have {most} bytes")
            }
        }
    }
}
