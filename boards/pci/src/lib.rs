//! What every PCI board shares: finding the network cards, and running the app on one of them.
//!
//! A board implements [`ConfigRegionAccess`] for its configuration space and [`Machine`] for the
//! rest, and hands [`network_cards`] to [`run`]. The buses must have their numbers, and the BARs
//! and the bridges' windows their addresses: from firmware, or from [`assign()`].
#![cfg_attr(not(test), no_std)]

mod assign;
mod bus;
mod card;
mod choose;
mod drivers;
mod ecam;
mod firmware;
mod machine;
mod refusal;
mod scan;
mod start;
#[cfg(test)]
mod tests;

pub use assign::assign;
pub use bus::functions;
pub use card::{Card, Window};
pub use choose::run;
pub use ecam::Ecam;
pub use machine::{Machine, Route};
pub use pci_types::{self, ConfigRegionAccess, PciAddress};
pub use scan::{Cards, network_cards};
