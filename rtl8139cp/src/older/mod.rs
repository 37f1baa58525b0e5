//! The RTL8139 A to D and the RTL8100, which have no descriptors. An 8139C+ can work this way too.
//!
//! The names are those of the [crate's own driver](crate::Nic), less the tally. Both kinds of
//! card have the same PCI id, so choose by [`has_descriptors`](crate::has_descriptors):
//!
//! ```no_run
//! # use rtl8139cp::{Config, Driver, Error, PciId, Platform};
//! # fn serve(_: impl Driver) {}
//! # fn start(platform: impl Platform, id: PciId, revision: u8) -> Result<(), Error> {
//! use rtl8139cp::older;
//!
//! if rtl8139cp::has_descriptors(id, revision) {
//!     static STORAGE: rtl8139cp::Storage = rtl8139cp::Storage::new();
//!     serve(rtl8139cp::Nic::new(platform, STORAGE.take()?, Config::new())?);
//! } else {
//!     static STORAGE: older::Storage = older::Storage::new();
//!     serve(older::Nic::new(platform, STORAGE.take()?, Config::new())?);
//! }
//! # Ok(()) }
//! ```
//!
//! The chip knows four sizes of ring, so this does not compile:
//!
//! ```compile_fail,E0080
//! static STORAGE: rtl8139cp::older::Storage<20_000> = rtl8139cp::older::Storage::new();
//! ```

mod header;
mod nic;
mod receive;
mod registers;
mod rings;
mod setup;
mod storage;
mod transmit;

#[doc(no_inline)]
pub use barewire_common::*;
pub use nic::Nic;
pub use storage::{LEAST_SPILL, MAX_MTU, Memory, SmallStorage, Storage};

pub use crate::revision::OLDER_PCI_IDS as PCI_IDS;

/// The card's memory BAR. For a card that has only 128 bytes, take `platform::Mmio<128>`.
pub type Mmio = crate::Mmio;
