//! Moving data through real sockets, and comparing it.

use smoltcp::iface::SocketHandle;
use smoltcp::socket::{AnySocket, icmp, tcp, udp};
use smoltcp::storage::{PacketBuffer, PacketMetadata};

use super::Network;
use crate::frames::noise;
use crate::packets::{End, Ip, PORT, Protocol, packet, payload_range};

/// How to make a TCP connection.
#[derive(Clone, Copy, Debug)]
pub struct Tcp {
    /// The version of IP.
    pub ip: Ip,
    /// Who connects.
    pub opener: End,
    /// The bytes of our receive buffer.
    pub buffer: usize,
    /// Whether both ends send timestamps.
    pub timestamps: bool,
}

impl Tcp {
    /// The peer connects over IPv4.
    pub const PLAIN: Self =
        Self { ip: Ip::V4, opener: End::Peer, buffer: 65535, timestamps: false };
}

/// An established connection.
#[derive(Clone, Copy)]
pub struct Connection([SocketHandle; 2]);

fn packet_buffer<H>() -> PacketBuffer<'static, H> {
    PacketBuffer::new(
        &mut Box::leak(Box::new([PacketMetadata::EMPTY; 4]))[..],
        vec![0; 20_000].leak(),
    )
}

impl Network {
    fn socket<T: AnySocket<'static>>(&mut self, end: End, pair: [SocketHandle; 2]) -> &mut T {
        self.stacks[end as usize].sockets.get_mut(pair[end as usize])
    }

    fn add<T: AnySocket<'static>>(&mut self, make: impl Fn(End) -> T) -> [SocketHandle; 2] {
        [End::Ours, End::Peer].map(|end| self.stacks[end as usize].sockets.add(make(end)))
    }

    /// One end's socket.
    pub fn tcp(&mut self, end: End, connection: Connection) -> &mut tcp::Socket<'static> {
        self.socket(end, connection.0)
    }

    /// Makes a connection.
    #[track_caller]
    pub fn connect(&mut self, how: Tcp) -> Connection {
        let port = PORT + self.stacks[0].sockets.iter().count() as u16;
        let connection = Connection(self.add(|end| {
            // The peer can always send as much as we offer to take.
            let (rx, tx) = if end == End::Ours { (how.buffer, 65535) } else { (65535, how.buffer) };
            let buffer = |len| tcp::SocketBuffer::new(vec![0; len].leak());
            let mut socket = tcp::Socket::new(buffer(rx), buffer(tx));
            socket.set_nagle_enabled(false);
            socket.set_ack_delay(None);
            socket.set_tsval_generator(how.timestamps.then_some(|| 1));
            socket
        }));
        let listener = how.opener.other();
        self.tcp(listener, connection).listen(port).expect("a new socket can listen");
        let stack = &mut self.stacks[how.opener as usize];
        let socket: &mut tcp::Socket = stack.sockets.get_mut(connection.0[how.opener as usize]);
        let remote = (listener.address(how.ip), port);
        socket.connect(stack.iface.context(), remote, port + 1000).expect("it can connect");
        self.run_until("the handshake", |net| net.tcp(listener, connection).may_send());
        connection
    }

    /// Sends `len` bytes from one end, and compares what the other gets.
    #[track_caller]
    pub fn transfer(&mut self, connection: Connection, from: End, len: usize) {
        let data = noise(len, len);
        let (mut written, mut read) = (0, 0);
        self.run_until("the end of a transfer", |net| {
            let sender = net.tcp(from, connection);
            written += sender.send_slice(&data[written..]).expect("the connection should last");
            let receiver = net.tcp(from.other(), connection);
            while receiver.can_recv() {
                let compare = |got: &mut [u8]| {
                    assert!(data[read..].starts_with(got), "wrong bytes after {read}");
                    (got.len(), got.len())
                };
                read += receiver.recv(compare).expect("the connection should last");
            }
            read == len && net.tcp(from, connection).send_queue() == 0
        });
    }

    /// Sends a UDP datagram of each length from each end, and compares what the other gets.
    #[track_caller]
    pub fn exchange_datagrams(&mut self, ip: Ip, lengths: &[usize]) {
        let pair = self.add(|_| {
            let mut socket = udp::Socket::new(packet_buffer(), packet_buffer());
            socket.bind(PORT).expect("a new socket can bind");
            socket
        });
        self.exchange(pair, lengths, &mut |net, from, data| {
            let to = (from.other().address(ip), PORT);
            net.socket::<udp::Socket>(from, pair).send_slice(data, to).expect("there is room");
            net.run_until("a datagram", |net| {
                net.socket::<udp::Socket>(from.other(), pair).can_recv()
            });
            let receiver = net.socket::<udp::Socket>(from.other(), pair);
            receiver.recv().expect("one has come").0.to_vec()
        });
    }

    /// The same with echo requests.
    #[track_caller]
    pub fn exchange_pings(&mut self, ip: Ip, lengths: &[usize]) {
        let pair = self.add(|_| {
            let mut socket = icmp::Socket::new(packet_buffer(), packet_buffer());
            socket.bind(icmp::Endpoint::Ident(PORT)).expect("a new socket can bind");
            socket
        });
        self.exchange(pair, lengths, &mut |net, from, data| {
            let frame = packet(from, ip, Protocol::Icmp, data);
            let message = &frame[payload_range(&frame).expect("it is IP")];
            let sender = net.socket::<icmp::Socket>(from, pair);
            sender.send_slice(message, from.other().address(ip)).expect("there is room");
            net.run_until("a ping", |net| {
                net.socket::<icmp::Socket>(from.other(), pair).can_recv()
            });
            let receiver = net.socket::<icmp::Socket>(from.other(), pair);
            receiver.recv().expect("one has come").0[8..].to_vec()
        });
    }

    #[track_caller]
    fn exchange(&mut self, pair: [SocketHandle; 2], lengths: &[usize], carry: &mut Carry<'_>) {
        for (n, &len) in lengths.iter().enumerate() {
            for from in [End::Peer, End::Ours] {
                let data = noise(n, len);
                assert!(carry(self, from, &data) == data, "{len} bytes from {from:?} changed");
            }
        }
        for (stack, handle) in self.stacks.iter_mut().zip(pair) {
            stack.sockets.remove(handle);
        }
    }
}

/// Sends bytes from one end, and returns what reaches the other.
type Carry<'a> = dyn FnMut(&mut Network, End, &[u8]) -> Vec<u8> + 'a;
