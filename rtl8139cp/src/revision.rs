//! Telling the cards and their chips apart.

use barewire_common::platform::PciId;

/// The largest MTU.
pub const MAX_MTU: usize = 4096;

/// The cards that carry the chip. The older 8139, without descriptors, shares the first id: see
/// [`has_descriptors`].
pub const PCI_IDS: &[PciId] = &[PciId::new(0x10ec, 0x8139), PciId::new(0x0357, 0x000a)];

/// The cards that carry one of the older chips, or an 8139C+.
pub const OLDER_PCI_IDS: &[PciId] = &[
    PCI_IDS[0],
    PCI_IDS[1],
    PciId::new(0x018a, 0x0106),
    PciId::new(0x021b, 0x8139),
    PciId::new(0x02ac, 0x1012),
    PciId::new(0x10ec, 0x8138),
    PciId::new(0x1113, 0x1211),
    PciId::new(0x1186, 0x1300),
    PciId::new(0x1186, 0x1340),
    PciId::new(0x11db, 0x1234),
    PciId::new(0x1259, 0xa117),
    PciId::new(0x1259, 0xa11e),
    PciId::new(0x126c, 0x1211),
    PciId::new(0x13d1, 0xab06),
    PciId::new(0x1432, 0x9130),
    PciId::new(0x14ea, 0xab06),
    PciId::new(0x14ea, 0xab07),
    PciId::new(0x1500, 0x1360),
    PciId::new(0x1743, 0x8139),
    PciId::new(0x4033, 0x1360),
];

/// Whether a card with this PCI id and revision is an 8139C+, for [`Nic`](crate::Nic). Any other of
/// [`older::PCI_IDS`](crate::older::PCI_IDS) needs [`older::Nic`](crate::older::Nic).
pub fn has_descriptors(id: PciId, revision: u8) -> bool {
    const FIRST_REVISION: u8 = 0x20;
    PCI_IDS.contains(&id) && (id != PCI_IDS[0] || revision >= FIRST_REVISION)
}

/// The bits of an XID that tell the 8139s apart.
pub(crate) const XID_MASK: u16 = 0x7cc;
pub(crate) const C_PLUS_XID: u16 = 0x748;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum Age {
    /// No power management, and perhaps only 128 bytes of registers.
    BeforeB,
    FromB,
    CPlus,
}

/// Every chip, under the name that it has when it works without descriptors.
pub(crate) const CHIPS: [(u16, &str, Age); 11] = [
    (0x400, "RTL8139", Age::BeforeB),
    (0x600, "RTL8139K", Age::BeforeB),
    (0x700, "RTL8139A", Age::BeforeB),
    (0x708, "RTL8139AG", Age::BeforeB),
    (0x780, "RTL8139B", Age::FromB),
    (0x7c0, "RTL8130", Age::FromB),
    (0x740, "RTL8139C", Age::FromB),
    (0x788, "RTL8100", Age::FromB),
    (0x744, "RTL8139D/8100B", Age::FromB),
    (0x74c, "RTL8101", Age::FromB),
    (C_PLUS_XID, "RTL8139C+ without descriptors", Age::CPlus),
];

/// Apart from the names, so that the 8139C+'s driver can refuse these without carrying them.
pub(crate) const XIDS: [u16; CHIPS.len()] = {
    let (mut xids, mut index) = ([0; _], 0);
    while index < CHIPS.len() {
        xids[index] = CHIPS[index].0;
        index += 1;
    }
    xids
};
