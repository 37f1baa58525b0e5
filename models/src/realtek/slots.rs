//! The older 8139's four transmit slots, which it serves strictly in turn.

use super::map::{Register, event};
use super::ring::Queue;
use super::{Mishap, Realtek};
use crate::{Content, Context, Rule, Speed, Time};

const LENGTH: u32 = 0x1fff;
const THRESHOLD: u32 = 0x3f << 16;
const FETCHED: u32 = 1 << 13;
const UNDERRUN: u32 = 1 << 14;
const SENT: u32 = 1 << 15;
const LATE_COLLISION: u32 = 1 << 29;
const ABORTED: u32 = 1 << 30;
const NO_CARRIER: u32 = 1 << 31;
const LONGEST_FRAME: u32 = 1792;

/// In TCR, and never stored.
pub(super) const CLEAR_ABORT: u32 = 1 << 0;

pub(super) struct Slots {
    status: [u32; 4],
    /// Handed over, and not yet finished.
    busy: [bool; 4],
    next: usize,
    due: Option<Time>,
    /// What the frame that is leaving will report.
    leaving: Option<u32>,
    pub(super) aborted: bool,
}

impl Default for Slots {
    fn default() -> Self {
        let (status, busy) = ([FETCHED; 4], [false; 4]);
        Self { status, busy, next: 0, due: None, leaving: None, aborted: false }
    }
}

impl Slots {
    pub(super) fn is_busy(&self) -> bool {
        self.leaving.is_some()
    }

    pub(super) fn status(&self, slot: usize) -> u32 {
        self.status[slot]
    }

    pub(super) fn summary(&self) -> u32 {
        let bits = [FETCHED, ABORTED, UNDERRUN, SENT].into_iter();
        let flags = bits.flat_map(|bit| self.status.map(|status| status & bit != 0));
        flags.rev().fold(0, |summary, flag| summary << 1 | u32::from(flag))
    }
}

impl Realtek {
    pub(super) fn write_slot_address(&mut self, cx: &mut Context<'_>, slot: usize, value: u32) {
        if self.slots.busy[slot] {
            return cx.violate(
                Rule::DescriptorChanged,
                format_args!("the address of slot {slot}, before its frame had left"),
            );
        }
        self.registers[Register::SLOT_ADDRESSES[slot]] = value;
    }

    pub(super) fn write_slot_status(&mut self, cx: &mut Context<'_>, slot: usize, value: u32) {
        let (length, address) = (value & LENGTH, self.registers[Register::SLOT_ADDRESSES[slot]]);
        let (rule, why) = if self.slots.busy[slot] {
            (Rule::DescriptorChanged, "came before the last one had left")
        } else if length == 0 || !address.is_multiple_of(4) {
            (Rule::BadBuffer, "is empty, or not at a multiple of 4")
        } else if length > LONGEST_FRAME {
            (Rule::FrameTooLong, "is past the chip's limit")
        } else {
            self.slots.status[slot] = value & (LENGTH | THRESHOLD | FETCHED);
            self.slots.busy[slot] = value & FETCHED == 0;
            self.slots.due.get_or_insert(cx.now + self.timing.doorbell);
            return;
        };
        cx.violate(
            rule,
            format_args!("slot {slot}'s frame of {length} bytes at {address:#x} {why}"),
        );
    }

    pub(super) fn slots_deadline(&self) -> Option<Time> {
        let due = self.slots.due.filter(|_| !self.faults.transmitter_hung && self.can_master())?;
        if self.slots.is_busy() {
            return Some(due);
        }
        (self.enabled(Queue::Normal) && !self.slots.aborted && !self.waits_for_link())
            .then_some(due.max(self.transmitter.paused_until))
    }

    pub(super) fn run_slots(&mut self, cx: &mut Context<'_>) {
        while self.slots_deadline().is_some_and(|due| due <= cx.now) {
            if let Some(outcome) = self.slots.leaving.take() {
                self.finish_slot(outcome);
            } else if !self.slots.busy[self.slots.next] {
                self.slots.due = None;
            } else if self.start_slot(cx).is_none() {
                self.halt();
            }
        }
    }

    /// The chip does not pad: a short frame leaves as a runt.
    fn start_slot(&mut self, cx: &mut Context<'_>) -> Option<()> {
        let slot = self.slots.next;
        let mut frame = vec![0; (self.slots.status[slot] & LENGTH) as usize];
        let address = self.registers[Register::SLOT_ADDRESSES[slot]];
        cx.dma_read(address.into(), &mut frame, Content::Frame)?;
        self.slots.status[slot] |= FETCHED;
        self.slots.leaving = Some(match self.faults.mishaps.pop_front() {
            Some(Mishap::Underrun) => UNDERRUN,
            Some(Mishap::LateCollision) => ABORTED | LATE_COLLISION,
            Some(Mishap::LinkFailure) => ABORTED | NO_CARRIER,
            Some(Mishap::ExcessCollisions) => ABORTED | 0xf << 24,
            None => {
                let intact = self.take_own_fcs(&mut frame).unwrap_or(true);
                self.slots.due = Some(self.put_on_wire(cx, &frame, intact).0);
                // At 100 Mb/s every frame says so, and one without a link looks no different.
                let slow = self.phy.link().is_some_and(|link| link.speed == Speed::Mbps10);
                SENT | if slow { 0 } else { NO_CARRIER }
            }
        });
        Some(())
    }

    fn finish_slot(&mut self, outcome: u32) {
        let slots = &mut self.slots;
        slots.status[slots.next] |= outcome;
        slots.busy[slots.next] = false;
        slots.next = (slots.next + 1) % slots.status.len();
        slots.aborted = outcome & ABORTED != 0;
        if outcome & SENT == 0 {
            self.raise(event::SEND_ERROR);
        } else if !self.faults.no_transmit_interrupts {
            self.raise(event::SENT);
        }
    }
}
