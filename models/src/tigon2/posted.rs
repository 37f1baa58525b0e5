//! The three rings in which the host posts receive buffers.

use std::collections::VecDeque;

use super::dma::Fetch;
use super::events::Event;
use super::indices::Producer;
use super::info::{RingFlags, pointer};
use super::{Tigon2, sram};
use crate::{Content, Context, Rule, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ring {
    Standard,
    Jumbo,
    Mini,
}

impl Ring {
    pub(super) const ALL: [Self; 3] = [Self::Standard, Self::Jumbo, Self::Mini];

    fn entries(self) -> u32 {
        [512, 256, 1024][self as usize]
    }

    fn name(self) -> &'static str {
        ["standard", "jumbo", "mini"][self as usize]
    }
}

/// The card's copy of a descriptor: 8 words, or 16 of which the last 8 are like those.
pub(super) struct Buffer {
    from: u64,
    words: Vec<u32>,
}

impl Buffer {
    pub(super) fn ordinary(&self) -> [u32; 8] {
        *self.words.last_chunk().expect("a descriptor has at least eight words")
    }

    pub(super) fn is_extended(&self) -> bool {
        self.words.len() > 8
    }

    /// The address and length of each part, in the order in which they fill.
    pub(super) fn parts(&self) -> impl Iterator<Item = (u64, usize)> {
        let (words, own) = (&self.words, self.ordinary());
        let more = [(0, words[6] >> 16), (2, words[6] & 0xffff), (4, words[7] >> 16)];
        let more = more.into_iter().filter(|_| self.is_extended());
        std::iter::once((pointer(&own), own[2] & 0xffff))
            .chain(more.map(|(at, length)| (pointer(&words[at..]), length)))
            .filter(|&(_, length)| length > 0)
            .map(|(address, length)| (address, length as usize))
    }
}

#[derive(Default)]
pub(super) struct Posted {
    /// Its mailbox has been written.
    pub(super) in_use: bool,
    pub(super) held: VecDeque<Buffer>,
    producer: Producer,
    next_fetch: u32,
    unfetched: u32,
    fetching: bool,
}

impl Tigon2 {
    pub(super) fn publish_buffers(&mut self, cx: &mut Context<'_>, ring: Ring, producer: u32) {
        let enabled = self.firmware.info.is_enabled(ring);
        if !enabled && producer != 0 {
            let name = ring.name();
            return cx.violate(Rule::NoRing, format_args!("buffers in the disabled {name} ring"));
        }
        let posted = &mut self.firmware.rings[ring as usize];
        posted.unfetched += posted.producer.advance(cx, ring.name(), ring.entries(), producer);
        posted.in_use = enabled;
    }

    fn descriptor_words(&self, ring: Ring) -> usize {
        let flags = self.firmware.info.receive[ring as usize].flags;
        if ring == Ring::Jumbo && flags.contains(RingFlags::EXTENDED) { 16 } else { 8 }
    }

    pub(super) fn fetch_receive_descriptors(&mut self, now: Time) {
        for ring in Ring::ALL {
            let bytes = 4 * self.descriptor_words(ring);
            let posted = &mut self.firmware.rings[ring as usize];
            let (first, count) =
                (posted.next_fetch, posted.unfetched.min(ring.entries() - posted.next_fetch));
            if count == 0 || posted.fetching || !self.firmware.dma.can_read() {
                continue;
            }
            posted.next_fetch = (first + count) % ring.entries();
            (posted.unfetched, posted.fetching) = (posted.unfetched - count, true);
            let address = self.firmware.info.receive[ring as usize].entry(first, bytes);
            self.queue_read(now, address, count as usize * bytes, Fetch::Buffers(ring));
        }
    }

    pub(super) fn hold_buffers(&mut self, cx: &mut Context<'_>, ring: Ring, at: u64, all: &[u32]) {
        let size = self.descriptor_words(ring);
        let posted = &mut self.firmware.rings[ring as usize];
        posted.fetching = false;
        for (number, words) in all.chunks(size).enumerate() {
            let buffer = Buffer { from: at + (number * size * 4) as u64, words: words.to_vec() };
            if buffer.parts().next().is_none() {
                let from = buffer.from;
                cx.violate(Rule::BadBuffer, format_args!("receive descriptor {from:#x} is empty"));
            }
            posted.held.push_back(buffer);
        }
        self.firmware.receiver.wake();
    }

    /// The card uses its own copy, so a host that has edited the descriptor is mistaken.
    pub(super) fn take_buffer(&mut self, cx: &mut Context<'_>, ring: Ring) -> Option<Buffer> {
        let posted = &mut self.firmware.rings[ring as usize];
        let buffer = posted.held.pop_front()?;
        posted.producer.outstanding -= 1;
        let (from, mut bytes) = (buffer.from, [0; 64]);
        let bytes = &mut bytes[..4 * buffer.words.len()];
        if cx.memory.read(from, bytes, Content::Control).is_ok()
            && self.firmware.info.mode.decode(bytes) != buffer.words
        {
            cx.violate(Rule::DescriptorChanged, format_args!("receive descriptor {from:#x}"));
        }
        Some(buffer)
    }

    pub(super) fn reset_jumbo_ring(&mut self) {
        let posted = &mut self.firmware.rings[Ring::Jumbo as usize];
        *posted = Posted { in_use: posted.in_use, ..Posted::default() };
        self.sram[sram::JUMBO_PRODUCER] = 0;
        self.firmware.dma.forget_fetches(Ring::Jumbo);
        self.raise_event(Event::JumboReset);
    }
}
