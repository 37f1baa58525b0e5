//! What every image has, whatever its board: settings, a log, and the lines that report a failure.
//!
//! A board names its serial port and its way out with [`console!`], reads its [`settings`], makes a
//! driver and calls [`run_app`]. On bare metal this crate is also the panic handler and, with the
//! `defmt` feature, the global logger. It is for one CPU, whose interrupt handlers do not print.
#![no_std]

mod app;
mod console;
#[cfg(feature = "defmt")]
mod defmt_logger;
mod failure;
mod interrupt;
mod plain;

#[cfg(not(target_family = "wasm"))]
pub use app::built_in_settings;
pub use app::{SETTINGS_LEN, run_app, run_app_in, settings};
pub use console::{Outcome, exit, print};
pub use failure::{crash, fail};
pub use interrupt::serve_card;
pub use plain::{AlarmClock, Plain};
