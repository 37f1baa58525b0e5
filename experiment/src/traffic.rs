//! The datagram that is sent again and again, and the check of what arrives.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use etherparse::{EtherType, Ethernet2Header, IpFragOffset, IpNumber, Ipv4Header, UdpHeader};

pub(crate) const SENDER: [u8; 6] = [2, 0, 0, 0, 0, 1];
pub(crate) const RECEIVER: [u8; 6] = [2, 0, 0, 0, 0, 2];
const PAYLOAD: usize = 8192;
const HEADERS: usize = Ethernet2Header::LEN + Ipv4Header::MIN_LEN;
const ID_AT: usize = Ethernet2Header::LEN + 4;
const FRAGMENT_FIELD: std::ops::Range<usize> = ID_AT + 2..ID_AT + 4;

/// One datagram's frames, but for their IP id and header checksum.
pub(crate) struct Datagram(Vec<Vec<u8>>);

impl Datagram {
    pub(crate) fn new(mtu: usize) -> Self {
        Self::build(mtu).expect("8 KiB fit an IP packet")
    }

    fn build(mtu: usize) -> Result<Self> {
        let ethernet =
            Ethernet2Header { source: SENDER, destination: RECEIVER, ether_type: EtherType::IPV4 };
        let mut ip = Ipv4Header::new(0, 64, IpNumber::UDP, [192, 0, 2, 1], [192, 0, 2, 2])?;
        ip.dont_fragment = false;
        let payload: Vec<_> = (0..PAYLOAD).map(|at| (at % 251) as u8).collect();
        let udp = UdpHeader::with_ipv4_checksum(5001, 5001, &ip, &payload)?;
        let whole = [&udp.to_bytes()[..], &payload].concat();

        let room = mtu.saturating_sub(Ipv4Header::MIN_LEN).max(8) / 8 * 8;
        let frames = whole.chunks(room).enumerate().map(|(number, piece)| {
            ip.set_payload_len(piece.len())?;
            ip.fragment_offset = IpFragOffset::try_new((number * room / 8) as u16)?;
            ip.more_fragments = (number + 1) * room < whole.len();
            Ok([&ethernet.to_bytes()[..], &ip.to_bytes(), piece].concat())
        });
        frames.collect::<Result<_>>().map(Self)
    }

    pub(crate) fn frames(&self) -> &[Vec<u8>] {
        &self.0
    }

    pub(crate) fn megabits_per_second(count: usize, span: Duration) -> f64 {
        (count * PAYLOAD * 8) as f64 / span.as_secs_f64() / 1e6
    }

    /// A datagram's number is its IP id. No run sends enough for that to wrap.
    pub(crate) fn write(&self, number: usize, fragment: usize, into: &mut [u8]) {
        into.copy_from_slice(&self.0[fragment]);
        into[ID_AT..][..2].copy_from_slice(&(number as u16).to_be_bytes());
    }

    /// The number of the datagram that `frame` belongs to, if every byte of its data is right.
    pub(crate) fn check(&self, frame: &[u8]) -> Result<usize> {
        let mut frames = self.0.iter();
        let sent = frames
            .find(|sent| sent.get(FRAGMENT_FIELD) == frame.get(FRAGMENT_FIELD))
            .context("a frame arrived that was never sent")?;
        ensure!(frame.get(HEADERS..) == sent.get(HEADERS..), "a frame arrived with other data");
        Ok(u16::from_be_bytes([frame[ID_AT], frame[ID_AT + 1]]).into())
    }
}
