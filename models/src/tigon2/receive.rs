//! From the wire into the card's memory, and from there into the host's buffers.

use std::collections::VecDeque;
use std::time::Duration;

use super::dma::After;
use super::filter::Cast;
use super::info::{BufferFlags, Mode, RingFlags};
use super::offload::{find_ipv4, receive_sums};
use super::posted::{Buffer, Ring};
use super::statistics::{mac, word};
use super::{Tigon2, sram};
use crate::ethernet::{FCS, HEADER, MIN_FRAME, TAG, TAG_TYPE, TYPE_AT, fcs};
use crate::packet::{get16, transport_layout};
use crate::time::expire;
use crate::{Context, Report, Time};

const BAD_FCS: u16 = 0x001;
const RUNT: u16 = 0x040;
const GIANT: u16 = 0x100;
const HOUSEKEEPING: Duration = Duration::from_millis(1);
/// Stands for the SRAM address with which the card overwrites word 6.
const SRAM_ADDRESS: u32 = 0x0003_3000;

/// A frame in the card's memory.
struct Held {
    bytes: Vec<u8>,
    /// The memory that it takes.
    size: usize,
    tag: Option<u16>,
    errors: u16,
    /// Once it has begun to leave: its ring, and how many bytes have gone.
    chain: Option<(Ring, usize)>,
}

#[derive(Default)]
pub(super) struct Receiver {
    pub(super) bytes_held: usize,
    pub(super) partial_count: usize,
    pub(super) stalled_until: Option<Time>,
    frames: VecDeque<Held>,
    host_down: bool,
    /// Something has happened that is worth a pass of the handler.
    awake: bool,
    awaits_queue: bool,
    /// The last frame found no room.
    overflowing: bool,
}

impl Receiver {
    pub(super) fn wake(&mut self) {
        self.awake = true;
    }

    pub(super) fn queue_moved(&mut self) {
        self.awake |= std::mem::take(&mut self.awaits_queue);
    }

    pub(super) fn set_host_state(&mut self, up: bool) {
        (self.host_down, self.awake) = (!up, true);
    }
}

/// The card stores the FCS too, and starts every frame on a 64-bit word.
fn stored_size(length: usize) -> usize {
    (length + FCS).next_multiple_of(8)
}

impl Tigon2 {
    pub(super) fn has_receive_room(&self, length: usize) -> bool {
        self.firmware.receiver.bytes_held + stored_size(length) <= self.firmware.info.receive_bytes
    }

    pub(super) fn admit(&mut self, frame: &[u8], intact: bool) {
        let Some(destination) = frame.first_chunk().filter(|_| frame.len() >= HEADER) else {
            return self.count(word::IN_ERRORS);
        };
        let cast = Cast::of(destination);
        if !self.firmware.filter.passes(destination) {
            return match cast {
                Cast::Unicast => self.count_in_mac(word::DROPPED_UNICAST, mac::DROPPED_UNICAST),
                _ => self.count_in_mac(word::DROPPED_MULTICAST, mac::DROPPED_MULTICAST),
            };
        }
        // The frame that fills the memory is cut short; those behind it are not begun.
        let fits = self.has_receive_room(frame.len());
        let was_overflowing = std::mem::replace(&mut self.firmware.receiver.overflowing, !fits);
        if !fits {
            let counter = if was_overflowing { word::DROPPED_FOR_SPACE } else { word::TRUNCATED };
            return self.count_in_mac(counter, mac::DROPPED_FOR_SPACE);
        }
        let errors = self.judge(frame, intact);
        if errors & !RUNT != 0 && !self.firmware.info.mode.contains(Mode::KEEP_BAD) {
            return;
        }
        self.count_received(cast, frame.len());
        let held = self.prepare(frame, intact, errors);
        let receiver = &mut self.firmware.receiver;
        receiver.bytes_held += held.size;
        receiver.frames.push_back(held);
        receiver.wake();
    }

    fn judge(&mut self, frame: &[u8], intact: bool) -> u16 {
        let mut errors = if frame.len() < MIN_FRAME { RUNT } else { 0 };
        if !intact {
            errors |= BAD_FCS;
            self.count_in_mac(word::FCS_ERRORS, mac::FCS_ERRORS);
        }
        if frame.len() > self.sram[sram::LARGEST_FRAME] as usize {
            errors |= GIANT;
            self.count(word::TOO_LONG);
        }
        if errors & !RUNT != 0 {
            self.count(word::IN_ERRORS);
        }
        errors
    }

    fn prepare(&mut self, frame: &[u8], intact: bool, errors: u16) -> Held {
        let ring = self.firmware.info.receive_flags();
        let tagged = ring.contains(RingFlags::VLAN)
            && frame.len() >= HEADER + TAG
            && frame[TYPE_AT..HEADER] == TAG_TYPE;
        let mut bytes = [&frame[..TYPE_AT], &frame[TYPE_AT + usize::from(tagged) * TAG..]].concat();
        if ring.intersects(RingFlags::SUMS)
            && let Some(packet) = find_ipv4(&bytes, ring)
            && transport_layout(packet.protocol).is_some()
        {
            // The IP length is believed even beyond the frame's end, where old memory lies.
            bytes.resize_with(packet.end, || self.noise.u8(..));
        }
        if self.firmware.info.mode.contains(Mode::KEEP_FCS) {
            bytes.extend(fcs(frame).map(|byte| if intact { byte } else { !byte }));
        }
        if self.firmware.receiver.partial_count > 0 {
            bytes.truncate(self.firmware.receiver.partial_count);
        }
        let tag = tagged.then(|| get16(frame, HEADER));
        Held { bytes, size: stored_size(frame.len()), tag, errors, chain: None }
    }

