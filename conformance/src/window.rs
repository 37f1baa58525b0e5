//! Registers that differ from the model's, for cards and mappings that no model has.

use barewire_common::platform::Registers;
use barewire_models::host::HostRegisters;

/// A card's registers, through a window that may be shorter and may show bits that are not set.
#[derive(Clone)]
pub struct Window {
    registers: HostRegisters,
    size: usize,
    forced: Option<(usize, u8)>,
}

impl Window {
    /// The first `size` bytes of `registers`. An access beyond them panics.
    pub fn new(registers: HostRegisters, size: usize) -> Self {
        Self { registers, size, forced: None }
    }

    /// A read of the one byte at `offset` has these `bits` set.
    #[must_use]
    pub fn forcing(self, offset: usize, bits: u8) -> Self {
        Self { forced: Some((offset, bits)), ..self }
    }

    fn reach(&self, offset: usize, bytes: usize) -> &HostRegisters {
        assert!(offset + bytes <= self.size, "{offset:#x} is outside the window");
        &self.registers
    }
}

impl Registers for Window {
    fn size(&self) -> usize {
        self.size
    }

    fn read8(&self, offset: usize) -> u8 {
        let forced = self.forced.filter(|&(at, _)| at == offset).map_or(0, |(_, bits)| bits);
        self.reach(offset, 1).read8(offset) | forced
    }

    fn read16(&self, offset: usize) -> u16 {
        self.reach(offset, 2).read16(offset)
    }

    fn read32(&self, offset: usize) -> u32 {
        self.reach(offset, 4).read32(offset)
    }

    fn write8(&self, offset: usize, value: u8) {
        self.reach(offset, 1).write8(offset, value);
    }

    fn write16(&self, offset: usize, value: u16) {
        self.reach(offset, 2).write16(offset, value);
    }

    fn write32(&self, offset: usize, value: u32) {
        self.reach(offset, 4).write32(offset, value);
    }
}
