//! The wiring of known machines and cards.
//!
//! The values are those of Linux's and the BSDs' drivers, thresholds included. Addresses are
//! physical, and `slot` is the base of a card's slot space. Only [`Quadra`], [`Jazz`] and
//! [`JazzBigEndian`] have an emulator to run on, and none has run on a real machine.

use crate::{Be16, Be32, Board, Dcr, Le16, Le32};

macro_rules! presets {
    ($(
        $(#[$doc:meta])*
        $name:ident: $layout:ty, $stride:literal + $offset:literal, $dcr:literal
        $(, wide registers $wide:literal)?;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub struct $name;

        impl Board for $name {
            type Layout = $layout;
            const STRIDE: usize = $stride;
            const OFFSET: usize = $offset;
            const DCR: Dcr = Dcr::from_bits($dcr);
            $(const WIDE_REGISTERS: bool = $wide;)?
        }
    )*};
}

presets! {
    /// Macintosh Quadra 610, 650, 700, 800, 900 and 950, and Centris 610 and 650. Registers at
    /// `0x50f0_a000`, PROM at `0x50f0_8000`.
    Quadra: Be32, 4 + 2, 0x8039;
    /// A 32-bit card in the comm slot of an LC 575, 580 or 630, at the Quadra's addresses.
    CommSlot32: Be32, 4 + 2, 0x8039;
    /// A 16-bit card there. Linux takes a card for one when the 16 bits at `0x50f0_a0a2` are not
    /// 4, 6, `0x100` or `0x101`.
    CommSlot16: Be16, 4 + 0, 0x8019;
    /// The PowerBook 500 series as Linux drives it. Registers at `0x50f0_a000`; the address is in
    /// CAM entry 15.
    PowerBook500: Be16, 4 + 0, 0x8019;
    /// The same as NetBSD drives it.
    PowerBook500NetBsd: Be16, 4 + 2, 0x2419;
    /// Apple's 32-bit NuBus cards. Registers at `slot`, PROM at `slot + 0x4_0000`.
    AppleNuBus: Be32, 4 + 0, 0x0039;
    /// Apple's 16-bit cards for the LC slot. Registers at `slot`, PROM at `slot + 0x4_0000`.
    AppleLc: Be16, 4 + 0, 0x9019;
    /// Asante's LC cards and the DaynaLink. Registers at `slot`, PROM at `slot + 0x40_0000`.
    AsanteLc: Be16, 4 + 0, 0x1019;
    /// Dayna's cards as Linux drives them. Registers at `slot + 0x18_0000`; the address is six
    /// plain bytes at `slot + 0xff_e004`.
    Dayna: Be16, 4 + 0, 0x1019;
    /// The same as NetBSD drives them.
    DaynaNetBsd: Be32, 4 + 2, 0x0039;
    /// The PowerBook Duo Dock. Registers at `slot + 0xe1_0000`, PROM at `slot + 0xe1_2000`.
    DuoDock: Be32, 4 + 2, 0x802d;
    /// MIPS Jazz: Magnum 4000, PICA and M700. Registers at `0x8000_1000`. QEMU has a PROM at
    /// `0x8000_b000`; firmware leaves the address in CAM entry 0.
    Jazz: Le32, 4 + 0, 0x2423, wide registers true;
    /// A Jazz that runs big-endian.
    JazzBigEndian: Be32, 4 + 0, 0x2423, wide registers true;
    /// Sony NEWS with the APbus. Registers at `board + 0x1_0000`, PROM at `board + 0x40`. The
    /// stride and the width of an access are unconfirmed.
    SonyNews: Be32, 4 + 0, 0x8039, wide registers true;
    /// A little-endian Xtensa XT2000. Registers at `0x0d03_0000` in its I/O space; the address is
    /// in CAM entry 0.
    Xt2000: Le32, 4 + 0, 0x2460, wide registers true;
    /// A big-endian one.
    Xt2000BigEndian: Be32, 4 + 0, 0x2460, wide registers true;
    /// IBM's LAN Adapter/A for Micro Channel. The registers are I/O ports, and the chip reaches
    /// only the card's own RAM.
    IbmLanAdapter: Le32, 2 + 0, 0x03a0;
    /// NEC's PC-98 cards. The chip reaches only the card's own RAM, and each card has its own way
    /// to the registers, which the platform has to present at a stride of 2.
    NecPc98: Le16, 2 + 0, 0x041b;
}
