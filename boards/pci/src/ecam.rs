//! Configuration space that is memory-mapped.

use pci_types::{ConfigRegionAccess, PciAddress};

/// 4 KiB for each function of a run of buses. Any other bus reads as empty.
#[derive(Clone, Copy)]
pub struct Ecam {
    base: *mut u32,
    first: u8,
    last: u8,
}

impl Ecam {
    /// The space of `buses`, whose first is at `base`.
    ///
    /// # Safety
    /// That space stays mapped there, as device memory.
    pub const unsafe fn new(base: *mut u8, buses: &core::ops::RangeInclusive<u8>) -> Self {
        Self { base: base.cast(), first: *buses.start(), last: *buses.end() }
    }

    fn locate(self, at: PciAddress, offset: u16) -> Option<*mut u32> {
        let bus = (self.first..=self.last).contains(&at.bus()).then(|| at.bus() - self.first)?;
        let function =
            usize::from(bus) << 8 | usize::from(at.device()) << 3 | usize::from(at.function());
        Some(self.base.wrapping_add(function << 10 | usize::from(offset & 0xfff) >> 2))
    }
}

impl ConfigRegionAccess for Ecam {
    unsafe fn read(&self, address: PciAddress, offset: u16) -> u32 {
        let Some(word) = self.locate(address, offset) else { return u32::MAX };
        // SAFETY: `locate` keeps inside the space that `new` was promised.
        u32::from_le(unsafe { word.read_volatile() })
    }

    unsafe fn write(&self, address: PciAddress, offset: u16, value: u32) {
        if let Some(word) = self.locate(address, offset) {
            // SAFETY: as for `read`; the caller answers for the value.
            unsafe { word.write_volatile(value.to_le()) }
        }
    }
}
