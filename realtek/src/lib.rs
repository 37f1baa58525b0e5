//! What the Realtek RTL8139C+ and the RTL8169 family share: descriptors, offloads, the EEPROM, the
//! hash filter, the tally, and the order of starting and stopping.
//!
//! This crate is for the `rtl8139cp` and `rtl8169` drivers; use one of those. Each describes its
//! chips as a [`Family`] and wraps the [`Nic`] that results.
#![no_std]
#![forbid(unsafe_code)]

mod bus;
mod descriptors;
pub mod eeprom;
mod family;
mod hash;
pub mod mii;
mod nic;
mod receive;
pub mod registers;
mod rings;
mod storage;
mod tally;
mod transmit;
mod wrapper;

#[doc(hidden)]
pub use barewire_common as common;
pub use bus::Bus;
pub use family::{DescriptorFamily, Family, Habits, Profile};
pub use nic::{InterruptLine, Nic};
pub use receive::ReceiveRing;
pub use rings::{DescriptorRings, Intake, Rings};
pub use storage::{Memory, Sizes, Storage, buffer_size};
pub use tally::Tally;
pub use transmit::TransmitRing;
