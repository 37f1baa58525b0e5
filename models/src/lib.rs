//! Models of Ethernet chips as their bus sees them, with a wire and a virtual clock.
//!
//! A [`Harness`] puts a card into a modelled machine and gives a driver its platform. The test
//! plays the other end of the wire.
//!
//! ```
//! use barewire_common::platform::{DelayNs, Registers};
//! use barewire_models::Harness;
//! use barewire_models::realtek::{Realtek, Revision};
//!
//! let harness = Harness::new(Realtek::new(Revision::Rtl8168H));
//! // SAFETY: nothing is mapped here; a driver keeps its memory alive until it unmaps it.
//! let (registers, _dma, mut delay) = unsafe { harness.platform() };
//!
//! registers.write8(0x37, 0x10); // A reset takes time.
//! assert_eq!(registers.read8(0x37), 0x10);
//! delay.delay_ms(1);
//! assert_eq!(registers.read8(0x37), 0);
//!
//! registers.read32(0x3c); // IMR has 16 bits. Left untaken, this would fail the test.
//! assert_eq!(harness.take_violations()[0].rule, barewire_models::Rule::AccessWidth);
//! ```
//!
//! The models are strict ([`Rule`]) and as awkward as silicon is said to be
//! ([`realtek::Errata`]). They share no constant with any driver.
#![deny(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod card;
mod ethernet;
pub mod host;
mod link;
mod microwire;
mod mii;
mod packet;
pub mod pci;
pub mod realtek;
pub mod sonic;
pub mod tigon2;
mod time;
mod violation;
mod width;
mod wire;

pub use card::Card;
pub use ethernet::{pause_frame, pause_quanta};
pub use host::harness::Harness;
pub use link::{Abilities, Link, Speed};
pub use time::Time;
pub use violation::{Rule, Violation};
pub use width::Width;
pub use wire::{Frame, Wire};

use self::internals::{
    Content, Context, DmaFault, Handover, Memory, Model, Port, Report, Violations,
};

/// What barewire's own tools need to host a card, or to wrap one. It may change in any release,
/// as may every other hidden item.
#[doc(hidden)]
pub mod internals {
    pub use crate::card::{Content, Context, DmaFault, Handover, Memory, Model, Port, Report};
    pub use crate::pci::bus::Master;
    pub use crate::pci::config::{Bar, ConfigSpace};
    pub use crate::violation::Violations;
}
