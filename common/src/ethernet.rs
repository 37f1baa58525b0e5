//! Ethernet's sizes.

/// Destination, source and EtherType.
pub const HEADER_LEN: usize = 14;
/// An 802.1Q tag.
pub const TAG_LEN: usize = 4;
/// The frame check sequence, which the chip adds and no lent frame includes.
pub const FCS_LEN: usize = 4;
/// The shortest frame on the wire, without FCS. Shorter ones are padded with zeros.
pub const MIN_FRAME_LEN: usize = 60;

/// Where the EtherType, or a tag, follows the two addresses.
pub(crate) const TYPE_OFFSET: usize = 12;
