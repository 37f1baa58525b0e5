//! What a self-test asks of a stopped chip.

use barewire_common::internal::inspect_registers;
use barewire_common::platform::Platform;
use barewire_common::{Error, Inspection};

use super::Core;
use crate::registers::MAR;
use crate::{Family, Habits, eeprom};

impl<P: Platform, F: Family> Core<P, F> {
    /// The hash is the one pair of registers that keeps every bit on every chip.
    pub(super) fn inspect_stopped(&mut self) -> Result<Inspection, Error> {
        let bus = &self.bus;
        let mut inspection = inspect_registers(
            bus.xid()?.into(),
            ["MAR0", "MAR4"],
            u32::BITS,
            |index, value| bus.write(MAR[index], value),
            |index| bus.read(MAR[index]),
        );
        inspection.filters_groups = !self.habits().contains(Habits::IGNORE_HASH);
        if F::READS_EEPROM {
            let blank = Error::Unsupported("an EEPROM with a station address");
            inspection.eeprom = Some(eeprom::station_address(&mut self.bus).ok_or(blank));
        }
        Ok(inspection)
    }
}
