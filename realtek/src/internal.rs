//! What the two chip crates are made of. Each describes its chips as a [`Family`], and gives the
//! [`Core`] that results a type of its own with [`wrap_core!`].

pub use barewire_common as common;

pub use crate::__wrap_core as wrap_core;
pub use crate::bus::Bus;
pub use crate::eeprom::station_address as eeprom_address;
pub use crate::family::{DescriptorFamily, Family, FamilyMemory, Habits, Profile};
pub use crate::nic::Core;
pub use crate::rings::{DescriptorRings, Intake, Rings};
pub use crate::storage::{BufferRegion, DescriptorRegion, Sizes};

/// The standard PHY registers' bits.
pub mod mii {
    pub use crate::mii::*;
}

/// The registers that every family has in the same place.
pub mod registers {
    pub use crate::registers::*;
}
