//! A `no_std`, zero-copy driver for Realtek's gigabit chips, and a smoltcp `Device`: the PCI
//! RTL8169 and RTL8110, and the PCI Express RTL8168, RTL8111 and RTL810x.
//!
//! ```no_run
//! # #[cfg(feature = "smoltcp")]
//! # fn serve(bar: *mut u8, sockets: &mut smoltcp::iface::SocketSet, now: fn() -> smoltcp::time::Instant)
//! # -> Result<(), rtl8169::Error> {
//! use rtl8169::{Coherent, Config, Driver, Mmio, Nic, SpinDelay, Storage};
//! use smoltcp::iface::{self, Interface};
//!
//! static STORAGE: Storage = Storage::new();
//! // SAFETY: `bar` is the card's first memory BAR, and a pointer is also a bus address.
//! let platform = unsafe { (Mmio::new(bar), Coherent::identity(), SpinDelay::new(5000)) };
//! let mut nic = Nic::new(platform, STORAGE.take()?, Config::new())?;
//! let mut iface = Interface::new(iface::Config::new(nic.mac_address().into()), &mut nic, now());
//! loop {
//!     iface.poll(now(), &mut nic, sockets);
//! }
//! # }
//! ```
//!
//! The driver is [`Nic`], and most of its methods are those of [`Driver`]. All of `barewire-common`
//! is here too, such as [`interrupt`] and [`platform`], so this is the only dependency needed.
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
//! # Memory
//!
//! The default [`Storage`] takes 661 KiB, and [`SmallStorage`] under 16 KiB. [`JumboStorage`] serves
//! any MTU. A kernel with its own allocator uses [`Storage::allocate`].
//!
//! # Priority
//!
//! The chip has a second transmit ring, which it serves first. Raw frames take it through
//! [`reserve_priority`](Transmitter::reserve_priority), and smoltcp's by a rule:
//!
//! ```
//! # use rtl8169::{Driver, Priority, SendError};
//! # fn expedite(nic: &mut impl Driver) -> Result<(), SendError> {
//! nic.transmitter().set_priority_rule(Priority::DscpAtLeast(46))
//! # }
//! ```
//!
//! # Features
//!
//! `smoltcp` and `large-send`, both on by default, `embassy` and `defmt`.
#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod errata;
mod indirect;
mod link;
mod moderation;
mod nic;
mod registers;
mod revision;
mod setup;
mod stop;
mod storage;
mod wake;

#[cfg(all(doctest, feature = "smoltcp"))]
#[doc = include_str!("../README.md")]
struct Readme;

pub use barewire_common::*;
#[doc(inline)]
pub use barewire_realtek::{Tally, buffer_size};
pub use errata::Quirk;
pub use nic::Nic;
pub use revision::{MAX_MTU, PCI_IDS, Revision};
pub use storage::{JumboStorage, Memory, SmallStorage, Storage};

/// The card's first memory BAR.
pub type Mmio = platform::Mmio<{ barewire_realtek::internal::registers::WINDOW_SIZE }>;
