//! The receiver: from the wire into the FIFO, and from there into the ring.

use std::collections::VecDeque;

use super::filter::Destination;
use super::map::{RX_GATE, Register, accept, cplus, event};
use super::revision::Era;
use super::ring::{Descriptor, FIRST, LAST, Queue};
use super::transmit::STANDARD_FRAME;
use super::{Assumptions, Errata, Realtek, Revision};
use crate::ethernet::{self, FCS, HEADER, MIN_FRAME, TAG, TAG_TYPE, TYPE_AT};
use crate::{Content, Context, Report, Rule, Time};

// Word 0, where the 8139C+ has them. The other parts have each one place higher.
pub(super) const MULTICAST: u32 = 1 << 26;
pub(super) const OWN_ADDRESS: u32 = 1 << 25;
pub(super) const BROADCAST: u32 = 1 << 24;
const AFTER_OVERFLOW: u32 = 1 << 22;
pub(super) const OVER_4096: u32 = 1 << 21;
const ERROR_SUMMARY: u32 = 1 << 20;
pub(super) const RUNT: u32 = 1 << 19;
pub(super) const BAD_FCS: u32 = 1 << 18;
/// Word 1.
const TAG_STRIPPED: u32 = 1 << 16;

const CORRUPTING_RCR_BIT: u32 = 1 << 24;
/// No source gives a limit, so this one is past any jumbo frame.
const LONGEST_WITHOUT_DESCRIPTORS: usize = 0x7fff;
const SMALLEST_BUFFER: usize = 8;
const BUFFER_ALIGNMENT: u64 = 8;

#[derive(Default)]
pub(super) struct Receiver {
    fifo: VecDeque<Arrival>,
    pub(super) bytes_held: usize,
    /// The first frame in the FIFO has found no descriptor.
    pub(super) starved: bool,
    overflowed: bool,
    pub(super) wedged: bool,
    /// When to repeat the pause frame that is holding the partner back.
    pub(super) pause_renewal: Option<Time>,
}

pub(super) struct Arrival {
    pub(super) due: Time,
    /// With the FCS.
    pub(super) bytes: Vec<u8>,
    pub(super) stored: usize,
    /// The last descriptor's word 0, without FS and LS.
    pub(super) status: u32,
    options: u32,
    above_limit: bool,
}

impl Receiver {
    pub(super) fn is_empty(&self) -> bool {
        self.fifo.is_empty()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.is_empty() && !self.starved
    }

    pub(super) fn fits(&self, length: usize, capacity: usize) -> bool {
        self.is_empty() || self.bytes_held + length + FCS <= capacity
    }
}

impl Realtek {
    fn status_shift(&self) -> u32 {
        (self.traits.era > Era::CPlus).into()
    }

    /// The mask of the length field, and so the longest frame that the chip can report.
    fn length_field(&self) -> usize {
        (0x2000 << self.status_shift()) - 1
    }

    pub(super) fn gate_closed(&self) -> bool {
        self.registers.any(Register::Misc, RX_GATE)
    }

    fn listens(&self) -> bool {
        self.enabled(Queue::Receive) && !self.gate_closed() && !self.config.asleep()
    }

    /// With the FCS.
    pub(super) fn longest_frame(&self) -> usize {
        match self.traits.era {
            _ if !self.jumbo_enabled() => STANDARD_FRAME + TAG + FCS,
            Era::Older => LONGEST_WITHOUT_DESCRIPTORS,
            Era::CPlus | Era::Pci | Era::B => self.length_field(),
            _ => HEADER + 2 * TAG + self.traits.max_mtu + FCS,
        }
    }

    fn count_receive_error(&mut self) {
        self.tally.receive_errors += 1;
        self.raise(event::RECEIVE_ERROR);
    }

