//! ttcp over TCP.

use smoltcp::iface::{Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::socket::tcp::{Socket, State};
use smoltcp::time::{Duration, Instant};

use super::{CONNECT_TIMEOUT, Ending};
use crate::server::tcp::new_socket;
use crate::server::{Console, bulk, sink};
use crate::ttcp::{Failure, Options, Tally};

/// A transmitter throws away what it receives.
const TRANSMITTERS_RECEIVE_BUFFER: usize = 256;
/// How long the peer has to close its side, after the report.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
enum Phase {
    Idle,
    Opening,
    Moving,
    /// All data is queued.
    Flushing,
    Closing,
}

pub(super) struct Transfer<'a> {
    pub(super) port: u16,
    pub(super) sockets: SocketSet<'a>,
    socket: SocketHandle,
    options: Options,
    phase: Phase,
    /// When the phase began; for `Flushing`, when `Moving` did.
    since: Instant,
    tally: Tally,
}

impl<'a> Transfer<'a> {
    pub(super) fn new(
        options: Options,
        port: u16,
        storage: &'a mut [SocketStorage<'a>],
        buffer: &'a mut [u8],
    ) -> Self {
        let split = match options.transmit {
            Some(_) => TRANSMITTERS_RECEIVE_BUFFER,
            None => buffer.len(),
        };
        let (receive, send) = buffer.split_at_mut(split);
        let mut socket = new_socket(receive, send);
        socket.set_nagle_enabled(!options.nodelay);
        let mut sockets = SocketSet::new(storage);
        let socket = sockets.add(socket);
        let (phase, since, tally) = (Phase::Idle, Instant::ZERO, Tally::default());
        Self { port, sockets, socket, options, phase, since, tally }
    }

    fn socket(&mut self) -> &mut Socket<'a> {
        self.sockets.get_mut(self.socket)
    }

    fn enter(&mut self, phase: Phase, now: Instant) {
        (self.phase, self.since) = (phase, now);
    }

    pub(super) fn serve(
        &mut self,
        now: Instant,
        interface: &mut Interface,
        limit: Option<usize>,
        console: Console<'_>,
    ) -> Ending {
        let step = match self.phase {
            Phase::Idle => self.open(now, interface),
            Phase::Opening => self.await_peer(now, console),
            Phase::Moving | Phase::Flushing => self.move_data(now, limit, console),
            Phase::Closing => {
                sink::discard(self.socket());
                let is_over = !self.socket().is_open() || now >= self.since + CLOSE_TIMEOUT;
                return is_over.then_some(Ok(()));
            }
        };
        step.is_err().then_some(step)
    }

    fn open(&mut self, now: Instant, interface: &mut Interface) -> Result<(), Failure> {
        self.enter(Phase::Opening, now);
        let (own, Options { transmit, port, .. }) = (self.port, self.options);
        let Some(host) = transmit else {
            self.socket().listen(own).expect("a closed socket listens on any port but 0");
            return Ok(());
        };
        let receiver = smoltcp::wire::IpEndpoint::new(host.into(), port);
        self.socket().connect(interface.context(), receiver, own).or(Err(Failure::NoAnswer))
    }

    fn await_peer(&mut self, now: Instant, console: Console<'_>) -> Result<(), Failure> {
        let transmits = self.options.transmit.is_some();
        match self.socket().state() {
            State::SynSent if now >= self.since + CONNECT_TIMEOUT => return Err(Failure::NoAnswer),
            State::SynSent | State::Listen | State::SynReceived => {}
            State::Closed if transmits => return Err(Failure::Refused),
            // A handshake came to nothing.
            State::Closed => self.enter(Phase::Idle, now),
            _ => {
                match self.socket().remote_endpoint().filter(|_| !transmits) {
                    Some(peer) => console(format_args!("ttcp-r: accept from {}", peer.addr)),
                    None => console(format_args!("ttcp-t: connect")),
                }
                bulk::prepare(self.socket());
                self.enter(Phase::Moving, now);
            }
        }
        Ok(())
    }

    fn move_data(
        &mut self,
        now: Instant,
        limit: Option<usize>,
        console: Console<'_>,
    ) -> Result<(), Failure> {
        self.tally.micros = (now - self.since).total_micros();
        let is_done = match self.options.transmit {
            Some(_) => self.write(limit),
            None => self.read(),
        };
        if self.socket().state() == State::Closed {
            let unsent = self.socket().send_queue() as u64;
            return Err(Failure::CutShort(self.tally.bytes - unsent));
        }
        if is_done {
            self.tally.report(&self.options, console);
            self.socket().close();
            self.enter(Phase::Closing, now);
        }
        Ok(())
    }

    /// Returns whether the transmitter has closed.
    fn read(&mut self) -> bool {
        let buflen = self.options.buflen;
        let read = |bytes: &mut [u8]| (bytes.len().min(buflen), bytes.len().min(buflen));
        while let Ok(len @ 1..) = self.socket().recv(read) {
            self.tally.count(len);
        }
        !self.socket().may_recv()
    }

    /// Returns whether everything has been acknowledged.
    fn write(&mut self, limit: Option<usize>) -> bool {
        sink::discard(self.socket());
        let buflen = self.options.buflen as u64;
        let mut room = bulk::room(self.socket(), limit) as u64;
        while matches!(self.phase, Phase::Moving) {
            // A call lasts until its whole buffer is queued.
            let unwritten = self.tally.calls * buflen - self.tally.bytes;
            if unwritten > 0 {
                let queued = bulk::queue(self.socket(), unwritten.min(room) as usize) as u64;
                self.tally.bytes += queued;
                room -= queued;
                if queued < unwritten {
                    break;
                }
            } else if self.options.goes_on(self.tally.calls, self.tally.micros) {
                self.tally.calls += 1;
            } else {
                self.phase = Phase::Flushing;
                self.socket().set_nagle_enabled(false);
            }
        }
        matches!(self.phase, Phase::Flushing) && self.socket().send_queue() == 0
    }
}
