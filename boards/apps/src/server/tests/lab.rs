//! A server and a client stack on one wire.

use std::net::{Ipv4Addr, Ipv6Addr};

use barewire_common::internal::new_link;
use barewire_common::{Advice, Counter, Counters, Duplex, Link, MacAddress, Speed};
use etherparse::defrag::IpDefragPool;
use etherparse::{IpNumber, SlicedPacket};
use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::socket::tcp::{Socket, SocketBuffer};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::{EthernetAddress, IpAddress, IpCidr};

use super::wire::{CLIENT, CLIENT_MAC, Port, SERVER, SERVER_MAC, fragments};
use crate::Settings;
use crate::server::{FULL_MEMORY, Identity, Server, Tables};

pub(super) const SERVER6: Ipv6Addr = Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0xff, 0xfe00, 2);
pub(super) const CLIENT6: Ipv6Addr = Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0, 0, 1);
pub(super) const BOTH: [IpAddress; 2] = [IpAddress::Ipv4(SERVER), IpAddress::Ipv6(SERVER6)];
pub(super) const LINK: Link = new_link(Speed::Mbps100, Duplex::Full, false);
pub(super) const RING_FRAMES: usize = 32;

type Meddler = Box<dyn FnMut(&mut Vec<Vec<u8>>)>;

pub(super) struct Lab {
    pub(super) now: Instant,
    pub(super) link: Option<Link>,
    pub(super) advice: Option<Advice>,
    pub(super) lines: Vec<String>,
    /// Every frame that the server has sent.
    pub(super) sent: Vec<Vec<u8>>,
    /// The most frames that have waited for the server.
    pub(super) deepest_inbox: usize,
    pub(super) client_is_plugged_in: bool,
    /// Has its way with each batch of the client's frames.
    pub(super) meddle: Meddler,
    pub(super) port: Port,
    pub(super) server: Box<Server<'static>>,
    client_port: Port,
    client: Box<Interface>,
    sockets: SocketSet<'static>,
    next_port: u16,
}

fn new_socket() -> Socket<'static> {
    let buffer = || SocketBuffer::new(vec![0; 60_000].leak());
    Socket::new(buffer(), buffer())
}

impl Lab {
    /// A server with a static address, which knows the client's Ethernet address only if asked.
    pub(super) fn new() -> Self {
        Self::with("ip=192.0.2.2/24", FULL_MEMORY).unwrap()
    }

    pub(super) fn with(settings: &str, memory: usize) -> Result<Self, crate::Error> {
        let settings = Settings::parse([settings.as_bytes()]).unwrap();
        let (now, mtu) = (Instant::ZERO, settings.driver.mtu);
        let identity = Identity {
            board: "lab",
            chip: "Queue",
            mac: MacAddress(SERVER_MAC),
            mtu,
            mode: settings.mode,
            ring_window: RING_FRAMES * (mtu - 40),
            send_window: RING_FRAMES * (mtu - 40) * 3 / 2,
            seed: 1,
        };
        let mut port = Port::new(mtu, 64);
        let (tables, bytes) = (Box::leak(Box::new(Tables::new())), vec![0; memory].leak());
        let server = Box::new(Server::new(now, &mut port, identity, &settings, tables, bytes)?);

        let mut client_port = Port::new(mtu, usize::MAX);
        let config = Config::new(EthernetAddress(CLIENT_MAC).into());
        let mut client = Box::new(Interface::new(config, &mut client_port, now));
        client.update_ip_addrs(|addresses| {
            addresses.extend([IpCidr::new(CLIENT.into(), 24), IpCidr::new(CLIENT6.into(), 64)]);
        });
        let storage: Vec<_> = (0..128).map(|_| SocketStorage::EMPTY).collect();
        Ok(Self {
            now,
            link: Some(LINK),
            advice: None,
            lines: Vec::new(),
            sent: Vec::new(),
            deepest_inbox: 0,
            client_is_plugged_in: true,
            meddle: Box::new(|_| {}),
            port,
            server,
            client_port,
            client,
            sockets: SocketSet::new(storage.leak()),
            next_port: 40000,
        })
    }

