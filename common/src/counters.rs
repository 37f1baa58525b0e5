//! What a driver counts: traffic, and every lost frame by its cause.

use core::fmt;
use core::ops::Index;

macro_rules! counters {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// One of a driver's [`Counters`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum Counter {
            $($(#[$doc])* $variant,)*
        }

        impl Counter {
            /// Every counter.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The counter's name, in lower case with underscores. Names do not change.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

counters! {
    /// Frames lent to the caller.
    RxFrames "rx_frames",
    /// Their bytes, without tag and FCS.
    RxBytes "rx_bytes",
    /// Frames whose checksums the chip verified, so that software did not.
    RxVerifiedByChip "rx_verified_by_chip",
    /// Lost by the chip for want of a buffer or of FIFO space.
    RxMissed "rx_missed",
    /// Dropped: the FCS was wrong.
    RxCrcError "rx_crc_error",
    /// Dropped: the chip reported an alignment error, or one that it did not name.
    RxFrameError "rx_frame_error",
    /// Dropped: too short.
    RxRunt "rx_runt",
    /// Dropped: longer than the MTU allows.
    RxOversize "rx_oversize",
    /// Dropped: the chip reported a length, index or status that cannot be.
    RxBadDescriptor "rx_bad_descriptor",
    /// Dropped: not of the interface's VLAN.
    RxForeignVlan "rx_foreign_vlan",
    /// Dropped: an IP, TCP or UDP header that contradicts the frame.
    RxMalformed "rx_malformed",
    /// Dropped: a wrong IPv4, TCP, UDP or ICMP checksum.
    RxBadChecksum "rx_bad_checksum",
    /// Dropped: a fragment of a TCP segment that overlaps another, is one too many, or whose
    /// segment was still incomplete when a fragment of the next came.
    RxBadFragment "rx_bad_fragment",
    /// Still unread in the ring when the driver stopped.
    RxAbandoned "rx_abandoned",
    /// Frames given to the chip. A large send counts as the frames that it becomes.
    TxFrames "tx_frames",
    /// Their bytes, without padding, inserted tag and FCS.
    TxBytes "tx_bytes",
    /// Long TCP writes that were cut into segments.
    TxLargeSends "tx_large_sends",
    /// Never sent: a length that was not advertised, or a large send that is not TCP over IPv4.
    TxRefused "tx_refused",
    /// Lost: the chip's FIFO ran dry in mid-frame.
    TxUnderrun "tx_underrun",
    /// Lost to a late collision, or to too many.
    TxCollision "tx_collision",
    /// Lost: the link failed in mid-frame.
    TxCarrierLost "tx_carrier_lost",
    /// Lost to an error that the chip did not name.
    TxError "tx_error",
    /// Still unsent in the ring when the driver stopped. A large send counts as one.
    TxAbandoned "tx_abandoned",
    /// Times that the link went up or down, or changed speed.
    LinkChanges "link_changes",
    /// Times that the transmit watchdog found the chip stuck.
    TxTimeouts "tx_timeouts",
    /// Bus errors that the chip reported.
    BusErrors "bus_errors",
    /// Times that the chip was reset and started again.
    Restarts "restarts",
}

/// A snapshot of every [`Counter`], since the driver was made. Index it: `counters[Counter::RxMissed]`.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Counters([u64; Counter::ALL.len()]);

impl Counters {
    /// All zero.
    pub const fn new() -> Self {
        Self([0; Counter::ALL.len()])
    }

    /// Raises one counter.
    pub const fn add(&mut self, counter: Counter, amount: u64) {
        // The optimiser does not always see that every counter has a place, and would keep a panic.
        if let Some((_, [value, ..])) = self.0.split_at_mut_checked(counter as usize) {
            *value = value.wrapping_add(amount);
        }
    }

    /// Both added up.
    #[must_use]
    pub fn plus(&self, other: &Self) -> Self {
        Self(core::array::from_fn(|counter| self.0[counter].wrapping_add(other.0[counter])))
    }

    /// Every counter's name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Counter::ALL.iter().map(|&counter| (counter.name(), self[counter]))
    }
}

impl Default for Counters {
    fn default() -> Self {
        Self::new()
    }
}

impl Index<Counter> for Counters {
    type Output = u64;

    fn index(&self, counter: Counter) -> &u64 {
        &self.0[counter as usize]
    }
}

/// Shows the counters that are not zero.
impl fmt::Debug for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().filter(|&(_, value)| value != 0)).finish()
    }
}

/// The counters that are not zero, on one line: `rx_frames=3 rx_bytes=180`.
impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        self.iter().filter(|&(_, value)| value != 0).try_for_each(|(name, value)| {
            write!(f, "{}{name}={value}", core::mem::replace(&mut separator, " "))
        })
    }
}
