//! The driver: the shared core, for this family.

use barewire_common::platform::Platform;
use barewire_common::{Config, SetupError};
use barewire_realtek::internal::{Core, wrap_core};

use super::Memory;
use super::setup::Older;

/// The driver. Most of its methods are those of [`Driver`](crate::Driver).
pub struct Nic<P: Platform>(Core<P, Older>);

impl<P: Platform> Nic<P> {
    /// Resets the chip and starts it. The link comes up a few seconds later.
    ///
    /// The register window may be as short as 128 bytes, for the cards that have no more.
    ///
    /// # Errors
    /// No card, another chip, an MTU above 1770, memory that is cached where the ring is to go or
    /// lies above 4 GiB, or a timeout that names the step. The memory comes back with the error.
    pub fn new(platform: P, memory: Memory, config: Config) -> Result<Self, SetupError<Memory>> {
        Self::bring_up(platform, memory, config, |_, xid| Older::identify(xid))
    }
}

wrap_core!(Older, without_tally);
