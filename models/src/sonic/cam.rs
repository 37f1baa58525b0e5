//! The sixteen addresses of the CAM, and the filter.

use super::map::*;
use super::{Assumptions, Sonic};
use crate::ethernet::{Address, BROADCAST};
use crate::{Context, Rule, Time};

pub(super) const ENTRIES: usize = 16;
const RECORD_FIELDS: usize = 4;

impl Sonic {
    pub(super) fn start_cam_load(&mut self, cx: &mut Context<'_>) {
        let records = usize::from(self.registers[CDC]);
        if !(1..=ENTRIES).contains(&records) {
            cx.violate(Rule::BrokenChain, format_args!("LCAM with {records} records in CDC"));
        }
        let on_bus = self.tenure(records * RECORD_FIELDS + 1);
        self.cam_load_ends = Some(cx.now + self.timing.load_cam + on_bus);
    }

    pub(super) fn cam_deadline(&self) -> Option<Time> {
        self.cam_load_ends.filter(|_| !self.faults.cam_load_stuck && self.receiver.step.is_none())
    }

    pub(super) fn load_cam(&mut self, cx: &mut Context<'_>) -> Option<()> {
        let mut place = self.place(URRA, CDP);
        for _ in 0..self.registers[CDC] {
            let [entry, ports @ ..] = self.read_fields::<RECORD_FIELDS>(cx, place)?;
            self.cam[usize::from(entry) % ENTRIES]
                .copy_from_slice(ports.map(u16::to_le_bytes).as_flattened());
            place = place.field(RECORD_FIELDS);
        }
        [self.registers[CE]] = self.read_fields(cx, place)?;
        (self.registers[CDP], self.registers[CDC]) = (place.field(1).pointer(), 0);
        self.registers[CR] &= !cr::LCAM;
        self.cam_load_ends = None;
        self.activity.cam_loads += 1;
        self.raise(isr::LCD);
        Some(())
    }

    pub(super) fn cam_holds(&self, address: &[u8]) -> bool {
        (0..ENTRIES).any(|n| self.registers.any(CE, 1 << n) && self.cam[n] == address)
    }

    /// The MC and BC bits of a frame for `destination`, if the chip takes it.
    pub(super) fn filter(&self, destination: Address) -> Option<u16> {
        let set = |bit| self.registers.any(RCR, bit);
        let (group, broadcast) = (destination[0] & 1 != 0, destination == BROADCAST);
        let promiscuous =
            set(rcr::PRO) && (!group || self.assumes(Assumptions::PRO_TAKES_EVERYTHING));
        let by_rule = if group && set(rcr::AMC) {
            rcr::MC
        } else if broadcast && set(rcr::BRD) {
            rcr::BC
        } else if promiscuous
            || self.cam_holds(&destination) != self.registers.any(DCR2, dcr2::RJCM)
        {
            0
        } else {
            return None;
        };
        Some(match (group, broadcast) {
            _ if self.assumes(Assumptions::CLASS_BITS_FOLLOW_FILTER) => by_rule,
            (_, true) => rcr::BC,
            (true, _) => rcr::MC,
            _ => 0,
        })
    }
}
