//! The PCI bus around a card.

pub(crate) mod bus;
pub(crate) mod config;

pub use bus::Bus;
pub use config::FirmwareState;
