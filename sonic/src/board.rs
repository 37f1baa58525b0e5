//! How a chip is wired, as types.

use barewire_common::internal::Word;

use crate::Dcr;

/// How a machine or a card wires the chip. See [`presets`](crate::presets) for known ones.
///
/// ```
/// use sonic::{Board, Dcr, Le16, WaitStates};
///
/// struct MyCard;
///
/// impl Board for MyCard {
///     type Layout = Le16;
///     const STRIDE: usize = 2;
///     const DCR: Dcr = Dcr::new().with_wait_states(WaitStates::One);
///     const SONIC_16: bool = true;
/// }
/// ```
///
/// A driver for wiring that cannot be does not compile.
pub trait Board {
    /// The width and byte order of DMA.
    type Layout: Layout;
    /// The bytes from one register to the next. It does not follow from the width of DMA.
    const STRIDE: usize;
    /// Where in its stride a register lies.
    const OFFSET: usize = 0;
    /// Whether registers take 32-bit accesses, with the value in the low half, and not 16-bit ones.
    const WIDE_REGISTERS: bool = false;
    /// The bus's timing and the output pins.
    const DCR: Dcr;
    /// DCR2: the extended bus's output pins and the timing of a bus hold.
    const DCR2: u16 = 0;
    /// Whether the chip is a DP83916, which has 16 data lines and reaches 16 MiB.
    const SONIC_16: bool = false;
}

/// How a descriptor's 16-bit field lies in memory: [`Le16`], [`Be16`], [`Le32`] or [`Be32`].
pub trait Layout: sealed::Slots {}

pub(crate) mod sealed {
    /// Each field has a slot as wide as the bus.
    pub trait Slots {
        type Slot: super::Word;
        const SLOT_BYTES: usize = size_of::<Self::Slot>();
        fn encode(field: u16) -> Self::Slot;
        /// Drops the upper half of a wide slot, where the chip leaves junk.
        fn decode(slot: Self::Slot) -> u16;
    }
}

macro_rules! layout {
    ($(#[$doc:meta])* $name:ident, $slot:ty, $to:ident, $from:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub struct $name;

        impl Layout for $name {}

        impl sealed::Slots for $name {
            type Slot = $slot;

            #[inline]
            fn encode(field: u16) -> $slot {
                <$slot>::from(field).$to()
            }

            #[inline]
            fn decode(slot: $slot) -> u16 {
                <$slot>::$from(slot) as u16
            }
        }
    };
}

layout! {
    /// A 16-bit little-endian bus: `0x1234` is `34 12`.
    Le16, u16, to_le, from_le
}
layout! {
    /// A 16-bit big-endian bus: `0x1234` is `12 34`.
    Be16, u16, to_be, from_be
}
layout! {
    /// A 32-bit little-endian bus: `0x1234` is `34 12 xx xx`.
    Le32, u32, to_le, from_le
}
layout! {
    /// A 32-bit big-endian bus: `0x1234` is `xx xx 12 34`.
    Be32, u32, to_be, from_be
}

/// Whether DMA is 32 bits wide.
pub(crate) const fn is_wide<B: Board>() -> bool {
    <B::Layout as sealed::Slots>::SLOT_BYTES == 4
}

/// The highest bus address.
pub(crate) const fn reach<B: Board>() -> u64 {
    const { assert!(!(B::SONIC_16 && is_wide::<B>()), "a DP83916 has a 16-bit bus") };
    if B::SONIC_16 { 0x00ff_ffff } else { 0xffff_ffff }
}

#[cfg(test)]
mod tests {
    use super::sealed::Slots;
    use super::*;

    #[test]
    fn a_field_lies_in_memory_as_the_bus_has_it() {
        assert_eq!(Le16::encode(0x1234).to_ne_bytes(), [0x34, 0x12]);
        assert_eq!(Be16::encode(0x1234).to_ne_bytes(), [0x12, 0x34]);
        assert_eq!(Le32::encode(0x1234).to_ne_bytes(), [0x34, 0x12, 0, 0]);
        assert_eq!(Be32::encode(0x1234).to_ne_bytes(), [0, 0, 0x12, 0x34]);
        assert_eq!(Le32::decode(u32::from_ne_bytes([0x34, 0x12, 0xff, 0xff])), 0x1234);
        assert_eq!(Be32::decode(u32::from_ne_bytes([0xff, 0xff, 0x12, 0x34])), 0x1234);
    }
}
