//! Finding the network cards.

use core::fmt;
use core::ops::RangeInclusive;

use pci_types::{ConfigRegionAccess, HeaderType, PciHeader};

use crate::Card;
use crate::bus::functions;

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
