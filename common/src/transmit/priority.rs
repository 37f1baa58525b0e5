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
    pub(super) fn picks(self, frame: &[u8], vlan: Option<Vlan>) -> bool {
        match self {
            Self::Never => false,
            Self::VlanAtLeast(floor) => vlan.is_some_and(|tag| tag.priority() >= floor),
            Self::DscpAtLeast(floor) => dscp(frame).is_some_and(|dscp| dscp >= floor),
            Self::When(rule) => rule(frame),
        }
    }
}

fn dscp(frame: &[u8]) -> Option<u8> {
    let word = u32::from_be_bytes(*frame.get(HEADER_LEN - 2..)?.first_chunk()?);
    // IPv6 has its traffic class four bits before IPv4's.
    let shift = match word >> 16 {
        0x0800 => 2,
        0x86dd => 6,
        _ => return None,
    };
    Some((word >> shift) as u8 & 0x3f)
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
