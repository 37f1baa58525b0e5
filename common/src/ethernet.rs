//! Ethernet's sizes, addresses and tags.

use core::fmt;

use crate::Error;

/// Destination, source and EtherType.
pub const HEADER_LEN: usize = 14;
/// An 802.1Q tag.
pub const TAG_LEN: usize = 4;
/// The frame check sequence, which the chip adds and no lent frame includes.
pub const FCS_LEN: usize = 4;
/// The shortest frame on the wire, without FCS. Shorter ones are padded with zeros.
pub const MIN_FRAME_LEN: usize = 60;

/// Where the EtherType, or a tag, follows the two addresses.
pub(crate) const TYPE_OFFSET: usize = 12;
const TYPE_VLAN: [u8; 2] = [0x81, 0x00];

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

/// An 802.1Q tag: a VLAN id and a priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Vlan(u16);

impl Vlan {
    /// The tag of VLAN `id` at `priority`. Id 0 means "no VLAN, only a priority".
    ///
    /// # Errors
    /// [`Error::BadVlan`] above id 4094 or priority 7.
    pub const fn new(id: u16, priority: u8) -> Result<Self, Error> {
        if id > 4094 || priority > 7 {
            return Err(Error::BadVlan { id, priority });
        }
        Ok(Self((priority as u16) << 13 | id))
    }

    /// The tag with these 16 bits of control information, as on the wire.
    pub const fn from_tci(tci: u16) -> Self {
        Self(tci)
    }

    /// The 16 bits of control information.
    pub const fn tci(self) -> u16 {
        self.0
    }

    /// The VLAN id.
    pub const fn id(self) -> u16 {
        self.0 & 0x0fff
    }

    /// The priority, 0 to 7.
    pub const fn priority(self) -> u8 {
        (self.0 >> 13) as u8
    }

    /// The tag's bytes on the wire.
    pub(crate) const fn tag(self) -> [u8; TAG_LEN] {
        let [high, low] = self.0.to_be_bytes();
        [TYPE_VLAN[0], TYPE_VLAN[1], high, low]
    }

    /// The tag that `frame` carries in its bytes.
    pub(crate) fn inside(frame: &[u8]) -> Option<Self> {
        let &[high, low, tci @ .., _, _] = frame.get(TYPE_OFFSET..)?.first_chunk::<6>()?;
        ([high, low] == TYPE_VLAN).then_some(Self(u16::from_be_bytes(tci)))
    }
}
