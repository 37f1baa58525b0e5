//! Turning off an IOMMU that firmware has left on, since it would refuse the card's DMA.

use barewire_common::internal::Register;
use barewire_common::platform::{DelayNs, Registers};

use crate::acpi::{Memory, Tables, field};

/// The bytes of a unit's registers that are used.
pub const WINDOW: usize = 256;

const FIRST_STRUCTURE: usize = 48;
const WAIT_LIMIT_US: u32 = 100_000;

const INTEL_COMMAND: Register<u32> = Register::at(0x18);
const INTEL_STATUS: Register<u32> = Register::at(0x1c);
const TRANSLATION: u32 = 1 << 31;
const INTERRUPT_REMAPPING: u32 = 1 << 25;
/// The status bits that mirror a lasting command. The others would start an action if written.
const LASTING: u32 = 0x96ff_ffff;
const INTEL_PROTECTED_MEMORY: Register<u32> = Register::at(0x64);
const PROTECTING: u32 = 1 << 0;
const AMD_CONTROL: Register<u32> = Register::at(0x18);
const AMD_ENABLED: u32 = 1 << 0;

/// An IOMMU, and the address of its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// VT-d.
    Intel(u64),
    /// AMD-Vi.
    Amd(u64),
}

/// The units that the DMAR and IVRS tables list. One may come twice.
pub fn units<'a>(tables: &Tables<'a, impl Memory<'a>>) -> impl Iterator<Item = Unit> {
    let base = |structure| field(structure, 8, 8).filter(|&base| base != 0 && base % 4096 == 0);
    let intel = structures(tables.find(b"DMAR")).filter(|it| it.starts_with(&[0, 0]));
    let amd = structures(tables.find(b"IVRS")).filter(|it| matches!(it[0], 0x10 | 0x11 | 0x40));
    intel.filter_map(base).map(Unit::Intel).chain(amd.filter_map(base).map(Unit::Amd))
}

/// Both tables hold structures whose second pair of bytes is their length.
fn structures(table: Option<&[u8]>) -> impl Iterator<Item = &[u8]> {
    let mut rest = table.and_then(|table| table.get(FIRST_STRUCTURE..)).unwrap_or_default();
    core::iter::from_fn(move || {
        rest.split_off(..field(rest, 2, 2).filter(|&len| len >= 4)? as usize)
    })
}

impl Unit {
    /// The address of its registers.
    pub fn address(self) -> u64 {
        let (Self::Intel(address) | Self::Amd(address)) = self;
        address
    }

    /// Lets DMA and interrupt messages through unchanged. Returns whether they were not already.
    ///
    /// # Errors
    /// What would not turn off.
    pub fn turn_off(
        self,
        registers: &impl Registers,
        delay: &mut impl DelayNs,
    ) -> Result<bool, &'static str> {
        let mut was_on = false;
        let mut clear =
            |name, status: Register<u32>, bit: u32, command: Register<u32>, keep: u32| {
                let before = status.read(registers);
                // A unit that is hidden or powered down reads as all ones.
                if before & bit == 0 || before == u32::MAX {
                    return Ok(());
                }
                was_on = true;
                command.write(registers, before & keep & !bit);
                let is_off = |_| {
                    delay.delay_us(1);
                    status.read(registers) & bit == 0
                };
                (0..WAIT_LIMIT_US).any(is_off).then_some(()).ok_or(name)
            };
        if let Self::Intel(_) = self {
            clear("translation", INTEL_STATUS, TRANSLATION, INTEL_COMMAND, LASTING)?;
            clear("remapping", INTEL_STATUS, INTERRUPT_REMAPPING, INTEL_COMMAND, LASTING)?;
            clear("protection", INTEL_PROTECTED_MEMORY, PROTECTING, INTEL_PROTECTED_MEMORY, 0)?;
        } else {
            clear("translation", AMD_CONTROL, AMD_ENABLED, AMD_CONTROL, u32::MAX)?;
        }
        Ok(was_on)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    /// A model of a VT-d unit's registers, for the states that QEMU's cannot be put in.
    #[derive(Clone)]
    struct Model<'a> {
        words: &'a RefCell<[u32; 64]>,
        obeys: bool,
    }

    impl Registers for Model<'_> {
        fn size(&self) -> usize {
            WINDOW
        }
        fn read8(&self, _: usize) -> u8 {
            panic!("a narrow access")
        }
        fn read16(&self, _: usize) -> u16 {
            panic!("a narrow access")
        }
        fn read32(&self, offset: usize) -> u32 {
            self.words.borrow()[offset / 4]
        }
        fn write8(&self, _: usize, _: u8) {
            panic!("a narrow access")
        }
        fn write16(&self, _: usize, _: u16) {
            panic!("a narrow access")
        }
        fn write32(&self, offset: usize, value: u32) {
            let words = &mut self.words.borrow_mut();
            match offset {
                _ if !self.obeys => {}
                0x18 => {
                    assert_eq!(value & 0x6900_0000, 0, "a one-shot command was repeated");
                    words[0x1c / 4] = words[0x1c / 4] & 0x6900_0000 | value;
                }
                _ => words[offset / 4] = value & 1 << 31 | value >> 31,
            }
        }
    }

    struct NoDelay;

    impl DelayNs for NoDelay {
        fn delay_ns(&mut self, _: u32) {}
    }

    #[test]
    fn translation_remapping_and_protected_memory_all_end() {
        let words = &RefCell::new([0; 64]);
        words.borrow_mut()[0x1c / 4] = 0xc700_0000;
        words.borrow_mut()[0x64 / 4] = 0x8000_0001;
        let turn_off = |obeys| Unit::Intel(0).turn_off(&Model { words, obeys }, &mut NoDelay);
        assert_eq!(
            [turn_off(false), turn_off(true), turn_off(true)],
            [Err("translation"), Ok(true), Ok(false)]
        );
        assert_eq!([words.borrow()[0x1c / 4], words.borrow()[0x64 / 4]], [0x4500_0000, 0]);
    }
}
