//! Verdicts on received frames, and which frames a stack gets.

use std::collections::{BTreeMap, BTreeSet};

use barewire_common::{Checksums, Driver};
use barewire_fuzz::reference::{self, IP, Packet};
use barewire_fuzz::{Input, frames};
use etherparse::defrag::IpDefragBuf;
use etherparse::{IpNumber, Ipv4HeaderSlice, TcpSlice};
use smoltcp::phy::{Device, RxToken};
use smoltcp::time::Instant;

use crate::{Bench, tci, vlan_id};

/// The most fragments of a segment that a driver promises to follow.
const MAX_FRAGMENTS: usize = 8;

/// An IPv4 packet's addresses and id.
type Key = ([u8; 4], [u8; 4], u16);

fn key(frame: &[u8]) -> Key {
    let header = Ipv4HeaderSlice::from_slice(&frame[IP..]).unwrap();
    (header.source(), header.destination(), header.identification())
}

/// A stack that joins the fragments of TCP segments, and relies on the driver to check them.
#[derive(Default)]
pub struct Reassembly {
    offered: BTreeSet<Key>,
    unfinished: BTreeMap<Key, IpDefragBuf>,
    finished: usize,
}

impl Reassembly {
    fn add(&mut self, frame: &[u8], packet: &Packet) {
        let header = Ipv4HeaderSlice::from_slice(&frame[IP..]).unwrap();
        let new = || IpDefragBuf::new(IpNumber::TCP, Vec::new(), Vec::new());
        let buffer = self.unfinished.entry(key(frame)).or_insert_with(new);
        let data = &frame[packet.segment.clone()];
        if buffer.add(header.fragments_offset(), header.more_fragments(), data).is_ok()
            && buffer.is_complete()
        {
            // A stack refuses a header that does not fit by itself.
            if let Ok(tcp) = TcpSlice::from_slice(buffer.data()) {
                let right = tcp.calc_checksum_ipv4(header.source(), header.destination()).unwrap();
                assert_eq!(tcp.checksum() % 0xffff, right % 0xffff, "a damaged segment is joined");
            }
            self.unfinished.remove(&key(frame));
            self.finished += 1;
        }
    }
}

/// What is due to a user, of a frame that the chip has stored.
struct Due {
    frame: Vec<u8>,
    tag: Option<u16>,
    verdict: Checksums,
    is_foreign: bool,
}

