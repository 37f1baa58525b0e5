//! What a port supplies: registers, DMA, a delay and, optionally, PCI configuration space.
//!
//! Most machines need only [`Mmio`] and [`Coherent`] from here and a delay of their own. A tuple
//! of the three (or four) is a [`Platform`]. Where the card does not see the CPU's cache,
//! [`NonCoherent`] takes the place of [`Coherent`].

pub mod barrier;
pub mod cache;
mod coherent;
mod dma;
mod mmio;
mod non_coherent;
pub mod pci;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod port_io;
mod registers;
mod spin_delay;

pub use coherent::Coherent;
pub use dma::{Direction, Dma, MapError, Mapping};
pub use embedded_hal::delay::DelayNs;
pub use mmio::Mmio;
pub use non_coherent::NonCoherent;
pub use pci::{NoPciConfig, PciConfig, PciId};
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub use port_io::PortIo;
pub use registers::{Register, Registers, Width};
pub use spin_delay::SpinDelay;
pub use volatile_register::RW;

/// Everything that a driver needs from the machine.
///
/// Implemented for `(registers, dma, delay)` and `(registers, dma, delay, pci_config)`.
pub trait Platform {
    /// The card's register window.
    type Registers: Registers;
    /// How the card reaches memory.
    type Dma: Dma;
    /// Paces set-up, stop and recovery. The data path never waits.
    type Delay: DelayNs;
    /// The card's configuration space, or [`NoPciConfig`].
    type Pci: PciConfig;

    /// Takes the platform apart.
    fn into_parts(self) -> Parts<Self>;
}

/// The registers, DMA, delay and configuration space of a [`Platform`].
pub type Parts<P> = (
    <P as Platform>::Registers,
    <P as Platform>::Dma,
    <P as Platform>::Delay,
    Option<<P as Platform>::Pci>,
);

impl<R: Registers, M: Dma, D: DelayNs> Platform for (R, M, D) {
    type Registers = R;
    type Dma = M;
    type Delay = D;
    type Pci = NoPciConfig;

    fn into_parts(self) -> Parts<Self> {
        (self.0, self.1, self.2, None)
    }
}

impl<R: Registers, M: Dma, D: DelayNs, C: PciConfig> Platform for (R, M, D, C) {
    type Registers = R;
    type Dma = M;
    type Delay = D;
    type Pci = C;

    fn into_parts(self) -> Parts<Self> {
        (self.0, self.1, self.2, Some(self.3))
    }
}
