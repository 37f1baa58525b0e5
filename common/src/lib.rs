//! What the barewire Ethernet drivers share: the platform seam, DMA memory, rings, the interface
//! that every chip offers, and the smoltcp adapter.
//!
//! Users start at a chip's crate, such as `rtl8139cp`, which re-exports this one as `common`.
//!
//! | To | See |
//! |---|---|
//! | configure and control any chip | [`Config`], [`Driver`], [`Counters`] |
//! | port to a machine | [`platform`], [`memory::Region`] |
//! | sleep when idle and poll under load | [`interrupt`] |
//! | send and receive raw frames | [`Transmitter`], [`Receiver`], [`Batch`] |
//! | write a driver | [`receive`], [`transmit`], [`memory`], [`Ring`], [`time::Wait`] |
//!
//! # Features
//!
//! - `smoltcp` (default): the adapter. It turns on smoltcp's Ethernet medium, IPv4 and UDP, since
//!   smoltcp does not compile without one socket type and one IP version.
//! - `large-send` (default): TCP segmentation offload. smoltcp's needs TCP and IPv6 turned on.
//! - `embassy`: the module `embassy`, an adapter for embassy-net. It needs neither of the above.
//! - `defmt`: `defmt::Format` for errors, settings and counters.
#![no_std]

#[cfg(test)]
extern crate std;

#[cfg(feature = "smoltcp")]
pub mod adapter;
#[cfg(all(feature = "embassy", not(feature = "smoltcp")))]
mod adapter {
    mod windows;
    pub(crate) use windows::Windows;
}
mod advice;
mod batch;
pub mod checksum;
mod config;
mod counters;
mod driver;
#[cfg(feature = "embassy")]
pub mod embassy;
mod error;
pub mod ethernet;
mod filter;
mod inspection;
pub mod interrupt;
mod link;
pub mod memory;
mod packet;
pub mod platform;
pub mod receive;
mod ring;
pub mod time;
pub mod transmit;

pub use advice::Advice;
pub use batch::Batch;
pub use config::Config;
pub use counters::{Counter, Counters};
pub use driver::{Driver, Halves, Limits, State, Status};
pub use error::{Error, Fault, SendError, SetupError};
pub use ethernet::{MacAddress, Vlan};
pub use filter::Filter;
pub use inspection::{BadRegister, Inspection};
pub use link::{Duplex, Link, LinkMode, Speed};
pub use packet::Transport;
pub use receive::{Checksums, Receiver, RxFrame};
pub use ring::Ring;
pub use time::Instant;
pub use transmit::{Priority, Transmitter, TxFrame};

/// Without the `smoltcp` feature there is no `Device` to implement.
#[cfg(not(feature = "smoltcp"))]
#[macro_export]
macro_rules! impl_device {
    ($($ignored:tt)*) => {};
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(8139), failure_persistence: None, ..Config::default() }
}
