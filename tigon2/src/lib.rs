//! A `no_std`, zero-copy driver for the Alteon Tigon 2 (AceNIC, 3Com 3C985B, Netgear GA620), and a
//! smoltcp `Device`.
//!
//! ```no_run
//! # #[cfg(feature = "smoltcp")]
//! # fn serve(bar0: *mut u8, tg2_bin: &'static [u8], sockets: &mut smoltcp::iface::SocketSet, now: fn() -> smoltcp::time::Instant)
//! # -> Result<(), tigon2::Error> {
//! use smoltcp::iface::{self, Interface};
//! use tigon2::{Coherent, Config, Driver, Firmware, Mmio, Nic, SpinDelay, Storage};
//!
//! static STORAGE: Storage = Storage::new();
//! // SAFETY: `bar0` is the card's memory BAR, and a pointer is also a bus address.
//! let platform = unsafe { (Mmio::new(bar0), Coherent::identity(), SpinDelay::new(5000)) };
//! let mut nic = Nic::new(platform, STORAGE.take()?, Config::new(), Firmware::parse(tg2_bin)?)?;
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
//! # Firmware
//!
//! The card does nothing without firmware, which nobody may redistribute. Supply Linux's
//! `acenic/tg2.bin` or OpenBSD's `tigon2`, as bytes: see [`Firmware`].
//!
//! # PCI
//!
//! Find the card by [`PCI_IDS`] and map its first memory BAR, which is BAR 0. Add a [`PciConfig`] as the platform's fourth
//! member, and the driver sees to the rest. Without one, first turn on memory decoding and **bus
//! mastering**, which firmware often leaves off.
//!
//! # Memory
//!
//! The default [`Storage`] takes 696 KiB and serves an MTU of 1500; [`JumboStorage`] serves up to
//! 9000. DMA memory may lie anywhere on the bus, but not across a multiple of 4 GiB. A kernel with
//! its own allocator uses [`Storage::allocate`]:
//!
//! ```
//! # use tigon2::{Memory, Region, Storage};
//! # fn dma_alloc(len: usize) -> Region { Region::from(vec![0; len].leak()) }
//! let memory: Memory = Storage::<16, 128, 32768, 8>::allocate(dma_alloc);
//! ```
//!
//! The standard ring holds 511 buffers at most, so this does not compile:
//!
//! ```compile_fail,E0080
//! static STORAGE: tigon2::Storage<512> = tigon2::Storage::new();
//! ```
//!
//! # Finding the limit
//!
//! A [`Diagnosis`] of two snapshots of the [`Statistics`] says whether the bus, the host's buffers
//! or the wire holds traffic back, and what to change. [`Tuning`] has the settings.
//!
//! # Features
//!
//! `smoltcp`, on by default, `embassy` and `defmt`. The chip has no large send, so
//! `large-send` does nothing for it.
#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod bus;
mod commands;
mod descriptors;
mod diagnosis;
mod eeprom;
mod events;
mod firmware;
mod information;
mod link;
mod nic;
mod receive;
mod registers;
mod revision;
mod setup;
mod statistics;
mod storage;
mod supply;
mod transmit;
mod tuning;

#[cfg(all(doctest, feature = "smoltcp"))]
#[doc = include_str!("../README.md")]
struct Readme;

pub use barewire_common::*;
pub use diagnosis::{Bottleneck, Diagnosis, Remedy};
pub use eeprom::Eeprom;
pub use firmware::{Firmware, FirmwareError, Form};
pub use nic::{Incidents, Nic};
pub use revision::{MAX_MTU, PCI_IDS};
pub use setup::Slot;
pub use statistics::{Statistic, Statistics};
pub use storage::{JumboStorage, Memory, SmallStorage, Storage, buffer_size};
pub use tuning::{Burst, Coalescing, Tuning};

/// The card's first memory BAR.
pub type Mmio = platform::Mmio<{ registers::WINDOW_SIZE }>;
