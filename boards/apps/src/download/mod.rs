//! An HTTP download, without its socket. The Linux guest's client shares this.

mod reply;
mod url;

use core::fmt;

pub use reply::Head;
pub use url::Url;

use crate::ttcp::{Format, Tally};

/// How long a client waits for its server to accept it.
pub const CONNECT_SECONDS: u64 = 10;
/// How long a server may keep a client waiting once it has connected.
pub const STALL_SECONDS: u64 = 60;

/// A download's last line, from the bytes of its body and the time that they took.
pub struct Report(pub Result<Tally, Failure>);

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Ok(tally) => write!(f, "download: {}", tally.summary(Format::default())),
            Err(failure) => write!(f, "download failed: {failure}"),
        }
    }
}

/// Why a download failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The host has nothing on that port.
    Refused,
    /// The host is silent, or there is no route to it.
    NoAnswer,
    /// The connection ended before the reply's blank line.
    NoReply,
    /// What came is no HTTP/1 reply.
    NotHttp,
    /// The head passes [`Head::MAX_LEN`], or has too many headers.
    LongHead,
    /// The reply has this status, and not 200.
    Status(u16),
    /// `Content-Length` is no number, or there are two that differ.
    BadLength,
    /// The body has a transfer encoding, which no reply to HTTP/1.0 may have.
    Encoded,
    /// The connection ended after this many bytes of an unfinished body.
    CutShort(u64),
    /// The server kept the head, or the body's next byte, for [`STALL_SECONDS`].
    Stalled,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "connection refused",
            Self::NoAnswer => "no answer from the server, or no route to it",
            Self::NoReply => "the connection ended before the reply's head did",
            Self::NotHttp => "the reply is not HTTP/1",
            Self::LongHead => "the reply's head passes 4096 bytes or 64 headers",
            Self::BadLength => "the reply has a bad Content-Length",
            Self::Encoded => "the reply has a Transfer-Encoding",
            Self::Status(status) => return write!(f, "the reply has status {status}, not 200"),
            Self::Stalled => return write!(f, "the server kept us waiting for {STALL_SECONDS} s"),
            Self::CutShort(bytes) => return write!(f, "the body broke off after {bytes} bytes"),
        })
    }
}
