//! Telling the cards and their chips apart, and what each one is.

use barewire_common::Error;
use barewire_common::platform::PciId;

/// The largest MTU of any chip. Each has its own limit: [`Revision::max_mtu`].
pub const MAX_MTU: usize = 9194;

pub(crate) const CARD_10_100: PciId = PciId::new(0x10ec, 0x8136);

/// The cards that carry these chips. The id does not tell the [`Revision`].
pub const PCI_IDS: &[PciId] = &[
    PciId::new(0x10ec, 0x8168),
    PciId::new(0x10ec, 0x8169),
    CARD_10_100,
    PciId::new(0x10ec, 0x8161),
    PciId::new(0x10ec, 0x8162),
    PciId::new(0x10ec, 0x8167),
    PciId::new(0x10ec, 0x2502),
    PciId::new(0x10ec, 0x2600),
    PciId::new(0x1186, 0x4300),
    PciId::new(0x1186, 0x4302),
    PciId::new(0x1259, 0xc107),
    PciId::new(0x16ec, 0x0116),
];

/// Where a transmit descriptor keeps its offload bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Generation {
    First,
    /// From the 8168C and the 8102E on, with IPv6.
    Second,
}

/// How a chip is made to take jumbo frames, besides RMS.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Jumbo {
    Plain,
    /// A bit of Config4.
    LikeB,
    /// A bit of Config3, and another of Config4.
    LikeC,
    /// A bit of each again, and a transmit size of its own.
    LikeE,
}

/// The stages of the family's design, each with its own way of starting and stopping.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Era {
    Pci,
    /// The first PCI Express chips.
    Express,
    /// From the 8168E-VL on: extended registers, and a flag for an empty transmitter.
    Extended,
    /// From the 8168G on: a microcontroller, and a gate in front of the receiver.
    Gated,
}

#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub(crate) era: Era,
    pub(crate) generation: Generation,
    /// RCR without its accept bits: FIFO threshold, burst length and early receive.
    pub(crate) rcr: u16,
    pub(crate) max_mtu: u16,
    pub(crate) jumbo: Jumbo,
}

impl Traits {
    /// The 10/100 chips are those without jumbo frames.
    pub(crate) const fn is_gigabit(&self) -> bool {
        self.max_mtu > 1500
    }
}

macro_rules! revisions {
    ($($variant:ident $name:literal $era:ident $generation:ident $rcr:literal $mtu:literal $jumbo:ident;)*) => {
        /// A chip that this driver knows. An RTL8111 is the RTL8168 of the same letter.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum Revision {
            $(#[doc = concat!("The ", $name, ".")] $variant,)*
        }

        impl Revision {
            /// Every revision.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The chip's name.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// Whether the chip may interrupt by MSI. Those before the 8168C and the 8105E should
            /// keep to their pin. The caller turns MSI on, once the driver is made.
            pub const fn is_safe_with_msi(self) -> bool {
                matches!(self.traits().generation, Generation::Second)
                    && !matches!(self, Self::Rtl8102E)
            }

            pub(crate) const fn traits(self) -> &'static Traits {
                const TRAITS: &[Traits] = &[$(Traits {
                    era: Era::$era,
                    generation: Generation::$generation,
                    rcr: $rcr,
                    max_mtu: $mtu,
                    jumbo: Jumbo::$jumbo,
                }),*];
                &TRAITS[self as usize]
            }
        }
    };
}

revisions! {
    // variant    name               era       offloads RCR    MTU  jumbo
    Rtl8169       "RTL8169"          Pci       First    0xe700 7146 Plain;
    Rtl8169S      "RTL8169S"         Pci       First    0xe700 7146 Plain;
    Rtl8110S      "RTL8110S"         Pci       First    0xe700 7146 Plain;
    Rtl8169Sb     "RTL8169SB"        Pci       First    0xe700 7146 Plain;
    Rtl8169ScD    "RTL8169SC rev. d" Pci       First    0xe700 7146 Plain;
    Rtl8169ScE    "RTL8169SC rev. e" Pci       First    0xe700 7146 Plain;
    Rtl8168BEarly "RTL8168B (early)" Express   First    0xe700 4074 LikeB;
    Rtl8168B      "RTL8168B"         Express   First    0xe700 4074 LikeB;
    Rtl8168C      "RTL8168C"         Express   Second   0xc700 6122 LikeC;
    Rtl8168Cp     "RTL8168CP"        Express   Second   0xc700 6122 LikeC;
    Rtl8168D      "RTL8168D"         Express   Second   0x8700 9194 LikeC;
    Rtl8168E      "RTL8168E"         Express   Second   0x8700 9194 LikeE;
    Rtl8168EVl    "RTL8168E-VL"      Extended  Second   0xc700 9194 Plain;
    Rtl8168FEarly "RTL8168F (early)" Extended  Second   0xc700 9194 Plain;
    Rtl8168F      "RTL8168F"         Extended  Second   0xc700 9194 Plain;
    Rtl8411       "RTL8411"          Extended  Second   0xc700 9194 Plain;
    Rtl8168G      "RTL8168G"         Gated     Second   0xcf00 9194 Plain;
    Rtl8168Gu     "RTL8168GU"        Gated     Second   0xcf00 9194 Plain;
    Rtl8411B      "RTL8411B"         Gated     Second   0xcf00 9194 Plain;
    Rtl8168H      "RTL8168H"         Gated     Second   0xcf00 9194 Plain;
    Rtl8100E      "RTL8100E"         Express   First    0xe700 1500 Plain;
    Rtl8101E      "RTL8101E"         Express   First    0xe700 1500 Plain;
    Rtl8401       "RTL8401"          Express   First    0xe700 1500 Plain;
    Rtl8102E      "RTL8102E/8103E"   Express   Second   0x8700 1500 Plain;
    Rtl8105E      "RTL8105E"         Express   Second   0x8700 1500 Plain;
    Rtl8106E      "RTL8106E"         Express   Second   0x8700 1500 Plain;
    Rtl8402       "RTL8402"          Extended  Second   0x8700 1500 Plain;
    Rtl8106Eus    "RTL8106EUS"       Gated     Second   0xcf00 1500 Plain;
    Rtl8107E      "RTL8107E"         Gated     Second   0xcf00 1500 Plain;
}

