//! ICMP echo, over both IP versions.

use smoltcp::phy::ChecksumCapabilities;
use smoltcp::wire::{
    IPV4_HEADER_LEN, IPV6_HEADER_LEN, Icmpv4Message, Icmpv4Packet, Icmpv6Message, Icmpv6Packet,
    IpAddress, IpProtocol, IpRepr, IpVersion, Ipv4Packet, Ipv6Packet,
};

const HOP_LIMIT: u8 = 64;

/// An echo request whose checksum is right.
pub(super) struct Request<'a> {
    pub(super) client: IpAddress,
    pub(super) destination: IpAddress,
    message: &'a [u8],
}

impl<'a> Request<'a> {
    /// Reads an ICMP or ICMPv6 packet, as a raw socket holds it.
    pub(super) fn parse(packet: &'a [u8]) -> Option<Self> {
        match IpVersion::of_packet(packet).ok()? {
            IpVersion::Ipv4 => {
                let ip = Ipv4Packet::new_checked(packet).ok()?;
                let (from, to, message) = (ip.src_addr(), ip.dst_addr(), ip.payload());
                let icmp = Icmpv4Packet::new_checked(message).ok()?;
                (icmp.msg_type() == Icmpv4Message::EchoRequest && icmp.verify_checksum())
                    .then(|| Self { client: from.into(), destination: to.into(), message })
            }
            IpVersion::Ipv6 => {
                let ip = Ipv6Packet::new_checked(packet).ok()?;
                let (from, to, message) = (ip.src_addr(), ip.dst_addr(), ip.payload());
                let icmp = Icmpv6Packet::new_checked(message).ok()?;
                (icmp.msg_type() == Icmpv6Message::EchoRequest && icmp.verify_checksum(&from, &to))
                    .then(|| Self { client: from.into(), destination: to.into(), message })
            }
        }
    }

    pub(super) fn reply_len(&self) -> usize {
        match self.client {
            IpAddress::Ipv4(_) => IPV4_HEADER_LEN + self.message.len(),
            IpAddress::Ipv6(_) => IPV6_HEADER_LEN + self.message.len(),
        }
    }

    /// Fills `packet`, of [`reply_len`](Self::reply_len) bytes.
    pub(super) fn write_reply(&self, source: IpAddress, packet: &mut [u8]) {
        let (header, message) = packet.split_at_mut(packet.len() - self.message.len());
        message.copy_from_slice(self.message);
        let protocol = if let (IpAddress::Ipv6(from), IpAddress::Ipv6(to)) = (source, self.client) {
            let mut icmp = Icmpv6Packet::new_unchecked(message);
            icmp.set_msg_type(Icmpv6Message::EchoReply);
            icmp.fill_checksum(&from, &to);
            IpProtocol::Icmpv6
        } else {
            let mut icmp = Icmpv4Packet::new_unchecked(message);
            icmp.set_msg_type(Icmpv4Message::EchoReply);
            icmp.fill_checksum();
            IpProtocol::Icmp
        };
        IpRepr::new(source, self.client, protocol, self.message.len(), HOP_LIMIT)
            .emit(header, &ChecksumCapabilities::ignored());
    }
}
