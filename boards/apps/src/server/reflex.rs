//! Answers a plain request for the UDP echo straight from its frame.
//!
//! The way through a socket runs twice as much code, all of it cold after a sleep. Whatever is not
//! plain takes that way: IPv6, options, fragments, broadcasts, no checksum, a client elsewhere.

use barewire_common::MacAddress;
use smoltcp::phy::TxToken;
use smoltcp::wire::{
    ETHERNET_HEADER_LEN, EthernetFrame, EthernetProtocol, IPV4_HEADER_LEN, IpProtocol, Ipv4Cidr,
    Ipv4Packet, UDP_HEADER_LEN, UdpPacket,
};

use super::datagrams::{ECHO_PORT, UNANSWERED_PORTS};
use crate::address::is_neighbor;

const UDP_START: usize = ETHERNET_HEADER_LEN + IPV4_HEADER_LEN;
const HEADERS: usize = UDP_START + UDP_HEADER_LEN;
/// As in smoltcp.
const HOP_LIMIT: u8 = 64;

/// A request whose checksums the driver has verified.
pub(super) struct Request<'f> {
    headers: &'f [u8; HEADERS],
    payload: &'f [u8],
}

impl<'f> Request<'f> {
    /// Takes `frame` if it is for `mac` and the address that `own` gives, from that subnet.
    #[inline(always)]
    pub(super) fn parse(
        frame: &'f [u8],
        mac: MacAddress,
        own: impl FnOnce() -> Option<Ipv4Cidr>,
    ) -> Option<Self> {
        let (headers, rest) = frame.split_first_chunk()?;
        let (ethernet, ip, udp) = layers(headers);
        let is_plain = ip.next_header() == IpProtocol::Udp
            && udp.dst_port() == ECHO_PORT
            && ethernet.ethertype() == EthernetProtocol::Ipv4
            && (ip.version(), usize::from(ip.header_len())) == (4, IPV4_HEADER_LEN)
            && (ip.more_frags(), ip.frag_offset()) == (false, 0)
            && usize::from(ip.total_len()) == IPV4_HEADER_LEN + usize::from(udp.len())
            && udp.checksum() != 0
            && !UNANSWERED_PORTS.contains(&udp.src_port())
            && ethernet.dst_addr().0 == mac.0
            && ethernet.src_addr().is_unicast()
            && own().is_some_and(|own| {
                ip.dst_addr() == own.address() && is_neighbor(own, ip.src_addr())
            });
        let payload = rest.get(..usize::from(udp.len()).checked_sub(UDP_HEADER_LEN)?)?;
        is_plain.then_some(Self { headers, payload })
    }

    #[inline(always)]
    pub(super) fn answer(&self, reply: impl TxToken) {
        let (ethernet, ip, udp) = layers(self.headers);
        reply.consume(HEADERS + self.payload.len(), |frame| {
            let Some((headers, payload)) = frame.split_first_chunk_mut() else { return };
            *headers = *self.headers;
            let mut answer = EthernetFrame::new_unchecked(&mut headers[..]);
            answer.set_src_addr(ethernet.dst_addr());
            answer.set_dst_addr(ethernet.src_addr());

            let mut answer = Ipv4Packet::new_unchecked(&mut headers[ETHERNET_HEADER_LEN..]);
            answer.set_src_addr(ip.dst_addr());
            answer.set_dst_addr(ip.src_addr());
            answer.set_ecn(0);
            answer.set_hop_limit(HOP_LIMIT);
            answer.fill_checksum();

            // Its checksum holds: both ends are in the sum, in whichever order.
            let mut answer = UdpPacket::new_unchecked(&mut headers[UDP_START..]);
            answer.set_src_port(udp.dst_port());
            answer.set_dst_port(udp.src_port());
            // The driver lends less than was asked only for a frame that it will not send.
            if payload.len() == self.payload.len() {
                payload.copy_from_slice(self.payload);
            }
        });
    }
}

type Layers<'f> = (EthernetFrame<&'f [u8]>, Ipv4Packet<&'f [u8]>, UdpPacket<&'f [u8]>);

#[inline(always)]
fn layers(headers: &[u8; HEADERS]) -> Layers<'_> {
    (
        EthernetFrame::new_unchecked(headers),
        Ipv4Packet::new_unchecked(&headers[ETHERNET_HEADER_LEN..]),
        UdpPacket::new_unchecked(&headers[UDP_START..]),
    )
}
