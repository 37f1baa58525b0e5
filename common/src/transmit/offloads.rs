//! The work that a chip takes over from software when sending.

/// What a chip does to the frames that it sends. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Offloads {
    /// It finishes the TCP or UDP checksum of an IPv4 packet that has no options.
    pub ipv4_checksum: bool,
    /// It finishes that of an IPv6 packet that has no extension headers.
    pub ipv6_checksum: bool,
    /// It cuts long TCP writes into segments, within these limits. That takes `ipv4_checksum` too.
    pub large_send: Option<LargeSendLimits>,
}

/// What one large send may ask of a chip. More is split in software.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct LargeSendLimits {
    /// The bytes of the whole frame.
    pub bytes: u16,
    /// The segments that it becomes.
    pub segments: u16,
    /// The payload of one segment.
    pub mss: u16,
}

/// The three limits.
pub const fn large_send_limits(bytes: u16, segments: u16, mss: u16) -> LargeSendLimits {
    LargeSendLimits { bytes, segments, mss }
}
