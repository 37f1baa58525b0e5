//! ttcp over UDP: a short datagram, the data, and then short datagrams again.

use smoltcp::time::{Duration, Instant};
use smoltcp::wire::IpEndpoint;

use super::{CONNECT_TIMEOUT, Ending};
use crate::server::Console;
use crate::server::udp_port::{Flow, Next};
use crate::ttcp::{
    END_MARKERS, Failure, MARKER_GAP_MILLIS, MARKER_LEN, Options, Tally, UDP_SILENCE_SECONDS,
};

const MARKER_GAP: Duration = Duration::from_millis(MARKER_GAP_MILLIS);
const SILENCE: Duration = Duration::from_secs(UDP_SILENCE_SECONDS);

pub(super) struct Transfer {
    options: Options,
    port: u16,
    /// The first transmitter heard. Others are ignored.
    peer: Option<IpEndpoint>,
    started: Option<Instant>,
    /// When the last datagram came or left, or else when the network was ready.
    active: Option<Instant>,
    end_markers: u32,
    tally: Tally,
}

impl Transfer {
    pub(super) fn new(options: Options, port: u16) -> Self {
        let tally = Tally::default();
        Self { options, port, peer: None, started: None, active: None, end_markers: 0, tally }
    }

    pub(super) fn serve(&mut self, now: Instant, console: Console<'_>) -> Ending {
        let quiet = now - *self.active.get_or_insert(now);
        let is_done = match self.options.transmit {
            Some(_) if quiet >= CONNECT_TIMEOUT => return Some(Err(Failure::NoAnswer)),
            Some(_) => self.end_markers == END_MARKERS,
            None => self.end_markers > 0 || (self.tally.calls > 0 && quiet >= SILENCE),
        };
        is_done.then(|| {
            self.tally.report(&self.options, console);
            Ok(())
        })
    }

    fn count(&mut self, now: Instant, len: usize) {
        self.tally.count(len);
        self.tally.micros = (now - *self.started.get_or_insert(now)).total_micros();
    }

    fn has_data_to_send(&self) -> bool {
        self.started.is_some() && self.options.goes_on(self.tally.calls, self.tally.micros)
    }
}

impl Flow for Transfer {
    fn port(&self) -> Option<u16> {
        self.active.and(Some(self.port))
    }

    fn receive(&mut self, now: Instant, from: IpEndpoint, payload: &[u8]) {
        let is_listening = self.options.transmit.is_none() && self.end_markers == 0;
        if !is_listening || *self.peer.get_or_insert(from) != from {
            return;
        }
        self.active = Some(now);
        match self.started {
            _ if payload.len() > MARKER_LEN => self.count(now, payload.len()),
            None => self.started = Some(now),
            Some(_) => self.end_markers += 1,
        }
    }

    fn next(&mut self, now: Instant, _: &mut [u8]) -> Next {
        let (Some(host), Some(active)) = (self.options.transmit, self.active) else {
            return Next::Nothing;
        };
        let receiver = IpEndpoint::new(host.into(), self.options.port);
        match self.end_markers {
            END_MARKERS => Next::Nothing,
            0 if self.has_data_to_send() => Next::Datagram(receiver, self.options.call_len()),
            // A round has one time, so only the next can tell how long the last datagrams took.
            0 if self.started.is_some() && now == active => Next::NothingUntil(now),
            1.. if now < active + MARKER_GAP => Next::NothingUntil(active + MARKER_GAP),
            _ => Next::Datagram(receiver, MARKER_LEN),
        }
    }

    fn sent(&mut self, now: Instant) {
        self.active = Some(now);
        match self.started {
            None => self.started = Some(now),
            Some(_) if self.has_data_to_send() => self.count(now, self.options.call_len()),
            Some(started) => {
                if self.end_markers == 0 {
                    self.tally.micros = (now - started).total_micros();
                }
                self.end_markers += 1;
            }
        }
    }
}
