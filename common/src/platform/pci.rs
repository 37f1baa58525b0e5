//! PCI configuration space: the optional fourth part of a platform.

/// One PCI function's configuration space.
///
/// With it, a driver wakes the card, enables decoding and bus mastering, and turns link power
/// saving off. Without it, the caller must do those things.
///
/// Accesses are 32 bits wide, at offsets that are multiples of 4 and below 256.
pub trait PciConfig {
    /// Reads 32 bits.
    fn read(&mut self, offset: u16) -> u32;
    /// Writes 32 bits.
    fn write(&mut self, offset: u16, value: u32);
}

/// The configuration space of a platform that has none.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(clippy::exhaustive_enums, reason = "it has no value")]
pub enum NoPciConfig {}

impl PciConfig for NoPciConfig {
    fn read(&mut self, _: u16) -> u32 {
        match *self {}
    }

    fn write(&mut self, _: u16, _: u32) {}
}

/// A PCI vendor and device number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct PciId {
    /// The vendor number.
    pub vendor: u16,
    /// The device number.
    pub device: u16,
}

impl PciId {
    /// The id `vendor:device`.
    pub const fn new(vendor: u16, device: u16) -> Self {
        Self { vendor, device }
    }
}

impl core::fmt::Display for PciId {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{:04x}:{:04x}", self.vendor, self.device)
    }
}
