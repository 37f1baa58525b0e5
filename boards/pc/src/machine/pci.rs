//! Finding network cards through the configuration ports.

use core::fmt;

use barewire_common::platform::{Mmio, PciConfig, PciId};
use pci_types::{
    Bar, CommandRegister, ConfigRegionAccess, EndpointHeader, MAX_BARS, PciAddress, PciHeader,
    PciPciBridgeHeader,
};
use x86_64::instructions::port::Port;

use super::paging;

const ADDRESS_PORT: u16 = 0xcf8;
const DATA_PORT: u16 = 0xcfc;
const ADDRESS_ENABLE: u32 = 1 << 31;
const DEVICES_PER_BUS: u8 = 32;
const FUNCTIONS_PER_DEVICE: u8 = 8;
const NO_VENDOR: u16 = 0xffff;
const CLASS_NETWORK: u8 = 0x02;
const MAX_CARDS: usize = 32;

#[derive(Clone, Copy)]
struct Ports;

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

/// A network card's PCI function.
pub(super) struct Card {
    header: EndpointHeader,
    pub(super) id: PciId,
}

impl Card {
    fn address(&self) -> PciAddress {
        self.header.header().address()
    }

    pub(super) fn revision(&self) -> u8 {
        self.header.header().revision_and_class(Ports).0
    }

    /// The line of the 8259s that firmware routed the card's interrupt to.
    pub(super) fn interrupt_line(&self) -> u8 {
        self.header.interrupt(Ports).1
    }

    /// Maps the first memory BAR, if firmware gave it an address.
    ///
    /// # Safety
    /// The window goes to one driver, and nothing else programs the card.
    pub(super) unsafe fn registers<const SIZE: usize>(&mut self) -> Option<Mmio<SIZE>> {
        // Sizing a BAR moves it for a moment, and it must not answer at that address.
        let command = self.header.command(Ports);
        let decoding = CommandRegister::IO_ENABLE | CommandRegister::MEMORY_ENABLE;
        self.header.update_command(Ports, |command| command - decoding);
        let bar = (0..MAX_BARS as u8).find_map(|slot| match self.header.bar(slot, Ports)? {
            Bar::Memory32 { address, size, .. } => Some((address.into(), size.into())),
            Bar::Memory64 { address, size, .. } => Some((address, size)),
            Bar::Io { .. } => None,
        });
        self.header.update_command(Ports, |_| command);

        let (address, size) = bar.filter(|&(address, size)| address != 0 && size >= SIZE as u64)?;
        let base = paging::map_device(address, size)?;
        // SAFETY: a BAR is aligned to its size, and the mapping is uncached and never undone.
        // The caller vouches for the rest.
        Some(unsafe { Mmio::new(base) })
    }
}

impl PciConfig for Card {
    fn read(&mut self, offset: u16) -> u32 {
        // SAFETY: the function exists, and reading its configuration changes nothing.
        unsafe { Ports.read(self.address(), offset) }
    }

    fn write(&mut self, offset: u16, value: u32) {
        // SAFETY: the function exists, and only the driver that owns this value writes to it.
        unsafe { Ports.write(self.address(), offset, value) }
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.address();
        write!(f, "{} at {:02x}:{:02x}.{}", self.id, at.bus(), at.device(), at.function())
    }
}

/// The first [`MAX_CARDS`] network cards, in bus order.
pub(super) fn network_cards() -> heapless::Vec<Card, MAX_CARDS> {
    let mut cards = heapless::Vec::new();
    // A bus behind a bridge has a higher number than the bridge's own, so one pass finds all.
    let mut present = [false; 256];
    present[0] = true;
    for bus in 0..=u8::MAX {
        if !present[usize::from(bus)] {
            continue;
        }
        for address in functions(bus) {
            let header = || PciHeader::new(address);
            if let Some(bridge) = PciPciBridgeHeader::from_header(header(), Ports) {
                present[usize::from(bridge.secondary_bus_number(Ports))] = true;
            } else if header().revision_and_class(Ports).1 == CLASS_NETWORK
                && let Some(endpoint) = EndpointHeader::from_header(header(), Ports)
            {
                let (vendor, device) = header().id(Ports);
                if cards.push(Card { header: endpoint, id: PciId::new(vendor, device) }).is_err() {
                    return cards;
                }
            }
        }
    }
    cards
}

fn functions(bus: u8) -> impl Iterator<Item = PciAddress> {
    let exists = |address: &PciAddress| PciHeader::new(*address).id(Ports).0 != NO_VENDOR;
    let devices = (0..DEVICES_PER_BUS).map(move |device| PciAddress::new(0, bus, device, 0));
    devices.filter(exists).flat_map(move |first| {
        let several = PciHeader::new(first).has_multiple_functions(Ports);
        (0..if several { FUNCTIONS_PER_DEVICE } else { 1 })
            .map(move |function| PciAddress::new(0, bus, first.device(), function))
            .filter(exists)
    })
}
