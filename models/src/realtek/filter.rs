//! Which frames are for this station.

use super::map::{Register, accept};
use super::revision::Era;
use super::{Errata, Realtek};
use crate::ethernet::{Address, BROADCAST};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    Own,
    Broadcast,
    Multicast,
    Foreign,
}

pub(super) fn address_words([a, b, c, d, e, f]: Address) -> [u32; 2] {
    [u32::from_le_bytes([a, b, c, d]), u32::from_le_bytes([e, f, 0, 0])]
}

impl Realtek {
    /// The address in its perfect filter.
    pub(super) fn station_address(&self) -> [u8; 6] {
        let [address @ .., _, _] =
            self.registers.pair(Register::StationLow, Register::StationHigh).to_le_bytes();
        address
    }

    pub(super) fn load_station_address(&mut self, address: Address) {
        [self.registers[Register::StationLow], self.registers[Register::StationHigh]] =
            address_words(address);
    }

    /// Where `frame` is going, if the filter lets it in.
    pub(super) fn filter(&mut self, frame: &[u8]) -> Option<Destination> {
        let to: Address = *frame.first_chunk()?;
        let (destination, needs) = if to == BROADCAST {
            (Destination::Broadcast, accept::BROADCAST)
        } else if to[0] & 1 != 0 {
            (Destination::Multicast, if self.hash_matches(to) { accept::MULTICAST } else { 0 })
        } else if self.is_own(to) {
            (Destination::Own, accept::OWN | accept::ANY_UNICAST)
        } else {
            (Destination::Foreign, accept::ANY_UNICAST)
        };
        self.registers.any(Register::ReceiveConfig, needs).then_some(destination)
    }

    fn is_own(&mut self, to: Address) -> bool {
        to == self.station_address()
            && !(self.errata.contains(Errata::ADDRESS_ALSO_IN_ERI)
                && self.windows.eri_station_address() != address_words(to)
                && self.meets(Errata::ADDRESS_ALSO_IN_ERI))
    }

    fn hash_matches(&self, group: Address) -> bool {
        let hash = (!crc32fast::hash(&group)).reverse_bits() >> 26;
        let table = self.registers.pair(Register::HashLow, Register::HashHigh);
        let table = if self.traits.era >= Era::B { table.swap_bytes() } else { table };
        table >> hash & 1 != 0
    }
}
