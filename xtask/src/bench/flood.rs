//! A flood of the smallest datagrams to the guest's UDP echo, at a set rate.

use std::net::UdpSocket;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::probe::{WARM_UP, check_echo, set_option, stats};
use crate::{PrivateNetwork, Service};

/// It fills a frame of 60 bytes.
const PAYLOAD: usize = 18;
/// Linux's `UDP_SEGMENT` cuts one write into datagrams, so the flood leaves the guest its core.
const UDP_SEGMENT: libc::c_int = 103;
const MOST_SEGMENTS: usize = 64;
/// Short, so that no burst alone fills a ring at a rate that the guest could bear.
const PAUSE: Duration = Duration::from_micros(20);

/// What a guest does with a flood, and so what counts as delivered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    /// Its program reads each datagram, and counts it.
    Receive,
    /// It also answers, and the tap counts the answers.
    Echo,
}

/// Frames per second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rates {
    /// What the host sent to the tap, which drops what its queue cannot hold.
    pub(super) offered: f64,
    /// What QEMU took from the tap, to give to the card or to drop.
    pub(super) taken: f64,
    pub(super) delivered: f64,
}

pub(super) struct Flood<'a> {
    network: &'a PrivateNetwork,
    socket: UdpSocket,
    work: Work,
}

impl<'a> Flood<'a> {
    pub(super) fn new(network: &'a PrivateNetwork, work: Work) -> Result<Self> {
        let guest = PrivateNetwork::GUEST.address();
        // Both sides then know each other's Ethernet address.
        check_echo(guest)?;
        // Neither guest answers the source's port.
        let port = if work == Work::Receive { Service::Source.port() } else { 0 };
        let socket = UdpSocket::bind((PrivateNetwork::HOST.address(), port))?;
        socket.connect((guest, Service::UdpEcho.port()))?;
        set_option(&socket, libc::IPPROTO_UDP, UDP_SEGMENT, PAYLOAD as libc::c_int)
            .context("a flood needs UDP segmentation, which came with Linux 4.18")?;
        Ok(Self { network, socket, work })
    }

    /// As [`offer`](Self::offer), after a warm-up at the same rate.
    pub(super) fn warm(&self, rate: f64, length: Duration) -> Result<Rates> {
        self.offer(rate, WARM_UP)?;
        self.offer(rate, length)
    }

    /// Sends at `rate`, or as fast as the host can if that is less.
    pub(super) fn offer(&self, rate: f64, length: Duration) -> Result<Rates> {
        let (before, start, mut sent) = (self.counts()?, Instant::now(), 0);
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
        let offered = sent as f64 / start.elapsed().as_secs_f64();
        // What is still queued gets counted, so the time that it takes has to count too.
        check_echo(PrivateNetwork::GUEST.address())?;
        let (seconds, after) = (start.elapsed().as_secs_f64(), self.counts()?);
        Ok(Rates {
            offered,
            taken: (after.0 - before.0) as f64 / seconds,
            delivered: (after.1 - before.1) as f64 / seconds,
        })
    }

    /// The frames taken and delivered so far.
    fn counts(&self) -> Result<(u64, u64)> {
        let delivered = match self.work {
            Work::Echo => self.network.frames_from_guest()?,
            Work::Receive => stats(PrivateNetwork::GUEST.address())?["udp_received"]
                .as_u64()
                .context("/stats.json has no udp_received")?,
        };
        Ok((self.network.frames_to_guest()?, delivered))
    }
}
