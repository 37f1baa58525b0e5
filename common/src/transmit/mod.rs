//! The transmit half.
//!
//! A chip implements [`TxRing`] and keeps it in a [`TxQueue`], which does what is the same for
//! every chip: it finds room, pads, shares checksums and segmentation between the chip and
//! software, and counts. Users see the queue as a [`Transmitter`], which lends each buffer through
//! a [`TxFrame`].

mod checksums;
mod lane;
#[cfg(feature = "large-send")]
mod large_send;
mod mark;
mod offloads;
mod priority;
mod queue;
#[cfg(any(feature = "smoltcp", feature = "embassy"))]
mod stack;
mod transmitter;
mod watchdog;
#[cfg(any(feature = "smoltcp", feature = "embassy"))]
mod windows;

#[cfg(any(feature = "smoltcp", feature = "embassy"))]
pub(crate) use lane::{Need, Route};
pub use mark::Mark;
pub use offloads::{LargeSendLimits, Offloads, large_send_limits};
pub use priority::Priority;
pub use queue::TxQueue;
pub use transmitter::{Transmitter, TxFrame};
pub use watchdog::Watchdog;

use crate::memory::Staging;
use crate::platform::Dma;
use crate::{Counters, Transport, Vlan};

/// One of a chip's transmit rings.
pub trait TxRing {
    /// How the chip reaches the frames.
    type Dma: Dma;

    /// For a chip that cannot insert a VLAN tag: the bytes, at least 4, to keep free before each
    /// frame so that the queue can. Such a chip has no [`Offloads`].
    const HEADROOM: usize = 0;

    /// Where frames are written, if not straight into the arena.
    fn staging(&mut self) -> Option<&mut Staging> {
        None
    }

    /// How many pieces the ring holds. A chip without this ring says 0.
    fn capacity(&self) -> usize;

    /// How many pieces have been pushed and not yet reclaimed.
    fn in_flight(&self) -> usize;

    /// The [`mark`](Outgoing::mark) of the oldest piece in flight.
    fn oldest_mark(&self) -> Option<Mark>;

    /// Takes back the pieces that the chip is done with, and counts the errors that it reports.
    fn reclaim(&mut self, counters: &mut Counters);

    /// Makes a frame the chip's. There is room for its pieces, and their cache upkeep is done.
    fn push(&mut self, frame: &Outgoing);

    /// Tells the chip to look at what was pushed.
    fn ring_doorbell(&mut self);

    /// Empties the ring, once the chip has stopped, and returns how many frames were still in it.
    fn clear(&mut self) -> usize;
}

/// Bytes that the chip is to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Piece {
    /// Where they start.
    pub bus_address: u64,
    /// How many there are: at least 16.
    pub len: usize,
}

/// A frame for a [`TxRing`], at least 60 bytes long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Outgoing {
    /// The frame, or at least its headers.
    pub head: Piece,
    /// The rest, where a large send was split and its payload stayed in place.
    pub rest: Option<Piece>,
    /// The tag for the chip to insert.
    pub vlan: Option<Vlan>,
    /// What else the chip is to do. Never more than its [`Offloads`] allow.
    pub work: Work,
    /// For the ring to keep with each piece.
    pub mark: Mark,
}

/// What a chip is to do to a frame. An IPv4 header's checksum is already right, and the
/// transport's checksum field holds the folded sum of the pseudo-header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Work {
    /// Send it as it is.
    None,
    /// Finish the checksum of an untagged IPv4 packet that has no options.
    Ipv4Checksum(Transport),
    /// Finish the checksum of an untagged IPv6 packet that has no extension headers.
    Ipv6Checksum(Transport),
    /// Cut such an IPv4 TCP packet into segments with this many bytes of payload.
    LargeSend(u16),
}
