//! One service's sockets, and who gets one when they run short.

use heapless::Vec;
use smoltcp::iface::{Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::socket::tcp::{CongestionControl, Socket, SocketBuffer, State};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::IpEndpoint;

use super::connection::{Connection, Context};
use super::{MAX_SOCKETS, Service};
use crate::server::memory::{Plan, take};
use crate::server::window::Limit;

const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// How long a client may go without sending a single segment, probes notwithstanding.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);

pub(in crate::server) fn new_socket<'a>(receive: &'a mut [u8], send: &'a mut [u8]) -> Socket<'a> {
    let mut socket = Socket::new(SocketBuffer::new(receive), SocketBuffer::new(send));
    socket.set_keep_alive(Some(KEEP_ALIVE));
    socket.set_timeout(Some(SILENCE_TIMEOUT));
    socket.set_congestion_control(CongestionControl::None);
    // One acknowledgement already covers all the frames of a poll.
    socket.set_ack_delay(None);
    socket
}

/// A service's figures in `/stats.json`.
#[derive(Clone, Copy)]
pub(in crate::server) struct Usage {
    pub(in crate::server) service: Service,
    pub(in crate::server) open: usize,
    pub(in crate::server) limit: usize,
    /// Connections that completed their handshake.
    pub(in crate::server) accepted: u64,
    /// Idle and half-open connections that gave way to a newcomer.
    pub(in crate::server) evicted: u64,
    /// SYNs left unanswered, for the client to repeat, because every client was busy.
    pub(in crate::server) deferred: u64,
}

pub(in crate::server) struct Pool<'a> {
    pub(in crate::server) sockets: SocketSet<'a>,
    /// `open` is brought up to date by [`serve`](Self::serve).
    pub(in crate::server) usage: Usage,
    /// The receive buffer of each socket.
    pub(in crate::server) window: usize,
    pub(in crate::server) window_limit: Limit,
    free: Vec<SocketHandle, MAX_SOCKETS>,
    taken: Vec<(SocketHandle, Connection), MAX_SOCKETS>,
}