    /// The ring for a frame of `length` bytes, and whether that is a spill from the jumbo ring.
    fn choose_ring(&self, length: usize) -> (Ring, bool) {
        let (info, rings) = (&self.firmware.info, &self.firmware.rings);
        let longest = |ring: Ring| info.receive[ring as usize].max_len as usize;
        let (jumbo, mini) = (&rings[Ring::Jumbo as usize], &rings[Ring::Mini as usize]);
        if length > longest(Ring::Standard) && jumbo.in_use {
            let spills = jumbo.held.is_empty() && !info.mode.contains(Mode::NO_SPILL);
            (if spills { Ring::Standard } else { Ring::Jumbo }, spills)
        } else if length <= longest(Ring::Mini) && !mini.held.is_empty() {
            (Ring::Mini, false)
        } else {
            (Ring::Standard, false)
        }
    }

    /// Moves one buffer's worth towards the host. A frame that must wait holds up all behind it.
    pub(super) fn run_receiver(&mut self, cx: &mut Context<'_>) -> bool {
        let receiver = &mut self.firmware.receiver;
        receiver.awake |= expire(&mut receiver.stalled_until, cx.now);
        if receiver.stalled_until.is_some() || !std::mem::take(&mut receiver.awake) {
            return false;
        }
        let Some(mut frame) = receiver.frames.pop_front() else { return false };
        if receiver.host_down && frame.chain.is_none() {
            receiver.bytes_held -= frame.size;
            receiver.wake();
            self.count(word::IN_DISCARDS);
            return true;
        }
        let (ring, spills) = frame
            .chain
            .map_or_else(|| self.choose_ring(frame.bytes.len()), |(ring, _)| (ring, false));
        let buffer = self.claim_buffer(cx, ring);
        if spills && buffer.is_some() {
            self.count(word::JUMBO_SPILLS);
        }
        let finished =
            buffer.as_ref().is_some_and(|buffer| self.fill(cx.now, ring, buffer, &mut frame));
        let receiver = &mut self.firmware.receiver;
        if !finished {
            receiver.frames.push_front(frame);
        }
        receiver.awake = buffer.is_some();
        buffer.is_some()
    }

    /// Takes a buffer if there is one and the write queue has room for it. Otherwise counts why.
    fn claim_buffer(&mut self, cx: &mut Context<'_>, ring: Ring) -> Option<Buffer> {
        let sums = self.firmware.info.receive_flags().intersects(RingFlags::SUMS);
        let next = self.firmware.rings[ring as usize].held.front();
        match next.map(|buffer| (buffer.parts().count() + 1, buffer.is_extended())) {
            Some((entries, _)) if self.firmware.dma.can_write(entries) => {
                return self.take_buffer(cx, ring);
            }
            Some((_, false)) if sums => {
                self.count(word::WRITE_OVERRUN);
                self.firmware.receiver.awaits_queue = true;
            }
            Some(_) => {
                self.count(if sums { word::WRITE_OVERRUN } else { word::WRITE_RING_FULL });
                self.firmware.receiver.stalled_until = self.next_tick(cx.now, HOUSEKEEPING);
            }
            None => self.count(word::NO_BUFFERS),
        }
        self.count(word::FRAME_LEFT_WAITING);
        None
    }

    /// Queues the data and the return descriptor. Returns true if that was the frame's end.
    fn fill(&mut self, now: Time, ring: Ring, buffer: &Buffer, frame: &mut Held) -> bool {
        let start = frame.chain.map_or(0, |(_, gone)| gone);
        let mut end = start;
        for (address, room) in buffer.parts() {
            let piece = &frame.bytes[end..frame.bytes.len().min(end + room)];
            if !piece.is_empty() {
                end += piece.len();
                self.queue_data(now, address, piece.to_vec());
            }
        }
        let (first, last) = (frame.chain.replace((ring, end)).is_none(), end == frame.bytes.len());

        let mut words = buffer.ordinary();
        let mut flags = BufferFlags::empty();
        words[2] = words[2] & !0xffff | (end - start) as u32 & 0xffff;
        words[6] = SRAM_ADDRESS;
        let ring_flags = self.firmware.info.receive_flags();
        if ring_flags.intersects(RingFlags::SUMS) {
            words[3] &= !(BufferFlags::IP_SUM | BufferFlags::TRANSPORT_SUM).bits();
            let fcs = usize::from(self.firmware.info.mode.contains(Mode::KEEP_FCS)) * FCS;
            let summed = if first { end.min(frame.bytes.len() - fcs) } else { 0 };
            (flags, words[4]) = receive_sums(&frame.bytes[..summed], ring_flags);
        }
        if let Some(tag) = frame.tag.take() {
            flags |= BufferFlags::VLAN;
            words[5] = words[5] & !0xffff | u32::from(tag);
        }
        if frame.errors != 0 {
            flags |= BufferFlags::ERROR;
            words[5] = u32::from(frame.errors) << 16 | words[5] & 0xffff;
        }
        flags.set(BufferFlags::END, last);
        words[3] |= flags.bits();
        if let Some((at, garbage)) = self.faults.return_words.pop_front() {
            words[at % 8] = garbage;
        }

        let returns = self.firmware.info.returns;
        let after = if last { After::Release(frame.size) } else { After::Nothing };
        let entry = returns.entry(self.firmware.returned.value, 32);
        self.queue_words(now, entry, &words, Report::Receiving, after);
        self.firmware.returned.finish_descriptor(returns.max_len, false);
        last
    }
}
