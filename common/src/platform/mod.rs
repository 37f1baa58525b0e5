//! What a port supplies: registers, DMA, a delay and, optionally, PCI configuration space.
//!
//! Most machines need only [`Mmio`] and [`Coherent`] from here and a delay of their own. A tuple
//! of the three (or four) is a [`Platform`]. Where the card does not see the CPU's cache,
//! [`NonCoherent`] takes the place of [`Coherent`].
//!
//! [`Registers`], [`Dma`], [`PciConfig`] and [`cache::Cache`] are yours to implement. Whatever they
//! gain will have a default.

pub mod barrier;
pub mod cache;
mod coherent;
mod dma;
mod field;
pub(crate) mod function;
mod mmio;
mod non_coherent;
pub(crate) mod parts;
pub(crate) mod pci;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod port_io;
pub(crate) mod register;
mod registers;
mod spin_delay;

pub use coherent::Coherent;
pub use dma::{Direction, Dma, MapError, Mapping};
pub use embedded_hal::delay::DelayNs;
pub use field::Field;
pub use mmio::Mmio;
pub use non_coherent::NonCoherent;
pub use parts::Platform;
pub use pci::{PciConfig, PciId};
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub use port_io::PortIo;
pub use registers::Registers;
pub use spin_delay::SpinDelay;