impl<'a> Pool<'a> {
    pub(in crate::server) fn new(
        service: Service,
        plan: &Plan,
        storage: &'a mut [SocketStorage<'a>],
        bytes: &mut &'a mut [u8],
    ) -> Self {
        let count = plan.sockets(service);
        let (receive, send) = plan.buffers(service);
        let mut sockets = SocketSet::new(&mut storage[..count]);
        let free = (0..count).map(|_| {
            let mut socket = new_socket(take(bytes, receive), take(bytes, send));
            socket.set_nagle_enabled(service == Service::Source);
            sockets.add(socket)
        });
        let free = free.collect();
        let limit = count - 1;
        let usage = Usage { service, open: 0, limit, accepted: 0, evicted: 0, deferred: 0 };
        Self { sockets, usage, window: receive, window_limit: None, free, taken: Vec::new() }
    }

    #[inline]
    pub(in crate::server) fn serves(&self, port: u16) -> bool {
        self.usage.service.port() == port && self.usage.limit > 0
    }

    /// Whether no socket has anything to do, or a timer.
    pub(in crate::server) fn is_unused(&self) -> bool {
        self.taken.is_empty()
    }

    /// The clients that have lately moved data, or are about to.
    pub(in crate::server) fn busy_clients(&self, now: Instant) -> usize {
        self.taken.iter().filter(|(_, connection)| connection.is_busy(now)).count()
    }

    fn socket(&self, index: usize) -> &Socket<'a> {
        self.sockets.get(self.taken[index].0)
    }

    fn indices(&self) -> core::ops::Range<usize> {
        0..self.taken.len()
    }

    /// Gets a socket ready for a SYN from `client`, and returns whether smoltcp should see it.
    pub(in crate::server) fn admit(&mut self, now: Instant, client: IpEndpoint) -> bool {
        let is_same = |&index: &usize| self.socket(index).remote_endpoint() == Some(client);
        match self.indices().find(is_same) {
            Some(index) if self.taken[index].1.has_ended() => self.release(index),
            // A repeated SYN. The socket's own timer repeats the answer.
            Some(_) => return false,
            None => {}
        }
        // An earlier SYN was bad, or its client reset the handshake.
        if let Some(index) = self.indices().find(|&index| self.socket(index).is_listening()) {
            self.release(index);
        }
        let Some(handle) = self.make_room(now, client).then(|| self.take_free()).flatten() else {
            self.usage.deferred += 1;
            return false;
        };
        let port = self.usage.service.port();
        self.sockets.get_mut::<Socket>(handle).listen(port).expect("a free socket is closed");
        self.taken.push((handle, Connection::new(client, now))).is_ok()
    }

    /// Connects a socket from the service's own port for the download, if one is free.
    pub(in crate::server) fn dial(
        &mut self,
        now: Instant,
        interface: &mut Interface,
        server: IpEndpoint,
    ) {
        let Some(handle) = self.take_free() else { return };
        let (socket, port) = (self.sockets.get_mut::<Socket>(handle), self.usage.service.port());
        // The download reports a socket that stays closed.
        let _ = socket.connect(interface.context(), server, port);
        let _ = self.taken.push((handle, Connection::download(server, now)));
    }

    /// Whether an evicted client, or one that has left, holds the socket that the next needs.
    pub(in crate::server) fn needs_serving(&self) -> bool {
        self.free.is_empty()
            && self
                .indices()
                .any(|index| !self.socket(index).is_open() && !self.taken[index].1.has_ended())
    }

    /// Brings the open connections below the limit, unless all are busy.
    fn make_room(&mut self, now: Instant, newcomer: IpEndpoint) -> bool {
        let open = || self.indices().filter(|&index| self.socket(index).is_open());
        if open().count() < self.usage.limit {
            return true;
        }
        let is_half_open = |index| self.socket(index).state() == State::SynReceived;
        // One host's SYNs wait their turn, but cannot keep another host out.
        let may_go = |&index: &usize| {
            let connection = &self.taken[index].1;
            if is_half_open(index) {
                connection.is_idle(now) || connection.client.addr != newcomer.addr
            } else {
                connection.is_idle(now) && !connection.is_shaking_hands()
            }
        };
        let rank = |&index: &usize| (!is_half_open(index), self.taken[index].1.active);
        let Some(victim) = open().filter(may_go).min_by_key(rank) else { return false };

        if is_half_open(victim) {
            self.release(victim);
        } else {
            self.sockets.get_mut::<Socket>(self.taken[victim].0).abort();
        }
        self.usage.evicted += 1;
        true
    }

    /// Cuts the oldest TIME-WAIT short if it must.
    fn take_free(&mut self) -> Option<SocketHandle> {
        if self.free.is_empty() {
            let ended = self.indices().filter(|&index| self.taken[index].1.has_ended());
            self.release(ended.min_by_key(|&index| self.taken[index].1.active)?);
        }
        // smoltcp searches from the lowest handle.
        let (lowest, _) = self.free.iter().enumerate().min_by_key(|&(_, handle)| handle)?;
        Some(self.free.swap_remove(lowest))
    }

    /// Frees a socket without a word to its client.
    fn release(&mut self, index: usize) {
        let (handle, _) = self.taken.swap_remove(index);
        // Adding a socket anew ends its wait for a neighbour, and listening forgets its client.
        if let smoltcp::socket::Socket::Tcp(mut socket) = self.sockets.remove(handle) {
            socket.abort();
            socket.listen(self.usage.service.port()).expect("an aborted socket is closed");
            socket.close();
            self.free.push(self.sockets.add(socket)).expect("every socket has a place");
        }
    }

    /// Runs the service on each connection. The caller sends before it admits anyone, so a
    /// connection that has ended has had its chance to send a reset.
    pub(in crate::server) fn serve(&mut self, cx: &mut Context<'_>) {
        self.usage.open = 0;
        for index in self.indices().rev() {
            let (handle, connection) = &mut self.taken[index];
            let socket = self.sockets.get_mut::<Socket>(*handle);
            if connection.has_ended() {
                if socket.state() == State::Closed {
                    self.release(index);
                }
                continue;
            }
            let was_shaking_hands = connection.is_shaking_hands();
            connection.serve(self.usage.service, socket, cx);
            if !connection.is_shaking_hands() && !connection.has_ended() {
                self.usage.open += 1;
                self.usage.accepted += u64::from(was_shaking_hands);
            }
        }
    }
}
