//! Linux's system calls for sockets.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use linux_raw_sys::net::{AF_INET, AF_INET6, IPPROTO_TCP, SHUT_WR, SOL_SOCKET, TCP_NODELAY};
use syscalls::{Sysno, syscall};

use super::console::OrFail;
use super::system::{File, Result};

/// A `sockaddr_in` or a `sockaddr_in6`.
#[derive(Clone, Copy)]
pub(super) struct Address([u8; 28]);

impl Address {
    fn new(family: u32, port: u16) -> Self {
        let mut bytes = [0; 28];
        bytes[..2].copy_from_slice(&(family as u16).to_ne_bytes());
        bytes[2..4].copy_from_slice(&port.to_be_bytes());
        Self(bytes)
    }

    /// Every address of both IP versions.
    pub(super) fn any(port: u16) -> Self {
        Self::new(AF_INET6, port)
    }

    pub(super) fn v4(address: Ipv4Addr, port: u16) -> Self {
        let mut this = Self::new(AF_INET, port);
        this.0[4..8].copy_from_slice(&address.octets());
        this
    }

    /// A host of either IP version, for a socket that was bound to [`any`](Self::any).
    pub(super) fn of(host: IpAddr, port: u16) -> Self {
        let host = match host {
            IpAddr::V4(host) => host.to_ipv6_mapped(),
            IpAddr::V6(host) => host,
        };
        let mut this = Self::any(port);
        this.0[8..24].copy_from_slice(&host.octets());
        this
    }

    /// The host of such a socket's peer.
    pub(super) fn host(&self) -> IpAddr {
        Ipv6Addr::from_octets(*self.0[8..].first_chunk().expect("20 bytes hold 16")).to_canonical()
    }

    pub(super) fn port(&self) -> u16 {
        u16::from_be_bytes([self.0[2], self.0[3]])
    }

    /// An IPv4 address as the plain `sockaddr` that interface requests hold.
    pub(super) fn plain(&self) -> [u8; 16] {
        *self.0.first_chunk().expect("28 bytes hold 16")
    }

    fn family(&self) -> u16 {
        u16::from_ne_bytes([self.0[0], self.0[1]])
    }
}

impl File {
    pub(super) fn bound(kind: u32, address: Address) -> Result<Self> {
        // SAFETY: the call takes no pointer.
        let socket = unsafe { syscall!(Sysno::socket, address.family(), kind, 0) }.map(Self)?;
        // SAFETY: the kernel reads within the address.
        unsafe { syscall!(Sysno::bind, socket.0, address.0.as_ptr(), address.0.len()) }?;
        Ok(socket)
    }

    pub(super) fn set_option(&self, option: u32, value: &[u8]) -> Result<()> {
        self.set_option_at(SOL_SOCKET, option, value)
    }

    /// Sets one of the socket's timeouts. With 0 seconds there is no limit.
    pub(super) fn set_timeout(&self, option: u32, seconds: u64) {
        let time = [seconds.to_ne_bytes(), [0; 8]];
        self.set_option(option, time.as_flattened()).or_fail("cannot set a timeout");
    }

    pub(super) fn set_no_delay(&self, is_on: bool) -> Result<()> {
        self.set_option_at(IPPROTO_TCP as u32, TCP_NODELAY, &u32::from(is_on).to_ne_bytes())
    }

    fn set_option_at(&self, level: u32, option: u32, value: &[u8]) -> Result<()> {
        // SAFETY: the kernel reads within the value.
        unsafe { syscall!(Sysno::setsockopt, self.0, level, option, value.as_ptr(), value.len()) }
            .map(drop)
    }

    pub(super) fn connect(&self, Address(to): Address) -> Result<()> {
        // SAFETY: the kernel reads within the address.
        unsafe { syscall!(Sysno::connect, self.0, to.as_ptr(), to.len()) }.map(drop)
    }

    pub(super) fn peer(&self) -> Result<Address> {
        let mut peer = Address::any(0);
        let mut room = peer.0.len() as u32;
        // SAFETY: the kernel writes within the address and its length.
        unsafe { syscall!(Sysno::getpeername, self.0, peer.0.as_mut_ptr(), &raw mut room) }?;
        Ok(peer)
    }

    pub(super) fn end_writing(&self) -> Result<()> {
        // SAFETY: the call takes no pointer.
        unsafe { syscall!(Sysno::shutdown, self.0, SHUT_WR) }.map(drop)
    }

    pub(super) fn listen(&self, backlog: usize) -> Result<()> {
        // SAFETY: the call takes no pointer.
        unsafe { syscall!(Sysno::listen, self.0, backlog) }.map(drop)
    }

    pub(super) fn accept(&self) -> Result<Self> {
        // SAFETY: null pointers ask for no address.
        unsafe { syscall!(Sysno::accept, self.0, 0, 0) }.map(Self)
    }

    pub(super) fn receive_from(&self, buffer: &mut [u8]) -> Result<(usize, Address)> {
        let mut sender = Address::any(0);
        let mut room = sender.0.len() as u32;
        let (data, size, name) = (buffer.as_mut_ptr(), buffer.len(), sender.0.as_mut_ptr());
        // SAFETY: the kernel writes within the buffer, the address and its length.
        let length =
            unsafe { syscall!(Sysno::recvfrom, self.0, data, size, 0, name, &raw mut room) }?;
        Ok((length, sender))
    }

    pub(super) fn send_to(&self, bytes: &[u8], Address(to): Address) -> Result<()> {
        // SAFETY: the kernel reads within the bytes and the address.
        unsafe {
            syscall!(Sysno::sendto, self.0, bytes.as_ptr(), bytes.len(), 0, to.as_ptr(), to.len())
        }
        .map(drop)
    }
}
