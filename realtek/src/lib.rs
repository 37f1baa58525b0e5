//! What the Realtek RTL8139C+ and the RTL8169 family share: descriptors, offloads, the EEPROM, the
//! hash filter, the tally, and the order of starting and stopping.
//!
//! This crate is for the `rtl8139cp` and `rtl8169` drivers; use one of those. **It has no public
//! interface**: any release may change it. [`Tally`] and [`buffer_size`] are kept under the names
//! that those crates give them.
#![no_std]
#![forbid(unsafe_code)]

mod bus;
mod descriptors;
mod eeprom;
mod family;
mod hash;
#[doc(hidden)]
pub mod internal;
mod mii;
mod nic;
mod receive;
mod registers;
mod rings;
mod storage;
mod tally;
mod transmit;
mod wrapper;

use bus::Bus;
use family::{DescriptorFamily, Family, Habits, Profile};
use rings::{Intake, Rings};
use storage::Sizes;
pub use storage::buffer_size;
pub use tally::Tally;
