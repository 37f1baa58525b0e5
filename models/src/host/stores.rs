//! A store buffer: descriptor stores that the chip cannot see yet.

use std::time::Duration;

use crate::{Content, Memory, Model, Rule, Time, Violations, Width};

/// A real store buffer drains by itself too, or a receive ring's last descriptor would stay hidden.
const DRAIN_TIME: Duration = Duration::from_micros(20);

struct Store {
    address: u64,
    width: Width,
    value: u32,
}

impl Store {
    fn bytes(&self) -> Vec<u8> {
        self.value.to_ne_bytes()[..self.width.bytes()].to_vec()
    }

    fn apply(&self, memory: &mut dyn Memory) {
        // Stores are committed before any unmap, so the memory is still there.
        let _ = memory.write(self.address, &self.bytes(), Content::Control);
    }

    fn changes(&self, memory: &mut dyn Memory) -> bool {
        let mut visible = self.bytes();
        memory.read(self.address, &mut visible, Content::Control).is_ok() && visible != self.bytes()
    }
}

#[derive(Default)]
pub(super) struct StoreBuffer {
    pending: Vec<Store>,
    pub(super) drains_at: Option<Time>,
}

impl StoreBuffer {
    pub(super) fn push(&mut self, now: Time, address: u64, width: Width, value: u32) {
        self.pending.retain(|store| store.address != address);
        self.pending.push(Store { address, width, value });
        self.drains_at.get_or_insert(now + DRAIN_TIME);
    }

    /// The CPU sees its own stores.
    pub(super) fn forward(&self, address: u64) -> Option<u32> {
        self.pending.iter().find(|store| store.address == address).map(|store| store.value)
    }

    /// Makes all stores visible, in the worst order: first those that hand a descriptor over.
    pub(super) fn commit(
        &mut self,
        now: Time,
        card: &dyn Model,
        memory: &mut dyn Memory,
        violations: &mut Violations,
    ) {
        self.drains_at = None;
        while self.pending.len() > 1 {
            let awaited = card.awaited_descriptors(memory).into_iter();
            let mut flags = awaited.filter_map(|handover| {
                Some((
                    self.pending.iter().position(|store| store.address == handover.flag)?,
                    handover,
                ))
            });
            let Some((index, handover)) = flags.next() else { break };
            self.pending.remove(index).apply(memory);
            let late = self
                .pending
                .iter()
                .find(|store| handover.fields.contains(&store.address) && store.changes(memory));
            if let Some(late) =
                late.filter(|_| !card.awaited_descriptors(memory).contains(&handover))
            {
                violations.record(
                    Rule::MissingBarrier,
                    now,
                    format_args!(
                        "the ownership bit at {:#x} can overtake the store to {:#x}",
                        handover.flag, late.address
                    ),
                );
            }
        }
        self.pending.drain(..).for_each(|store| store.apply(memory));
    }
}
