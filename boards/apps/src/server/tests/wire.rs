//! A device made of two queues, and frames to put into them.

use std::collections::VecDeque;
use std::net::Ipv4Addr;

use etherparse::{EtherType, Ethernet2Header, IpFragOffset, IpNumber, Ipv4Header};
use smoltcp::phy::{self, Checksum, Device, DeviceCapabilities, Medium};
use smoltcp::time::Instant;

pub(super) const SERVER_MAC: [u8; 6] = [2, 0, 0, 0, 0, 2];
pub(super) const CLIENT_MAC: [u8; 6] = [2, 0, 0, 0, 0, 1];
pub(super) const SERVER: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 2);
pub(super) const CLIENT: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
/// In the subnet, but nobody answers for it.
pub(super) const GHOST: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 99);

pub(super) struct Port {
    pub(super) inbox: VecDeque<Vec<u8>>,
    pub(super) outbox: Vec<Vec<u8>>,
    /// The frames that the outbox can hold.
    pub(super) room: usize,
    mtu: usize,
}

impl Port {
    pub(super) fn new(mtu: usize, room: usize) -> Self {
        Self { inbox: VecDeque::new(), outbox: Vec::new(), room, mtu }
    }
}

pub(super) struct Rx(Vec<u8>);
pub(super) struct Tx<'a>(&'a mut Vec<Vec<u8>>);

impl Device for Port {
    type RxToken<'a> = Rx;
    type TxToken<'a> = Tx<'a>;

    fn receive(&mut self, now: Instant) -> Option<(Rx, Tx<'_>)> {
        self.transmit(now)?;
        Some((Rx(self.inbox.pop_front()?), Tx(&mut self.outbox)))
    }

    fn transmit(&mut self, _: Instant) -> Option<Tx<'_>> {
        (self.outbox.len() < self.room).then_some(Tx(&mut self.outbox))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.medium = Medium::Ethernet;
        capabilities.max_transmission_unit = self.mtu + 14;
        // As with the drivers, which see to these themselves.
        capabilities.checksum.ipv4 = Checksum::Tx;
        capabilities.checksum.tcp = Checksum::None;
        capabilities
    }
}

impl phy::RxToken for Rx {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl phy::TxToken for Tx<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        self.0.push(vec![0; len]);
        fill(self.0.last_mut().unwrap())
    }
}

/// The frames of one IPv4 packet, with `step` bytes of `payload` in each.
pub(super) fn fragments(
    (source, destination): (Ipv4Addr, Ipv4Addr),
    protocol: IpNumber,
    payload: &[u8],
    step: usize,
) -> Vec<Vec<u8>> {
    let ethernet = Ethernet2Header {
        source: CLIENT_MAC,
        destination: SERVER_MAC,
        ether_type: EtherType::IPV4,
    };
    let fragment = |(index, piece): (usize, &[u8])| {
        let (from, to) = (source.octets(), destination.octets());
        let mut ip = Ipv4Header::new(piece.len() as u16, 64, protocol, from, to).unwrap();
        ip.identification = payload.len() as u16;
        ip.dont_fragment = false;
        ip.more_fragments = (index + 1) * step < payload.len();
        ip.fragment_offset = IpFragOffset::try_new((index * step / 8) as u16).unwrap();
        [&ethernet.to_bytes()[..], &ip.to_bytes(), piece].concat()
    };
    payload.chunks(step).enumerate().map(fragment).collect()
}

/// A UDP datagram without a checksum.
pub(super) fn udp(from: u16, to: u16, payload: &[u8]) -> Vec<u8> {
    let header = [from, to, payload.len() as u16 + 8, 0].map(u16::to_be_bytes);
    [header.as_flattened(), payload].concat()
}

pub(super) fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index * 7 + index / 251 + len) as u8).collect()
}
