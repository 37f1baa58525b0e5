//! The RTL8139 A to D and the RTL8100, which have no descriptors. An 8139C+ can work this way too.
//!
//! The interface is that of the [crate's own driver](crate::Rtl8139), less the tally. Both kinds of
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
//!     serve(rtl8139cp::Rtl8139::new(platform, STORAGE.take()?, Config::new())?);
//! } else {
//!     static STORAGE: older::Storage = older::Storage::new();
//!     serve(older::Rtl8139::new(platform, STORAGE.take()?, Config::new())?);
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
mod receive;
mod registers;
mod rings;
mod setup;
mod storage;
mod transmit;

use barewire_common::platform::{PciId, Platform};
use barewire_common::{Config, SetupError};
use barewire_realtek::{Family, Nic};
#[doc(hidden)]
pub use setup::Older;
pub use storage::{LEAST_SPILL, Storage};

/// The cards that carry one of these chips, or an 8139C+.
pub const PCI_IDS: &[PciId] = Older::PCI_IDS;

/// DMA memory taken from a [`Storage`].
pub type Memory = barewire_realtek::Memory<Older>;

/// The driver. Most of its methods are those of [`Driver`](crate::Driver).
pub struct Rtl8139<P: Platform>(Nic<P, Older>);

impl<P: Platform> Rtl8139<P> {
    /// Resets the chip and starts it. The link comes up a few seconds later.
    ///
    /// The register window may be as short as 128 bytes, for the cards that have no more.
    ///
    /// # Errors
    /// No card, another chip, an MTU above 1770, memory that is cached where the ring is to go or
    /// lies above 4 GiB, or a timeout that names the step. The memory comes back with the error.
    pub fn new(platform: P, memory: Memory, config: Config) -> Result<Self, SetupError<Memory>> {
        Nic::bring_up(platform, memory, config, |_, xid| Older::identify(xid), Self)
    }
}

barewire_realtek::wrap_nic!(Rtl8139, Older, without_tally);
