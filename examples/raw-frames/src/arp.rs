//! ARP for IPv4 over Ethernet, as in RFC 826.

use core::net::Ipv4Addr;

use rtl8139cp::MacAddress;

pub const FRAME_LEN: usize = 42;
/// The EtherType, the kinds and lengths of the two addresses, and the operation's high byte.
const PREAMBLE: [u8; 9] = [0x08, 0x06, 0, 1, 0x08, 0x00, 6, 4, 0];
const REQUEST: u8 = 1;
const REPLY: u8 = 2;

#[derive(Clone, Copy)]
pub struct Station {
    pub mac: MacAddress,
    pub ip: Ipv4Addr,
}

pub struct Arp {
    pub is_reply: bool,
    pub sender: Station,
    pub target: Station,
}

impl Arp {
    pub fn request(sender: Station, ip: Ipv4Addr) -> Self {
        Self { is_reply: false, sender, target: Station { mac: MacAddress::BROADCAST, ip } }
    }

    pub fn reply(sender: Station, target: Station) -> Self {
        Self { is_reply: true, sender, target }
    }

    /// Returns nothing for any other frame.
    pub fn read(frame: &[u8]) -> Option<Self> {
        let (&operation, stations) = frame.get(12..)?.strip_prefix(&PREAMBLE)?.split_first()?;
        let station = |offset| {
            let (&mac, rest) = stations.get(offset..)?.split_first_chunk::<6>()?;
            Some(Station { mac: mac.into(), ip: Ipv4Addr::from(*rest.first_chunk::<4>()?) })
        };
        let arp = Self { is_reply: operation == REPLY, sender: station(0)?, target: station(10)? };
        matches!(operation, REQUEST | REPLY).then_some(arp)
    }

    pub fn write(&self, frame: &mut [u8]) {
        let (sender, target) = (self.sender, self.target);
        let fields: [&[u8]; _] = [
            &target.mac.octets(),
            &sender.mac.octets(),
            &PREAMBLE,
            &[if self.is_reply { REPLY } else { REQUEST }],
            &sender.mac.octets(),
            &sender.ip.octets(),
            &target.mac.octets(),
            &target.ip.octets(),
        ];
        frame.iter_mut().zip(fields.into_iter().flatten()).for_each(|(to, from)| *to = *from);
    }
}
