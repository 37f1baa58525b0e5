//! One network card's function, and taking it over from firmware.

use core::{fmt, iter};

use barewire_common::internal::Function;
use barewire_common::platform::{DelayNs, PciConfig, PciId};
use pci_types::capability::{MsiCapability, MultipleMessageSupport, PciCapability};
use pci_types::{
    Bar, CommandRegister, ConfigRegionAccess, EndpointHeader, MAX_BARS, PciAddress, PciHeader,
};

use crate::bus::bridge_to;

/// As many as fit, so that a list that loops still ends.
const MAX_CAPABILITIES: usize = 48;

/// Where a memory BAR lies on the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its first address.
    pub address: u64,
    /// Its length in bytes.
    pub size: u64,
}

/// A PCI function. It displays as its id and place.
#[derive(Clone, Copy)]
pub struct Card<A> {
    access: A,
    root: u8,
    /// Where it is.
    pub address: PciAddress,
    /// What it is.
    pub id: PciId,
}

impl<A: ConfigRegionAccess + Copy> Card<A> {
    pub(crate) fn new(access: A, address: PciAddress, root: u8) -> Self {
        let (vendor, device) = PciHeader::new(address).id(access);
        Self { access, root, address, id: PciId::new(vendor, device) }
    }

    /// `None` once the card has gone.
    fn header(&self) -> Option<EndpointHeader> {
        EndpointHeader::from_header(PciHeader::new(self.address), self.access)
    }

    pub(crate) fn slot(&self) -> barewire_apps::Slot {
        (self.address.bus(), self.address.device(), self.address.function())
    }

    /// The revision in its configuration space.
    pub fn revision(&self) -> u8 {
        PciHeader::new(self.address).revision_and_class(self.access).0
    }

    /// Its interrupt pin, from 1 for INTA, and the line that firmware has noted for it.
    pub fn interrupt(&self) -> (u8, u8) {
        self.header().map_or((0, u8::MAX), |header| header.interrupt(self.access))
    }

    /// The bridges between the card and its host bridge, the nearest first.
    pub fn bridges(&self) -> impl Iterator<Item = PciAddress> + use<A> {
        let Self { access, root, address, .. } = *self;
        let above = move |below: &PciAddress| bridge_to(access, root, below.bus());
        iter::successors(above(&address), above)
    }

    /// Undoes what firmware or its driver may have left, and opens the way to memory.
    ///
    /// The card ends up awake, without bus mastering and without message interrupts. Its bridges
    /// forward both ways, and no link on the way saves power.
    pub fn take_over(&self, delay: &mut impl DelayNs) {
        let mut function = Function::new(*self);
        function.disable_dma();
        // A link's lower end must give up ASPM before its upper end.
        function.wake(delay);
        for capability in self.capabilities() {
            match capability {
                PciCapability::Msi(msi) => msi.set_enabled(false, self.access),
                PciCapability::MsiX(mut msix) => msix.set_enabled(false, self.access),
                _ => {}
            }
        }
        for address in self.bridges() {
            let mut bridge = Function::new(Self::new(self.access, address, self.root));
            bridge.wake(delay);
            bridge.enable_dma();
        }
    }

    /// The first memory BAR, if it has an address.
    pub fn window(&self) -> Option<Window> {
        let mut header = self.header()?;
        // Sizing a BAR moves it for a moment, and it must not answer at that address.
        let command = header.command(self.access);
        let decoding = CommandRegister::IO_ENABLE | CommandRegister::MEMORY_ENABLE;
        header.update_command(self.access, |command| command - decoding);
        let window = (0..MAX_BARS as u8).find_map(|slot| match header.bar(slot, self.access)? {
            Bar::Memory32 { address, size, .. } => {
                Some(Window { address: address.into(), size: size.into() })
            }
            Bar::Memory64 { address, size, .. } => Some(Window { address, size }),
            Bar::Io { .. } => None,
        });
        header.update_command(self.access, |_| command);
        window.filter(|window| window.address != 0)
    }

    /// Makes the card interrupt by writing `data` to `address`. Returns whether it can.
    pub fn enable_msi(&self, address: u32, data: u16) -> bool {
        let Some(msi) = self.msi() else { return false };
        msi.set_message_info(address.into(), data.into(), self.access);
        msi.set_multiple_message_enable(MultipleMessageSupport::Int1, self.access);
        msi.set_message_mask(0, self.access);
        msi.set_enabled(true, self.access);
        true
    }

    fn msi(&self) -> Option<MsiCapability> {
        self.capabilities().find_map(|capability| match capability {
            PciCapability::Msi(msi) => Some(msi),
            _ => None,
        })
    }

    fn capabilities(&self) -> impl Iterator<Item = PciCapability> {
        let list = self.header().map(|header| header.capabilities(self.access));
        list.into_iter().flatten().take(MAX_CAPABILITIES)
    }
}

impl<A: ConfigRegionAccess> PciConfig for Card<A> {
    fn read(&mut self, offset: u16) -> u32 {
        // SAFETY: the function exists, and reading its configuration changes nothing.
        unsafe { self.access.read(self.address, offset) }
    }

    fn write(&mut self, offset: u16, value: u32) {
        // SAFETY: the function exists, and an image has one driver, which it gives this card.
        unsafe { self.access.write(self.address, offset, value) }
    }
}

impl<A> fmt::Display for Card<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.address;
        write!(f, "{} at {:02x}:{:02x}.{}", self.id, at.bus(), at.device(), at.function())
    }
}
