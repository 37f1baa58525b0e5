//! What a self-test asks of a stopped chip.

use barewire_common::platform::Platform;
use barewire_common::{Error, Inspection};

use super::Sonic;
use crate::Board;
use crate::registers::{Register, SR, URDA, UTDA};

/// Both keep every bit, and are written again at the next start.
const SCRATCH: [Register; 2] = [UTDA, URDA];

impl<P: Platform, B: Board> Sonic<P, B> {
    pub(super) fn inspect_stopped(&self) -> Result<Inspection, Error> {
        let bus = &self.bus;
        bus.commands()?;
        let mut inspection = Inspection::of_registers(
            bus.read(SR).into(),
            ["UTDA", "URDA"],
            u16::BITS,
            |index, value| bus.write(SCRATCH[index], value as u16),
            |index| bus.read(SCRATCH[index]).into(),
        );
        inspection.senses_link = false;
        Ok(inspection)
    }
}
