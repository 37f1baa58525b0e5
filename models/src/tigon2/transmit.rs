//! From the send ring into the card's memory, and from there onto the wire.

use std::collections::VecDeque;

use super::Tigon2;
use super::dma::Fetch;
use super::filter::Cast;
use super::indices::Producer;
use super::info::{BufferFlags, RingFlags, pointer};
use super::offload::{fill_ip_sum, fill_transport_sum};
use super::statistics::{mac, word};
use crate::ethernet::{HEADER, MIN_FRAME, TAG_TYPE, TYPE_AT};
use crate::time::expire;
use crate::{Context, Rule, Time};

const DESCRIPTOR_BYTES: usize = 16;
/// The frames that the MAC's own ring holds. No source gives the real number.
const MAC_RING_ROOM: usize = 255;

#[derive(Clone, Copy)]
pub(super) struct SendDescriptor {
    address: u64,
    length: usize,
    flags: BufferFlags,
    tag: u16,
}

/// A frame in the card's memory. Its tag goes in as it leaves.
struct Outgoing {
    bytes: Vec<u8>,
    tag: Option<u16>,
}

#[derive(Default)]
pub(super) struct Transmitter {
    pub(super) paused_until: Time,
    pub(super) wire_free_at: Time,
    producer: Producer,
    /// A producer that came before firmware knew the ring's size.
    early_producer: Option<u32>,
    next_fetch: u32,
    unfetched: u32,
    fetching: bool,
    descriptors: VecDeque<SendDescriptor>,
    /// The counter of what last held the descriptors up, so that one wait counts once.
    blocked_by: Option<usize>,
    bytes_held: usize,
    gathering: Option<Outgoing>,
    fragments: Vec<Outgoing>,
    ready: VecDeque<Outgoing>,
}

impl Transmitter {
    pub(super) fn descriptors_held(&self) -> u32 {
        self.producer.outstanding - self.unfetched
    }
}

impl Tigon2 {
    pub(super) fn publish_sends(&mut self, cx: &mut Context<'_>, producer: u32) {
        let (info, transmitter) = (&self.firmware.info, &mut self.firmware.transmitter);
        if info.valid {
            let entries = info.send.max_len;
            transmitter.unfetched += transmitter.producer.advance(cx, "send", entries, producer);
            self.count(word::SEND_PRODUCER_WRITES);
        } else {
            transmitter.early_producer = Some(producer);
        }
    }

    pub(super) fn transmit_deadline(&self) -> Option<Time> {
        let transmitter = &self.firmware.transmitter;
        transmitter.ready.front().map(|_| transmitter.wire_free_at.max(transmitter.paused_until))
    }

    pub(super) fn run_transmitter(&mut self, cx: &mut Context<'_>) -> bool {
        if let Some(producer) = self.firmware.transmitter.early_producer.take() {
            self.publish_sends(cx, producer);
        }
        let sent = expire(&mut self.transmit_deadline(), cx.now);
        if sent {
            self.send_frame(cx);
        }
        if !self.faults.transmitter_hung {
            self.fetch_send_descriptors(cx);
            self.fetch_send_data(cx);
        }
        sent
    }

    fn fetch_send_descriptors(&mut self, cx: &mut Context<'_>) {
        let (ring, transmitter) = (self.firmware.info.send, &mut self.firmware.transmitter);
        let first = transmitter.next_fetch;
        let count = transmitter.unfetched.min(ring.max_len - first);
        if count == 0 || transmitter.fetching || !self.firmware.dma.can_read() {
            return;
        }
        transmitter.next_fetch = (first + count) % ring.max_len;
        (transmitter.unfetched, transmitter.fetching) = (transmitter.unfetched - count, true);
        let (address, bytes) =
            (ring.entry(first, DESCRIPTOR_BYTES), count as usize * DESCRIPTOR_BYTES);
        if ring.flags.contains(RingFlags::IN_HOST) {
            self.queue_read(cx.now, address, bytes, Fetch::SendDescriptors);
        } else {
            self.hold_sends(cx, &self.sram(address as u32..address as u32 + bytes as u32));
        }
    }

    pub(super) fn hold_sends(&mut self, cx: &mut Context<'_>, words: &[u32]) {
        let transmitter = &mut self.firmware.transmitter;
        transmitter.fetching = false;
        transmitter.descriptors.extend(words.chunks(4).map(|words| SendDescriptor {
            address: pointer(words),
            length: (words[2] >> 16) as usize,
            flags: BufferFlags::from_bits_truncate(words[2]),
            tag: words[3] as u16,
        }));
        let last = transmitter.descriptors.back().filter(|_| transmitter.unfetched == 0);
        if last.is_some_and(|last| !last.flags.contains(BufferFlags::END)) {
            cx.violate(Rule::BrokenChain, format_args!("the send producer stops inside a frame"));
        }
    }

