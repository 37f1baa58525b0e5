//! UDP echo and ping.
//!
//! Requests wait in their sockets. Each reply leaves through a socket made for it alone, because:
//! - smoltcp has one fragmentation buffer, which a second long datagram would overwrite;
//! - a reply to a host that never answers ARP would block a lasting socket for ever.
//!
//! Pings use raw sockets: smoltcp sums a fragmented ICMP reply over stale bytes of that buffer.

use core::net::Ipv4Addr;

use smoltcp::iface::{Interface, PollResult, SocketHandle, SocketSet, SocketStorage};
use smoltcp::phy::Device;
use smoltcp::socket::{AnySocket, raw, udp};
use smoltcp::storage::{PacketBuffer, PacketMetadata};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::{IpAddress, IpCidr, IpProtocol, IpVersion};

use super::memory::{DatagramTables, take};
use super::ping;
use super::tcp::Service;
use super::udp_port::UdpPort;

/// The size of smoltcp's fragmentation buffer, as this crate's features set it.
pub(super) const MAX_PACKET: usize = 16 * 1024;
/// The requests that can wait in each queue.
pub(super) const QUEUE_LEN: usize = 64;
pub(super) const ECHO_PORT: u16 = Service::Echo.port();
/// Port 0 cannot be answered, and the other two would answer back for ever.
pub(super) const UNANSWERED_PORTS: [u16; 3] = [0, ECHO_PORT, Service::Source.port()];

pub(super) struct Datagrams<'a> {
    pub(super) sockets: SocketSet<'a>,
    pub(super) measured: UdpPort<'a>,
    /// The datagrams that the echo has read, answered or not.
    pub(super) udp_received: u64,
    /// smoltcp has been shown the sockets since their queues were last found empty.
    pub(super) may_hold_requests: bool,
    queues: [Queue; 3],
    reply: &'a mut [u8],
}

struct Queue {
    socket: SocketHandle,
    is_udp: bool,
    patience: Patience,
}

/// What became of the oldest request.
#[derive(PartialEq, Eq)]
pub(super) enum Outcome {
    Answered,
    Ignored,
    /// The client's Ethernet address is not known. smoltcp has asked for it.
    Unresolved,
}

impl<'a> Datagrams<'a> {
    pub(super) fn new(
        tables: &'a mut DatagramTables<'a>,
        queue_bytes: usize,
        bytes: &mut &'a mut [u8],
    ) -> Self {
        let mut sockets = SocketSet::new(&mut tables.sockets[..]);
        // It comes first, so that ttcp can have the echo's port.
        let measured = UdpPort::new(&mut sockets, &mut tables.measured, bytes);
        let queue = |socket, is_udp| Queue { socket, is_udp, patience: Patience::new() };

        let requests = PacketBuffer::new(&mut tables.udp[..], take(bytes, queue_bytes));
        let echo = queue(sockets.add(echo_socket(requests, no_buffer())), true);

        let mut pings = |version, protocol, table: &'a mut [_]| {
            let requests = PacketBuffer::new(table, take(bytes, queue_bytes));
            let socket = raw::Socket::new(Some(version), Some(protocol), requests, no_buffer());
            queue(sockets.add(socket), false)
        };
        let [ipv4, ipv6] = &mut tables.pings;
        let ipv4 = pings(IpVersion::Ipv4, IpProtocol::Icmp, ipv4);
        let ipv6 = pings(IpVersion::Ipv6, IpProtocol::Icmpv6, ipv6);
        let (queues, reply) = ([echo, ipv4, ipv6], take(bytes, MAX_PACKET));
        Self { sockets, measured, udp_received: 0, may_hold_requests: false, queues, reply }
    }

    /// Whether the echo has its port, and no request waits that an answer would overtake.
    #[inline]
    pub(super) const fn echo_is_free(&self) -> bool {
        !self.may_hold_requests && !self.measured.is_open()
    }

    /// Answers what it can. If something is left, says when to try again.
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        interface: &mut Interface,
        device: &mut impl Device,
    ) -> Option<Instant> {
        let mut sender = Sender { now, interface, device };
        let mut retry_at = None;
        for queue in &mut self.queues {
            while queue.has_request(&self.sockets) {
                if !sender.finish_fragments() || !sender.has_room() {
                    return Some(now);
                }
                let outcome = if queue.is_udp {
                    sender.echo(self.sockets.get_mut(queue.socket), self.reply)
                } else {
                    sender.pong(self.sockets.get_mut(queue.socket), self.reply)
                };
                match outcome {
                    Outcome::Answered => queue.patience.reward(now),
                    Outcome::Unresolved if queue.patience.waits(now) => {
                        retry_at = Some(queue.patience.wait_ends);
                        break;
                    }
                    Outcome::Ignored | Outcome::Unresolved => {}
                }
                queue.discard_oldest(&mut self.sockets);
                self.udp_received += u64::from(queue.is_udp);
            }
        }
        self.may_hold_requests = retry_at.is_some();
        if sender.finish_fragments() { retry_at } else { Some(now) }
    }
}

impl Queue {
    fn has_request(&self, sockets: &SocketSet<'_>) -> bool {
        if self.is_udp {
            sockets.get::<udp::Socket>(self.socket).can_recv()
        } else {
            sockets.get::<raw::Socket>(self.socket).can_recv()
        }
    }

