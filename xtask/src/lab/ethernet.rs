//! Ethernet's addresses and tags, written apart from the drivers' own.

use std::net::Ipv6Addr;

use anyhow::{Context, Result};

/// A station address.
pub type Mac = [u8; 6];

/// The length of an untagged header.
pub const ETHERNET_LEN: usize = 14;
/// The shortest frame, without its FCS.
pub const MIN_FRAME_LEN: usize = 60;

/// The address in a guest's `barewire on` line.
pub fn station_address(banner: &str) -> Result<Mac> {
    let mac = banner.rsplit(", ").nth(1).and_then(|text| {
        let octets = text.split(':').map(|octet| u8::from_str_radix(octet, 16).ok());
        octets.collect::<Option<Vec<_>>>()?.try_into().ok()
    });
    mac.with_context(|| format!("no station address in {banner:?}"))
}

/// The link-local address that RFC 4291 derives from a station address.
pub fn link_local([a, b, c, d, e, f]: Mac) -> Ipv6Addr {
    [0xfe, 0x80, 0, 0, 0, 0, 0, 0, a ^ 2, b, c, 0xff, 0xfe, d, e, f].into()
}

/// A frame with the EtherType for local experiments, which is no IP packet.
pub fn experiment(to: Mac, payload: &[u8]) -> Vec<u8> {
    [&to[..], &[2, 0, 0, 0, 0, 0x63], &[0x88, 0xb5], payload].concat()
}

/// `frame` with a VLAN tag that holds `tci`.
pub fn tagged(frame: &[u8], tci: u16) -> Vec<u8> {
    [&frame[..12], &[0x81, 0x00], &tci.to_be_bytes(), &frame[12..]].concat()
}

/// The control information of a frame's outermost tag.
pub fn tag_of(frame: &[u8]) -> Option<u16> {
    (frame[12..14] == [0x81, 0x00]).then(|| u16::from_be_bytes([frame[14], frame[15]]))
}
