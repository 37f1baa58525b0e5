//! How the board's bytes are shared out among the sockets.

use smoltcp::iface::SocketStorage;
use smoltcp::socket::{raw, udp};

use super::datagrams::{MAX_PACKET, QUEUE_LEN};
use super::tcp::{MAX_SOCKETS, Service};
use super::{chargen, http, iperf3, merger, udp_port};
use crate::download::Url;

const KIB: usize = 1024;
/// The source throws away what it receives.
const SOURCE_RECEIVE_BUFFER: usize = KIB;
/// The most that these sockets get, so that the full plan fits boards with 16 MiB.
const ECHO_WINDOW: usize = 64 * KIB - 1;
const IPERF3_WINDOW: usize = 96 * KIB;
const IPERF3_SEND_BUFFER: usize = 64 * KIB;
/// UDP, and ping over each IP version.
const DATAGRAM_QUEUES: usize = 3;

/// With this many bytes of socket memory, the server has its full limits and speed.
pub const FULL_MEMORY: usize = Plan::CHOICES[0].bytes();
/// The fewest bytes of socket memory that are enough for every driver.
pub const LEAST_MEMORY: usize = Plan::CHOICES[Plan::CHOICES.len() - 1].bytes();

/// How many clients are served, and with what buffers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    clients: usize,
    /// The receive buffer of the sink, and the most that any other has.
    window: usize,
    send_buffer: usize,
    pub(super) datagram_queue: usize,
    /// Whether ttcp has the memory of the services that measure.
    pub(super) is_for_ttcp: bool,
}

impl Plan {
    /// Largest first. Each window is the largest that its TCP window scale can express.
    const CHOICES: [Self; 4] = [
        Self::new(16, 256 * KIB - 1, 256 * KIB, 128 * KIB),
        Self::new(8, 64 * KIB - 1, 64 * KIB, 64 * KIB),
        Self::new(4, 16 * KIB, 32 * KIB, 32 * KIB),
        Self::new(2, 8 * KIB, 16 * KIB, MAX_PACKET),
    ];

    const fn new(clients: usize, window: usize, send_buffer: usize, datagram_queue: usize) -> Self {
        Self { clients, window, send_buffer, datagram_queue, is_for_ttcp: false }
    }

    /// The largest plan that fits in `bytes`, with no TCP window above `ring_window`.
    pub(super) fn fit(bytes: usize, ring_window: usize) -> Option<Self> {
        let plans = Self::CHOICES.into_iter();
        plans
            .map(|plan| Self { window: plan.window.min(ring_window), ..plan })
            .find(|plan| plan.bytes() <= bytes)
    }

    /// One more than the clients: a newcomer needs a socket while an evicted client is told.
    pub(super) const fn sockets(&self, service: Service) -> usize {
        match service {
            Service::Http => 2 * self.clients + 1,
            Service::Sink | Service::Iperf3 if self.is_for_ttcp => 1,
            // Also a control connection, and a second client that is to be refused.
            Service::Iperf3 => self.iperf3_streams() + 3,
            _ => self.clients + 1,
        }
    }

    pub(super) const fn iperf3_streams(&self) -> usize {
        least(self.clients, iperf3::MAX_STREAMS)
    }

    /// What is left for ttcp, when the sink has no clients.
    pub(super) const fn ttcp_bytes(&self) -> usize {
        self.clients * self.window
    }

    /// More than a round brings would never be used.
    pub(super) const fn merger_bytes(&self) -> usize {
        least(self.window / 2, merger::MOST_BYTES)
    }

    /// The receive and send buffers of one socket.
    pub(super) const fn buffers(&self, service: Service) -> (usize, usize) {
        match service {
            Service::Echo => (least(self.window, ECHO_WINDOW), least(self.window, ECHO_WINDOW)),
            Service::Source => (SOURCE_RECEIVE_BUFFER, chargen::whole_periods(self.send_buffer)),
            Service::Sink => (self.window, Url::MAX_REQUEST),
            Service::Iperf3 => {
                (least(self.window, IPERF3_WINDOW), least(self.send_buffer / 2, IPERF3_SEND_BUFFER))
            }
            Service::Http => (http::MAX_REQUEST, http::SEND_BUFFER),
        }
    }

    const fn bytes(&self) -> usize {
        let mut total = DATAGRAM_QUEUES * self.datagram_queue + MAX_PACKET + udp_port::MEMORY;
        total += self.merger_bytes();
        let mut index = 0;
        while index < Service::ALL.len() {
            let (receive, send) = self.buffers(Service::ALL[index]);
            total += self.sockets(Service::ALL[index]) * (receive + send);
            index += 1;
        }
        total
    }
}

const fn least(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// Takes `len` bytes off the front of `bytes`, which a [`Plan`] has found long enough.
pub(super) fn take<'a>(bytes: &mut &'a mut [u8], len: usize) -> &'a mut [u8] {
    bytes.split_off_mut(..len).expect("the plan fits the memory")
}

/// smoltcp's bookkeeping, which must outlive the server that borrows it.
pub(crate) struct Tables<'a> {
    pub(super) tcp: [[SocketStorage<'a>; MAX_SOCKETS]; Service::ALL.len()],
    pub(super) dhcp: [SocketStorage<'a>; 1],
    pub(super) ttcp: [SocketStorage<'a>; 1],
    pub(super) datagrams: DatagramTables<'a>,
}

pub(super) struct DatagramTables<'a> {
    pub(super) sockets: [SocketStorage<'a>; DATAGRAM_QUEUES + 1],
    pub(super) measured: [udp::PacketMetadata; 1],
    pub(super) udp: [udp::PacketMetadata; QUEUE_LEN],
    pub(super) pings: [[raw::PacketMetadata; QUEUE_LEN]; 2],
}

impl Tables<'_> {
    pub(crate) const fn new() -> Self {
        Self {
            tcp: [const { [SocketStorage::EMPTY; _] }; _],
            dhcp: [SocketStorage::EMPTY],
            ttcp: [SocketStorage::EMPTY],
            datagrams: DatagramTables {
                measured: [udp::PacketMetadata::EMPTY],
                sockets: [SocketStorage::EMPTY; _],
                udp: [udp::PacketMetadata::EMPTY; _],
                pings: [[raw::PacketMetadata::EMPTY; _]; _],
            },
        }
    }
}
