//! What a self-test asks of a stopped chip.

use barewire_common::internal::inspect_registers;
use barewire_common::platform::Platform;
use barewire_common::{Error, Inspection};

use super::Nic;
use crate::Board;
use crate::registers::{Register, SR, URDA, UTDA};

/// Both keep every bit, and are written again at the next start.
const SCRATCH: [Register; 2] = [UTDA, URDA];

impl<P: Platform, B: Board> Nic<P, B> {
    pub(super) fn inspect_stopped(&self) -> Result<Inspection, Error> {
        let bus = &self.bus;
        bus.commands()?;
        let mut inspection = inspect_registers(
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
