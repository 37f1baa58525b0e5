//! What must hold for every frame that a guest sends.

use std::fs;
use std::sync::mpsc::{self, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use etherparse::checksum::Sum16BitWords;
use etherparse::defrag::IpDefragPool;
use etherparse::{IpNumber, NetSlice, SlicedPacket};

use super::{ETHERNET_LEN, MIN_FRAME_LEN, Tap, tag_of};
use crate::PrivateNetwork;

/// A datagram that has lost a fragment is forgotten before its id can come round again.
const FRAGMENT_LIFE: Duration = Duration::from_secs(1);

/// Judges the length, padding and checksums of what a guest sends, on a thread of its own.
pub struct Audit {
    keep_going: Sender<()>,
    reader: JoinHandle<Result<usize>>,
}

impl Audit {
    /// Listens from now on.
    pub fn start(network: &PrivateNetwork, mtu: usize) -> Result<Self> {
        let tap = Tap::open(network)?;
        let (keep_going, wanted) = mpsc::channel();
        let reader = thread::spawn(move || {
            let (mut fragments, mut frames) = (IpDefragPool::new(), 0);
            loop {
                let is_last_look = wanted.try_recv() == Err(TryRecvError::Disconnected);
                while let Some(frame) = tap.receive(Duration::from_millis(20))? {
                    frames += 1;
                    judge(&frame, mtu, &mut fragments).with_context(|| {
                        let start = &frame[..frame.len().min(96)];
                        format!("the guest's frame {frames}, {} bytes: {start:02x?}", frame.len())
                    })?;
                }
                if is_last_look {
                    return Ok(frames);
                }
            }
        });
        Ok(Self { keep_going, reader })
    }

    /// Whether [`finish`](Self::finish) is already sure to fail.
    pub fn has_failed(&self) -> bool {
        self.reader.is_finished()
    }

    /// Returns how many frames were judged, if all were good.
    pub fn finish(self) -> Result<usize> {
        drop(self.keep_going);
        let frames = self.reader.join().map_err(|_| anyhow!("the audit panicked"))??;
        ensure!(frames > 0, "the guest sent nothing");
        // A capture can overflow on a busy machine, but the host's stack has seen every frame.
        let errors = host_checksum_errors()?;
        ensure!(errors == 0, "the host's stack found {errors} wrong checksums");
        Ok(frames)
    }
}

fn judge(frame: &[u8], mtu: usize, fragments: &mut IpDefragPool<Instant>) -> Result<()> {
    let network = ETHERNET_LEN + tag_of(frame).map_or(0, |_| 4);
    ensure!(frame.len() <= network + mtu, "longer than the MTU allows");
    let packet = SlicedPacket::from_ethernet(frame)?;
    ensure!(frame.len() >= MIN_FRAME_LEN, "not padded");
    let (len, addresses) = match &packet.net {
        Some(NetSlice::Arp(arp)) => (arp.slice().len(), &[][..]),
        Some(NetSlice::Ipv4(ip)) => {
            let header = ip.header();
            ensure!(adds_up(&[header.slice()]), "a wrong IPv4 header checksum");
            (header.total_len().into(), &frame[network + 12..][..8])
        }
        Some(NetSlice::Ipv6(ip)) => {
            (40 + usize::from(ip.header().payload_length()), &frame[network + 8..][..32])
        }
        None => bail!("neither IP nor ARP"),
    };
    let padding = &frame[network + len..];
    ensure!(padding.iter().all(|&byte| byte == 0), "padding that is not zero");
    ensure!(padding.is_empty() || frame.len() <= MIN_FRAME_LEN + 4, "needless padding");

    fragments.retain(|seen| seen.elapsed() < FRAGMENT_LIFE);
    match (fragments.process_sliced_packet(&packet, Instant::now(), ())?, packet.ip_payload()) {
        (Some(whole), _) => judge_transport(addresses, whole.ip_number, &whole.payload),
        (None, Some(ip)) if !ip.fragmented => judge_transport(addresses, ip.ip_number, ip.payload),
        _ => Ok(()),
    }
}

fn judge_transport(addresses: &[u8], protocol: IpNumber, segment: &[u8]) -> Result<()> {
    let len = u16::try_from(segment.len())?.to_be_bytes();
    let is_right = match protocol {
        IpNumber::ICMP => adds_up(&[segment]),
        IpNumber::UDP if segment[6..8] == [0, 0] => false,
        _ => adds_up(&[addresses, &[0, protocol.0], &len, segment]),
    };
    ensure!(is_right, "a wrong checksum for {protocol:?}");
    Ok(())
}

fn adds_up(parts: &[&[u8]]) -> bool {
    parts.iter().fold(Sum16BitWords::new(), |sum, part| sum.add_slice(part)).ones_complement() == 0
}

fn host_checksum_errors() -> Result<u64> {
    let read = |table| fs::read_to_string(format!("/proc/thread-self/net/{table}"));
    // These have a row of names above each row of values, and `snmp6` one pair to a row.
    let (wide, tall) = (read("snmp")? + &read("netstat")?, read("snmp6")?);
    let rows: Vec<_> = wide.lines().collect();
    let wide = rows.chunks_exact(2).flat_map(|rows| rows[0].split(' ').zip(rows[1].split(' ')));
    let tall = tall.lines().filter_map(|row| row.split_once(char::is_whitespace));
    let errors = wide.chain(tall).filter(|(name, _)| name.ends_with("InCsumErrors"));
    errors.map(|(_, value)| Ok(value.trim().parse::<u64>()?)).sum()
}

#[cfg(test)]
mod tests {
    use etherparse::PacketBuilder;

    use super::*;

    #[test]
    fn a_wrong_bit_under_a_checksum_or_in_the_padding_is_found() {
        let builder = PacketBuilder::ethernet2([2; 6], [4; 6]).ipv4([1; 4], [3; 4], 64);
        let mut frame = Vec::new();
        builder.udp(7, 40_000).write(&mut frame, b"short").unwrap();
        let verdict = |frame: &[u8]| judge(frame, 1500, &mut IpDefragPool::new());
        assert_eq!(verdict(&frame).unwrap_err().to_string(), "not padded");
        frame.resize(MIN_FRAME_LEN, 0);
        verdict(&frame).unwrap();
        for offset in ETHERNET_LEN..frame.len() {
            let mut damaged = frame.clone();
            damaged[offset] ^= 0x10;
            assert!(verdict(&damaged).is_err(), "at {offset}");
        }
    }
}
