//! The event ring, by which the firmware reports.

use barewire_common::internal::Table;
use barewire_common::platform::{Dma, Registers};

use crate::information::{Index, RingControl};
use crate::link::Port;
use crate::registers::EVENT_CONSUMER;

pub(crate) const EVENT_SLOTS: usize = 256;
pub(crate) const EVENT_RING_BYTES: usize = EVENT_SLOTS * 8;
const BATCH: usize = EVENT_SLOTS / 8;

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Running,
    StatisticsWritten,
    /// The port whose link is up, if either is.
    Link(Option<Port>),
    CommandRefused,
    BadConfiguration,
    MulticastUpdated,
    Unknown,
}

impl Event {
    const fn decode(word: u32) -> Self {
        match (word >> 24, word >> 12 & 0xfff) {
            (0x01, _) => Self::Running,
            (0x04, _) => Self::StatisticsWritten,
            (0x06, 1) => Self::Link(Some(Port::Gigabit)),
            (0x06, 2) => Self::Link(None),
            (0x06, 3) => Self::Link(Some(Port::Slow)),
            (0x07, 1 | 2) => Self::CommandRefused,
            (0x07, 3) => Self::BadConfiguration,
            (0x08, _) => Self::MulticastUpdated,
            _ => Self::Unknown,
        }
    }
}

pub(crate) struct Events<M> {
    pub(crate) ring: Table<M, u32, 2>,
    pub(crate) producer: Index<M>,
    consumer: usize,
    unacknowledged: usize,
}

impl<M: Dma> Events<M> {
    pub(crate) fn new(dma: &M) -> Self {
        Self {
            ring: Table::new(dma.clone()),
            producer: Index::new(dma.clone()),
            consumer: 0,
            unacknowledged: 0,
        }
    }

    /// Empties the ring of a halted card.
    pub(crate) fn rewind(&mut self) -> RingControl {
        (self.consumer, self.unacknowledged) = (0, 0);
        self.producer.clear();
        RingControl::plain(self.ring.bus_address(), 0)
    }

    pub(crate) fn has_work(&self) -> bool {
        let producer = self.producer.load();
        producer != self.consumer && producer < EVENT_SLOTS
    }

    pub(crate) fn index_is_bad(&self) -> bool {
        self.producer.load() >= EVENT_SLOTS
    }

    pub(crate) fn pop(&mut self) -> Option<Event> {
        if !self.has_work() {
            return None;
        }
        self.ring.dma().read_barrier();
        let word = self.ring.entry(self.consumer)?.load::<0>();
        self.consumer = (self.consumer + 1) % EVENT_SLOTS;
        self.unacknowledged += 1;
        Some(Event::decode(word))
    }

    /// Gives the slots of the popped events back, once there are enough of them.
    pub(crate) fn acknowledge(&mut self, registers: &impl Registers) {
        if self.unacknowledged >= BATCH {
            self.unacknowledged = 0;
            self.ring.dma().write_barrier();
            EVENT_CONSUMER.write(registers, self.consumer as u32);
        }
    }
}
