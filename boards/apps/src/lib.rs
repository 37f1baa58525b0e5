//! The `server`, `blast`, `ttcp` and `selftest` apps, written once for every driver and every board.
//!
//! A board reads its [`Settings`], makes a driver from them, and calls [`run`] with that driver,
//! itself as a [`Board`], and memory for the sockets. `docs/server.md` says what the apps do.
#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

mod address;
mod app;
mod blast;
mod board;
pub mod download;
mod drill;
mod error;
mod host;
mod line;
pub mod selftest;
mod server;
mod settings;
mod splitter;
pub mod ttcp;
mod words;

pub use app::run;
pub use barewire_common::interrupt::Mode;
pub use board::Board;
pub use error::Error;
pub use line::Line;
pub use server::{FULL_MEMORY, LEAST_MEMORY};
pub use settings::{App, BadSetting, ChipName, Settings, Slot};
