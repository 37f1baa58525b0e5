//! Walking the buses.

use pci_types::{ConfigRegionAccess, PciAddress, PciHeader, PciPciBridgeHeader};

const DEVICES_PER_BUS: u8 = 32;
const FUNCTIONS_PER_DEVICE: u8 = 8;
/// Some host bridges answer for an empty slot with zeros.
const NO_VENDOR: [u16; 2] = [0xffff, 0];

/// The functions on one bus.
pub fn functions(
    access: impl ConfigRegionAccess + Copy,
    bus: u8,
) -> impl Iterator<Item = PciAddress> {
    let exists = move |at: &PciAddress| !NO_VENDOR.contains(&PciHeader::new(*at).id(access).0);
    let devices = (0..DEVICES_PER_BUS).map(move |device| PciAddress::new(0, bus, device, 0));
    devices.filter(exists).flat_map(move |first| {
        let several = PciHeader::new(first).has_multiple_functions(access);
        (0..if several { FUNCTIONS_PER_DEVICE } else { 1 })
            .map(move |function| PciAddress::new(0, bus, first.device(), function))
            .filter(exists)
    })
}

/// The bridge, on a bus from `root` on, that `bus` hangs from.
pub(crate) fn bridge_to(
    access: impl ConfigRegionAccess + Copy,
    root: u8,
    bus: u8,
) -> Option<PciAddress> {
    (root..bus).flat_map(|above| functions(access, above)).find(|&address| {
        PciPciBridgeHeader::from_header(PciHeader::new(address), access)
            .is_some_and(|bridge| bridge.secondary_bus_number(access) == bus)
    })
}
