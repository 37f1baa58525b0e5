//! What a self-test needs to know of a chip, and cannot learn by moving frames.

use core::fmt;

use crate::{Error, MacAddress};

/// The findings of [`Driver::inspection`](crate::Driver::inspection).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Inspection {
    /// The number by which the chip tells its kind and revision.
    pub id: u32,
    /// The first register that did not keep what was written to it.
    pub bad_register: Option<BadRegister>,
    /// The station address, read afresh from the EEPROM. `None` if the driver reads no EEPROM.
    pub eeprom: Option<Result<MacAddress, Error>>,
    /// Whether the chip can tell that the cable is out.
    pub senses_link: bool,
    /// Whether the chip drops the multicast groups that are not listed.
    pub filters_groups: bool,
}

/// Walks a one and a zero through the lowest `bits` bits of the two registers in `names`, which
/// `write` and `read` know as 0 and 1. The other findings are those of a usual chip with no EEPROM.
pub fn inspect_registers(
    id: u32,
    names: [&'static str; 2],
    bits: u32,
    write: impl Fn(usize, u32),
    read: impl Fn(usize) -> u32,
) -> Inspection {
    let mask = u32::MAX.unbounded_shr(32u32.saturating_sub(bits));
    let mut patterns = (0..bits.min(32)).flat_map(|bit| [1 << bit, mask ^ 1 << bit]);
    let bad_register = patterns.find_map(|pattern| {
        // Opposites, so that a bus which only echoes the last write cannot pass.
        let values = [pattern, mask ^ pattern];
        write(0, values[0]);
        write(1, values[1]);
        names.into_iter().zip(values).enumerate().find_map(|(index, (name, written))| {
            let read = read(index);
            (read != written).then_some(BadRegister { name, written, read })
        })
    });
    Inspection { id, bad_register, eeprom: None, senses_link: true, filters_groups: true }
}

/// A register that did not keep what was written to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct BadRegister {
    /// Its name.
    pub name: &'static str,
    /// What was written.
    pub written: u32,
    /// What came back.
    pub read: u32,
}

impl fmt::Display for BadRegister {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} reads {:#x} after a write of {:#x}", self.name, self.read, self.written)
    }
}
