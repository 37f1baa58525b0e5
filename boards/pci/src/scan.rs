//! Walking the buses.

use core::fmt;
use core::ops::RangeInclusive;

use pci_types::{ConfigRegionAccess, HeaderType, PciAddress, PciHeader, PciPciBridgeHeader};

use crate::Card;

const DEVICES_PER_BUS: u8 = 32;
const FUNCTIONS_PER_DEVICE: u8 = 8;
/// Some host bridges answer for an empty slot with zeros.
const NO_VENDOR: [u16; 2] = [0xffff, 0];
pub(crate) const CLASS_NETWORK: u8 = 0x02;
const MAX_CARDS: usize = 32;

/// The first 32 network cards, in bus order. It displays as their ids and places.
pub struct Cards<A>(heapless::Vec<Card<A>, MAX_CARDS>);

impl<A> core::ops::Deref for Cards<A> {
    type Target = [Card<A>];

    fn deref(&self) -> &[Card<A>] {
        &self.0
    }
}

impl<A> fmt::Display for Cards<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, others)) = self.split_first() else {
            return f.write_str("the PCI bus has no network card at all");
        };
        write!(f, "the network cards are {first}")?;
        others.iter().try_for_each(|card| write!(f, ", {card}"))
    }
}

/// Looks at every one of `buses`, since no bridge leads to a second host bridge's.
pub fn network_cards<A: ConfigRegionAccess + Copy>(
    access: A,
    buses: RangeInclusive<u8>,
) -> Cards<A> {
    let root = *buses.start();
    let cards = buses.flat_map(|bus| functions(access, bus)).filter(|&address| {
        let header = PciHeader::new(address);
        header.revision_and_class(access).1 == CLASS_NETWORK
            && header.header_type(access) == HeaderType::Endpoint
    });
    Cards(cards.take(MAX_CARDS).map(|address| Card::new(access, address, root)).collect())
}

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
