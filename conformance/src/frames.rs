//! Ethernet frames for tests.

use barewire_common::Vlan;

/// The station address that cards are made with.
pub const OURS: [u8; 6] = [0x02, 0x11, 0x22, 0x33, 0x44, 0x56];
/// The other end's.
pub const PEERS: [u8; 6] = [0x02, 0xaa, 0xbb, 0xcc, 0xdd, 0xee];
/// IEEE's EtherType for local experiments.
const EXPERIMENTAL: [u8; 2] = [0x88, 0xb5];

/// `len` bytes that follow from `seed`.
pub fn noise(seed: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed as u64).fill(&mut bytes);
    bytes
}

fn numbered(to: [u8; 6], from: [u8; 6], n: usize, len: usize) -> Vec<u8> {
    [&to[..], &from, &EXPERIMENTAL, &noise(n, len - 14)].concat()
}

/// Frame number `n`, of `len` bytes, from the peer to the card.
pub fn inbound(n: usize, len: usize) -> Vec<u8> {
    numbered(OURS, PEERS, n, len)
}

/// Frame number `n`, of `len` bytes, from the card to the peer.
pub fn outbound(n: usize, len: usize) -> Vec<u8> {
    numbered(PEERS, OURS, n, len)
}

/// A frame from the peer to `destination`.
pub fn addressed_to(destination: [u8; 6]) -> Vec<u8> {
    numbered(destination, PEERS, 0, 80)
}

/// `frame`, padded with zeros to the shortest length.
pub fn padded(frame: &[u8]) -> Vec<u8> {
    [frame, &[0; 60][frame.len().min(60)..]].concat()
}

/// `frame` with the tag of `vlan`, if there is one.
pub fn tagged(frame: &[u8], vlan: impl Into<Option<Vlan>>) -> Vec<u8> {
    let tag = vlan.into().map(|vlan| [[0x81, 0x00], vlan.tci().to_be_bytes()].concat());
    [&frame[..12], &tag.unwrap_or_default(), &frame[12..]].concat()
}

/// `frame` without its tag, and the tag.
pub fn untagged(frame: &[u8]) -> (Vec<u8>, Option<Vlan>) {
    match frame[12..] {
        [0x81, 0x00, high, low, ref rest @ ..] => {
            ([&frame[..12], rest].concat(), Some(Vlan::from_tci(u16::from_be_bytes([high, low]))))
        }
        _ => (frame.to_vec(), None),
    }
}

/// A tag whose two bytes differ, so that swapping them shows.
pub const VLAN: Vlan = Vlan::from_tci(0xa123);

/// Copies `frame` into a lent buffer, and returns its address.
///
/// A request that is too long may be lent fewer bytes than it asked for.
pub(crate) fn fill(buffer: &mut [u8], frame: &[u8]) -> usize {
    buffer.copy_from_slice(&frame[..buffer.len()]);
    buffer.as_ptr().addr()
}