    fn discard_oldest(&self, sockets: &mut SocketSet<'_>) {
        if self.is_udp {
            let _ = sockets.get_mut::<udp::Socket>(self.socket).recv();
        } else {
            let _ = sockets.get_mut::<raw::Socket>(self.socket).recv();
        }
    }
}

/// Lets a queue wait for a client's Ethernet address, but not again soon after a wait in vain.
struct Patience {
    wait_ends: Instant,
    rest_ends: Instant,
}

impl Patience {
    const WAIT: Duration = Duration::from_millis(300);
    const REST: Duration = Duration::from_secs(2);

    const fn new() -> Self {
        Self { wait_ends: Instant::ZERO, rest_ends: Instant::ZERO }
    }

    fn waits(&mut self, now: Instant) -> bool {
        if now >= self.rest_ends {
            self.wait_ends = now + Self::WAIT;
            self.rest_ends = self.wait_ends + Self::REST;
        }
        now < self.wait_ends
    }

    fn reward(&mut self, now: Instant) {
        if now < self.wait_ends {
            *self = Self::new();
        }
    }
}

pub(super) struct Sender<'a, D> {
    pub(super) now: Instant,
    pub(super) interface: &'a mut Interface,
    pub(super) device: &'a mut D,
}

impl<D: Device> Sender<'_, D> {
    pub(super) fn has_room(&mut self) -> bool {
        self.device.transmit(self.now).is_some()
    }

    /// Sends what is in the fragmentation buffer, and returns whether that is now free.
    pub(super) fn finish_fragments(&mut self) -> bool {
        let mut no_sockets = SocketSet::new(&mut [][..]);
        // Without sockets, only fragments can make a poll due. Each poll sends one.
        while self.interface.poll_at(self.now, &no_sockets).is_some() {
            if !self.has_room() {
                return false;
            }
            self.interface.poll_egress(self.now, self.device, &mut no_sockets);
        }
        true
    }

    fn echo(&mut self, requests: &mut udp::Socket<'_>, buffer: &mut [u8]) -> Outcome {
        let Ok((payload, request)) = requests.peek() else { return Outcome::Ignored };
        let client = request.endpoint;
        let source = request.local_address.and_then(|to| self.reply_source(client.addr, to));
        if source.is_none() || UNANSWERED_PORTS.contains(&client.port) {
            return Outcome::Ignored;
        }
        let mut table = [PacketMetadata::EMPTY];
        let mut socket = echo_socket(no_buffer(), PacketBuffer::new(&mut table[..], buffer));
        let reply = udp::UdpMetadata { local_address: source, ..client.into() };
        match socket.send_slice(payload, reply) {
            Ok(()) => self.send(&mut [SocketStorage::EMPTY], socket),
            Err(_) => Outcome::Ignored,
        }
    }

    fn pong(&mut self, requests: &mut raw::Socket<'_>, buffer: &mut [u8]) -> Outcome {
        let Some(request) = requests.peek().ok().and_then(ping::Request::parse) else {
            return Outcome::Ignored;
        };
        let mut table = [PacketMetadata::EMPTY];
        let replies = PacketBuffer::new(&mut table[..], buffer);
        let mut socket = raw::Socket::new(None, None, no_buffer(), replies);
        let source = self.reply_source(request.client, request.destination);
        let (Some(source), Ok(reply)) = (source, socket.send(request.reply_len())) else {
            return Outcome::Ignored;
        };
        request.write_reply(source, reply);
        self.send(&mut [SocketStorage::EMPTY], socket)
    }

    pub(super) fn send<'s>(
        &mut self,
        storage: &'s mut [SocketStorage<'s>],
        socket: impl AnySocket<'s>,
    ) -> Outcome {
        let mut sockets = SocketSet::new(storage);
        sockets.add(socket);
        match self.interface.poll_egress(self.now, self.device, &mut sockets) {
            PollResult::SocketStateChanged => Outcome::Answered,
            PollResult::None => Outcome::Unresolved,
        }
    }

    /// The address to answer from, if `destination` includes this host.
    ///
    /// smoltcp has already dropped what came from a broadcast or multicast address.
    fn reply_source(&self, client: IpAddress, destination: IpAddress) -> Option<IpAddress> {
        const ALL_SYSTEMS: Ipv4Addr = Ipv4Addr::new(224, 0, 0, 1);
        let own = self.interface.ip_addrs().iter();
        let own = own.copied().find(|own| own.address().version() == client.version())?;
        let for_everyone = match (own, destination) {
            (IpCidr::Ipv4(own), IpAddress::Ipv4(to)) => {
                to.is_broadcast() || to == ALL_SYSTEMS || own.broadcast() == Some(to)
            }
            // smoltcp lets through only the IPv6 groups that this host is in.
            _ => destination.is_multicast(),
        };
        (for_everyone || destination == own.address()).then_some(own.address())
    }
}

fn echo_socket<'a>(rx: udp::PacketBuffer<'a>, tx: udp::PacketBuffer<'a>) -> udp::Socket<'a> {
    let mut socket = udp::Socket::new(rx, tx);
    socket.bind(ECHO_PORT).expect("a new socket binds to any port but 0");
    socket
}

pub(super) fn no_buffer<'a, H>() -> PacketBuffer<'a, H> {
    PacketBuffer::new(&mut [][..], &mut [][..])
}
