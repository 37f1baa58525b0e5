//! What the receiver says about a frame's checksums.

use super::revision::Era;
use super::{Errata, Realtek};
use crate::packet::{self, Packet, TCP, UDP, get16, sum};

// Word 0, where the 8139C+ has them. The other parts have each one place higher.
const IS_TCP: u32 = 1 << 16;
const IS_UDP: u32 = 1 << 17;
const IP_BAD: u32 = 1 << 15;
const UDP_BAD: u32 = 1 << 14;
const TCP_BAD: u32 = 1 << 13;
// Word 1, in the second generation.
const IS_IPV4: u32 = 1 << 30;
const IS_IPV6: u32 = 1 << 31;

impl Realtek {
    /// The bits for words 0 and 1.
    pub(super) fn judge(&mut self, frame: &[u8]) -> (u32, u32) {
        let second_generation = self.traits.era >= Era::C;
        let Some(ip) = Packet::find(frame).filter(|ip| !ip.v6 || second_generation) else {
            return (0, 0);
        };
        let header_bad = !ip.v6 && sum(&frame[ip.start..ip.payload], 0) != 0xffff;
        let transport = match ip.protocol {
            TCP if !ip.fragment => {
                IS_TCP | if self.transport_is_good(frame, ip) { 0 } else { TCP_BAD }
            }
            UDP if !ip.fragment => {
                IS_UDP | if self.transport_is_good(frame, ip) { 0 } else { UDP_BAD }
            }
            _ if second_generation => 0,
            _ => IS_TCP | IS_UDP,
        };
        let version = match (second_generation, ip.v6) {
            (false, _) => 0,
            (true, false) => IS_IPV4,
            (true, true) => IS_IPV6,
        };
        (transport | if header_bad { IP_BAD } else { 0 }, version)
    }

    fn transport_is_good(&mut self, frame: &[u8], ip: Packet) -> bool {
        let Some((header, field)) = packet::transport_layout(ip.protocol) else { return false };
        let Some(body) = frame.get(ip.payload..ip.end).filter(|body| body.len() >= header) else {
            return false;
        };
        match (ip.protocol, get16(body, field)) {
            (UDP, 0) => !ip.v6,
            (UDP, 0xffff) if self.meets(Errata::UDP_FFFF_BAD) => false,
            _ => sum(body, ip.pseudo_sum(frame, ip.protocol, body.len()).into()) == 0xffff,
        }
    }
}
