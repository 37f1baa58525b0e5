//! The two DMA channels, each behind a queue of 64 entries, and their turns on the bus.

use std::collections::VecDeque;
use std::time::Duration;

use super::Tigon2;
use super::events::Interrupt;
use super::info::Mode;
use super::posted::Ring;
use super::statistics::word;
use super::transmit::SendDescriptor;
use crate::time::{earliest, expire};
use crate::{Content, Context, Report, Rule, Time};

/// As in every ring, one entry stays empty.
const QUEUE_ROOM: usize = 63;

/// What a read fetches.
pub(super) enum Fetch {
    Buffers(Ring),
    SendDescriptors,
    SendData(SendDescriptor),
    Statistics,
    /// Descriptors of a ring that has since been reset.
    Unwanted,
}

/// What follows a write.
#[derive(Clone, Copy)]
pub(super) enum After {
    Nothing,
    /// This much receive memory is free again.
    Release(usize),
    Raise(Interrupt),
}

struct Read {
    address: u64,
    length: usize,
    fetch: Fetch,
}

struct Write {
    address: u64,
    bytes: Vec<u8>,
    /// `None` for a frame.
    report: Option<Report>,
    after: After,
}

/// The first entry of each queue is under way until its deadline.
#[derive(Default)]
pub(super) struct Channels {
    reads: VecDeque<Read>,
    read_ends: Option<Time>,
    writes: VecDeque<Write>,
    write_ends: Option<Time>,
    /// Rises whenever an entry comes or goes.
    pub(super) steps: u64,
}

impl Channels {
    pub(super) fn can_read(&self) -> bool {
        self.reads.len() < QUEUE_ROOM
    }

    pub(super) fn can_write(&self, entries: usize) -> bool {
        self.writes.len() + entries <= QUEUE_ROOM
    }

    pub(super) fn forget_fetches(&mut self, of: Ring) {
        for read in &mut self.reads {
            if matches!(read.fetch, Fetch::Buffers(ring) if ring == of) {
                read.fetch = Fetch::Unwanted;
            }
        }
    }
}

impl Tigon2 {
    pub(super) fn queue_read(&mut self, now: Time, address: u64, length: usize, fetch: Fetch) {
        self.firmware.dma.reads.push_back(Read { address, length, fetch });
        self.start_transfers(now);
    }

    pub(super) fn queue_data(&mut self, now: Time, address: u64, bytes: Vec<u8>) {
        let write = Write { address, bytes, report: None, after: After::Nothing };
        self.firmware.dma.writes.push_back(write);
        self.start_transfers(now);
    }

    pub(super) fn queue_words(
        &mut self,
        now: Time,
        address: u64,
        words: &[u32],
        about: Report,
        after: After,
    ) {
        let bytes = self.firmware.info.mode.encode(words);
        let write = Write { address, bytes, report: Some(about), after };
        self.firmware.dma.writes.push_back(write);
        self.start_transfers(now);
    }

    /// An index is written with a second word, of no meaning.
    pub(super) fn queue_index(
        &mut self,
        now: Time,
        address: u64,
        index: u32,
        about: Report,
        after: After,
    ) {
        let words = [index, self.noise.u32(..)];
        self.queue_words(now, address, &words, about, after);
    }

    fn start_transfers(&mut self, now: Time) {
        self.firmware.dma.steps += 1;
        let (dma, info) = (&self.firmware.dma, &self.firmware.info);
        let master = |narrow: bool| {
            let mut master = self.master();
            master.narrow |= narrow;
            master
        };
        let bus = self.board.bus.as_ref();
        let read = dma.reads.front().filter(|_| dma.read_ends.is_none()).map(|read| {
            bus.map(|bus| bus.read_time(master(info.narrow_reads), read.address, read.length))
        });
        let write = dma.writes.front().filter(|_| dma.write_ends.is_none()).map(|write| {
            let length = write.bytes.len();
            bus.map(|bus| bus.write_time(master(info.narrow_writes), write.address, length))
        });
        if let Some(span) = read {
            self.firmware.dma.read_ends = Some(self.take_bus(now, span));
        }
        if let Some(span) = write {
            self.firmware.dma.write_ends = Some(self.take_bus(now, span));
        }
    }

