//! Ethernet addresses.

use core::fmt;

use crate::Error;

/// An Ethernet address, first octet first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(clippy::exhaustive_structs, reason = "an address is six octets")]
pub struct MacAddress(pub [u8; 6]);

impl MacAddress {
    /// The address of every station.
    pub const BROADCAST: Self = Self([0xff; 6]);

    /// The six octets.
    pub const fn octets(self) -> [u8; 6] {
        self.0
    }

    /// Whether this is a group address, broadcast included.
    pub const fn is_multicast(self) -> bool {
        self.0[0] & 1 != 0
    }

    /// Whether a station may have this address: it is no group's, and not all zeros.
    #[inline(never)]
    pub fn suits_a_station(&self) -> bool {
        !self.is_multicast() && self.0 != [0; 6]
    }

    /// This address, if a station may have it.
    ///
    /// # Errors
    /// [`Error::BadStationAddress`] for a group address and for all zeros.
    pub fn for_station(self) -> Result<Self, Error> {
        if !self.suits_a_station() {
            return Err(Error::BadStationAddress(self));
        }
        Ok(self)
    }
}

impl From<[u8; 6]> for MacAddress {
    fn from(octets: [u8; 6]) -> Self {
        Self(octets)
    }
}

impl From<MacAddress> for [u8; 6] {
    fn from(address: MacAddress) -> Self {
        address.0
    }
}

impl fmt::Display for MacAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d, e, f] = self.0;
        write!(out, "{a:02x}:{b:02x}:{c:02x}:{d:02x}:{e:02x}:{f:02x}")
    }
}

impl fmt::Debug for MacAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
