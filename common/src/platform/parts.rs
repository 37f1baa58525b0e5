//! The tuples that are platforms.

use super::pci::NoPciConfig;
use super::{DelayNs, Dma, PciConfig, Registers};

/// Everything that a driver needs from the machine: `(registers, dma, delay)` or
/// `(registers, dma, delay, pci_config)`.
///
/// Implement the members' traits and not this one, which may come to take further members.
pub trait Platform: PlatformParts {}

impl<R: Registers, M: Dma, D: DelayNs> Platform for (R, M, D) {}

impl<R: Registers, M: Dma, D: DelayNs, C: PciConfig> Platform for (R, M, D, C) {}

/// The members of a [`Platform`]. Users cannot name it, so it seals that.
pub trait PlatformParts {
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
    <P as PlatformParts>::Registers,
    <P as PlatformParts>::Dma,
    <P as PlatformParts>::Delay,
    Option<<P as PlatformParts>::Pci>,
);

impl<R: Registers, M: Dma, D: DelayNs> PlatformParts for (R, M, D) {
    type Registers = R;
    type Dma = M;
    type Delay = D;
    type Pci = NoPciConfig;

    fn into_parts(self) -> Parts<Self> {
        (self.0, self.1, self.2, None)
    }
}

impl<R: Registers, M: Dma, D: DelayNs, C: PciConfig> PlatformParts for (R, M, D, C) {
    type Registers = R;
    type Dma = M;
    type Delay = D;
    type Pci = C;

    fn into_parts(self) -> Parts<Self> {
        (self.0, self.1, self.2, Some(self.3))
    }
}