    /// A channel is set up while the other one transfers, unless the mode allows only one.
    fn take_bus(&mut self, now: Time, span: Option<Duration>) -> Time {
        let one_at_a_time = self.firmware.info.mode.contains(Mode::ONE_DMA);
        let begins = if one_at_a_time { now.max(self.bus_clock.free_at) } else { now };
        self.bus_clock.reserve(begins + self.board.timing.dma_setup, span.unwrap_or_default())
    }

    /// CPU B feeds the channels, so they drain even when CPU A has been halted.
    fn can_transfer(&self) -> bool {
        self.cpu_b_runs && self.config.masters_bus()
    }

    pub(super) fn dma_deadline(&self) -> Option<Time> {
        let dma = &self.firmware.dma;
        earliest([dma.read_ends, dma.write_ends]).filter(|_| self.can_transfer())
    }

    pub(super) fn run_dma(&mut self, cx: &mut Context<'_>) {
        while self.dma_deadline().is_some_and(|due| due <= cx.now) {
            let dma = &mut self.firmware.dma;
            let abort = if expire(&mut dma.write_ends, cx.now) {
                let done = dma.writes.pop_front().and_then(|write| self.finish_write(cx, write));
                done.is_none().then_some(word::WRITE_ABORTS)
            } else {
                dma.read_ends = None;
                let done = dma.reads.pop_front().and_then(|read| self.finish_read(cx, read));
                done.is_none().then_some(word::READ_ABORTS)
            };
            if let Some(counter) = abort {
                self.count(counter);
                return self.crash();
            }
            self.start_transfers(cx.now);
        }
    }

    fn finish_write(&mut self, cx: &mut Context<'_>, write: Write) -> Option<()> {
        within_4_gib(cx, write.address, write.bytes.len())?;
        match write.report {
            Some(about) => cx.report(write.address, &write.bytes, about)?,
            None => cx.dma_write(write.address, &write.bytes, Content::Frame)?,
        }
        match write.after {
            After::Nothing => {}
            After::Release(bytes) => self.firmware.receiver.bytes_held -= bytes,
            After::Raise(interrupt) => self.raise_interrupt(interrupt),
        }
        self.firmware.receiver.queue_moved();
        Some(())
    }

    fn finish_read(&mut self, cx: &mut Context<'_>, read: Read) -> Option<()> {
        let content = if matches!(read.fetch, Fetch::SendData(_)) {
            Content::Frame
        } else {
            Content::Control
        };
        let mut bytes = vec![0; read.length];
        if read.length > 0 {
            within_4_gib(cx, read.address, read.length)?;
            cx.dma_read(read.address, &mut bytes, content)?;
        }
        let mode = self.firmware.info.mode;
        match read.fetch {
            Fetch::Buffers(ring) => self.hold_buffers(cx, ring, read.address, &mode.decode(&bytes)),
            Fetch::SendDescriptors => self.hold_sends(cx, &mode.decode(&bytes)),
            Fetch::SendData(descriptor) => self.gather(cx, descriptor, bytes),
            Fetch::Statistics => self.firmware.statistics.reload(&mode.decode(&bytes)),
            Fetch::Unwanted => {}
        }
        Some(())
    }
}

fn within_4_gib(cx: &mut Context<'_>, address: u64, length: usize) -> Option<()> {
    let fits = address % (1 << 32) + length as u64 <= 1 << 32;
    if !fits {
        let detail = format_args!("{length} bytes at {address:#x} cross a multiple of 4 GiB");
        cx.violate(Rule::BadBuffer, detail);
    }
    fits.then_some(())
}
