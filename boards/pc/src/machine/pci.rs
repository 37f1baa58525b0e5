//! Configuration space, through its two ports.

use barewire_pci::{ConfigRegionAccess, PciAddress};
use x86_64::instructions::port::Port;

const ADDRESS_PORT: u16 = 0xcf8;
const DATA_PORT: u16 = 0xcfc;
const ADDRESS_ENABLE: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub(super) struct Ports;

impl Ports {
    fn select(address: PciAddress, offset: u16) -> Port<u32> {
        let selector = ADDRESS_ENABLE
            | u32::from(address.bus()) << 16
            | u32::from(address.device()) << 11
            | u32::from(address.function()) << 8
            | u32::from(offset & 0xfc);
        // SAFETY: this only chooses what the data port shows.
        unsafe { Port::new(ADDRESS_PORT).write(selector) };
        Port::new(DATA_PORT)
    }
}

impl ConfigRegionAccess for Ports {
    unsafe fn read(&self, address: PciAddress, offset: u16) -> u32 {
        // SAFETY: one CPU runs, with interrupts off, so the choice still stands.
        unsafe { Self::select(address, offset).read() }
    }

    unsafe fn write(&self, address: PciAddress, offset: u16, value: u32) {
        // SAFETY: as for `read`; the caller answers for the value.
        unsafe { Self::select(address, offset).write(value) }
    }
}
