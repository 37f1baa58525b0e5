//! The receive half.
//!
//! A chip implements [`RxRing`] and keeps it in an [`RxQueue`], which does what is the same for
//! every chip: it drops and counts bad frames, applies the VLAN, and verifies checksums. Users
//! see the queue as a [`Receiver`], which lends each frame as an [`RxFrame`].

mod fragments;
mod queue;
mod receiver;
mod verify;

pub use queue::RxQueue;
pub use receiver::{Checksums, Receiver, RxFrame};

use crate::{Counter, Transport, Vlan};

/// A chip's receive ring, which hands over its slots one at a time, in order.
pub trait RxRing {
    /// How many frames the ring holds.
    fn capacity(&self) -> usize;

    /// What the chip has left in the oldest slot, if it is done with it. For a frame, the length
    /// has been checked against the buffer and the bytes are visible to the CPU.
    ///
    /// Asking again gives the same answer until the slot is recycled.
    fn oldest(&mut self) -> Option<Slot>;

    /// Lends the first `len` bytes of the oldest slot's frame.
    fn bytes(&mut self, len: usize) -> &mut [u8];

    /// Gives the oldest slot back to the chip, after `lent` of its bytes were lent.
    fn recycle(&mut self, lent: usize);
}

/// What a chip left in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
// With a tag of its own, it takes fewer instructions to tell apart.
#[repr(u8)]
pub enum Slot {
    /// A whole frame.
    Frame(Arrival),
    /// A frame that is lost, for this cause.
    Lost(Counter),
    /// More of a frame whose loss has been counted.
    Remainder,
}

/// What a chip says about a whole frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Arrival {
    /// The bytes in the buffer, without FCS.
    pub len: usize,
    /// The tag that the chip took out.
    pub stripped: Option<Vlan>,
    /// The protocol whose checksum the chip found right, along with the IPv4 header's.
    /// `None` where it found one wrong or said nothing: software then decides.
    pub verified: Option<Transport>,
}

impl Arrival {
    /// A frame of `len` bytes that the chip says nothing about.
    pub const fn new(len: usize) -> Self {
        Self { len, stripped: None, verified: None }
    }
}