    /// Takes a frame whose last bit comes at `arrived` into the FIFO, or drops it.
    pub(super) fn admit(&mut self, arrived: Time, frame: &[u8], intact: bool) {
        if !self.listens() {
            return;
        }
        let Some(destination) = self.filter(frame) else { return };
        let (length, is_runt) = (frame.len() + FCS, frame.len() < MIN_FRAME);
        let accepts = |bit| self.registers.any(Register::ReceiveConfig, bit);
        let refused = (is_runt && !accepts(accept::RUNT)) || (!intact && !accepts(accept::ERRORED));
        let above_limit =
            self.traits.era > Era::CPlus && length > self.registers[Register::MaxReceive] as usize;
        if refused
            || length > self.longest_frame()
            || (above_limit && !self.meets(Errata::GARBAGE_ABOVE_RMS))
        {
            return self.count_receive_error();
        }
        if self.receiver.starved {
            self.raise(event::NO_RECEIVE_DESCRIPTOR);
        }
        if self.receiver.wedged || !self.receiver.fits(frame.len(), self.fifo_bytes) {
            return self.overflow();
        }
        if is_runt || !intact || above_limit {
            self.count_receive_error();
        } else {
            self.tally.count_received(destination);
        }
        let mut arrival = self.describe(frame, intact, destination);
        (arrival.due, arrival.above_limit) = (arrived + self.timing.receive, above_limit);
        self.receiver.bytes_held += arrival.bytes.len();
        self.receiver.fifo.push_back(arrival);
    }

    /// Counts frames as missed, so that a test need not send enough of them to wrap a counter.
    #[doc(hidden)]
    pub fn count_missed(&mut self, frames: u32) {
        self.tally.missed += u64::from(frames);
        self.tally.receive_errors += u64::from(frames);
        if self.traits.era < Era::B {
            let missed = &mut self.registers[Register::Missed];
            *missed = missed.wrapping_add(frames) & 0xff_ffff;
        }
    }

    pub(super) fn overflow(&mut self) {
        self.count_missed(1);
        self.receiver.overflowed = true;
        self.receiver.wedged |= self.meets(Errata::OVERFLOW_NEEDS_RESET);
        let strips = self.registers.any(Register::CPlusCommand, cplus::STRIP_TAGS);
        self.interrupts.line_dead |= !strips && self.meets(Errata::INTERRUPTS_NEED_STRIPPING);
        self.raise(event::FIFO_OVERFLOW);
    }

    fn describe(&mut self, frame: &[u8], intact: bool, destination: Destination) -> Arrival {
        let checks = self.registers.any(Register::CPlusCommand, cplus::CHECK_SUMS);
        let (mut status, mut options) = if checks { self.judge(frame) } else { (0, 0) };
        let fcs = ethernet::fcs(frame).map(|byte| if intact { byte } else { !byte });
        let strips = self.registers.any(Register::CPlusCommand, cplus::STRIP_TAGS);
        let mut bytes = match frame.get(TYPE_AT..TYPE_AT + TAG) {
            Some(&[a, b, high, low]) if strips && [a, b] == TAG_TYPE => {
                options |= TAG_STRIPPED | u32::from(u16::from_le_bytes([high, low]));
                [&frame[..TYPE_AT], &frame[TYPE_AT + TAG..], &fcs].concat()
            }
            _ => [frame, &fcs].concat(),
        };
        if self.registers.any(Register::ReceiveConfig, CORRUPTING_RCR_BIT)
            && self.meets(Errata::RCR_BIT_24_CORRUPTS)
        {
            self.noise.fill(&mut bytes);
        }
        let reports_overflow = matches!(self.revision, Revision::Rtl8139CPlus | Revision::Rtl8169S);
        let conditions = [
            (destination == Destination::Multicast, MULTICAST),
            (destination == Destination::Own, OWN_ADDRESS),
            (destination == Destination::Broadcast, BROADCAST),
            (std::mem::take(&mut self.receiver.overflowed) && reports_overflow, AFTER_OVERFLOW),
            (bytes.len() > 4096, OVER_4096),
            (bytes.len() > 8191 && self.meets(Errata::LONG_FRAMES_FLAGGED), ERROR_SUMMARY),
            (frame.len() < MIN_FRAME, ERROR_SUMMARY | RUNT),
            (!intact, ERROR_SUMMARY | BAD_FCS),
        ];
        status = conditions
            .iter()
            .fold(status, |all, &(holds, bits)| if holds { all | bits } else { all });
        let status = status << self.status_shift() | bytes.len() as u32;
        Arrival { due: Time::ZERO, bytes, stored: 0, status, options, above_limit: false }
    }

    pub(super) fn can_store_frames(&self) -> bool {
        let unacknowledged = self
            .registers
            .any(Register::Status, event::NO_RECEIVE_DESCRIPTOR | event::FIFO_OVERFLOW);
        self.can_master()
            && !self.receiver.wedged
            && !(unacknowledged && self.errata.contains(Errata::STALLS_UNTIL_ACKNOWLEDGED))
    }

