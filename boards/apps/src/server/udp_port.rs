//! The UDP port of a ttcp or iperf3 measurement.
//!
//! Each datagram is handed over as it comes, so none is lost in a queue. Datagrams leave as the
//! echo's do, through a socket made for each.

use smoltcp::iface::{SocketHandle, SocketSet, SocketStorage};
use smoltcp::phy::Device;
use smoltcp::socket::udp::{PacketBuffer, PacketMetadata, Socket};
use smoltcp::time::Instant;
use smoltcp::wire::{IPV4_HEADER_LEN, IPV6_HEADER_LEN, IpAddress, IpEndpoint, UDP_HEADER_LEN};

use super::TRANSMIT_BUDGET;
use super::datagrams::{MAX_PACKET, Outcome, Sender, no_buffer};
use super::memory::take;
use crate::ttcp::fill;

/// The socket memory that the port needs.
pub(super) const MEMORY: usize = 2 * MAX_PACKET;

/// The longest payload that can be exchanged with `peer`. Only IPv4 has fragments.
pub(super) const fn longest_payload(peer: IpAddress, mtu: usize) -> usize {
    match peer {
        IpAddress::Ipv4(_) => MAX_PACKET - IPV4_HEADER_LEN - UDP_HEADER_LEN,
        IpAddress::Ipv6(_) => mtu - IPV6_HEADER_LEN - UDP_HEADER_LEN,
    }
}

/// What a flow sends next.
pub(super) enum Next {
    /// This many bytes, from the front of the buffer.
    Datagram(IpEndpoint, usize),
    NothingUntil(Instant),
    Nothing,
}

/// A measurement's use of the port.
pub(super) trait Flow {
    /// Its own port, while it needs one.
    fn port(&self) -> Option<u16>;

    fn receive(&mut self, now: Instant, from: IpEndpoint, payload: &[u8]);

    /// May write a header over the filler in `buffer`.
    fn next(&mut self, now: Instant, buffer: &mut [u8]) -> Next;

    /// The datagram that [`next`](Self::next) last named has left.
    fn sent(&mut self, now: Instant);
}

pub(super) struct UdpPort<'a> {
    socket: SocketHandle,
    port: Option<u16>,
    outgoing: &'a mut [u8],
}

impl<'a> UdpPort<'a> {
    /// `sockets` is the set that fragments are shown to.
    pub(super) fn new(
        sockets: &mut SocketSet<'a>,
        table: &'a mut [PacketMetadata],
        bytes: &mut &'a mut [u8],
    ) -> Self {
        let incoming = PacketBuffer::new(table, take(bytes, MAX_PACKET));
        let socket = sockets.add(Socket::new(incoming, no_buffer()));
        Self { socket, port: None, outgoing: take(bytes, MAX_PACKET) }
    }

    #[inline]
    pub(super) const fn is_open(&self) -> bool {
        self.port.is_some()
    }

    /// Opens or closes the port, as `flow` needs.
    pub(super) fn follow(&mut self, sockets: &mut SocketSet<'_>, flow: &dyn Flow) {
        if self.port == flow.port() {
            return;
        }
        self.port = flow.port();
        let socket = sockets.get_mut::<Socket>(self.socket);
        socket.close();
        if let Some(port) = self.port {
            socket.bind(port).expect("a closed socket binds to any port but 0");
            fill(self.outgoing);
        }
    }

    pub(super) fn deliver(&self, now: Instant, sockets: &mut SocketSet<'_>, flow: &mut dyn Flow) {
        if let Ok((payload, from)) = sockets.get_mut::<Socket>(self.socket).recv() {
            flow.receive(now, from.endpoint, payload);
        }
    }

    /// Sends what is due, and says when there is more to do.
    pub(super) fn transmit(
        &mut self,
        mut sender: Sender<'_, impl Device>,
        flow: &mut dyn Flow,
    ) -> Option<Instant> {
        let (now, port) = (sender.now, self.port?);
        let mut again = None;
        for _ in 0..TRANSMIT_BUDGET {
            let (to, len) = match flow.next(now, self.outgoing) {
                Next::Datagram(to, len) => (to, len),
                Next::NothingUntil(due) => return again.or(Some(due)),
                Next::Nothing => break,
            };
            if !sender.finish_fragments() || !sender.has_room() {
                return Some(now);
            }
            let mut table = [PacketMetadata::EMPTY];
            let outgoing = PacketBuffer::new(&mut table[..], &mut *self.outgoing);
            let mut socket = Socket::new(no_buffer(), outgoing);
            let is_queued = socket.bind(port).is_ok() && socket.send(len, to).is_ok();
            // An answer to ARP starts another round.
            if !is_queued || sender.send(&mut [SocketStorage::EMPTY], socket) != Outcome::Answered {
                break;
            }
            flow.sent(now);
            again = Some(now);
        }
        again
    }
}