impl Bench<'_> {
    /// The chip calls the checksums of `claim` good. `None` if the frame is too short or too long.
    fn offer(&mut self, frame: &[u8], claim: Option<IpNumber>) -> Option<Due> {
        let bits = claim.map_or(0, |it| if it == IpNumber::TCP { 1 << 17 } else { 2 << 17 });
        // A frame that took both buffers would be without an end.
        let frame = &frame[..frame.len().min(self.config.mtu + 200)];
        self.machine.with_chip(|chip, memory| chip.deliver(memory, frame, bits, 0));
        let (mut frame, tag) = (frame.to_vec(), reference::tag(frame));
        if tag.is_some() {
            frame.drain(12..16);
        }
        if !(IP..=IP + self.config.mtu).contains(&frame.len()) {
            return None;
        }
        let believed = claim.filter(|_| tag.is_none() && self.config.checksum_offload);
        let verdict = match (believed, Packet::parse(&frame)) {
            (Some(protocol), Some(it))
                if it.is_whole(protocol) && it.is_plain && !it.is_unsummed(&frame) =>
            {
                Checksums::GoodByChip
            }
            _ => reference::verdict(&frame),
        };
        let is_foreign =
            vlan_id(tag) != vlan_id(tci(self.config.vlan)) || reference::tag(&frame).is_some();
        Some(Due { frame, tag, verdict, is_foreign })
    }

    pub fn receive_raw(&mut self, input: &mut Input) {
        let all_vlans: bool = input.any();
        let due = self.offer(&frames::any(input), claim(input));
        let mut receiver = self.nic.receiver();
        receiver.set_all_vlans(all_vlans);
        let got = receiver
            .receive()
            .map(|mut it| (tci(it.vlan()), it.checksums(), it.consume(|bytes| bytes.to_vec())));
        let due = due.filter(|due| all_vlans || !due.is_foreign);
        assert_eq!(got, due.map(|due| (due.tag, due.verdict, due.frame)));
        assert!(receiver.receive().is_none());
    }

    pub fn receive_for_stack(&mut self, input: &mut Input) {
        self.pass_to_stack(&frames::any(input), claim(input));
    }

    fn pass_to_stack(&mut self, frame: &[u8], claim: Option<IpNumber>) {
        let due =
            self.offer(frame, claim).filter(|it| !it.is_foreign && it.verdict != Checksums::Bad);
        let got = self.nic.receive(Instant::ZERO).map(|(it, _)| it.consume(<[u8]>::to_vec));
        assert!(self.nic.receive(Instant::ZERO).is_none());
        let Some(Due { mut frame, .. }) = due else { return assert_eq!(got, None) };
        let fragment =
            Packet::parse(&frame).filter(|it| it.is_fragment && it.protocol == IpNumber::TCP);
        let Some(packet) = fragment else { return assert_eq!(got, Some(frame)) };
        self.reassembly.offered.insert(key(&frame));
        // It may be dropped, or given another id.
        if let Some(got) = got {
            reference::set_word(&mut frame, IP + 4, key(&got).2);
            packet.seal_header(&mut frame);
            assert_eq!(got, frame);
            self.reassembly.add(&got, &packet);
        }
    }

    /// Cuts a segment up, and offers the pieces in any order. If nothing is wrong, it must arrive.
    pub fn receive_fragments(&mut self, input: &mut Input) {
        let sizes: Vec<usize> = (0..=input.below(10)).map(|_| 8 + 8 * input.below(60)).collect();
        let (header, id) = (frames::tcp_header(input), input.below(4) as u16);
        let len = (sizes.iter().sum::<usize>() + 1 + input.below(40)).saturating_sub(header.len());
        let segment = [&header, frames::noise(len, input)].concat();
        let mut whole = frames::ipv4(IpNumber::TCP, [id, 0], &[], &segment);
        reference::seal(&mut whole);
        let mut is_sound =
            sizes.len() < MAX_FRAGMENTS && !self.reassembly.offered.contains(&key(&whole));
        let mut segment = whole.split_off(IP + 20);
        if let Some(at) = input.maybe(|input| usize::from(input.any::<u16>()) % segment.len()) {
            segment[at] ^= input.byte();
            is_sound = false;
        }
        let (mut pieces, mut start) = (Vec::new(), 0);
        for size in sizes {
            pieces.push((start..start + size, frames::MORE_FRAGMENTS));
            start += size;
        }
        pieces.push((start..segment.len(), 0));
        while input.rarely() && !pieces.is_empty() && pieces.len() < 16 {
            let (range, more) = pieces.swap_remove(input.below(pieces.len()));
            let longer = range.start..segment.len().min(range.end + input.below(17));
            // It is lost, overlaps the next, comes twice, or is wrong about being the last.
            let more = more ^ input.pick(&[0, 0, frames::MORE_FRAGMENTS]);
            pieces.extend(vec![(longer, more); input.below(3)]);
            is_sound = false;
        }
        let finished = self.reassembly.finished;
        while !pieces.is_empty() {
            let (range, more) = pieces.remove(input.below(pieces.len()));
            let place = [id, more | (range.start / 8) as u16];
            let mut frame =
                frames::ipv4(IpNumber::TCP, place, &frames::options(input), &segment[range]);
            reference::seal(&mut frame);
            if let Some(tci) = tci(self.config.vlan) {
                frame.splice(12..12, [[0x81, 0], tci.to_be_bytes()].concat());
            }
            self.pass_to_stack(&frame, claim(input));
        }
        assert!(!is_sound || self.reassembly.finished == finished + 1, "a sound segment is lost");
    }
}

fn claim(input: &mut Input) -> Option<IpNumber> {
    input.maybe(|input| input.pick(&[IpNumber::TCP, IpNumber::UDP]))
}
