//! The revisions, and everything in which they differ.

use std::fmt;
use std::str::FromStr;

use super::Errata;

/// A chip that can be modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Revision {
    /// RTL8139A, which has no descriptors and 128 bytes of registers.
    Rtl8139A,
    /// RTL8139C, which has no descriptors.
    Rtl8139C,
    /// RTL8139D or 8100B, which has no descriptors.
    Rtl8139D,
    /// RTL8139C+, in descriptor mode.
    Rtl8139CPlus,
    /// RTL8169S.
    Rtl8169S,
    /// RTL8169SB.
    Rtl8169Sb,
    /// RTL8169SC, revision d.
    Rtl8169Sc,
    /// The first RTL8168B, XID 300.
    Rtl8168BEarly,
    /// RTL8168B, XID 380.
    Rtl8168B,
    /// RTL8168C.
    Rtl8168C,
    /// RTL8168D.
    Rtl8168D,
    /// RTL8168E.
    Rtl8168E,
    /// RTL8168E-VL.
    Rtl8168EVl,
    /// RTL8168G.
    Rtl8168G,
    /// RTL8168H.
    Rtl8168H,
    /// RTL8102E, for 10 and 100 Mb/s.
    Rtl8102E,
}

/// The steps of the family's history. Each keeps what the one before brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Era {
    /// A ring of bytes and four transmit slots.
    Older,
    /// Descriptors.
    CPlus,
    /// The gigabit register map and status bits.
    Pci,
    /// PCI Express, and the reversed hash filter.
    B,
    /// Second-generation offloads, 64-bit addresses, a tally reset; no more chaining.
    C,
    /// Waking goes through the receive filter.
    D,
    /// The queue-empty bit, and the wake switch in ERI.
    EVl,
    /// OCP windows and the receive gate.
    G,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Traits {
    name: &'static str,
    pub(super) xid: u16,
    pub(super) pci_device: u16,
    pub(super) pci_revision: u8,
    pub(super) era: Era,
    /// The bytes of registers.
    pub(super) registers: usize,
    /// HltClk stops it.
    pub(super) halts_clock: bool,
    pub(super) gigabit: bool,
    pub(super) phy_id: u32,
    /// The largest that any driver uses.
    pub(super) max_mtu: usize,
    /// The bits that jumbo frames need in Config3 and Config4.
    pub(super) jumbo_enables: [u8; 2],
    pub(super) errata: Errata,
}

const fn with(base: Errata, more: &[Errata]) -> Errata {
    match more {
        [] => base,
        [first, rest @ ..] => with(base.union(*first), rest),
    }
}

const BEFORE_G: Errata = Errata::CONFIG_WRITES_LOST;
const FIRST_GIGABIT: Errata = with(BEFORE_G, &[Errata::TINY_CHECKSUM, Errata::LONG_FRAMES_FLAGGED]);
const EXPRESS: Errata = with(
    Errata::LOST_DOORBELL,
    &[
        Errata::ASPM_HANG,
        Errata::FETCHES_WHEN_ENABLED,
        Errata::RCR_BIT_24_CORRUPTS,
        Errata::PHY_POWERED_DOWN,
    ],
);

