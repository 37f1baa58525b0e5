//! The sizes that follow from a driver's configuration and storage.

use crate::ethernet::HEADER_LEN;
use crate::packet::{IPV4_HEADER_LEN, TCP_HEADER_LEN};

/// A driver's sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Limits {
    /// The longest IP packet.
    pub mtu: usize,
    /// How many frames of the MTU the receive ring holds.
    pub rx_frames: usize,
    /// How many of the shortest it holds. That is more where frames lie back to back.
    pub rx_short_frames: usize,
    /// The longest TCP write that a stack may hand over at once, with its Ethernet header.
    pub large_send: Option<usize>,
}

impl Limits {
    /// The longest frame, without tag and FCS.
    pub const fn max_frame(&self) -> usize {
        self.mtu + HEADER_LEN
    }

    /// The frames that one sender may have under way: the ring, less a share for everyone else.
    pub(crate) const fn burst(&self) -> usize {
        self.rx_frames - self.rx_frames / 16
    }

    /// The payload of a full TCP segment over IPv4.
    pub(crate) const fn mss(&self) -> usize {
        self.mtu.saturating_sub(IPV4_HEADER_LEN + TCP_HEADER_LEN)
    }
}

/// The sizes of a ring that holds as many short frames as long ones.
pub const fn new_limits(mtu: usize, rx_frames: usize, large_send: Option<usize>) -> Limits {
    Limits { mtu, rx_frames, rx_short_frames: rx_frames, large_send }
}
