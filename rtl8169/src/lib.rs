//! A `no_std`, zero-copy driver for Realtek's gigabit chips, and a smoltcp `Device`: the PCI
//! RTL8169 and RTL8110, and the PCI Express RTL8168, RTL8111 and RTL810x.
//!
//! ```no_run
//! # #[cfg(feature = "smoltcp")]
//! # fn serve(bar: *mut u8, sockets: &mut smoltcp::iface::SocketSet, now: fn() -> smoltcp::time::Instant)
//! # -> Result<(), rtl8169::Error> {
//! use rtl8169::{Coherent, Config, Driver, Mmio, Rtl8169, SpinDelay, Storage};
//! use smoltcp::iface::{self, Interface};
//!
//! static STORAGE: Storage = Storage::new();
//! // SAFETY: `bar` is the card's first memory BAR, and a pointer is also a bus address.
//! let platform = unsafe { (Mmio::new(bar), Coherent::identity(), SpinDelay::new(5000)) };
//! let mut nic = Rtl8169::new(platform, STORAGE.take()?, Config::new())?;
//! let mut iface = Interface::new(iface::Config::new(nic.mac_address().into()), &mut nic, now());
//! loop {
//!     iface.poll(now(), &mut nic, sockets);
//! }
//! # }
//! ```
//!
//! # PCI
//!
//! Find the card by [`PCI_IDS`] and map its first memory BAR: BAR 1 on PCI, BAR 2 on PCI Express.
//! Add a [`PciConfig`] as the platform's fourth member, and the driver sees to the rest. Without
//! one, first:
//!
//! - put the card in power state D0, and turn on memory decoding and **bus mastering**;
//! - on PCI Express, turn off L0s, L1 and CLKREQ in Link Control;
//! - for jumbo frames on an 8168B to 8168E, set the read request size to 512 bytes.
//!
//! # Priority
//!
//! The chip has a second transmit ring, which it serves first. Raw frames take it through
//! [`reserve_priority`](common::Transmitter::reserve_priority), and smoltcp's by a rule:
//!
//! ```
//! # use rtl8169::{Driver, common::{Priority, SendError}};
//! # fn expedite(nic: &mut impl Driver) -> Result<(), SendError> {
//! nic.transmitter().set_priority_rule(Priority::DscpAtLeast(46))
//! # }
//! ```
//!
//! # Features
//!
//! `smoltcp` and `large-send`, both on by default, and `defmt`. See [`common`].
#![no_std]
#![forbid(unsafe_code)]

mod errata;
mod indirect;
mod link;
mod moderation;
mod registers;
mod revision;
mod setup;
mod stop;
mod wake;

#[cfg(all(doctest, feature = "smoltcp"))]
#[doc = include_str!("../README.md")]
struct Readme;

pub use barewire_common as common;
pub use barewire_common::memory::Region;
pub use barewire_common::platform::{Coherent, PciConfig, PciId, Platform, SpinDelay};
pub use barewire_common::{Config, Counter, Driver, Error, SetupError};
use barewire_realtek::registers::WINDOW_SIZE;
use barewire_realtek::{Family, Nic};
pub use barewire_realtek::{Tally, buffer_size};
pub use errata::Quirk;
pub use revision::Revision;
#[doc(hidden)]
pub use setup::Gigabit;

/// The cards that carry these chips. The id does not tell the [`Revision`].
pub const PCI_IDS: &[PciId] = Gigabit::PCI_IDS;

/// Static DMA memory for one card: 662 KiB by default. The receive ring holds at most 1024
/// descriptors, and each transmit ring at most 256.
pub type Storage<
    const RX: usize = 256,
    const TX: usize = 256,
    const ARENA: usize = { 256 * 1024 },
    const BUFFER: usize = { buffer_size(1500) },
    const PRIORITY: usize = 8,
> = barewire_realtek::Storage<Gigabit, RX, TX, ARENA, BUFFER, PRIORITY>;

/// The card's first memory BAR.
pub type Mmio = common::platform::Mmio<WINDOW_SIZE>;

/// DMA memory taken from a [`Storage`].
pub type Memory = barewire_realtek::Memory<Gigabit>;

/// The driver. Most of its methods are those of [`Driver`].
pub struct Rtl8169<P: Platform>(Nic<P, Gigabit>);

impl<P: Platform> Rtl8169<P> {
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
        Nic::bring_up(
            platform,
            memory,
            config,
            |bus, xid| Gigabit::identify(bus, xid, unknown),
            Self,
        )
    }

    /// Which chip this is.
    pub const fn revision(&self) -> Revision {
        self.0.identity().revision
    }

    /// Stops the chip, and leaves it listening for a magic packet that wakes the machine.
    ///
    /// With configuration space, this also puts the card in D3hot with PME enabled; without,
    /// that is the caller's next step. The card goes on listening if the driver is dropped, and
    /// [`restart`](Driver::restart) brings it back. An 8168B listens with its receiver on, so
    /// [`release`](Self::release) ends that before it gives the memory back, and a drop leaves
    /// the memory mapped.
    ///
    /// # Errors
    /// As for [`stop`](Driver::stop). [`Error::Unsupported`] for a card without power management,
    /// and for an 8168B without configuration space; the driver then goes on running.
    pub fn wake_on_lan(&mut self) -> Result<(), Error> {
        wake::check(self.revision(), self.0.pci())?;
        let (chip, bus) = self.0.stop_and_lend()?;
        wake::arm(chip, bus)
    }
}

barewire_realtek::wrap_nic!(Rtl8169, Gigabit);
