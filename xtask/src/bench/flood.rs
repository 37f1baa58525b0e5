//! A flood of the smallest UDP echo requests, at a set rate, whatever comes back.

use std::net::UdpSocket;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::probe::{WARM_UP, check_echo, echo_client, set_option};
use crate::PrivateNetwork;

/// Frames per second that no guest keeps up with.
pub(super) const HEAVY: f64 = 512_000.0;
/// It fills a frame of 60 bytes.
const PAYLOAD: usize = 18;
/// Linux's `UDP_SEGMENT` cuts one write into datagrams, so the flood leaves the guest its core.
const UDP_SEGMENT: libc::c_int = 103;
const MOST_SEGMENTS: usize = 64;
/// Short, so that no burst alone fills a ring at a rate that the guest could bear.
const PAUSE: Duration = Duration::from_micros(20);

/// Frames per second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rates {
    /// The requests that the host sent to the tap, which drops what its queue cannot hold.
    pub(super) offered: f64,
    /// The requests that QEMU took from the tap, to give to the card or to drop.
    pub(super) taken: f64,
    /// The answers that reached the tap.
    pub(super) delivered: f64,
}

pub(super) struct Flood<'a> {
    network: &'a PrivateNetwork,
    socket: UdpSocket,
}

impl<'a> Flood<'a> {
    pub(super) fn new(network: &'a PrivateNetwork) -> Result<Self> {
        let guest = PrivateNetwork::GUEST.address();
        // Both sides then know each other's Ethernet address.
        check_echo(guest)?;
        let socket = echo_client(guest)?;
        set_option(&socket, libc::IPPROTO_UDP, UDP_SEGMENT, PAYLOAD as libc::c_int)
            .context("a flood needs UDP segmentation, which came with Linux 4.18")?;
        Ok(Self { network, socket })
    }

    /// As [`offer`](Self::offer), after a warm-up at the same rate.
    pub(super) fn warm(&self, rate: f64, length: Duration) -> Result<Rates> {
        self.offer(rate, WARM_UP)?;
        self.offer(rate, length)
    }

    /// Sends at `rate`, or as fast as the host can if that is less.
    pub(super) fn offer(&self, rate: f64, length: Duration) -> Result<Rates> {
        let counters =
            || anyhow::Ok((self.network.frames_to_guest()?, self.network.frames_from_guest()?));
        let (before, start, mut sent) = (counters()?, Instant::now(), 0);
        let requests = [0; PAYLOAD * MOST_SEGMENTS];
        while start.elapsed() < length {
            let due = (start.elapsed().as_secs_f64() * rate) as usize - sent;
            if due > 0 {
                sent += self.socket.send(&requests[..PAYLOAD * due.min(MOST_SEGMENTS)])? / PAYLOAD;
            }
            if due < MOST_SEGMENTS {
                thread::sleep(PAUSE);
            }
        }
        let (after, seconds) = (counters()?, start.elapsed().as_secs_f64());
        Ok(Rates {
            offered: sent as f64 / seconds,
            taken: (after.0 - before.0) as f64 / seconds,
            delivered: (after.1 - before.1) as f64 / seconds,
        })
    }
}
