//! Which of a stack's frames take the high-priority ring.

use crate::Vlan;
use crate::ethernet::HEADER_LEN;

/// A rule that picks frames for the high-priority ring, out of those that a stack sends.
///
/// A picked frame takes the normal ring when the high-priority ring has no room for it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Priority {
    /// No frame.
    #[default]
    Never,
    /// Frames whose VLAN tag has at least this priority.
    VlanAtLeast(u8),
    /// IPv4 and IPv6 packets with at least this DSCP.
    DscpAtLeast(u8),
    /// Frames for which this function, given the whole untagged frame, says so.
    When(fn(&[u8]) -> bool),
}

impl Priority {
    /// Whether the rule picks `frame`, which is to leave with the tag `vlan`.
    pub fn picks(self, frame: &[u8], vlan: Option<Vlan>) -> bool {
        match self {
            Self::Never => false,
            Self::VlanAtLeast(floor) => vlan.is_some_and(|tag| tag.priority() >= floor),
            Self::DscpAtLeast(floor) => dscp(frame).is_some_and(|dscp| dscp >= floor),
            Self::When(rule) => rule(frame),
        }
    }
}

fn dscp(frame: &[u8]) -> Option<u8> {
    match *frame.get(HEADER_LEN - 2..)?.first_chunk()? {
        [0x08, 0x00, _, class] => Some(class >> 2),
        [0x86, 0xdd, high, low] => Some((high & 0x0f) << 2 | low >> 6),
        _ => None,
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Priority {
    fn format(&self, f: defmt::Formatter<'_>) {
        match self {
            Self::Never => defmt::write!(f, "Never"),
            Self::VlanAtLeast(floor) => defmt::write!(f, "VlanAtLeast({})", floor),
            Self::DscpAtLeast(floor) => defmt::write!(f, "DscpAtLeast({})", floor),
            Self::When(_) => defmt::write!(f, "When(..)"),
        }
    }
}
