//! A steady load between the host and a guest, and how much of it has got through.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::probe::{WARM_UP, connect};
use crate::tether::os_result;
use crate::{PrivateNetwork, Service};

const CHUNK: usize = 256 * 1024;
const LOOK_AT_TAP: Duration = Duration::from_millis(50);

pub(super) enum Traffic<'a> {
    /// The bytes that the guest has acknowledged, not those that the host has queued.
    ToGuest(Stream),
    /// The bytes that the host has read.
    FromGuest(Stream),
    /// The frames that have reached the tap.
    Frames(&'a PrivateNetwork),
}

pub(super) struct Stream {
    socket: TcpStream,
    chunk: Vec<u8>,
    moved: u64,
}

impl Stream {
    fn with(service: Service) -> Result<Self> {
        let socket = connect(PrivateNetwork::GUEST.address(), service)?;
        Ok(Self { socket, chunk: vec![0x5a; CHUNK], moved: 0 })
    }
}

impl Traffic<'_> {
    pub(super) fn to_sink() -> Result<Self> {
        Stream::with(Service::Sink).map(Self::ToGuest)
    }

    pub(super) fn from_source() -> Result<Self> {
        Stream::with(Service::Source).map(Self::FromGuest)
    }

    /// Does the host's part for a moment.
    pub(super) fn advance(&mut self) -> Result<()> {
        let (len, moved) = match self {
            Self::ToGuest(Stream { socket, chunk, moved }) => (socket.write(chunk), moved),
            Self::FromGuest(Stream { socket, chunk, moved }) => (socket.read(chunk), moved),
            Self::Frames(_) => {
                thread::sleep(LOOK_AT_TAP);
                return Ok(());
            }
        };
        let len = len.context("the stream stalled or broke")?;
        ensure!(len > 0, "the stream ended");
        *moved += len as u64;
        Ok(())
    }

    pub(super) fn total(&self) -> Result<u64> {
        match self {
            Self::ToGuest(stream) => Ok(stream.moved - unacknowledged(&stream.socket)?),
            Self::FromGuest(stream) => Ok(stream.moved),
            Self::Frames(network) => network.frames_from_guest(),
        }
    }

    /// By how much the total grows in a second, once warm.
    pub(super) fn rate(self, length: Duration) -> Result<f64> {
        self.rate_after(WARM_UP, length)
    }

    pub(super) fn rate_after(mut self, warm_up: Duration, length: Duration) -> Result<f64> {
        let mut go_on_for = |length| {
            let deadline = Instant::now() + length;
            while Instant::now() < deadline {
                self.advance()?;
            }
            anyhow::Ok((self.total()?, Instant::now()))
        };
        let (before, start) = go_on_for(warm_up)?;
        let (after, end) = go_on_for(length)?;
        ensure!(after > before, "nothing arrived");
        Ok((after - before) as f64 / (end - start).as_secs_f64())
    }
}

/// The bytes that were written to `socket`, and that its peer has yet to acknowledge.
pub(super) fn unacknowledged(socket: &TcpStream) -> Result<u64> {
    let mut queued: libc::c_int = 0;
    // SAFETY: the socket is open, and this request writes one `int`.
    os_result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::TIOCOUTQ, &raw mut queued) })?;
    Ok(queued.try_into()?)
}