    /// One millisecond: a poll of the client and a round of the server.
    pub(super) fn step(&mut self) {
        self.now += Duration::from_millis(1);
        if self.client_is_plugged_in {
            self.client.poll(self.now, &mut self.client_port, &mut self.sockets);
            (self.meddle)(&mut self.client_port.outbox);
            self.port.inbox.extend(self.client_port.outbox.drain(..));
        }
        self.deepest_inbox = self.deepest_inbox.max(self.port.inbox.len());

        self.server.receive(self.now, &mut self.port);
        if self.server.is_due(self.now) {
            let report = &mut || {
                let mut counters = Counters::new();
                counters.add(Counter::TxFrames, self.sent.len() as u64);
                (counters, Default::default(), self.advice.clone())
            };
            let console = &mut |line: std::fmt::Arguments<'_>| self.lines.push(line.to_string());
            self.server.serve(self.now, self.link, report, console);
            self.server.transmit(self.now, &mut self.port);
        }
        self.client_port.inbox.extend(self.port.outbox.iter().cloned());
        self.sent.append(&mut self.port.outbox);
    }

    pub(super) fn wait(&mut self, millis: u64) {
        (0..millis).for_each(|_| self.step());
    }

    #[track_caller]
    pub(super) fn within(&mut self, millis: u64, mut is_done: impl FnMut(&mut Self) -> bool) {
        let done = (0..millis).any(|_| {
            self.step();
            is_done(self)
        });
        assert!(done, "not done in {millis} ms; the console has {:?}", self.lines);
    }

    pub(super) fn socket(&mut self, handle: SocketHandle) -> &mut Socket<'static> {
        self.sockets.get_mut(handle)
    }

    pub(super) fn listen(&mut self, port: u16) -> SocketHandle {
        let mut socket = new_socket();
        socket.listen(port).unwrap();
        self.sockets.add(socket)
    }

    /// Starts to connect.
    pub(super) fn dial(&mut self, address: impl Into<IpAddress>, port: u16) -> SocketHandle {
        let mut socket = new_socket();
        self.next_port = self.next_port.checked_add(1).unwrap_or(40000);
        socket.connect(self.client.context(), (address.into(), port), self.next_port).unwrap();
        self.sockets.add(socket)
    }

    #[track_caller]
    pub(super) fn connect(&mut self, address: impl Into<IpAddress>, port: u16) -> SocketHandle {
        let handle = self.dial(address, port);
        self.within(1500, |lab| lab.socket(handle).may_send());
        handle
    }

    pub(super) fn read(&mut self, handle: SocketHandle) -> Vec<u8> {
        let mut bytes = vec![0; self.socket(handle).recv_queue()];
        let len = self.socket(handle).recv_slice(&mut bytes).unwrap_or(0);
        assert_eq!(len, bytes.len());
        bytes
    }

    /// Sends `data`, half-closes, and reads until the server closes.
    #[track_caller]
    pub(super) fn talk(&mut self, handle: SocketHandle, mut data: &[u8]) -> Vec<u8> {
        let mut received = Vec::new();
        self.within(900, |lab| {
            data = &data[lab.socket(handle).send_slice(data).unwrap_or(0)..];
            if data.is_empty() {
                lab.socket(handle).close();
            }
            received.extend(lab.read(handle));
            !lab.socket(handle).is_open()
        });
        self.sockets.remove(handle);
        received
    }

    #[track_caller]
    pub(super) fn http(&mut self, request: &str) -> (String, String) {
        let handle = self.connect(SERVER, 80);
        let response = String::from_utf8(self.talk(handle, request.as_bytes())).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head.into(), body.into())
    }

    pub(super) fn stats(&mut self) -> serde_json::Value {
        serde_json::from_str(&self.http("GET /stats.json HTTP/1.1\r\n\r\n").1).unwrap()
    }

    /// Sends the server an IPv4 packet, in fragments if it is long.
    pub(super) fn inject(&mut self, source: Ipv4Addr, protocol: IpNumber, payload: &[u8]) {
        self.port.inbox.extend(fragments((source, SERVER), protocol, payload, 1480));
    }

    /// The IP payloads of one protocol that the server has sent, reassembled by etherparse.
    pub(super) fn payloads(&self, protocol: IpNumber) -> Vec<Vec<u8>> {
        let mut pool = IpDefragPool::<(), ()>::new();
        let payload = |frame: &Vec<u8>| {
            let packet = SlicedPacket::from_ethernet(frame).unwrap();
            let ip = packet.ip_payload().filter(|ip| ip.ip_number == protocol)?;
            if !ip.fragmented {
                return Some(ip.payload.to_vec());
            }
            pool.process_sliced_packet(&packet, (), ()).unwrap().map(|whole| whole.payload)
        };
        self.sent.iter().filter_map(payload).collect()
    }
}
