//! Raw reception, as users see it.

use super::RxQueue;
use crate::{Driver, Vlan};

/// A driver's receive half. It needs no transmit room.
pub struct Receiver<'a, D: Driver> {
    pub(crate) queue: &'a mut RxQueue<D::RxRing>,
}

impl<D: Driver> Receiver<'_, D> {
    /// The oldest good frame, if one has arrived.
    ///
    /// Frames that are damaged, too long or of another VLAN are dropped and counted on the way;
    /// one call looks at one ring's worth at most. Nothing above Ethernet is examined.
    pub fn receive(&mut self) -> Option<RxFrame<'_, D>> {
        self.queue.blocked = false;
        self.queue.advance(false).then_some(RxFrame { queue: self.queue })
    }

    /// Lets [`receive`](Self::receive) return the frames of every VLAN, as on a trunk, until this
    /// is turned off again. A stack still gets only the interface's own.
    pub fn set_all_vlans(&mut self, on: bool) {
        self.queue.all_vlans = on;
    }
}

/// A received frame, still in the buffer that the chip wrote it to.
///
/// Dropped unused, it stays in the ring and is offered again.
#[must_use = "the frame stays in the ring until it is consumed"]
pub struct RxFrame<'a, D: Driver> {
    pub(crate) queue: &'a mut RxQueue<D::RxRing>,
}

impl<D: Driver> RxFrame<'_, D> {
    /// The tag that the frame came with. It is no longer among the frame's bytes.
    pub fn vlan(&self) -> Option<Vlan> {
        self.queue.held.vlan
    }

    /// Whether the IPv4 header's checksum and the TCP, UDP or ICMP checksum are right.
    ///
    /// This takes the chip's word where it says that they are, and adds the bytes up otherwise.
    pub fn checksums(&mut self) -> Checksums {
        self.queue.checksums()
    }

    /// Lends the frame, from its destination address to just before its FCS, and then gives the
    /// buffer back to the chip.
    pub fn consume<T>(self, read: impl FnOnce(&mut [u8]) -> T) -> T {
        let result = read(self.queue.frame());
        self.queue.finish();
        result
    }
}

/// The verdict on a received frame's checksums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Checksums {
    /// The chip found them right.
    GoodByChip,
    /// Software found them right.
    Good,
    /// One is wrong, or the headers contradict the frame's length.
    Bad,
    /// There is no transport checksum to judge: the frame is not IP, is a fragment, carries
    /// another protocol, or is UDP over IPv4 sent without one. An IPv4 header's own is right.
    Unknown,
}
