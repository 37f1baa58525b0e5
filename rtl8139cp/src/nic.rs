//! The driver: the shared core, for this family.

use barewire_common::platform::Platform;
use barewire_common::{Config, SetupError};
use barewire_realtek::internal::{Core, wrap_core};

use crate::Memory;
use crate::setup::CPlus;

/// The driver. Most of its methods are those of [`Driver`](crate::Driver).
pub struct Nic<P: Platform>(Core<P, CPlus>);

impl<P: Platform> Nic<P> {
    /// Resets the chip and starts it. The link comes up a few seconds later.
    ///
    /// # Errors
    /// No card, another chip, an MTU above 4096 or above what the storage holds, memory that the
    /// card cannot reach, or a timeout that names the step. The memory comes back with the error.
    pub fn new(platform: P, memory: Memory, config: Config) -> Result<Self, SetupError<Memory>> {
        Self::bring_up(platform, memory, config, |_, xid| CPlus::identify(xid))
    }
}

wrap_core!(CPlus);
