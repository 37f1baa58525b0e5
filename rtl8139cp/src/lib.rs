//! A `no_std`, zero-copy driver for the Realtek RTL8139C+, and a smoltcp `Device`. The chips before
//! it have theirs in [`older`].
//!
//! ```no_run
//! # #[cfg(feature = "smoltcp")]
//! # fn serve(bar1: *mut u8, sockets: &mut smoltcp::iface::SocketSet, now: fn() -> smoltcp::time::Instant)
//! # -> Result<(), rtl8139cp::Error> {
//! use rtl8139cp::{Coherent, Config, Driver, Mmio, Nic, SpinDelay, Storage};
//! use smoltcp::iface::{self, Interface};
//!
//! static STORAGE: Storage = Storage::new();
//! // SAFETY: `bar1` is the card's memory BAR, and a pointer is also a bus address.
//! let platform = unsafe { (Mmio::new(bar1), Coherent::identity(), SpinDelay::new(5000)) };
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
//! Find the card by [`PCI_IDS`] and map its first memory BAR, which is BAR 1. Add a [`PciConfig`] as the platform's fourth
//! member, and the driver sees to the rest. Without one, first put the card in power state D0 and
//! turn on memory decoding and **bus mastering**, which firmware often leaves off.
//!
//! # Memory
//!
//! The default [`Storage`] takes 195 KiB, and [`SmallStorage`] under 16 KiB. DMA memory
//! must lie below 4 GiB on the bus, unless [`Config::wide_addresses`] is set. A kernel with its
//! own allocator uses [`Storage::allocate`]:
//!
//! ```
//! # use rtl8139cp::{JumboStorage, Memory, Region};
//! # fn dma_alloc(len: usize) -> Region { Region::from(vec![0; len].leak()) }
//! let memory: Memory = JumboStorage::allocate(dma_alloc);
//! ```
//!
//! A ring holds 64 descriptors at most, so this does not compile:
//!
//! ```compile_fail,E0080
//! static STORAGE: rtl8139cp::Storage<65> = rtl8139cp::Storage::new();
//! ```
//!
//! Nor does storage on the stack, which could end while the chip still writes to it:
//!
//! ```compile_fail,E0597
//! let storage: rtl8139cp::Storage = rtl8139cp::Storage::new();
//! let memory = storage.take();
//! ```
//!
//! # Features
//!
//! `smoltcp` and `large-send`, both on by default, `embassy` and `defmt`.
#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod link;
mod nic;
pub mod older;
mod registers;
mod revision;
mod setup;
mod storage;

#[cfg(all(doctest, feature = "smoltcp"))]
#[doc = include_str!("../README.md")]
struct Readme;

pub use barewire_common::*;
#[doc(inline)]
pub use barewire_realtek::{Tally, buffer_size};
pub use nic::Nic;
pub use revision::{MAX_MTU, PCI_IDS, has_descriptors};
pub use storage::{JumboStorage, Memory, SmallStorage, Storage};

/// The card's first memory BAR.
pub type Mmio = platform::Mmio<{ barewire_realtek::internal::registers::WINDOW_SIZE }>;
