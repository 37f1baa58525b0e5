//! A `no_std`, zero-copy driver for the National SONIC (DP83932, DP83934 and DP83916), and a
//! smoltcp `Device`.
//!
//! ```no_run
//! # #[cfg(feature = "smoltcp")]
//! # fn serve(base: *mut u8, prom: [u8; 8], sockets: &mut smoltcp::iface::SocketSet, now: fn() -> smoltcp::time::Instant)
//! # -> Result<(), sonic::Error> {
//! use smoltcp::iface::{self, Interface};
//! use sonic::{Coherent, Config, Driver, Mmio, Nic, SpinDelay, Station, Storage};
//!
//! static STORAGE: Storage = Storage::new();
//! // SAFETY: `base` is the chip's registers, a pointer is a bus address, and nothing is cached.
//! let platform = unsafe { (Mmio::new(base), Coherent::identity(), SpinDelay::new(40)) };
//! let station = Station::macintosh(prom)?;
//! let mut nic = Nic::<_, sonic::presets::Quadra>::new(platform, STORAGE.take()?, Config::new(), station)?;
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
//! # Boards
//!
//! The bus's width and byte order and the places of the registers are a type, a [`Board`], so the
//! compiled driver tests none of them. Pick one of the [`presets`], or describe your own.
//!
//! # Memory
//!
//! The default [`Storage`] takes 93 KiB, and [`SmallStorage`] under 16 KiB. Descriptors must be
//! uncached or coherent, so a machine whose cache does not snoop uses [`Storage::place`]:
//!
//! ```
//! # use sonic::{Memory, Region, Storage};
//! # fn uncached(len: usize) -> Region { Region::from(vec![0; len].leak()) }
//! # fn cached(len: usize) -> Region { uncached(len) }
//! type Sizes = Storage<16, 16, 8192>;
//! let memory: Memory = Sizes::place(uncached(Sizes::DESCRIPTOR_BYTES), cached(Sizes::BUFFER_BYTES));
//! ```
//!
//! Where cache upkeep costs more than a copy, see [`Memory::with_staging`].
//!
//! The transmit list holds 63 frames at most, so this does not compile:
//!
//! ```compile_fail,E0080
//! static STORAGE: sonic::Storage<32, 64> = sonic::Storage::new();
//! ```
//!
//! # Features
//!
//! `smoltcp`, on by default, `embassy` and `defmt`. The chip has no large send, so
//! `large-send` does nothing for it.
#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod board;
mod bus;
mod cam;
mod dcr;
mod descriptors;
mod link;
mod nic;
pub mod presets;
mod receive;
mod registers;
mod resources;
mod revision;
mod station;
mod storage;
mod tally;
mod transmit;

#[cfg(all(doctest, feature = "smoltcp"))]
#[doc = include_str!("../README.md")]
struct Readme;

pub use barewire_common::*;
pub use board::{Be16, Be32, Board, Layout, Le16, Le32};
pub use dcr::{Dcr, RxThreshold, TxThreshold, WaitStates};
pub use link::Loopback;
pub use nic::Nic;
pub use revision::MAX_MTU;
pub use station::Station;
pub use storage::{Memory, STAGING_BYTES, SmallStorage, Storage};
pub use tally::Tally;

/// The chip's registers, up to a stride of 4, in the CPU's byte order.
pub type Mmio = platform::Mmio<{ registers::COUNT * 4 }, true>;
