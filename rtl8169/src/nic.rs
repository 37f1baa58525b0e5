//! The driver: making one, and what only this chip can do.

use barewire_common::platform::Platform;
use barewire_common::{Config, Error, SetupError};
use barewire_realtek::internal::{Core, wrap_core};

use crate::setup::Gigabit;
use crate::{Memory, Revision, wake};

/// The driver. Most of its methods are those of [`Driver`](crate::Driver).
pub struct Nic<P: Platform>(Core<P, Gigabit>);

impl<P: Platform> Nic<P> {
    /// Identifies the chip, resets it and starts it. The link comes up a few seconds later.
    ///
    /// # Errors
    /// No card; a chip that is unknown, or refused by name; an MTU above the chip's limit or above
    /// what the storage holds; memory that the card cannot reach; or a timeout that names the
    /// step. The memory comes back with the error.
    pub fn new(platform: P, memory: Memory, config: Config) -> Result<Self, SetupError<Memory>> {
        Self::start(platform, memory, config, None)
    }

    /// Like [`new`](Self::new), but treats a chip that is unknown as `revision`. A chip that is
    /// known stays what it is, and one that is refused stays refused.
    ///
    /// # Errors
    /// As for `new`.
    pub fn new_treating_unknown_as(
        platform: P,
        memory: Memory,
        config: Config,
        revision: Revision,
    ) -> Result<Self, SetupError<Memory>> {
        Self::start(platform, memory, config, Some(revision))
    }

    fn start(
        platform: P,
        memory: Memory,
        config: Config,
        unknown: Option<Revision>,
    ) -> Result<Self, SetupError<Memory>> {
        Self::bring_up(platform, memory, config, |bus, xid| Gigabit::identify(bus, xid, unknown))
    }

    /// Which chip this is.
    pub const fn revision(&self) -> Revision {
        self.0.identity().revision
    }

    /// Stops the chip, and leaves it listening for a magic packet that wakes the machine.
    ///
    /// With configuration space, this also puts the card in D3hot with PME enabled; without,
    /// that is the caller's next step. The card goes on listening if the driver is dropped, and
    /// [`restart`](crate::Driver::restart) brings it back. An 8168B listens with its receiver on, so
    /// [`release`](crate::Driver::release) ends that before it gives the memory back, and a drop leaves
    /// the memory mapped.
    ///
    /// # Errors
    /// As for [`stop`](crate::Driver::stop). [`Error::Unsupported`] for a card without power management,
    /// and for an 8168B without configuration space; the driver then goes on running.
    pub fn wake_on_lan(&mut self) -> Result<(), Error> {
        wake::check(self.revision(), self.0.pci())?;
        let (chip, bus) = self.0.stop_and_lend()?;
        wake::arm(chip.revision, bus)
    }
}

wrap_core!(Gigabit);
