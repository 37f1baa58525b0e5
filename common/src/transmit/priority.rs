//! Which of a stack's frames take the high-priority ring.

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
