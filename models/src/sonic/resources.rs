//! The resource ring: the queue of empty receive buffers.

use std::collections::BTreeMap;

use super::map::*;
use super::{Assumptions, Sonic};
use crate::{Context, Rule, Time};

const FIELDS: usize = 4;

#[derive(Default)]
pub(super) struct Resources {
    /// CRBA and RBWC describe a buffer that takes another frame.
    pub(super) has_buffer: bool,
    /// When a fetch ends that the chip makes by itself.
    pub(super) fetch_ends: Option<Time>,
    read_ends: Option<Time>,
    /// RRP has caught up with RWP, so their being equal does not mean a full ring.
    exhausted: bool,
    /// From RRRA on: the resources that the chip owns, as they were when it got them.
    owned: Option<BTreeMap<u16, [u16; FIELDS]>>,
}

impl Resources {
    pub(super) fn stop(&mut self) {
        (self.fetch_ends, self.read_ends, self.owned) = (None, None, None);
    }

    pub(super) fn forget_ring(&mut self) {
        (self.exhausted, self.owned) = (false, None);
    }
}

impl Sonic {
    pub(super) fn end_of_buffer_words(&self) -> u16 {
        self.registers[EOBC] & !u16::from(self.slot() == 4)
    }

    fn after(&self, pointer: u16) -> u16 {
        let next = pointer.wrapping_add((FIELDS * self.slot()) as u16);
        if next == self.registers[REA] { self.registers[RSA] } else { next }
    }

    /// Whether the chip's steps through the ring will meet REA and RWP.
    fn check_ring(&self, cx: &mut Context<'_>) -> Option<()> {
        let [start, end, read, write] = [RSA, REA, RRP, RWP].map(|index| self.registers[index]);
        let offsets = [end, read, write].map(|pointer| usize::from(pointer.wrapping_sub(start)));
        if offsets.iter().all(|offset| offset.is_multiple_of(FIELDS * self.slot()))
            && offsets[1].max(offsets[2]) < offsets[0]
        {
            return Some(());
        }
        let detail = format_args!(
            "RRP {read:#x} and RWP {write:#x} are not both resources of {start:#x}..{end:#x}"
        );
        cx.violate(Rule::RingOverflow, detail);
        None
    }

    /// Notes the resources from `pointer` up to RWP as the chip's.
    fn take_over(&mut self, cx: &mut Context<'_>, mut pointer: u16) -> Option<()> {
        self.check_ring(cx)?;
        loop {
            let fields = self.read_fields(cx, self.place(URRA, RRP).follow(pointer))?;
            if self.resources.owned.as_mut()?.insert(pointer, fields).is_some() {
                let detail = format_args!("RWP passed the unfetched resource at {pointer:#x}");
                cx.violate(Rule::RingOverflow, detail);
                return None;
            }
            pointer = self.after(pointer);
            if pointer == self.registers[RWP] {
                return Some(());
            }
        }
    }

    /// RWP has moved on from `old`.
    pub(super) fn supply_resources(&mut self, cx: &mut Context<'_>, old: u16) {
        self.resources.exhausted = false;
        if self.resources.owned.is_some() {
            self.take_over(cx, old);
        }
    }

    pub(super) fn start_resource_read(&mut self, cx: &mut Context<'_>) {
        self.resources.read_ends = Some(cx.now + self.timing.read_resource + self.tenure(FIELDS));
        self.resources.owned = Some(BTreeMap::new());
        self.take_over(cx, self.registers[RRP]);
    }

    pub(super) fn resource_read_deadline(&self) -> Option<Time> {
        self.resources.read_ends.filter(|_| !self.faults.resource_read_stuck)
    }

    pub(super) fn finish_resource_read(&mut self, cx: &mut Context<'_>) -> Option<()> {
        self.fetch_resource(cx)?;
        self.resources.read_ends = None;
        self.registers[CR] &= !cr::RRRA;
        Some(())
    }

    fn plan_fetch(&mut self, now: Time) {
        if self.resources.fetch_ends.is_none() {
            self.resources.fetch_ends = Some(now + self.tenure(FIELDS));
        }
    }

    pub(super) fn give_up_buffer(&mut self, now: Time) {
        self.resources.has_buffer = false;
        if !self.registers.any(ISR, isr::RBE) {
            self.plan_fetch(now);
        }
    }

    /// The host has cleared RBE.
    pub(super) fn resume_fetching(&mut self, now: Time) {
        let wanted =
            !self.resources.has_buffer || self.assumes(Assumptions::CLEARING_RBE_SKIPS_BUFFER);
        if wanted && !self.in_reset() {
            self.plan_fetch(now);
        }
    }

    pub(super) fn fetch_deadline(&self) -> Option<Time> {
        self.resources.fetch_ends.filter(|_| self.receiver.step.is_none())
    }

    pub(super) fn finish_fetch(&mut self, cx: &mut Context<'_>) -> Option<()> {
        if let Some(ended) = self.resources.fetch_ends.take() {
            self.receiver.bus_free = self.receiver.bus_free.max(ended);
            self.fetch_resource(cx)?;
            self.registers[RSC] = (self.registers[RSC] | 0xff).wrapping_add(1);
        }
        Some(())
    }

    fn fetch_resource(&mut self, cx: &mut Context<'_>) -> Option<()> {
        let place = self.place(URRA, RRP);
        let at = place.address();
        let fields = self.read_fields::<FIELDS>(cx, place)?;
        let given = self.resources.owned.as_mut().and_then(|owned| owned.remove(&place.pointer()));
        let (buffer, words) = (join(fields[0], fields[1]), join(fields[2], fields[3]));
        if self.resources.exhausted {
            let detail = format_args!("the resource at {at:#x} was fetched though RRP had met RWP");
            cx.violate(Rule::StaleDescriptor, detail);
        } else if given.is_some_and(|given| given != fields) {
            cx.violate(Rule::DescriptorChanged, format_args!("the resource at {at:#x}"));
        }
        let (slot, least) = (self.slot() as u32, self.end_of_buffer_words());
        if !(buffer | words << 1).is_multiple_of(slot) || words < least.into() {
            let detail = format_args!(
                "{words} words at {buffer:#x}, with {slot}-byte slots and an EOBC of {least}"
            );
            cx.violate(Rule::BadBuffer, detail);
        }
        self.registers.set_pair(CRBA, buffer & !(slot - 1));
        self.registers.set_pair(RBWC, words);
        self.registers[RRP] = self.after(place.pointer());
        self.resources.has_buffer = true;
        self.resources.exhausted = self.registers[RRP] == self.registers[RWP];
        if self.resources.exhausted {
            self.raise(isr::RBE);
        }
        self.activity.buffers_fetched += 1;
        Some(())
    }
}
