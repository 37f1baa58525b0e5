//! A frame's way from the wire to a buffer and a descriptor.
//!
//! The model learns of a frame at its last bit, and stores it then. Its descriptor follows in two
//! further bus tenures.

use std::time::Duration;

use super::fifo::BYTE_NANOS;
use super::map::*;
use super::{Assumptions, Damage, Sonic};
use crate::ethernet::{FCS, MIN_FRAME, fcs};
use crate::{Context, Report, Rule, Time};

pub(super) const LINK: usize = 5;
const IN_USE: usize = 6;
pub(super) const DESCRIPTOR_FIELDS: usize = 7;
const FILL: u8 = 0xff;

#[derive(Default)]
pub(super) struct Receiver {
    pub(super) step: Option<(Time, Step)>,
    /// When RXDIS takes effect.
    pub(super) stops_at: Option<Time>,
    /// When the work on the last frame ended.
    pub(super) bus_free: Time,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Describe { count: u16 },
    Link,
}

impl Sonic {
    fn count(&mut self, tally: usize, wrapped: u16) {
        self.registers[tally] = self.registers[tally].wrapping_add(1);
        if self.registers[tally] == 0 {
            self.raise(wrapped);
        }
    }

    /// Counts frames as missed, so that a test need not send enough of them to wrap the tally.
    #[doc(hidden)]
    pub fn count_missed(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.miss());
    }

    fn miss(&mut self) {
        self.activity.missed += 1;
        self.count(MPT, isr::MP);
    }

    fn overrun(&mut self) {
        self.activity.overruns += 1;
        self.count(MPT, isr::MP);
        self.raise(isr::RFO);
    }

    /// A frame has ended. `source` is LBK or nothing.
    pub(super) fn admit(&mut self, cx: &mut Context<'_>, frame: &[u8], intact: bool, source: u16) {
        if self.in_reset() || self.locked_up {
            return;
        }
        let Some(class) = frame.first_chunk().and_then(|&to| self.filter(to)) else { return };
        let damage = self.faults.damage.pop_front().unwrap_or(Damage::None);
        if !self.registers.any(CR, cr::RXEN) {
            return self.miss();
        }
        if self.receiver.step.is_some() || !self.can_master() {
            return self.overrun();
        }
        let verdict = match damage {
            Damage::Alignment => rcr::FAER,
            Damage::Crc => rcr::CRCR,
            _ if !intact => rcr::CRCR,
            _ => rcr::PRX,
        };
        if self.finish_fetch(cx).and_then(|()| self.release_held(cx)).is_none() {
            return;
        }
        if self.registers.any(CRDA, EOL) || !self.resources.has_buffer {
            return self.miss();
        }
        self.registers.change(RCR, rcr::STATUS, class | source | verdict);
        let length = frame.len() + FCS;
        let on_wire = Duration::from_nanos(length as u64 * BYTE_NANOS);
        let busy = (self.receiver.bus_free + on_wire) - cx.now;
        match self.drain_fifo(length, busy).filter(|_| damage != Damage::Overrun) {
            Some(lag) => drop(self.store(cx, frame, cx.now + lag)),
            None => {
                self.overrun();
                if self.assumes(Assumptions::OVERRUN_SKIPS_BUFFER) {
                    self.give_up_buffer(cx.now);
                }
            }
        }
    }

    /// Looks again at a link that had EOL.
    fn release_held(&mut self, cx: &mut Context<'_>) -> Option<()> {
        if self.registers.any(CRDA, EOL) {
            self.tenure(2);
            if self.follow_link(cx)? && self.assumes(Assumptions::HELD_FRAME_SIGNALS_LATE) {
                self.raise(isr::PKTRX);
            }
        }
        Some(())
    }

    /// Reads the link at LLFA and, unless that ends the list, gives its descriptor to the host.
    fn follow_link(&mut self, cx: &mut Context<'_>) -> Option<bool> {
        let link = self.place(URDA, LLFA);
        [self.registers[CRDA]] = self.read_fields(cx, link)?;
        let goes_on = !self.registers.any(CRDA, EOL);
        if goes_on {
            self.write_fields(cx, link.field(IN_USE - LINK), &[0], Report::Received)?;
        }
        Some(goes_on)
    }

    /// Writes the frame, whose last word reaches memory at `stored`.
    fn store(&mut self, cx: &mut Context<'_>, frame: &[u8], stored: Time) -> Option<()> {
        let good = self.registers.any(RCR, rcr::PRX);
        let mut bytes = [frame, &fcs(frame).map(|byte| if good { byte } else { !byte })].concat();
        let count = bytes.len();
        bytes.resize(count.next_multiple_of(self.slot()), FILL);
        let (address, room) = (self.registers.pair(CRBA), self.registers.pair(RBWC));
        self.registers.set_pair(TRBA, address);
        self.registers.set_pair(TBWC, room);
        let words = (bytes.len() / 2).min(room as usize);
        self.write_bytes(cx, address, &bytes[..2 * words], None)?;
        self.receiver.bus_free = stored;

        if self.registers.any(RCR, rcr::FAER) {
            self.count(FAET, isr::FAE);
        } else if !good {
            self.count(CRCT, isr::CRC);
        }
        if 2 * words < bytes.len() {
            self.cut_off(stored);
        } else if (good || self.registers.any(RCR, rcr::ERR))
            && (frame.len() >= MIN_FRAME || self.registers.any(RCR, rcr::RNT))
        {
            let left = room - words as u32;
            self.registers.set_pair(CRBA, address.wrapping_add(bytes.len() as u32));
            self.registers.set_pair(RBWC, left);
            let at_equal = u32::from(self.assumes(Assumptions::BUFFER_ENDS_AT_EOBC));
            if left < u32::from(self.end_of_buffer_words()) + at_equal {
                self.registers[RCR] |= rcr::LPKT;
            }
            let step = Step::Describe { count: count as u16 };
            self.receiver.step = Some((stored + self.tenure(LINK), step));
        }
        Some(())
    }

    fn cut_off(&mut self, now: Time) {
        self.activity.cut_off += 1;
        self.raise(isr::RBAE);
        self.give_up_buffer(now);
        if self.assumes(Assumptions::RBAE_STOPS_RECEIVER) {
            self.registers.change(CR, cr::RXEN, cr::RXDIS);
        }
    }

    pub(super) fn receive_deadline(&self) -> Option<Time> {
        self.receiver.step.map(|(due, _)| due)
    }

    pub(super) fn step_receiver(&mut self, cx: &mut Context<'_>) -> Option<()> {
        match self.receiver.step.take()?.1 {
            Step::Describe { count } => self.describe(cx, count),
            Step::Link => self.finish_frame(cx),
        }
    }

    fn describe(&mut self, cx: &mut Context<'_>, count: u16) -> Option<()> {
        let place = self.place(URDA, CRDA);
        if self.read_fields(cx, place.field(IN_USE))? == [0] {
            let at = place.address();
            let detail = format_args!("the receive descriptor at {at:#x} has in_use clear");
            cx.violate(Rule::StaleDescriptor, detail);
        }
        let garbage = self.faults.garbage.pop_front().unwrap_or_default();
        let [low, high] = halves(garbage.address.unwrap_or(self.registers.pair(TRBA)));
        let status = garbage.status.unwrap_or(self.registers[RCR]);
        let fields = [status, garbage.count.unwrap_or(count), low, high, self.registers[RSC]];
        self.write_fields(cx, place, &fields, Report::Receiving)?;
        self.registers[LLFA] = place.field(LINK).pointer();
        self.receiver.step = Some((cx.now + self.tenure(2), Step::Link));
        Some(())
    }

    fn finish_frame(&mut self, cx: &mut Context<'_>) -> Option<()> {
        let events = match self.follow_link(cx)? {
            true => isr::PKTRX,
            false if self.assumes(Assumptions::HELD_FRAME_SIGNALS_LATE) => isr::RDE,
            false => isr::RDE | isr::PKTRX,
        };
        self.raise(events);
        self.activity.received += 1;
        self.receiver.bus_free = cx.now;
        if self.registers.any(RCR, rcr::LPKT) {
            self.give_up_buffer(cx.now);
        } else {
            self.registers.change(RSC, 0xff, self.registers[RSC].wrapping_add(1) & 0xff);
        }
        Some(())
    }

    pub(super) fn stop_deadline(&self) -> Option<Time> {
        let stuck = self.faults.receiver_stop_stuck || self.locked_up;
        let busy = self.receiver.step.is_some() || self.resources.fetch_ends.is_some();
        self.receiver.stops_at.filter(|_| !stuck && !busy)
    }

    pub(super) fn stop_receiver(&mut self, _: &mut Context<'_>) -> Option<()> {
        self.receiver.stops_at = None;
        self.registers[CR] &= !cr::RXEN;
        Some(())
    }
}
