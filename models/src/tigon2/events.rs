//! The event ring and the interrupt.

use std::collections::VecDeque;

use super::dma::After;
use super::info::Mode;
use super::statistics::word;
use super::{Tigon2, sram};
use crate::{Report, Time};

const ENTRIES: u32 = 256;

#[derive(Clone, Copy)]
pub(super) enum Event {
    Running,
    Statistics,
    GigabitUp,
    LinkDown,
    FastUp,
    InvalidCommand(u32),
    BadConfiguration,
    MulticastAdded,
    MulticastDeleted,
    JumboReset,
}

/// Why an interrupt is raised.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interrupt {
    /// The one that nothing suppresses.
    Started,
    Event,
    Sent,
    Received,
}

#[derive(Default)]
pub(super) struct EventRing {
    producer: u32,
    /// For room in the write queue.
    waiting: VecDeque<(u32, Interrupt)>,
}

impl Tigon2 {
    pub(super) fn raise_event(&mut self, event: Event) {
        let (kind, code, index, counter) = match event {
            Event::Running => (0x01, 0, 0, 73),
            Event::Statistics => (0x04, 0, 0, 74),
            Event::GigabitUp => (0x06, 1, 0, 75),
            Event::LinkDown => (0x06, 2, 0, 75),
            Event::FastUp => (0x06, 3, 0, 75),
            Event::InvalidCommand(command) => (0x07, 1, command, 76),
            Event::BadConfiguration => (0x07, 3, 0, 76),
            Event::MulticastAdded => (0x08, 1, 0, 77),
            Event::MulticastDeleted => (0x08, 2, 0, 77),
            Event::JumboReset => (0x09, 0, 0, 78),
        };
        self.count(counter);
        if !self.firmware.dma.can_write(2) {
            self.count(word::EVENT_DELAYED);
        }
        let interrupt =
            if matches!(event, Event::Running) { Interrupt::Started } else { Interrupt::Event };
        self.firmware.events.waiting.push_back((kind << 24 | code << 12 | index, interrupt));
    }

    pub(super) fn post_events(&mut self, now: Time) {
        if !self.firmware.dma.can_write(2) {
            return;
        }
        let (ring, slot) = (self.firmware.info.events, self.firmware.info.event_producer);
        let injected = || Some((self.faults.events.pop_front()?, Interrupt::Event));
        if let Some((event, interrupt)) = self.firmware.events.waiting.pop_front().or_else(injected)
        {
            let at = self.firmware.events.producer;
            let next = (at + 1) % ENTRIES;
            if next == self.sram[sram::EVENT_CONSUMER] {
                self.firmware.dma.steps += 1;
                return self.count(word::EVENT_RING_FULL);
            }
            self.firmware.events.producer = next;
            self.queue_words(now, ring.entry(at, 8), &[event, 0], Report::Event, After::Nothing);
            self.queue_index(now, slot, next, Report::Event, After::Raise(interrupt));
        } else if let Some(garbage) = self.faults.event_producers.pop_front() {
            self.queue_index(now, slot, garbage, Report::Event, After::Raise(Interrupt::Event));
        }
    }

    /// An interrupt that is suppressed now is never made up for.
    pub(super) fn raise_interrupt(&mut self, cause: Interrupt) {
        let quiet = match cause {
            Interrupt::Started => Mode::empty(),
            Interrupt::Event => Mode::QUIET_EVENTS,
            Interrupt::Sent => Mode::QUIET_SENDS,
            Interrupt::Received => Mode::QUIET_RECEIVES,
        };
        let suppressed = self.interrupt
            || self.sram[sram::IN_HANDLER] == 1
            || self.sram[sram::SUPPRESS_INTERRUPTS] != 0
            || self.firmware.info.mode.intersects(quiet);
        if !self.runs_firmware() || suppressed && cause != Interrupt::Started {
            self.count(word::AVOIDED_INTERRUPTS);
        } else {
            self.count(word::INTERRUPTS);
            self.interrupt = true;
        }
    }
}