    pub(super) fn receive_deadline(&self) -> Option<Time> {
        let first = self.receiver.fifo.front()?;
        match self.can_store_frames() && !self.receiver.starved {
            true => Some(first.due),
            false => (!self.listens()).then_some(Time::ZERO),
        }
    }

    pub(super) fn run_receiver(&mut self, cx: &mut Context<'_>) {
        while self.can_store_frames()
            && self.receiver.fifo.front().is_some_and(|first| first.due <= cx.now)
        {
            let Some(mut arrival) = self.receiver.fifo.pop_front() else { break };
            match self.store(cx, &mut arrival) {
                Some(true) => self.receiver.bytes_held -= arrival.bytes.len(),
                unfinished => {
                    self.receiver.fifo.push_front(arrival);
                    if unfinished.is_none() {
                        self.halt();
                    }
                    break;
                }
            }
        }
        // Once stopped, frames that are on their way to memory still land; those that wait do not.
        if !self.receiver.is_empty()
            && !self.listens()
            && (self.receiver.starved || !self.can_store_frames())
        {
            self.receiver.fifo.clear();
            (self.receiver.bytes_held, self.receiver.starved) = (0, false);
        }
    }

    /// Moves as much of a frame as there are descriptors for. Returns whether that was all.
    fn store(&mut self, cx: &mut Context<'_>, arrival: &mut Arrival) -> Option<bool> {
        if self.traits.era == Era::Older {
            return self.store_in_ring(cx, arrival);
        }
        while arrival.stored < arrival.bytes.len() {
            let descriptor = self.fetch(cx, Queue::Receive)?;
            let was_starved = std::mem::replace(&mut self.receiver.starved, !descriptor.is_owned());
            if self.receiver.starved {
                if !was_starved {
                    self.raise(event::NO_RECEIVE_DESCRIPTOR);
                }
                return Some(false);
            }
            let size = self.check_buffer(cx, &descriptor)?;
            let rest = &arrival.bytes[arrival.stored..];
            let chains = self.traits.era <= Era::B || self.assumes(Assumptions::LATE_PARTS_CHAIN);
            let taken = if arrival.above_limit {
                rest.len().min(size)
            } else if rest.len() <= size || self.meets(Errata::OVERRUNS_BUFFER) {
                rest.len()
            } else if chains {
                size
            } else {
                self.count_receive_error();
                return Some(true);
            };
            cx.dma_write(descriptor.buffer, &rest[..taken], Content::Frame)?;

            let first = if arrival.stored == 0 { FIRST } else { 0 };
            arrival.stored =
                if arrival.above_limit { arrival.bytes.len() } else { arrival.stored + taken };
            let (status, options) = match arrival.stored == arrival.bytes.len() {
                true if arrival.above_limit => (self.garbage_status(size), 0),
                true => (first | LAST | arrival.status, arrival.options),
                false => (first | size as u32, 0),
            };
            descriptor.write_options(cx, options)?;
            let status = self.faults.receive_status.pop_front().unwrap_or(status);
            descriptor.release(cx, status, Report::Received)?;
            self.rings[Queue::Receive as usize].step_past(&descriptor);
        }
        self.announce_frame(cx.now);
        Some(true)
    }

    /// Returns the buffer's size.
    fn check_buffer(&self, cx: &mut Context<'_>, descriptor: &Descriptor) -> Option<usize> {
        let (size, address) = (descriptor.flags as usize & self.length_field(), descriptor.buffer);
        // Linux gives the 8139C+ buffers that are two bytes off on some machines.
        let aligned = self.traits.era <= Era::CPlus || address.is_multiple_of(BUFFER_ALIGNMENT);
        if size < SMALLEST_BUFFER || !aligned {
            cx.violate(Rule::BadBuffer, format_args!("a receive buffer of {size} bytes at {address:#x}; both must be at least 8 and the address a multiple of 8"));
            return None;
        }
        self.check_reach(cx, address, size).map(|()| size)
    }

    /// Never a whole frame that fits its buffer, which no driver could tell from a good one.
    fn garbage_status(&mut self, buffer: usize) -> u32 {
        let status = self.noise.u32(..);
        if status as usize & self.length_field() <= buffer { status & !LAST } else { status }
    }
}
