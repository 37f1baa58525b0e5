//! One modelled machine: a card, its memory and both lanes of its wire.

use std::collections::VecDeque;

use super::hazards::Dice;
use super::memory::HostMemory;
use super::posted::Posted;
use super::stores::StoreBuffer;
use super::views::Views;
use super::{Counts, Hazards, Options};
use crate::ethernet::{pause_quanta, pause_time};
use crate::time::earliest;
use crate::wire::Lane;
use crate::{Abilities, Context, Frame, Model, Time, Violations};

pub(super) struct Machine {
    pub(super) card: Box<dyn Model>,
    pub(super) memory: HostMemory,
    pub(super) stores: StoreBuffer,
    pub(super) posted: Posted,
    pub(super) violations: Violations,
    pub(super) counts: Counts,
    pub(super) to_card: Lane,
    pub(super) from_card: Lane,
    pub(super) far_end: FarEnd,
    /// What the card was last told about its partner.
    pub(super) partner: Option<Abilities>,
    interrupt_was_high: bool,
}

/// The test's end of the wire.
#[derive(Default)]
pub(super) struct FarEnd {
    pub(super) waiting: VecDeque<Frame>,
    pub(super) received: Vec<Frame>,
    pub(super) pauses: Vec<Frame>,
    obeys_pause: bool,
    paused_until: Time,
}

impl Machine {
    pub(super) fn new(card: Box<dyn Model>, number: u64, options: &Options) -> Self {
        let bus_base = options.bus_base.unwrap_or(1 << (card.address_bits().min(32) - 2));
        let seed = options.seed ^ number << 63;
        Self {
            card,
            memory: HostMemory::new(bus_base, Views::new(options, seed)),
            posted: Posted::new(Dice::of(Hazards::POSTED_WRITES, options.hazards, seed)),
            stores: StoreBuffer::default(),
            violations: Violations::default(),
            counts: Counts::default(),
            to_card: Lane::new(options.wire, 2 * number),
            from_card: Lane::new(options.wire, 2 * number + 1),
            far_end: FarEnd { obeys_pause: options.partner_obeys_pause, ..FarEnd::default() },
            partner: None,
            interrupt_was_high: false,
        }
    }

    pub(super) fn with_card<T>(
        &mut self,
        now: Time,
        act: impl FnOnce(&mut dyn Model, &mut Context<'_>) -> T,
    ) -> T {
        self.memory.views.catch_up(now);
        let mut cx = Context::new(now, &mut self.memory, &mut self.from_card, &mut self.violations);
        let result = act(&mut *self.card, &mut cx);
        let high = self.card.interrupt();
        self.counts.interrupt_edges += u64::from(high && !self.interrupt_was_high);
        self.interrupt_was_high = high;
        result
    }

    pub(super) fn commit_stores(&mut self, now: Time) {
        self.stores.commit(now, &*self.card, &mut self.memory, &mut self.violations);
    }

    fn next_departure(&self) -> Option<Time> {
        self.far_end.waiting.front().map(|_| self.to_card.free_at.max(self.far_end.paused_until))
    }

    pub(super) fn next_on_wire(&self) -> Option<Time> {
        earliest([self.to_card.next_arrival(), self.from_card.next_arrival()])
    }

    pub(super) fn next_event(&self) -> Option<Time> {
        earliest([
            self.card.next_event(),
            self.stores.drains_at,
            self.posted.next_due(),
            self.memory.views.next_store().filter(|_| self.card.watches_memory()),
            self.next_departure(),
            self.next_on_wire(),
        ])
    }

    pub(super) fn run(&mut self, now: Time) {
        if self.stores.drains_at.is_some_and(|due| due <= now) {
            self.commit_stores(now);
        }
        if self.posted.next_due().is_some_and(|due| due <= now)
            && let Some(write) = self.posted.pop()
        {
            // One in each step, so that the card responds to it before it gets the next.
            self.with_card(now, |card, cx| write.land(card, cx));
        }
        while self.next_departure().is_some_and(|due| due <= now) {
            match self.far_end.waiting.pop_front().zip(self.card.link()) {
                Some((frame, link)) => drop(self.to_card.carry(now, frame, link.speed)),
                None => self.to_card.lost += 1,
            }
        }
        while let Some(frame) = self.to_card.take_arrived(now) {
            self.receive(now, &frame);
        }
        self.with_card(now, |card, cx| card.run(cx));
    }

    pub(super) fn receive(&mut self, now: Time, frame: &Frame) {
        self.with_card(now, |card, cx| card.receive(cx, &frame.bytes, frame.intact));
    }

    /// A frame from the card has reached the test's end.
    pub(super) fn collect(&mut self, frame: Frame) {
        let far_end = &mut self.far_end;
        let Some(quanta) = pause_quanta(&frame.bytes) else { return far_end.received.push(frame) };
        if let Some(link) = self.card.link().filter(|_| far_end.obeys_pause) {
            far_end.paused_until = frame.arrived + pause_time(quanta, link.speed);
        }
        far_end.pauses.push(frame);
    }
}
