//! A first look at each frame, to choose the sockets that smoltcp is shown with it.
//!
//! smoltcp searches every socket that it is given, and refuses a SYN that finds no listener. So
//! each service has a short set of its own, and a listener is opened when a SYN has come.

use core::net::Ipv4Addr;

use heapless::HistoryBuf;
use smoltcp::wire::{
    DHCP_CLIENT_PORT, EthernetFrame, EthernetProtocol, IpAddress, IpEndpoint, IpProtocol,
    Ipv4Packet, Ipv6ExtHeader, Ipv6Packet,
};

const TCP_FLAGS_OFFSET: usize = 13;
const SYN: u8 = 0x02;
const SYN_RST_ACK: u8 = 0x16;

pub(super) enum Kind {
    /// A TCP segment, or a fragment of one, for this port.
    Tcp(u16),
    /// The segment that opens a connection.
    Syn {
        client: IpEndpoint,
        server: IpEndpoint,
    },
    Dhcp,
    /// Anything else that smoltcp should see.
    Other,
    Ignored,
}

impl Kind {
    pub(super) const fn tcp_port(&self) -> Option<u16> {
        match self {
            Self::Tcp(port) | Self::Syn { server: IpEndpoint { port, .. }, .. } => Some(*port),
            _ => None,
        }
    }
}

pub(super) struct Sorter {
    has_ipv6: bool,
    /// Source, id and port of recent fragmented segments: only a first fragment names the port.
    fragmented: HistoryBuf<(Ipv4Addr, u16, u16), 16>,
}

impl Sorter {
    pub(super) const fn new(has_ipv6: bool) -> Self {
        Self { has_ipv6, fragmented: HistoryBuf::new() }
    }

    #[inline]
    pub(super) fn sort(&mut self, frame: &[u8]) -> Kind {
        let kind =
            EthernetFrame::new_checked(frame).ok().and_then(|frame| match frame.ethertype() {
                EthernetProtocol::Ipv4 => self.ipv4(frame.payload()),
                EthernetProtocol::Ipv6 if self.has_ipv6 => ipv6(frame.payload()),
                EthernetProtocol::Arp => Some(Kind::Other),
                _ => None,
            });
        kind.unwrap_or(Kind::Ignored)
    }

    #[inline]
    fn ipv4(&mut self, packet: &[u8]) -> Option<Kind> {
        let packet = Ipv4Packet::new_checked(packet).ok()?;
        let source = packet.src_addr();
        // smoltcp would accept a lease from this address, and panic when it came to renew it.
        if source.is_unspecified() {
            return None;
        }
        let protocol = packet.next_header();
        if packet.frag_offset() != 0 {
            let first = self.fragmented.oldest_ordered().rfind(|&&(address, id, _)| {
                protocol == IpProtocol::Tcp && (address, id) == (source, packet.ident())
            });
            return Some(first.map_or(Kind::Other, |&(.., port)| Kind::Tcp(port)));
        }
        if packet.more_frags() && protocol == IpProtocol::Tcp {
            self.fragmented.write((source, packet.ident(), ports(packet.payload())?.1));
        }
        match protocol {
            IpProtocol::Tcp => tcp(source.into(), packet.dst_addr().into(), packet.payload()),
            IpProtocol::Udp if ports(packet.payload())?.1 == DHCP_CLIENT_PORT => Some(Kind::Dhcp),
            _ => Some(Kind::Other),
        }
    }
}

fn ipv6(packet: &[u8]) -> Option<Kind> {
    let packet = Ipv6Packet::new_checked(packet).ok()?;
    let (mut protocol, mut payload) = (packet.next_header(), packet.payload());
    // The only extension header that smoltcp looks behind.
    if protocol == IpProtocol::HopByHop {
        let header = Ipv6ExtHeader::new_checked(payload).ok()?;
        protocol = header.next_header();
        payload = payload.get((usize::from(header.header_len()) + 1) * 8..)?;
    }
    match protocol {
        IpProtocol::Tcp => tcp(packet.src_addr().into(), packet.dst_addr().into(), payload),
        _ => Some(Kind::Other),
    }
}

#[inline]
fn tcp(source: IpAddress, destination: IpAddress, segment: &[u8]) -> Option<Kind> {
    let (from, to) = ports(segment)?;
    Some(match segment.get(TCP_FLAGS_OFFSET) {
        Some(flags) if flags & SYN_RST_ACK == SYN => Kind::Syn {
            client: IpEndpoint::new(source, from),
            server: IpEndpoint::new(destination, to),
        },
        _ => Kind::Tcp(to),
    })
}

/// The source and destination ports of TCP or UDP.
#[inline]
fn ports(header: &[u8]) -> Option<(u16, u16)> {
    let &[a, b, c, d] = header.first_chunk()?;
    Some((u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d])))
}
