//! What the author of a driver needs. **None of it is part of the public interface**: any release
//! may change it, so a crate that uses it depends on an exact version.
//!
//! | To | Use |
//! |---|---|
//! | be a driver | [`DriverParts`], [`complete_driver!`], [`Lifecycle`], [`Ticker`], [`Watchdog`] |
//! | reach the chip | [`PlatformParts`], [`Register`], [`Function`], [`Wait`] |
//! | lay out DMA memory | [`storage!`], [`Part`], [`Grant`] |
//! | receive | [`RxRing`], [`RxQueue`] |
//! | send | [`TxRing`], [`TxQueue`], [`Ring`] |
//! | interrupt | [`Line`], [`Gate`] |
//!
//! A [`Grant`] maps a driver's two regions once and cuts them into [`Block`]s. A block becomes a
//! [`Table`] of descriptors, a [`Pool`] of receive buffers, a [`Stream`] of both or a transmit
//! [`Arena`]. Every access of the CPU through those is checked against the block, whatever index or
//! length a chip reported, so the chip crates need no `unsafe`. Where the chip is sent, and that it
//! is not writing to what is lent, rests on the driver:
//! [`Mmio::new`](crate::platform::Mmio::new)'s caller vouches for that.

#[cfg(feature = "smoltcp")]
pub use crate::adapter::device::{capabilities, receive, transmit};
pub use crate::advice::new_advice;
pub use crate::checksum::Sum;
pub use crate::config::{check_config, fit_moderation};
pub use crate::driver::DriverParts;
pub use crate::error::{Fault, setup_error};
pub use crate::inspection::inspect_registers;
pub use crate::interrupt::handle::{Gate, Line};
pub use crate::lifecycle::Lifecycle;
pub use crate::limits::new_limits;
pub use crate::link::new_link;
pub use crate::memory::arena::Arena;
pub use crate::memory::block::Block;
pub use crate::memory::grant::{CACHE_LINE, Grant, Part};
pub use crate::memory::pool::Pool;
pub use crate::memory::staging::Staging;
pub use crate::memory::stream::Stream;
pub use crate::memory::table::{Entry, Table, Word};
pub use crate::packet::Transport;
pub use crate::platform::function::Function;
pub use crate::platform::parts::{Parts, PlatformParts};
pub use crate::platform::pci::NoPciConfig;
pub use crate::platform::register::{Register, Width};
pub use crate::receive::{Arrival, RxQueue, RxRing, Slot};
pub use crate::ring::Ring;
pub use crate::state::Status;
pub use crate::tick::Ticker;
pub use crate::transmit::{
    Mark, Outgoing, Piece, TxQueue, TxRing, Watchdog, Work, large_send_limits,
};
pub use crate::wait::Wait;
pub use crate::{
    __complete_driver as complete_driver, __impl_device as impl_device, __storage as storage,
};
