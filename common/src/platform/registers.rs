//! The register window.

/// Reads and writes of 8, 16 and 32 bits at a byte offset into a card's register window.
///
/// Each call is exactly one bus access of that width, in program order. A write may reach the card
/// after the call has returned, but does so before any later read. Values are plain numbers: the
/// implementation sees to the bus's byte order. Clones are the same window; the two halves of a
/// driver hold one each.
pub trait Registers: Clone {
    /// The window's length in bytes. A driver refuses a window that is too short for its chip.
    fn size(&self) -> usize;
    /// Reads 8 bits.
    fn read8(&self, offset: usize) -> u8;
    /// Reads 16 bits.
    fn read16(&self, offset: usize) -> u16;
    /// Reads 32 bits.
    fn read32(&self, offset: usize) -> u32;
    /// Writes 8 bits.
    fn write8(&self, offset: usize, value: u8);
    /// Writes 16 bits.
    fn write16(&self, offset: usize, value: u16);
    /// Writes 32 bits.
    fn write32(&self, offset: usize, value: u32);
}
