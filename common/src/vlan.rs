//! VLAN tags.

use crate::Error;
use crate::ethernet::{TAG_LEN, TYPE_OFFSET};

const TYPE_VLAN: [u8; 2] = [0x81, 0x00];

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
