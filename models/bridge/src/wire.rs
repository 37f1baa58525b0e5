//! The card's wire: a tap device or a datagram socket, one frame per read or write, unpaced.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use anyhow::{Context, Result};
use barewire_models::internals::Port;
use barewire_models::{Speed, Time};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::Capture;

const MIN_FRAME: usize = 60;
/// More than any tap device's MTU allows.
const MAX_FRAME: usize = 0x1_0100;
/// How long a full socket may hold the card up before a frame is lost. QEMU may be waiting for us.
const SEND_PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

pub(crate) struct Wire {
    pub(crate) device: OwnedFd,
    capture: Option<Capture>,
    capture_error: Option<io::Error>,
}

impl Wire {
    pub(crate) fn new(device: OwnedFd, capture: Option<Capture>) -> Result<Self> {
        rustix::io::ioctl_fionbio(&device, true)?;
        Ok(Self { device, capture, capture_error: None })
    }

    pub(crate) fn buffer() -> Vec<u8> {
        vec![0; MAX_FRAME]
    }

    /// Reads a frame if one is waiting, padded as a real sender's would be. Returns its length.
    pub(crate) fn receive(&mut self, buffer: &mut [u8]) -> Result<Option<usize>> {
        let length = match rustix::io::read(&self.device, &mut *buffer) {
            Ok(0) | Err(Errno::AGAIN | Errno::INTR | Errno::CONNRESET) => return Ok(None),
            outcome => outcome.context("cannot read from the wire")?,
        };
        let padded = length.max(MIN_FRAME);
        buffer[length..padded].fill(0);
        self.record(&buffer[..padded]);
        Ok(Some(padded))
    }

    fn record(&mut self, frame: &[u8]) {
        if let Some(Err(error)) = self.capture.as_mut().map(|capture| capture.record(frame)) {
            (self.capture, self.capture_error) = (None, Some(error));
        }
    }

    /// A capture that failed does not stop the card, but is reported in the end.
    pub(crate) fn finish(self) -> Result<()> {
        self.capture_error.map_or(Ok(()), Err).context("cannot write the capture")
    }
}

impl Port for Wire {
    /// Any other error is a wire that leads nowhere at present, such as a tap device that is down.
    fn send(&mut self, now: Time, frame: &[u8], intact: bool, _: Speed) -> Time {
        self.record(frame);
        while intact && rustix::io::write(&self.device, frame) == Err(Errno::AGAIN) {
            if poll(&mut [PollFd::new(&self.device, PollFlags::OUT)], Some(&SEND_PATIENCE)) != Ok(1)
            {
                break;
            }
        }
        now
    }

    fn occupancy(&self, _: usize, _: Speed) -> Duration {
        Duration::ZERO
    }
}
