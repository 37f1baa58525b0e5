//! The tally counters and their dump.

use super::Realtek;
use super::filter::Destination;
use super::map::{Register, command};
use super::revision::Era;
use crate::time::expire;
use crate::{Context, Report, Rule, Time};

const DUMP: u32 = 1 << 3;
const CLEAR: u32 = 1 << 0;
pub(super) const COMMANDS: u32 = DUMP | CLEAR;
const BLOCK_BYTES: usize = 64;

/// What the chip has counted. A dump cuts each counter to the width of its field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Tally {
    /// Frames sent, with each segment of a large send.
    pub sent: u64,
    /// Good frames that passed the filter and reached the FIFO.
    pub received: u64,
    /// Frames that failed to leave.
    pub send_errors: u64,
    /// Damaged, short, long and missed frames.
    pub receive_errors: u64,
    /// Frames lost to a full FIFO.
    pub missed: u64,
    /// Good frames for the station's own address.
    pub unicast: u64,
    /// Good broadcast frames.
    pub broadcast: u64,
    /// Good multicast frames.
    pub multicast: u64,
    /// Frames given up after too many collisions.
    pub aborted: u64,
    /// Transmit underruns.
    pub underruns: u64,
}

impl Tally {
    pub(super) fn count_received(&mut self, destination: Destination) {
        self.received += 1;
        match destination {
            Destination::Own => self.unicast += 1,
            Destination::Broadcast => self.broadcast += 1,
            Destination::Multicast => self.multicast += 1,
            Destination::Foreign => {}
        }
    }

    /// The wire has no alignment errors and no collisions, so bytes 30 to 39 stay zero.
    fn block(&self) -> [u8; BLOCK_BYTES] {
        let fields = [
            (0..8, self.sent),
            (8..16, self.received),
            (16..24, self.send_errors),
            (24..28, self.receive_errors),
            (28..30, self.missed),
            (40..48, self.unicast),
            (48..56, self.broadcast),
            (56..60, self.multicast),
            (60..62, self.aborted),
            (62..64, self.underruns),
        ];
        let mut block = [0; BLOCK_BYTES];
        for (place, count) in fields {
            block[place.clone()].copy_from_slice(&count.to_le_bytes()[..place.len()]);
        }
        block
    }
}

impl Realtek {
    /// Its tally counters, to start a test from counts that an earlier system left.
    #[doc(hidden)]
    pub fn tally_mut(&mut self) -> &mut Tally {
        &mut self.tally
    }

    pub(super) fn write_tally_command(&mut self, cx: &mut Context<'_>, value: u32) {
        if value & COMMANDS != 0 && !((value & !COMMANDS) as usize).is_multiple_of(BLOCK_BYTES) {
            return cx.violate(
                Rule::Misaligned,
                format_args!("the tally block of command {value:#x} is not on a 64-byte boundary"),
            );
        }
        let value = if self.traits.era >= Era::C { value } else { value & !CLEAR };
        self.registers[Register::TallyLow] = value;
        self.tally_ends = (value & COMMANDS != 0).then(|| cx.now + self.timing.tally);
    }

    pub(super) fn tally_deadline(&self) -> Option<Time> {
        let ends = self.tally_ends?;
        let clocked = self.traits.era <= Era::CPlus
            || self.registers.any(Register::Command, command::RECEIVE);
        let can_dump = clocked && self.can_master();
        (!self.faults.tally_stuck && (can_dump || !self.registers.any(Register::TallyLow, DUMP)))
            .then_some(ends)
    }

    pub(super) fn run_tally(&mut self, cx: &mut Context<'_>) {
        if !expire(&mut self.tally_deadline(), cx.now) {
            return;
        }
        self.tally_ends = None;
        let commands = self.registers[Register::TallyLow] & COMMANDS;
        self.registers[Register::TallyLow] &= !COMMANDS;
        if commands & DUMP != 0 {
            let address = self.registers.pair(Register::TallyLow, Register::TallyHigh);
            let reached = self.check_reach(cx, address, BLOCK_BYTES);
            if reached
                .and_then(|()| cx.report(address, &self.tally.block(), Report::Counts))
                .is_none()
            {
                self.halt();
            }
        }
        if commands & CLEAR != 0 {
            self.tally = Tally::default();
        }
    }
}
