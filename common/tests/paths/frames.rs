//! Frames with right checksums, built by etherparse.

use etherparse::{IpHeaders, PacketBuilder, PacketBuilderStep, TcpHeader};

/// Where the transport header starts in an IPv4 frame without options.
pub(crate) const TRANSPORT: usize = 34;

pub(crate) fn ipv4() -> PacketBuilderStep<IpHeaders> {
    PacketBuilder::ethernet2([2; 6], [4; 6]).ipv4([192, 0, 2, 1], [192, 0, 2, 2], 64)
}

pub(crate) fn ipv6() -> PacketBuilderStep<IpHeaders> {
    PacketBuilder::ethernet2([2; 6], [4; 6]).ipv6([0xfd; 16], [0xfc; 16], 64)
}

pub(crate) fn tcp(header: TcpHeader, payload: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    ipv4().tcp_header(header).write(&mut frame, payload).unwrap();
    frame
}

pub(crate) fn udp(ip: PacketBuilderStep<IpHeaders>, payload: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    ip.udp(7, 7).write(&mut frame, payload).unwrap();
    frame
}

/// An IPv4 frame with its header changed by `edit`.
pub(crate) fn edited(frame: &[u8], edit: impl FnOnce(&mut etherparse::Ipv4Header)) -> Vec<u8> {
    let (mut header, payload) = etherparse::Ipv4Header::from_slice(&frame[14..]).unwrap();
    edit(&mut header);
    header.set_payload_len(payload.len()).unwrap();
    header.header_checksum = header.calc_header_checksum();
    [&frame[..14], &header.to_bytes(), payload].concat()
}
