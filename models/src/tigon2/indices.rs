//! Ring indices: checking the host's, and coalescing the card's.

use std::time::Duration;

use super::dma::After;
use super::events::Interrupt;
use super::info::RingFlags;
use super::statistics::word;
use super::{Tigon2, sram};
use crate::time::expire;
use crate::{Context, Report, Rule, Time};

const TIMER_STEP_MICROS: u64 = 5;

/// The host's side of a ring, counted in entries.
#[derive(Default)]
pub(super) struct Producer {
    index: u32,
    /// The entries that the host has given and the card has not finished with.
    pub(super) outstanding: u32,
}

impl Producer {
    /// Takes a mailbox's new value, and returns how many entries that adds.
    pub(super) fn advance(&mut self, cx: &mut Context<'_>, ring: &str, size: u32, to: u32) -> u32 {
        let (from, held) = (self.index, self.outstanding);
        let added = (to % size + size - from) % size;
        if to >= size || held + added >= size {
            let what = format_args!("{ring} producer {from} -> {to}, with {held} of {size} in use");
            cx.violate(Rule::RingOverflow, what);
            return 0;
        }
        (self.index, self.outstanding) = (to, held + added);
        added
    }
}

/// The return producer or the send consumer.
#[derive(Default)]
pub(super) struct Index {
    pub(super) value: u32,
    /// The timer's next tick, while there is something to report.
    pub(super) tick: Option<Time>,
    ticked: bool,
    unreported: u32,
    forced: bool,
    /// The host has been interrupted for all that was reported. At the start it has not, so the
    /// first tick writes a zero.
    settled: bool,
}

impl Index {
    pub(super) fn finish_descriptor(&mut self, entries: u32, report_now: bool) {
        self.value = (self.value + 1) % entries;
        self.unreported += 1;
        self.forced |= report_now;
        self.settled = false;
    }
}

impl Tigon2 {
    pub(super) fn report_indices(&mut self, now: Time) {
        self.report(now, Interrupt::Received);
        self.report(now, Interrupt::Sent);
    }

    fn index(&mut self, of: Interrupt) -> &mut Index {
        if of == Interrupt::Sent { &mut self.firmware.sent } else { &mut self.firmware.returned }
    }

    fn report(&mut self, now: Time, of: Interrupt) {
        let (info, sends) = (&self.firmware.info, of == Interrupt::Sent);
        let (slot, ticks, batch, [writes, threshold_hits]) = if sends {
            (info.send_consumer, sram::SEND_TICKS, sram::SEND_BATCH, word::SEND_INDEX)
        } else {
            (info.return_producer, sram::RECEIVE_TICKS, sram::RECEIVE_BATCH, word::RETURN_INDEX)
        };
        let about = if sends { Report::Sent } else { Report::Received };
        let only_timer = sends && info.send.flags.contains(RingFlags::TIMER_INTERRUPTS);
        let (batch, has_room) = (self.sram[batch].max(1), self.firmware.dma.can_write(1));

        let index = self.index(of);
        index.ticked |= expire(&mut index.tick, now);
        let (ticked, full) = (index.ticked, index.unreported >= batch);
        if has_room && (ticked || full || index.forced) {
            let (value, interrupts) = (index.value, ticked || !only_timer);
            let tick = index.tick.filter(|_| !interrupts);
            *index = Index { value, tick, settled: interrupts, ..Index::default() };
            let after = if interrupts { After::Raise(of) } else { After::Nothing };
            self.queue_index(now, slot, value, about, after);
            self.count(writes);
            if full {
                self.count(threshold_hits);
            }
        } else if has_room {
            let faults = &mut self.faults;
            let garbage =
                if sends { &mut faults.send_consumers } else { &mut faults.return_producers };
            if let Some(value) = garbage.pop_front() {
                self.queue_index(now, slot, value, about, After::Raise(of));
            }
        }

        let index = self.index(of);
        if !index.settled && !index.ticked && index.tick.is_none() {
            let period = u64::from(self.sram[ticks]).next_multiple_of(TIMER_STEP_MICROS);
            self.index(of).tick = self.next_tick(now, Duration::from_micros(period));
        }
    }
}
