//! Shares the receive ring among TCP senders.
//!
//! One window fits the ring, but several together would overrun it. smoltcp always advertises all
//! of a socket's free buffer, so the window is lowered in the frame as it leaves.

use smoltcp::phy::{Device, DeviceCapabilities, PacketMeta, TxToken};
use smoltcp::time::Instant;
use smoltcp::wire::{
    ETHERNET_HEADER_LEN, EthernetFrame, EthernetProtocol, IpProtocol, Ipv4Packet, Ipv6Packet,
    TcpPacket,
};

/// The highest value that a window field may have, if there is a limit.
pub(super) type Limit = Option<u16>;

/// The limit for each of `senders`, whose sockets can take `buffer` bytes.
pub(super) fn share(
    capabilities: &DeviceCapabilities,
    ring_window: usize,
    buffer: usize,
    senders: usize,
) -> Limit {
    // A segment can be altered only where its checksum is filled in afterwards.
    if buffer * senders <= ring_window || capabilities.checksum.tcp.tx() {
        return None;
    }
    let scale = (usize::BITS - buffer.leading_zeros()).saturating_sub(u16::BITS);
    // A sender that cannot fit a whole segment would wait for a timer.
    u16::try_from(((ring_window / senders) >> scale).max(capabilities.ip_mtu())).ok()
}

/// A token that applies a limit to the frame that it sends.
pub(super) struct Limited<Tx>(pub(super) Tx, pub(super) Limit);

impl<Tx: TxToken> TxToken for Limited<Tx> {
    #[inline]
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        self.0.consume(len, |frame| {
            let result = fill(frame);
            if let Some(limit) = self.1
                && let Some(mut segment) = tcp_segment(frame)
            {
                segment.set_window_len(segment.window_len().min(limit));
            }
            result
        })
    }

    fn set_meta(&mut self, meta: PacketMeta) {
        self.0.set_meta(meta);
    }
}

/// smoltcp wrote `frame`, so its headers are whole.
fn tcp_segment(frame: &mut [u8]) -> Option<TcpPacket<&mut [u8]>> {
    let ethernet = EthernetFrame::new_unchecked(&*frame);
    let (protocol, header_len) = match ethernet.ethertype() {
        EthernetProtocol::Ipv4 => {
            let ip = Ipv4Packet::new_unchecked(ethernet.payload());
            (ip.next_header(), usize::from(ip.header_len()))
        }
        EthernetProtocol::Ipv6 => {
            let ip = Ipv6Packet::new_unchecked(ethernet.payload());
            (ip.next_header(), ip.header_len())
        }
        _ => return None,
    };
    let segment = &mut frame[ETHERNET_HEADER_LEN + header_len..];
    (protocol == IpProtocol::Tcp).then(|| TcpPacket::new_unchecked(segment))
}

/// The sending side of a device, with a limit.
pub(super) struct Outlet<'a, D> {
    pub(super) device: &'a mut D,
    pub(super) limit: Limit,
    /// Whether a frame has found no room.
    pub(super) was_full: bool,
}

impl<D: Device> Device for Outlet<'_, D> {
    type RxToken<'t>
        = D::RxToken<'t>
    where
        Self: 't;
    type TxToken<'t>
        = Limited<D::TxToken<'t>>
    where
        Self: 't;

    fn receive(&mut self, _: Instant) -> Option<(Self::RxToken<'_>, Self::TxToken<'_>)> {
        None
    }

    #[inline]
    fn transmit(&mut self, now: Instant) -> Option<Self::TxToken<'_>> {
        let token = self.device.transmit(now);
        self.was_full |= token.is_none();
        Some(Limited(token?, self.limit))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        self.device.capabilities()
    }
}
