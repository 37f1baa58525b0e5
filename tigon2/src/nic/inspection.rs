//! What a self-test asks of a stopped chip.

use barewire_common::internal::inspect_registers;
use barewire_common::platform::Platform;
use barewire_common::{Error, Inspection};

use super::Nic;
use crate::registers::{INFORMATION_BLOCK, PCI_ID, STATION_ADDRESS, Word};
use crate::{Eeprom, setup};

/// In different 64-bit words, since in some slots a write reaches both halves of one.
const SCRATCH: [Word; 2] = [STATION_ADDRESS[0], INFORMATION_BLOCK[0]];

impl<P: Platform> Nic<P> {
    /// Only one revision is driven, so the PCI id says more: it tells the boards apart.
    pub(super) fn inspect_stopped(&mut self) -> Result<Inspection, Error> {
        let bus = &self.bus;
        bus.status()?;
        setup::configure_sram(bus);
        let mut inspection = inspect_registers(
            bus.read(PCI_ID).rotate_left(16),
            ["SRAM 0x600", "SRAM 0x608"],
            u32::BITS,
            |index, value| bus.write(SCRATCH[index], value),
            |index| bus.read(SCRATCH[index]),
        );
        let address = Eeprom::new(&mut self.bus).station_address().map_err(Error::from);
        inspection.eeprom = Some(address);
        Ok(inspection)
    }
}