/// A mask, the XID under it, and the chip.
const XIDS: &[(u16, u16, Revision)] = {
    use Revision::*;
    &[
        (0xfc8, 0x000, Rtl8169),
        (0xfc8, 0x008, Rtl8169S),
        (0xfc8, 0x040, Rtl8110S),
        (0xfc8, 0x100, Rtl8169Sb),
        (0xfcf, 0x7cc, Rtl8169Sb),
        (0xfc8, 0x180, Rtl8169ScD),
        (0xfc8, 0x980, Rtl8169ScE),
        (0x7c8, 0x300, Rtl8168BEarly),
        (0x7c8, 0x380, Rtl8168B),
        (0x7c8, 0x3c0, Rtl8168C),
        (0x7c8, 0x3c8, Rtl8168Cp),
        (0x7c8, 0x280, Rtl8168D),
        (0x7c8, 0x2c0, Rtl8168E),
        (0x7c8, 0x2c8, Rtl8168EVl),
        (0x7cf, 0x480, Rtl8168FEarly),
        (0x7cf, 0x481, Rtl8168F),
        (0x7c8, 0x488, Rtl8411),
        (0x7cf, 0x4c0, Rtl8168G),
        (0x7cf, 0x509, Rtl8168Gu),
        (0x7cf, 0x5c8, Rtl8411B),
        (0x7cf, 0x541, Rtl8168H),
        // The RTL8168M.
        (0x7cf, 0x6c0, Rtl8168H),
        (0x7c8, 0x308, Rtl8100E),
        (0x7c8, 0x340, Rtl8101E),
        (0x7cf, 0x240, Rtl8401),
        (0x7c8, 0x248, Rtl8102E),
        (0x7c8, 0x348, Rtl8102E),
        (0x7c8, 0x408, Rtl8105E),
        (0x7c8, 0x448, Rtl8106E),
        (0x7c8, 0x440, Rtl8402),
    ]
};

impl Revision {
    /// The chip with this XID, which is bits 31 to 20 of the transmit configuration register.
    ///
    /// # Errors
    /// [`Error::RefusedChip`] for one that this driver must leave alone, and
    /// [`Error::UnknownChip`].
    pub fn from_xid(xid: u16) -> Result<Self, Error> {
        if let Some(&(.., revision)) = XIDS.iter().find(|&&(mask, known, _)| xid & mask == known) {
            return Ok(revision);
        }
        Err(Error::RefusedChip(match xid & 0x7cf {
            0x288..=0x28b => "RTL8168DP, which management firmware shares",
            0x500..=0x502 => "RTL8168EP, which management firmware shares",
            0x54a | 0x54b => "RTL8168FP or RTL8117, which management firmware shares",
            0x609 | 0x641 | 0x688 | 0x649 | 0x64a => "RTL8125 or RTL8126, whose registers differ",
            0x748..=0x74b => "RTL8139C+, which the rtl8139cp crate drives",
            _ => return Err(Error::UnknownChip(xid.into())),
        }))
    }

    /// The largest MTU.
    pub const fn max_mtu(self) -> usize {
        self.traits().max_mtu as usize
    }

    /// Two of the 10/100 chips share an XID with a gigabit one. Only the PCI id tells them apart.
    pub(crate) const fn on_a_10_100_card(self) -> Self {
        match self {
            Self::Rtl8168Gu => Self::Rtl8106Eus,
            Self::Rtl8168H => Self::Rtl8107E,
            other => other,
        }
    }
}
