//! Telling the cards apart. Only one revision of the chip is driven.

use barewire_common::platform::PciId;

/// The largest MTU.
pub const MAX_MTU: usize = 9000;

/// Alteon AceNIC, Netgear GA620T and Farallon PN9100-T. The other cards are fibre.
pub(crate) const COPPER_CARDS: [PciId; 3] =
    [PciId::new(0x12ae, 0x0002), PciId::new(0x1385, 0x630a), PciId::new(0x12ae, 0x00fa)];

/// The cards that carry the chip. The Tigon 1 shares their ids; it is refused by name.
pub const PCI_IDS: &[PciId] = &[
    COPPER_CARDS[0],
    COPPER_CARDS[1],
    COPPER_CARDS[2],
    PciId::new(0x12ae, 0x0001), // Alteon AceNIC, DEC DEGPA-SA
    PciId::new(0x10b7, 0x0001), // 3Com 3C985B
    PciId::new(0x1385, 0x620a), // Netgear GA620
    PciId::new(0x10a9, 0x0009), // SGI
    PciId::new(0x1011, 0x001a), // Farallon PN9000SX
];
