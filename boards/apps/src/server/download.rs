//! The client that `download=` starts. It borrows one of the sink's sockets, and so has the same
//! window and the same receive path.

use core::fmt::Write;
use core::net::SocketAddrV4;

use smoltcp::socket::tcp::{Socket, State};
use smoltcp::time::{Duration, Instant};

use super::{Console, sink};
use crate::download::{CONNECT_SECONDS, Failure, Head, Report, STALL_SECONDS, Url};
use crate::ttcp::Tally;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(CONNECT_SECONDS);
/// A server that says nothing still answers keep-alives, so the socket never times out.
const STALL_TIMEOUT: Duration = Duration::from_secs(STALL_SECONDS);

#[derive(Clone, Copy)]
enum Phase {
    Idle,
    Connecting,
    Asking,
    Receiving(Head),
    Ended,
}

pub(super) struct Download {
    url: Url,
    phase: Phase,
    /// When the phase began.
    since: Instant,
    /// When the body last grew.
    fed: Instant,
    /// The bytes after the head.
    received: u64,
}

impl Download {
    pub(super) const fn new(url: Url) -> Self {
        Self { url, phase: Phase::Idle, since: Instant::ZERO, fed: Instant::ZERO, received: 0 }
    }

    /// Whom to connect to, until a socket has been found for it.
    pub(super) fn wanted_server(&self) -> Option<SocketAddrV4> {
        matches!(self.phase, Phase::Idle).then_some(self.url.server)
    }

    /// Returns whether anything came.
    pub(super) fn serve(
        &mut self,
        now: Instant,
        socket: &mut Socket<'_>,
        console: Console<'_>,
    ) -> bool {
        let has_data = socket.can_recv();
        if let Some(outcome) = self.advance(now, socket).transpose() {
            let micros = (now - self.since).total_micros();
            let report = Report(outcome.map(|bytes| Tally { bytes, calls: 0, micros }));
            console(format_args!("{report}"));
            if outcome.is_ok() {
                socket.close()
            } else {
                socket.abort()
            }
            self.phase = Phase::Ended;
        }
        has_data
    }

    /// Returns the body's length when it is whole.
    fn advance(&mut self, now: Instant, socket: &mut Socket<'_>) -> Result<Option<u64>, Failure> {
        loop {
            let has_stalled = now >= self.since.max(self.fed) + STALL_TIMEOUT;
            self.phase = match self.phase {
                Phase::Idle => Phase::Connecting,
                Phase::Connecting => match socket.state() {
                    State::SynSent if now < self.since + CONNECT_TIMEOUT => return Ok(None),
                    State::SynSent => return Err(Failure::NoAnswer),
                    State::Closed => return Err(Failure::Refused),
                    _ => {
                        write!(socket, "{}", self.url.request()).or(Err(Failure::NoReply))?;
                        Phase::Asking
                    }
                },
                Phase::Asking => match take_head(socket)? {
                    Some(head) => Phase::Receiving(head),
                    None if has_stalled => return Err(Failure::Stalled),
                    None => return Ok(None),
                },
                Phase::Receiving(_) if has_stalled && !socket.can_recv() => {
                    return Err(Failure::Stalled);
                }
                Phase::Receiving(head) => return self.take_body(now, head, socket),
                Phase::Ended => {
                    sink::discard(socket);
                    return Ok(None);
                }
            };
            self.since = now;
        }
    }

    fn take_body(
        &mut self,
        now: Instant,
        head: Head,
        socket: &mut Socket<'_>,
    ) -> Result<Option<u64>, Failure> {
        if socket.can_recv() {
            self.fed = now;
        }
        self.received += sink::discard(socket) as u64;
        match head.whole_body(self.received, socket.state() == State::CloseWait) {
            None if !socket.may_recv() => Err(Failure::CutShort(self.received)),
            len => Ok(len),
        }
    }
}

/// A fresh socket's buffer fills from its start, so the head lies there in one piece.
fn take_head(socket: &mut Socket<'_>) -> Result<Option<Head>, Failure> {
    let read = |received: &mut [u8]| match Head::parse(received) {
        Ok(Some(head)) => (head.len, Ok(Some(head))),
        other => (0, other),
    };
    match socket.recv(read).or(Err(Failure::NoReply))?? {
        None if socket.state() != State::Established => Err(Failure::NoReply),
        head => Ok(head),
    }
}