const CPLUS: Traits = Traits {
    name: "rtl8139cp",
    xid: 0x748,
    pci_device: 0x8139,
    pci_revision: 0x20,
    era: Era::CPlus,
    registers: 256,
    halts_clock: false,
    gigabit: false,
    phy_id: 0,
    max_mtu: 4096,
    jumbo_enables: [0, 0],
    errata: with(
        BEFORE_G,
        &[
            Errata::CPLUS_TRASHES_RING,
            Errata::EEPROM_HOLDS_SELECT,
            Errata::UDP_FFFF_BAD,
            Errata::STALLS_UNTIL_ACKNOWLEDGED,
            Errata::SPURIOUS_STATUS,
        ],
    ),
};
const OLDER_C: Traits = Traits {
    name: "rtl8139c",
    xid: 0x740,
    pci_revision: 0x10,
    era: Era::Older,
    // Config5 is the last.
    registers: 0xd9,
    max_mtu: 1770,
    errata: with(
        BEFORE_G,
        &[Errata::EEPROM_HOLDS_SELECT, Errata::STALLS_UNTIL_ACKNOWLEDGED, Errata::LONG_FRAME_HANGS],
    ),
    ..CPLUS
};
const OLDER_D: Traits = Traits { name: "rtl8139d", xid: 0x744, halts_clock: true, ..OLDER_C };
const OLDER_A: Traits = Traits { name: "rtl8139a", xid: 0x700, registers: 128, ..OLDER_D };
const S: Traits = Traits {
    name: "rtl8169s",
    xid: 0x008,
    pci_device: 0x8169,
    pci_revision: 0x10,
    era: Era::Pci,
    gigabit: true,
    phy_id: 0x001c_c910,
    max_mtu: 7418,
    jumbo_enables: [0, 0],
    errata: with(FIRST_GIGABIT, &[Errata::GARBAGE_ABOVE_RMS, Errata::DAC_GARBAGE]),
    ..CPLUS
};
const SB: Traits = Traits { name: "rtl8169sb", xid: 0x100, ..S };
const SC: Traits = Traits {
    name: "rtl8169sc",
    xid: 0x180,
    pci_device: 0x8167,
    phy_id: 0x001c_c912,
    errata: with(
        S.errata,
        &[
            Errata::FETCHES_WHEN_ENABLED,
            Errata::GIGABIT_NOT_ADVERTISED,
            Errata::INTERRUPTS_NEED_STRIPPING,
        ],
    ),
    ..S
};
const B: Traits = Traits {
    name: "rtl8168b",
    xid: 0x380,
    pci_device: 0x8168,
    pci_revision: 0x01,
    era: Era::B,
    jumbo_enables: [0, 1 << 0],
    errata: with(EXPRESS, &[FIRST_GIGABIT]),
    ..SC
};
const B_EARLY: Traits = Traits {
    name: "rtl8168b-early",
    xid: 0x300,
    // Linux sets no bit for jumbo frames on this one.
    jumbo_enables: [0, 0],
    errata: with(B.errata, &[Errata::OVERFLOW_NEEDS_RESET]),
    ..B
};
const C: Traits = Traits {
    name: "rtl8168c",
    xid: 0x3c0,
    pci_revision: 0x02,
    era: Era::C,
    max_mtu: 6122,
    jumbo_enables: [1 << 2, 1 << 1],
    errata: with(EXPRESS, &[BEFORE_G, Errata::IP_OPTIONS_CHECKSUM]),
    ..B
};
const D: Traits = Traits {
    name: "rtl8168d",
    xid: 0x281,
    pci_revision: 0x03,
    era: Era::D,
    max_mtu: 9194,
    errata: with(EXPRESS, &[BEFORE_G, Errata::PHY_ON_OTHER_PAGE]),
    ..C
};
const E: Traits = Traits {
    name: "rtl8168e",
    xid: 0x2c2,
    pci_revision: 0x06,
    phy_id: 0x001c_c914,
    jumbo_enables: [1 << 2, 1 << 0],
    errata: with(EXPRESS, &[BEFORE_G]),
    ..D
};
const E_VL: Traits = Traits {
    name: "rtl8168evl",
    xid: 0x2c9,
    era: Era::EVl,
    phy_id: 0x001c_c915,
    jumbo_enables: [0, 0],
    errata: with(
        E.errata,
        &[Errata::FAULTY_PADDING, Errata::LARGE_SEND_HANGS, Errata::ADDRESS_ALSO_IN_ERI],
    ),
    ..E
};
const G: Traits = Traits {
    name: "rtl8168g",
    xid: 0x4c0,
    pci_revision: 0x0c,
    era: Era::G,
    phy_id: 0x001c_c800,
    errata: with(EXPRESS, &[Errata::RX_GATE_CLOSED]),
    ..E_VL
};
const H: Traits = Traits { name: "rtl8168h", xid: 0x541, pci_revision: 0x15, ..G };
const FAST: Traits = Traits {
    name: "rtl8102e",
    xid: 0x348,
    pci_device: 0x8136,
    gigabit: false,
    phy_id: 0x001c_c816,
    max_mtu: 1500,
    jumbo_enables: [0, 0],
    errata: E.errata,
    ..C
};

impl Revision {
    /// Every revision.
    pub const ALL: &[Self] = &[
        Self::Rtl8139A,
        Self::Rtl8139C,
        Self::Rtl8139D,
        Self::Rtl8139CPlus,
        Self::Rtl8169S,
        Self::Rtl8169Sb,
        Self::Rtl8169Sc,
        Self::Rtl8168BEarly,
        Self::Rtl8168B,
        Self::Rtl8168C,
        Self::Rtl8168D,
        Self::Rtl8168E,
        Self::Rtl8168EVl,
        Self::Rtl8168G,
        Self::Rtl8168H,
        Self::Rtl8102E,
    ];

    pub(super) const fn traits(self) -> Traits {
        match self {
            Self::Rtl8139A => OLDER_A,
            Self::Rtl8139C => OLDER_C,
            Self::Rtl8139D => OLDER_D,
            Self::Rtl8139CPlus => CPLUS,
            Self::Rtl8169S => S,
            Self::Rtl8169Sb => SB,
            Self::Rtl8169Sc => SC,
            Self::Rtl8168BEarly => B_EARLY,
            Self::Rtl8168B => B,
            Self::Rtl8168C => C,
            Self::Rtl8168D => D,
            Self::Rtl8168E => E,
            Self::Rtl8168EVl => E_VL,
            Self::Rtl8168G => G,
            Self::Rtl8168H => H,
            Self::Rtl8102E => FAST,
        }
    }

    /// A name such as `rtl8168h`, which [`FromStr`] takes back.
    pub const fn name(self) -> &'static str {
        self.traits().name
    }

    /// The errata that it has by default.
    pub const fn errata(self) -> Errata {
        self.traits().errata
    }

    /// The largest MTU that any driver uses on it. The model sends nothing longer.
    pub const fn max_mtu(self) -> usize {
        self.traits().max_mtu
    }

    /// Whether it can run at 1000 Mb/s.
    pub const fn is_gigabit(self) -> bool {
        self.traits().gigabit
    }

    /// Whether it has rings of descriptors, as all but the older 8139s do.
    pub fn has_descriptors(self) -> bool {
        self.traits().era > Era::Older
    }

    /// Whether it is a PCI Express part.
    pub fn is_express(self) -> bool {
        self.traits().era >= Era::B
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Revision {
    type Err = UnknownRevision;

    fn from_str(name: &str) -> Result<Self, UnknownRevision> {
        let found = Self::ALL.iter().find(|revision| revision.name() == name);
        found.copied().ok_or_else(|| UnknownRevision(name.to_owned()))
    }
}

/// A name that is not that of a [`Revision`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRevision(String);

impl fmt::Display for UnknownRevision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Revision::ALL.iter().map(|revision| revision.name()).collect();
        write!(f, "there is no model called {:?}; there are {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownRevision {}
