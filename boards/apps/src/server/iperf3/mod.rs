//! An iperf3 server.
//!
//! Every connection begins with a cookie. With no test under way, it becomes the [`control`]
//! connection of a new one; with that test's cookie, one of its [`stream`]s; otherwise it is refused.

mod control;
mod message;
mod request;
mod results;
mod stream;
mod test;
mod udp;

use core::fmt;

use smoltcp::socket::tcp::Socket;
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::IpAddress;

use super::tcp::Context;
use super::{Console, bulk, sink};
use message::Refusal;
use test::Test;

pub(super) const PORT: u16 = 5201;
/// The most streams of one test, in both directions together.
pub(super) const MAX_STREAMS: usize = 8;
/// How long a client may take over any step but the measurement.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);

/// 36 characters and a NUL.
type Cookie = [u8; 37];

/// What the server's connections share.
pub(super) struct Iperf3 {
    test: Option<Test>,
    /// Counts the tests, so that a stream can tell when its own is over.
    serial: u32,
    limits: Limits,
}

#[derive(Clone, Copy)]
struct Limits {
    streams: usize,
    mtu: usize,
}

impl Iperf3 {
    pub(super) const fn new(streams: usize, mtu: usize) -> Self {
        Self { test: None, serial: 0, limits: Limits { streams, mtu } }
    }

    /// The TCP streams that are being received, and those that are being sent.
    pub(super) fn tcp_streams(&self) -> (usize, usize) {
        let request = self.test.as_ref().map(|test| &test.request).filter(|request| !request.udp);
        request.map_or((0, 0), |request| (request.incoming, request.outgoing))
    }

    /// Whether streams are being sent over TCP at a set rate, and so need rounds without frames.
    pub(super) fn is_pacing(&self) -> bool {
        self.tcp_streams().1 > 0 && self.test.as_ref().is_some_and(|test| test.request.rate > 0)
    }

    fn test(&mut self, serial: u32) -> Option<&mut Test> {
        self.test.as_mut().filter(|_| serial == self.serial)
    }
}

enum Role {
    /// The cookie has not come.
    Stranger,
    Control {
        serial: u32,
    },
    Stream {
        serial: u32,
        index: usize,
    },
    /// The client is expected to close.
    Leaving,
}

/// One connection to the port.
pub(super) struct Client {
    address: IpAddress,
    role: Role,
    /// For a connection that is part of no test.
    deadline: Instant,
}

impl Client {
    pub(super) fn new(address: IpAddress, now: Instant) -> Self {
        Self { address, role: Role::Stranger, deadline: now + STEP_TIMEOUT }
    }

    /// Returns whether the connection is part of a test, and so must not be evicted.
    pub(super) fn serve(&mut self, socket: &mut Socket<'_>, cx: &mut Context<'_>) -> bool {
        if matches!(self.role, Role::Stranger) {
            self.greet(socket, cx);
        }
        let goes_on = match self.role {
            Role::Stranger => return false,
            Role::Leaving => return self.leave(socket, cx.now),
            Role::Control { serial } => {
                let limits = cx.iperf3.limits;
                let test = cx.iperf3.test(serial).expect("only its control connection ends a test");
                let step = control::serve(test, socket, cx.now, limits, cx.console);
                if let Err(refusal) = step {
                    self.refuse(refusal, socket, cx.console);
                }
                let goes_on = step == Ok(true);
                if !goes_on {
                    cx.iperf3.test = None;
                }
                goes_on
            }
            Role::Stream { serial, index } => {
                let test = cx.iperf3.test(serial);
                test.map(|test| test.serve_tcp(index, socket, cx.now, cx.source_limit)).is_some()
            }
        };
        if !goes_on {
            (self.role, self.deadline) = (Role::Leaving, cx.now + STEP_TIMEOUT);
        }
        goes_on
    }

    fn greet(&mut self, socket: &mut Socket<'_>, cx: &mut Context<'_>) {
        let mut cookie: Cookie = [0; _];
        if socket.recv_queue() >= cookie.len() {
            let _ = socket.recv_slice(&mut cookie);
        } else if socket.may_recv() && cx.now < self.deadline {
            return;
        }
        self.role = self.role_for(cookie, socket, cx).unwrap_or_else(|refusal| {
            self.refuse(refusal, socket, cx.console);
            self.deadline = cx.now + STEP_TIMEOUT;
            Role::Leaving
        });
    }

    fn role_for(
        &self,
        cookie: Cookie,
        socket: &mut Socket<'_>,
        cx: &mut Context<'_>,
    ) -> Result<Role, Refusal> {
        if !matches!(&cookie, [text @ .., 0] if text.iter().all(u8::is_ascii_graphic)) {
            return Err(Refusal::Cookie);
        }
        let server = &mut *cx.iperf3;
        let Some(test) = &mut server.test else {
            server.serial = server.serial.wrapping_add(1);
            server.test = Some(Test::new(cookie, self.address, cx.now));
            socket.set_nagle_enabled(false);
            message::send_state(socket, message::PARAM_EXCHANGE);
            return Ok(Role::Control { serial: server.serial });
        };
        let is_wanted = test.cookie == cookie && !test.request.udp;
        let index = is_wanted.then(|| test.add_stream(None)).flatten().ok_or(Refusal::Busy)?;
        if test.sends(index) {
            socket.set_nagle_enabled(!test.request.nodelay);
            bulk::prepare(socket);
        }
        Ok(Role::Stream { serial: server.serial, index })
    }

    fn refuse(&self, refusal: Refusal, socket: &mut Socket<'_>, console: Console<'_>) {
        console(format_args!("iperf3: refused {}: {refusal}", self.address));
        refusal.send(socket);
        socket.close();
    }

    /// The client closes first, or it would take a stream's end for an error.
    fn leave(&self, socket: &mut Socket<'_>, now: Instant) -> bool {
        sink::discard(socket);
        if now >= self.deadline {
            socket.abort();
        } else if !socket.may_recv() {
            socket.close();
        }
        false
    }
}

/// Microseconds, shown as seconds.
struct Seconds(u64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:06}", self.0 / 1_000_000, self.0 % 1_000_000)
    }
}
