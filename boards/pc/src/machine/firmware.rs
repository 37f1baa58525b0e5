//! What ACPI's tables lead to.

use barewire_common::platform::Mmio;
use barewire_pc::acpi::{Memory, Tables};
use barewire_pc::iommu::{self, WINDOW};
use barewire_runtime::print;

use super::clock::Clock;
use super::paging::{self, UNCACHED};

pub(super) fn tables(rsdp: &[u8]) -> Tables<'static, impl Memory<'static> + use<>> {
    Tables::new(rsdp, |address, len| {
        let start = paging::map(address, len as u64, UNCACHED)?;
        // SAFETY: it is mapped for good, and firmware has finished with its tables.
        Some(unsafe { core::slice::from_raw_parts(start.cast_const(), len) })
    })
}

pub(super) fn turn_off_iommus(tables: &Tables<'static, impl Memory<'static>>, mut clock: Clock) {
    for unit in iommu::units(tables) {
        let address = unit.address();
        let Some(base) = paging::map(address, WINDOW as u64, UNCACHED) else { continue };
        // SAFETY: firmware says that the unit's registers are there, and nothing else uses them.
        match unit.turn_off(&unsafe { Mmio::<WINDOW>::new(base) }, &mut clock) {
            Ok(false) => {}
            Ok(true) => print(format_args!("turned off the IOMMU at {address:#x}")),
            Err(what) => print(format_args!(
                "warning: the IOMMU at {address:#x} keeps its {what} on, and may block the card"
            )),
        }
    }
}
