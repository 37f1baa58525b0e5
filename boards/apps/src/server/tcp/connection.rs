//! One client, from its SYN until its socket is free again.

use smoltcp::socket::tcp::{Socket, State};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::IpEndpoint;

use super::Service;
use crate::server::chargen::Source;
use crate::server::download::Download;
use crate::server::iperf3::{self, Iperf3};
use crate::server::sink::{self, Sink};
use crate::server::{Console, echo, http};

/// How long the fragments of a SYN may take to come.
const LISTEN_TIMEOUT: Duration = Duration::from_secs(1);
/// The client may count itself connected, and be cut off for a while. It keeps nobody out.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);
/// A client may be evicted once it has been idle this long. That is less than the second after
/// which a newcomer repeats its SYN.
const EVICTABLE_AFTER: Duration = Duration::from_millis(500);
/// A client that has been quiet this long no longer has a share of the receive ring.
const BUSY_FOR: Duration = Duration::from_millis(500);

/// What a service may use besides its socket.
pub(in crate::server) struct Context<'a> {
    pub(in crate::server) now: Instant,
    pub(in crate::server) console: Console<'a>,
    pub(in crate::server) stats: http::Stats<'a>,
    pub(in crate::server) iperf3: &'a mut Iperf3,
    pub(in crate::server) download: Option<&'a mut Download>,
    /// The bytes that each source may have queued. `None` while the transmit ring is full:
    /// smoltcp favours its first socket, which must run dry for the next to get a turn.
    pub(in crate::server) source_limit: Option<usize>,
}

enum Session {
    Handshake,
    Http(http::Exchange),
    Sink(Sink),
    Download,
    Echo,
    Source(Source),
    Iperf3(iperf3::Client),
    /// The service has seen the socket close.
    Ended,
}

pub(super) struct Connection {
    pub(super) client: IpEndpoint,
    session: Session,
    /// When the client last made progress.
    pub(super) active: Instant,
}

impl Connection {
    pub(super) const fn new(client: IpEndpoint, now: Instant) -> Self {
        Self { client, session: Session::Handshake, active: now }
    }

    pub(super) const fn download(server: IpEndpoint, now: Instant) -> Self {
        Self { client: server, session: Session::Download, active: now }
    }

    pub(super) const fn is_shaking_hands(&self) -> bool {
        matches!(self.session, Session::Handshake)
    }

    pub(super) const fn has_ended(&self) -> bool {
        matches!(self.session, Session::Ended)
    }

    /// A download has time limits of its own.
    pub(super) fn is_idle(&self, now: Instant) -> bool {
        now >= self.active + EVICTABLE_AFTER && !matches!(self.session, Session::Download)
    }

    pub(super) fn is_busy(&self, now: Instant) -> bool {
        !self.has_ended() && now < self.active + BUSY_FOR
    }

    pub(super) fn serve(
        &mut self,
        service: Service,
        socket: &mut Socket<'_>,
        cx: &mut Context<'_>,
    ) {
        let now = cx.now;
        if self.is_shaking_hands() {
            match socket.state() {
                State::Listen if now >= self.active + LISTEN_TIMEOUT => socket.abort(),
                State::SynReceived if now >= self.active + HANDSHAKE_TIMEOUT => socket.abort(),
                State::Listen | State::SynReceived => {}
                // A reset can follow the handshake and some data before the service looks.
                State::Closed if !socket.can_recv() => {}
                _ => self.begin(service, socket, now),
            }
        }
        let progressed = match &mut self.session {
            Session::Handshake | Session::Ended => false,
            Session::Http(exchange) => exchange.serve(now, socket, cx.stats),
            Session::Sink(sink) => sink.serve(now, socket, cx.console),
            Session::Download => {
                cx.download.as_mut().is_some_and(|it| it.serve(now, socket, cx.console))
            }
            Session::Iperf3(client) => client.serve(socket, cx),
            Session::Echo => echo::serve(socket),
            Session::Source(source) => {
                sink::discard(socket);
                source.refill(socket, cx.source_limit)
            }
        };
        if progressed {
            self.active = now;
        }
        if !socket.is_open() {
            self.session = Session::Ended;
        }
    }

    fn begin(&mut self, service: Service, socket: &Socket<'_>, now: Instant) {
        self.client = socket.remote_endpoint().unwrap_or(self.client);
        self.active = now;
        self.session = match service {
            Service::Http => Session::Http(http::Exchange::new(now)),
            Service::Sink => Session::Sink(Sink::new(self.client, now)),
            Service::Iperf3 => Session::Iperf3(iperf3::Client::new(self.client.addr, now)),
            Service::Echo => Session::Echo,
            Service::Source => Session::Source(Source::default()),
        };
    }
}
