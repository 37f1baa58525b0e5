//! An address from DHCP, and an echo on TCP port 7 for one client at a time.

use barewire_common::adapter::poll_within_budget;
use barewire_common::{Driver, Instant};
use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::socket::{dhcpv4, tcp};
use smoltcp::time::Duration;

const PORT: u16 = 7;
const WINDOW: usize = 4096;
/// A client that has gone must not keep the only socket.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Memory<'a> {
    sockets: [SocketStorage<'a>; 2],
    buffers: [[u8; WINDOW]; 2],
}

impl Memory<'_> {
    pub(super) const fn new() -> Self {
        Self { sockets: [SocketStorage::EMPTY; _], buffers: [[0; _]; _] }
    }
}

pub(super) struct Echo<'a> {
    interface: Interface,
    sockets: SocketSet<'a>,
    dhcp: SocketHandle,
    tcp: SocketHandle,
}

impl<'a> Echo<'a> {
    pub(super) fn new(nic: &mut impl Driver, memory: &'a mut Memory<'a>, now: Instant) -> Self {
        let config = Config::new(nic.mac_address().into());
        let interface = Interface::new(config, &mut nic.batch(), now.into());
        let mut sockets = SocketSet::new(&mut memory.sockets[..]);
        let [received, to_send] =
            memory.buffers.each_mut().map(|buffer| tcp::SocketBuffer::new(&mut buffer[..]));
        let tcp = sockets.add(tcp::Socket::new(received, to_send));
        Self { interface, dhcp: sockets.add(dhcpv4::Socket::new()), tcp, sockets }
    }

    /// Returns when it next wants calling.
    pub(super) fn poll(&mut self, nic: &mut impl Driver, now: Instant) -> Instant {
        let due = poll_within_budget(&mut self.interface, now, nic, &mut self.sockets);
        self.follow_lease();
        if self.echo() { now } else { due }
    }

    fn follow_lease(&mut self) {
        let Some(event) = self.sockets.get_mut::<dhcpv4::Socket<'_>>(self.dhcp).poll() else {
            return;
        };
        self.interface.update_ip_addrs(|addresses| addresses.clear());
        self.interface.routes_mut().remove_default_ipv4_route();
        if let dhcpv4::Event::Configured(lease) = event {
            self.interface.update_ip_addrs(|addresses| addresses.extend([lease.address.into()]));
            if let Some(router) = lease.router {
                // The table was just emptied.
                let _ = self.interface.routes_mut().add_default_ipv4_route(router);
            }
        }
    }

    /// Returns whether the socket has something new to send.
    fn echo(&mut self) -> bool {
        let socket = self.sockets.get_mut::<tcp::Socket<'_>>(self.tcp);
        if !socket.is_open() && socket.listen(PORT).is_ok() {
            socket.set_keep_alive(Some(PATIENCE / 3));
            socket.set_timeout(Some(PATIENCE));
        }
        if socket.may_send() && !socket.may_recv() {
            socket.close();
            return true;
        }
        let mut piece = [0; 256];
        let room = piece.len().min(socket.send_capacity() - socket.send_queue());
        let len = socket.recv_slice(&mut piece[..room]).unwrap_or(0);
        len > 0 && socket.send_slice(&piece[..len]).is_ok()
    }
}
