//! The test under way.

use heapless::Vec;
use smoltcp::socket::tcp::Socket;
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::IpAddress;

use super::request::Request;
use super::stream::Stream;
use super::{Cookie, MAX_STREAMS, STEP_TIMEOUT};
use crate::server::{bulk, sink};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Parameters,
    Streams,
    /// Running, but `--omit` leaves this part out.
    Omitting,
    Running,
    Results,
    /// The client has written this many bytes, and some are still on their way.
    Draining(u64),
}

pub(super) struct Test {
    pub(super) cookie: Cookie,
    pub(super) client: IpAddress,
    pub(super) request: Request,
    pub(super) phase: Phase,
    /// When the phase must be over.
    pub(super) deadline: Option<Instant>,
    pub(super) streams: Vec<Stream, MAX_STREAMS>,
    /// How many of the streams the client knows to be open.
    pub(super) confirmed: usize,
    pub(super) started: Instant,
    /// When the client ended the test, or when its last byte came if that was later.
    pub(super) ended: Instant,
}

impl Test {
    pub(super) fn new(cookie: Cookie, client: IpAddress, now: Instant) -> Self {
        Self {
            cookie,
            client,
            request: Request::default(),
            phase: Phase::Parameters,
            deadline: Some(now + STEP_TIMEOUT),
            streams: Vec::new(),
            confirmed: 0,
            started: now,
            ended: now,
        }
    }

    /// Returns the stream's index, if one is wanted. A UDP stream has a `port`.
    pub(super) fn add_stream(&mut self, port: Option<u16>) -> Option<usize> {
        let index = self.streams.len();
        (index < self.request.streams()).then_some(())?;
        self.streams.push(Stream::new(port)).ok()?;
        self.confirmed += usize::from(port.is_none());
        Some(index)
    }

    pub(super) const fn sends(&self, index: usize) -> bool {
        index >= self.request.incoming
    }

    pub(super) const fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Omitting | Phase::Running)
    }

    /// The streams that are received, and those that are sent.
    pub(super) fn directions(&self) -> (&[Stream], &[Stream]) {
        self.streams.split_at(self.request.incoming)
    }

    /// The time that the figures cover.
    pub(super) fn counted_time(&self) -> Duration {
        self.ended - (self.started + self.request.omit).min(self.ended)
    }

    /// When the rate allows a stream to have sent `bytes`.
    pub(super) fn due(&self, bytes: u64) -> Instant {
        let micros = (u128::from(bytes) * 8_000_000).checked_div(self.request.rate.into());
        self.started + Duration::from_micros(micros.unwrap_or(0) as u64)
    }

    /// The bytes that the rate allows a stream to have sent by `now`.
    fn allowance(&self, now: Instant) -> u64 {
        let micros = u128::from((now - self.started).total_micros());
        match self.request.rate {
            0 => u64::MAX,
            rate => (micros * u128::from(rate) / 8_000_000).try_into().unwrap_or(u64::MAX),
        }
    }

    /// A stream that is sent queues at most `limit` bytes.
    pub(super) fn serve_tcp(
        &mut self,
        index: usize,
        socket: &mut Socket<'_>,
        now: Instant,
        limit: Option<usize>,
    ) {
        let mut moved = sink::discard(socket);
        if self.sends(index) {
            // The client waits for the rest of a block, or else for the stream's end.
            if matches!(self.phase, Phase::Results | Phase::Draining(_)) {
                socket.close();
            }
            let allowed = if self.is_running() { self.allowance(now) } else { 0 };
            let allowed = allowed.saturating_sub(self.streams[index].total.bytes);
            moved = bulk::queue(socket, allowed.min(bulk::room(socket, limit) as u64) as usize);
        }
        if moved > 0 {
            self.streams[index].total.bytes += moved as u64;
            self.ended = now;
        }
    }
}
