use barewire_common::platform::{PciConfig, PciId};

use crate::memory::pointer_to;
use crate::port;

const ADDRESS_PORT: u16 = 0xcf8;
const DATA_PORT: u16 = 0xcfc;

/// A device on PCI bus 0, by its slot.
pub struct PciDevice(u32);

impl PciDevice {
    /// The first that has one of `ids`.
    pub fn find(ids: &[PciId]) -> Option<Self> {
        (0..32).map(Self).find_map(|mut device| {
            let id = device.read(0);
            ids.contains(&PciId::new(id as u16, (id >> 16) as u16)).then_some(device)
        })
    }

    /// Where its first memory BAR is mapped. Firmware has placed that below 4 GiB.
    pub fn memory_bar(&mut self) -> *mut u8 {
        let mut bars = (0x10..0x28).step_by(4).map(|offset| self.read(offset));
        let bar = bars.find(|&bar| bar != 0 && bar & 1 == 0).expect("there is no memory BAR");
        pointer_to(bar as usize & !0xf)
    }

    /// The line of the 8259s that firmware has given it.
    pub fn interrupt_line(&mut self) -> u8 {
        self.read(0x3c) as u8
    }

    fn select(&self, offset: u16) {
        // SAFETY: no interrupt handler uses these ports.
        unsafe { port::write32(ADDRESS_PORT, 1 << 31 | self.0 << 11 | u32::from(offset)) };
    }
}

impl PciConfig for PciDevice {
    fn read(&mut self, offset: u16) -> u32 {
        self.select(offset);
        // SAFETY: reading configuration space changes nothing.
        unsafe { port::read32(DATA_PORT) }
    }

    fn write(&mut self, offset: u16, value: u32) {
        self.select(offset);
        // SAFETY: only the device's driver writes.
        unsafe { port::write32(DATA_PORT, value) };
    }
}
