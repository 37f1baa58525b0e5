//! The older 8139's receive ring: headers and frames, one straight after another.

use super::map::{Register, event};
use super::receive::{Arrival, BAD_FCS, BROADCAST, MULTICAST, OVER_4096, OWN_ADDRESS, RUNT};
use super::{Assumptions, Errata, Realtek};
use crate::{Content, Context, Report, Rule};

/// In RCR: a frame is never split, whatever lies behind the ring.
const RUNS_ON: u32 = 1 << 7;
/// CAPR reads and is written this much short of the driver's position. The chip keeps that clear.
const GAP: u16 = 16;
const HEADER: usize = 4;
const GOOD: u32 = 1 << 0;
const COPYING: u32 = 0xfff0 << 16;
/// The descriptor's status bits, and where the header has them.
const STATUS: [(u32, u32); 6] = [
    (BAD_FCS, 1 << 2),
    (OVER_4096, 1 << 3),
    (RUNT, 1 << 4),
    (BROADCAST, 1 << 13),
    (OWN_ADDRESS, 1 << 14),
    (MULTICAST, 1 << 15),
];

/// Both positions run through all 16 bits, whatever the ring's size.
#[derive(Default)]
pub(super) struct ByteRing {
    /// Behind the last whole frame.
    written: u16,
    /// The bytes of the next frame that are in memory so far.
    copied: u16,
    read: u16,
}

impl ByteRing {
    pub(super) fn write_pointer(&self) -> u32 {
        self.written.wrapping_add(self.copied).into()
    }

    pub(super) fn read_pointer(&self) -> u32 {
        self.read.wrapping_sub(GAP).into()
    }
}

impl Realtek {
    fn ring_size(&self) -> usize {
        8192 << (self.registers[Register::ReceiveConfig] >> 11 & 3)
    }

    fn bytes_between(&self, from: u16, to: u16) -> usize {
        usize::from(to.wrapping_sub(from)) % self.ring_size()
    }

    pub(super) fn ring_is_empty(&self) -> bool {
        let ring = &self.byte_ring;
        ring.copied == 0 && self.bytes_between(ring.read, ring.written) == 0
    }

    pub(super) fn write_read_pointer(&mut self, cx: &mut Context<'_>, value: u32) {
        let (ring, read) = (&self.byte_ring, (value as u16).wrapping_add(GAP));
        if self.bytes_between(ring.read, read) > self.bytes_between(ring.read, ring.written) {
            let written = ring.written;
            return cx.violate(
                Rule::RingOverflow,
                format_args!("CAPR {value:#x} passes the chip's position, {written:#x}"),
            );
        }
        self.byte_ring.read = read;
    }

    /// RE has fallen. What was in the FIFO is lost.
    pub(super) fn stop_byte_ring(&mut self) {
        self.receiver = Default::default();
        let kept = self.assumes(Assumptions::RECEIVER_KEEPS_POSITION);
        self.byte_ring = match kept {
            true => ByteRing { copied: 0, ..self.byte_ring },
            false => ByteRing::default(),
        };
    }

    /// Moves a frame in two steps, with a header that says so in between. Returns whether it is done.
    pub(super) fn store_in_ring(
        &mut self,
        cx: &mut Context<'_>,
        arrival: &mut Arrival,
    ) -> Option<bool> {
        let (size, length) = (self.ring_size(), arrival.bytes.len());
        let (at, stride) = (self.byte_ring.written.into(), (HEADER + length).next_multiple_of(4));
        if arrival.stored == 0 {
            let needed = stride + usize::from(GAP);
            if needed > size {
                self.overflow();
                return Some(true);
            }
            let full = needed > size - self.bytes_between(self.byte_ring.read, at as u16);
            self.receiver.starved = full;
            // Raised at every try: Linux can acknowledge it with the ring still full, and would
            // otherwise sleep for good behind a bridge that holds further frames back.
            if full {
                self.raise(event::NO_RECEIVE_DESCRIPTOR);
                return Some(false);
            }
            if !self.timing.receive.is_zero() {
                arrival.stored = length / 2;
                arrival.due = cx.now + self.timing.receive;
                self.write_header(cx, at, COPYING)?;
                self.write_bytes(cx, at, HEADER, &arrival.bytes[..arrival.stored])?;
                self.byte_ring.copied = (HEADER + arrival.stored) as u16;
                return Some(false);
            }
        }
        self.write_bytes(cx, at, HEADER + arrival.stored, &arrival.bytes[arrival.stored..])?;
        let good = if arrival.status & (BAD_FCS | OVER_4096 | RUNT) == 0 { GOOD } else { 0 };
        let flags = STATUS.iter().filter(|bits| arrival.status & bits.0 != 0);
        let header = flags.fold((length as u32) << 16 | good, |header, bits| header | bits.1);
        let header = self.faults.receive_status.pop_front().unwrap_or(header);
        self.write_header(cx, at, header)?;
        (self.byte_ring.written, self.byte_ring.copied) = ((at + stride) as u16, 0);
        self.receiver.wedged |=
            arrival.status & OVER_4096 != 0 && self.meets(Errata::LONG_FRAME_HANGS);
        self.announce_frame(cx.now);
        Some(true)
    }

    fn ring_address(&self, offset: usize) -> u64 {
        u64::from(self.registers[Register::RingStart]) + offset as u64
    }

    fn write_header(&self, cx: &mut Context<'_>, at: usize, header: u32) -> Option<()> {
        let address = self.ring_address(at % self.ring_size());
        if !address.is_multiple_of(4) {
            cx.violate(Rule::Misaligned, format_args!("a header at {address:#x}"));
            return None;
        }
        let about = if header == COPYING { Report::Receiving } else { Report::Received };
        cx.report(address, &header.to_le_bytes(), about)
    }

    /// Writes `bytes`, `skip` bytes behind the header at `at`.
    fn write_bytes(
        &self,
        cx: &mut Context<'_>,
        at: usize,
        skip: usize,
        bytes: &[u8],
    ) -> Option<()> {
        let size = self.ring_size();
        if size < 65536 && self.registers.any(Register::ReceiveConfig, RUNS_ON) {
            return cx.dma_write(self.ring_address(at % size + skip), bytes, Content::Frame);
        }
        let start = (at + skip) % size;
        let (before_end, at_front) = bytes.split_at(bytes.len().min(size - start));
        cx.dma_write(self.ring_address(start), before_end, Content::Frame)?;
        if !at_front.is_empty() {
            cx.dma_write(self.ring_address(0), at_front, Content::Frame)?;
        }
        Some(())
    }
}
