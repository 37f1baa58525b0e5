//! What the barewire Ethernet drivers share: the platform seam, DMA memory, rings, the interface
//! that every chip offers, and the smoltcp adapter.
//!
//! Users start at a chip's crate, such as `rtl8139cp`, which has all of this one at its root.
//!
//! | To | See |
//! |---|---|
//! | configure and control any chip | [`Config`], [`Driver`], [`Counters`] |
//! | port to a machine | [`platform`], [`memory::Region`] |
//! | sleep when idle and poll under load | [`interrupt`] |
//! | send and receive raw frames | [`Transmitter`], [`Receiver`], [`Batch`] |
//!
//! What only the author of a driver needs lies in the hidden module `internal`. It is no part of the
//! public interface, and any release may change it.
//!
//! # Features
//!
//! - `smoltcp` (default): the adapter. It turns on smoltcp's Ethernet medium, IPv4 and UDP, since
//!   smoltcp does not compile without one socket type and one IP version.
//! - `large-send` (default): TCP segmentation offload. smoltcp's needs TCP and IPv6 turned on.
//! - `embassy`: the module `embassy`, an adapter for embassy-net. It needs neither of the above.
//! - `defmt`: `defmt::Format` for errors, settings and counters.
#![no_std]
#![deny(clippy::exhaustive_enums, clippy::exhaustive_structs)]

#[cfg(test)]
extern crate std;

#[cfg(feature = "smoltcp")]
pub mod adapter;
mod address;
mod advice;
mod batch;
mod checksum;
mod config;
mod counters;
mod driver;
#[cfg(feature = "embassy")]
pub mod embassy;
mod error;
pub mod ethernet;
mod filter;
mod inspection;
#[doc(hidden)]
pub mod internal;
pub mod interrupt;
mod lifecycle;
mod limits;
mod link;
pub mod memory;
mod opaque;
mod packet;
pub mod platform;
mod receive;
mod ring;
mod state;
mod tick;
mod time;
mod transmit;
mod vlan;
mod wait;

pub use address::MacAddress;
pub use advice::Advice;
pub use batch::Batch;
pub use config::Config;
pub use counters::{Counter, Counters};
pub use driver::{Driver, Halves};
pub use error::{Error, SendError, SetupError};
pub use filter::Filter;
pub use inspection::{BadRegister, Inspection};
pub use limits::Limits;
pub use link::{Duplex, Link, LinkMode, Speed};
pub use memory::Region;
use packet::Transport;
pub use platform::{Coherent, DelayNs, PciConfig, PciId, Platform, SpinDelay};
pub use receive::{Checksums, Receiver, RxFrame};
/// The smoltcp that the drivers are devices of.
#[cfg(feature = "smoltcp")]
pub use smoltcp;
pub use state::State;
pub use time::Instant;
pub use transmit::{LargeSendLimits, Offloads, Priority, Transmitter, TxFrame};
pub use vlan::Vlan;

/// Without the `smoltcp` feature there is no `Device` to implement.
#[cfg(not(feature = "smoltcp"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_device {
    ($($ignored:tt)*) => {};
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(8139), failure_persistence: None, ..Config::default() }
}