    fn fetch_send_data(&mut self, cx: &mut Context<'_>) {
        let (info, transmitter) = (&self.firmware.info, &mut self.firmware.transmitter);
        let Some(&next) = transmitter.descriptors.front() else { return };
        let obstacle = if transmitter.bytes_held + next.length > info.send_bytes {
            Some(word::NO_SEND_MEMORY)
        } else if transmitter.ready.len() >= MAC_RING_ROOM {
            Some(word::MAC_RING_FULL)
        } else if !self.firmware.dma.can_read() {
            let sums = info.send.flags.intersects(RingFlags::SUMS);
            Some(if sums { word::WRITE_UNDERRUN } else { word::READ_RING_FULL })
        } else {
            None
        };
        let is_new = std::mem::replace(&mut transmitter.blocked_by, obstacle) != obstacle;
        match obstacle {
            Some(counter) if is_new => self.count(counter),
            Some(_) => {}
            None => {
                transmitter.descriptors.pop_front();
                transmitter.bytes_held += next.length;
                self.queue_read(cx.now, next.address, next.length, Fetch::SendData(next));
            }
        }
    }

    /// Adds a buffer that has been read to its frame. The tag comes from the first descriptor.
    pub(super) fn gather(&mut self, cx: &mut Context<'_>, from: SendDescriptor, bytes: Vec<u8>) {
        let (ring, transmitter) = (self.firmware.info.send, &mut self.firmware.transmitter);
        if bytes.is_empty() {
            cx.violate(Rule::BadBuffer, format_args!("a send descriptor is empty"));
        }
        let frame = match transmitter.gathering.take() {
            Some(frame) => Outgoing { bytes: [frame.bytes, bytes].concat(), ..frame },
            None => {
                let tags =
                    from.flags.contains(BufferFlags::VLAN) && ring.flags.contains(RingFlags::VLAN);
                Outgoing { bytes, tag: tags.then_some(from.tag) }
            }
        };
        transmitter.producer.outstanding -= 1;
        let report_now = from.flags.contains(BufferFlags::REPORT_NOW);
        self.firmware.sent.finish_descriptor(ring.max_len, report_now);
        if from.flags.contains(BufferFlags::END) {
            self.finish_frame(cx, frame, from.flags);
        } else {
            transmitter.gathering = Some(frame);
        }
    }

    /// The checksum flags come from the last descriptor, and need the ring's flags too.
    fn finish_frame(&mut self, cx: &mut Context<'_>, mut frame: Outgoing, flags: BufferFlags) {
        let (ring, length) = (self.firmware.info.send.flags, frame.bytes.len());
        if length < HEADER {
            self.firmware.transmitter.bytes_held -= length;
            return cx.violate(Rule::BadBuffer, format_args!("a frame of {length} bytes"));
        }
        let cast =
            match (flags.contains(BufferFlags::MULTICAST), flags.contains(BufferFlags::UNICAST)) {
                _ if ring.intersects(RingFlags::SUMS) => Some(Cast::of(&frame.bytes)),
                (true, true) => Some(Cast::Broadcast),
                (true, false) => Some(Cast::Multicast),
                (false, unicast) => unicast.then_some(Cast::Unicast),
            };
        self.firmware.statistics.count_sent(cast, length);

        if flags.contains(BufferFlags::IP_SUM) && ring.contains(RingFlags::IP_SUM) {
            fill_ip_sum(&mut frame.bytes, ring);
        }
        let transmitter = &mut self.firmware.transmitter;
        let (sums, fragments) =
            (ring.contains(RingFlags::TRANSPORT_SUM), &mut transmitter.fragments);
        let in_train = !fragments.is_empty() || flags.contains(BufferFlags::FRAGMENT);
        fragments.push(frame);
        if sums && in_train && !flags.contains(BufferFlags::LAST_FRAGMENT) {
            return;
        }
        if sums && (in_train || flags.contains(BufferFlags::TRANSPORT_SUM)) {
            let mut frames: Vec<_> =
                fragments.iter_mut().map(|frame| &mut frame.bytes[..]).collect();
            fill_transport_sum(&mut frames, ring);
        }
        transmitter.ready.extend(fragments.drain(..));
    }

    fn send_frame(&mut self, cx: &mut Context<'_>) {
        let transmitter = &mut self.firmware.transmitter;
        let Some(Outgoing { mut bytes, tag }) = transmitter.ready.pop_front() else { return };
        transmitter.bytes_held -= bytes.len();
        let Some(link) = self.firmware.link.up else {
            return self.count_in_mac(word::CARRIER_ERRORS, mac::CARRIER_ERRORS);
        };
        if let Some(tag) = tag {
            bytes.splice(TYPE_AT..TYPE_AT, TAG_TYPE.into_iter().chain(tag.to_be_bytes()));
        }
        bytes.resize(bytes.len().max(MIN_FRAME), 0);
        if self.firmware.link.loops_back {
            transmitter.wire_free_at = cx.now + cx.port.occupancy(bytes.len(), link.speed);
            self.admit(&bytes, true);
        } else {
            transmitter.wire_free_at = cx.port.send(cx.now, &bytes, true, link.speed);
        }
    }
}
