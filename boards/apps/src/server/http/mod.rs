//! The status page and `/stats.json`: one request per connection.

mod request;

use core::fmt::{self, Write};

use smoltcp::socket::tcp::{Socket, State};
use smoltcp::time::{Duration, Instant};

use super::sink::discard;
use request::Answer;

/// The request line and headers. This is the receive buffer's size, and they are parsed there.
pub(super) const MAX_REQUEST: usize = 4096;
const MAX_STATS: usize = 6 * 1024;
/// Holds any response but the page, which is streamed.
pub(super) const SEND_BUFFER: usize = MAX_STATS + 2048;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) const PAGE: &str = concat!(
    include_str!("../../../page/index.html"),
    "<style>\n",
    include_str!("../../../page/style.css"),
    "</style>\n<script>\n",
    include_str!("../../../page/script.js"),
    "</script>\n",
);

const FIXED_HEADERS: &str = "Allow: GET, HEAD\r\n\
    Cache-Control: no-store\r\n\
    Connection: close\r\n\
    Content-Security-Policy: default-src 'none'; connect-src 'self'; img-src data:; \
    script-src 'unsafe-inline'; style-src 'unsafe-inline'\r\n\
    X-Content-Type-Options: nosniff\r\n";

/// Writes `/stats.json`.
pub(super) type Stats<'a> = &'a mut dyn FnMut(&mut dyn Write) -> fmt::Result;

pub(super) struct Exchange {
    started: Instant,
    phase: Phase,
}

enum Phase {
    /// This many bytes are known to be an incomplete request.
    Reading(usize),
    /// This much of the response is not yet in the socket.
    Writing(&'static [u8]),
}

impl Exchange {
    pub(super) const fn new(started: Instant) -> Self {
        Self { started, phase: Phase::Reading(0) }
    }

    /// Returns whether the response moved on. Part of a request is no progress, or a client could
    /// hold its socket by dripping bytes.
    pub(super) fn serve(
        &mut self,
        now: Instant,
        socket: &mut Socket<'_>,
        stats: Stats<'_>,
    ) -> bool {
        let queued = socket.send_queue();
        if let Phase::Reading(seen) = self.phase {
            self.read(now, socket, seen, stats);
        }
        if let Phase::Writing(rest) = &mut self.phase {
            // A client that is still sending must be able to finish, or it may never read.
            discard(socket);
            *rest = &rest[socket.send_slice(rest).unwrap_or(0)..];
            if rest.is_empty() {
                socket.close();
            }
        }
        if now >= self.started + EXCHANGE_TIMEOUT && socket.is_open() {
            socket.abort();
        }
        socket.send_queue() > queued
    }

    fn read(&mut self, now: Instant, socket: &mut Socket<'_>, seen: usize, stats: Stats<'_>) {
        let has_ended = socket.state() != State::Established;
        let received = socket.peek(MAX_REQUEST).unwrap_or_default();
        let answer = match (received.len() > seen).then(|| request::answer(received)).flatten() {
            Some(answer) => answer,
            None if has_ended && received.is_empty() => return self.phase = Phase::Writing(&[]),
            None if has_ended => request::CUT_SHORT,
            None if now >= self.started + REQUEST_TIMEOUT => request::TOO_SLOW,
            None => return self.phase = Phase::Reading(received.len()),
        };
        let wants_body = !received.trim_ascii_start().starts_with(b"HEAD ");
        // Writing fails only if the client has gone.
        self.phase = Phase::Writing(respond(socket, answer, wants_body, stats).unwrap_or_default());
    }
}

/// Queues the start of a response, and returns the rest.
fn respond(
    socket: &mut Socket<'_>,
    answer: Answer,
    wants_body: bool,
    stats: Stats<'_>,
) -> Result<&'static [u8], fmt::Error> {
    let mut head = |status, kind, len: usize| {
        write!(socket, "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len}\r\n")?;
        write!(socket, "{FIXED_HEADERS}\r\n")
    };
    let rest = match answer {
        Answer::Page => head("200 OK", "text/html; charset=utf-8", PAGE.len()).map(|()| PAGE)?,
        Answer::Refusal(refusal) => {
            head(refusal.status, "text/plain; charset=utf-8", refusal.reason.len())?;
            refusal.reason
        }
        Answer::Stats => {
            let mut json = heapless::String::<MAX_STATS>::new();
            if stats(&mut json).is_err() {
                return respond(socket, request::LONG_STATS, wants_body, stats);
            }
            head("200 OK", "application/json", json.len())?;
            if wants_body {
                socket.write_str(&json)?;
            }
            ""
        }
    };
    Ok(if wants_body { rest.as_bytes() } else { &[] })
}
