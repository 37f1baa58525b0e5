//! Sets up, builds, boots, tests and measures barewire's images.
//!
//! `docs/commands.md` describes the commands. The library is for tests that boot a guest:
//!
//! ```no_run
//! use std::net::TcpStream;
//! use xtask::{Machine, Options, PrivateNetwork, Service};
//!
//! // Through QEMU's user network.
//! let mut machine = Machine::start(&Options::from_words("--mode irq")?)?;
//! machine.wait_until_ready()?;
//! TcpStream::connect(machine.forwarded(Service::TcpEcho)?)?;
//!
//! // Over a tap device, with the host's own stack at the other end.
//! PrivateNetwork::run(|network| {
//!     let mut machine = network.boot(&Options::from_words("--mtu 4096")?)?;
//!     TcpStream::connect((PrivateNetwork::GUEST.address(), 7))?;
//!     machine.set_link(false)
//! })?;
//! # anyhow::Ok(())
//! ```

mod address;
mod api;
mod bench;
mod board;
mod chip;
mod commands;
mod example;
mod firmware;
mod image;
#[cfg(target_os = "linux")]
pub mod lab;
mod libraries;
mod machine;
mod options;
mod private_network;
pub mod setup;
#[cfg(target_os = "linux")]
mod soak;
mod step;
mod tap;
mod tether;
mod workspace;

pub use address::{Cidr, Ip};
pub use board::{BOARDS, Board};
pub use chip::{Attachment, CHIPS, Chip};
pub use commands::main;
pub use example::Example;
pub use image::{Image, Source};
pub use libraries::Library;
pub use machine::{Event, Machine, Service};
pub use options::{App, Guest, Hardware, Log, Mode, Options};
pub use private_network::PrivateNetwork;
pub use tether::{Tethered, hand_over};
