//! What can go wrong, by cause.

use core::fmt;

use crate::MacAddress;
use crate::platform::{MapError, PciId};

/// Why a driver could not do what was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(usize)]
pub enum Error {
    /// The card reads as all ones: it is absent, removed, asleep or not decoding.
    Gone,
    /// Configuration space shows a card that this driver does not serve.
    WrongCard(PciId),
    /// The chip's identity, given here, is not one that this driver knows.
    UnknownChip(u32),
    /// The chip is known, and refused. The text names it and says why.
    RefusedChip(&'static str),
    /// A bounded wait ran out; this names what was awaited.
    Timeout(&'static str),
    /// The chip or the platform lacks the feature named here.
    Unsupported(&'static str),
    /// The driver is not running. Restart it first.
    Stopped,
    /// The register window is shorter than the chip's, which has this many bytes.
    WindowTooSmall(usize),
    /// The static storage was already taken.
    StorageTaken,
    /// The platform could not map the DMA memory.
    Map(MapError),
    /// DMA memory lies beyond the bus addresses that the card can use.
    OutOfReach {
        /// Where the memory starts on the bus.
        bus_address: u64,
        /// The card's highest address.
        limit: u64,
    },
    /// A region of DMA memory is too small, once its parts are aligned on the bus.
    MemoryTooSmall {
        /// Bytes needed.
        needed: usize,
        /// Bytes given.
        given: usize,
    },
    /// A region's pointer and its bus address are not aligned alike.
    Misaligned,
    /// Descriptors were placed in memory whose cache is not coherent.
    CachedDescriptors,
    /// The MTU is outside the chip's limits.
    Mtu {
        /// The MTU that was asked for.
        mtu: usize,
        /// The largest that this chip can do.
        max: usize,
    },
    /// The chip can do the MTU, but the storage's buffers are too small for it.
    BuffersTooSmall {
        /// The bytes that a frame needs.
        needed: usize,
        /// The bytes that a buffer has.
        given: usize,
    },
    /// A station address must be unicast and not zero.
    BadStationAddress(MacAddress),
    /// A group address must be multicast.
    NotMulticast(MacAddress),
    /// The multicast list already holds its limit, given here.
    TooManyGroups(usize),
    /// A VLAN id is at most 4094, and a priority at most 7.
    BadVlan {
        /// The id that was asked for.
        id: u16,
        /// The priority that was asked for.
        priority: u8,
    },
    /// The card's firmware is unfit to load, or misbehaves. The text completes "the firmware".
    Firmware(&'static str),
    /// Descriptors cross a boundary that the chip cannot count across.
    CrossesPage {
        /// Where they start on the bus.
        bus_address: u64,
        /// The boundaries lie at multiples of this.
        page: usize,
    },
    /// The address PROM's check byte does not match the address in it.
    BadProm {
        /// What the address calls for.
        expected: u8,
        /// What the PROM holds.
        found: u8,
    },
    /// [`SendError::Full`].
    RingFull,
    /// [`SendError::Length`].
    FrameLength {
        /// The length that was asked for.
        len: usize,
        /// The longest frame, without tag and FCS.
        max: usize,
    },
    /// [`SendError::NoPriorityRing`].
    NoPriorityRing,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Gone => f.write_str("no card: it reads as all ones"),
            Self::WrongCard(id) => write!(f, "PCI device {id} is not a card for this driver"),
            Self::UnknownChip(id) => write!(f, "chip id {id:#05x} is not one this driver knows"),
            Self::RefusedChip(chip) => write!(f, "unsupported chip: {chip}"),
            Self::Timeout(awaited) => write!(f, "timed out waiting for {awaited}"),
            Self::Unsupported(feature) => write!(f, "{feature} is not available on this card"),
            Self::Firmware(fault) => write!(f, "the firmware {fault}"),
            Self::Stopped => f.write_str("the driver is stopped"),
            Self::WindowTooSmall(needed) => {
                write!(f, "the register window is shorter than {needed} bytes")
            }
            Self::StorageTaken => f.write_str("the DMA storage was already taken"),
            Self::Map(cause) => write!(f, "cannot map DMA memory: {cause}"),
            Self::OutOfReach { bus_address, limit } => write!(
                f,
                "DMA memory at {bus_address:#x} is out of the card's reach, which ends at {limit:#x}"
            ),
            Self::MemoryTooSmall { needed, given } => {
                write!(f, "DMA memory of {given} bytes is too small: {needed} are needed")
            }
            Self::Misaligned => {
                f.write_str("DMA memory is not aligned alike for the CPU and for the bus")
            }
            Self::CrossesPage { bus_address, page } => {
                let kib = page / 1024;
                write!(f, "the descriptors at {bus_address:#x} cross a {kib} KiB page on the bus")
            }
            Self::BadProm { expected, found } => {
                write!(f, "the address PROM's check byte is {found:#04x}, not {expected:#04x}")
            }
            Self::CachedDescriptors => f.write_str("descriptors need uncached or coherent memory"),
            Self::Mtu { mtu, max } => {
                let min = crate::Config::MIN_MTU;
                write!(f, "MTU {mtu} is outside this chip's limits of {min} to {max}")
            }
            Self::BuffersTooSmall { needed, given } => {
                write!(f, "this MTU needs buffers of {needed} bytes, and the storage has {given}")
            }
            Self::BadStationAddress(address) => {
                write!(f, "{address} cannot be a station address: it is multicast or zero")
            }
            Self::RingFull => f.write_str("the transmit ring is full"),
            Self::FrameLength { len, max } => write!(f, "a frame has 14 to {max} bytes, not {len}"),
            Self::NoPriorityRing => f.write_str("the storage has no high-priority ring"),
            Self::NotMulticast(address) => write!(f, "{address} is not a multicast address"),
            Self::TooManyGroups(limit) => write!(f, "the multicast list is full at {limit} groups"),
            Self::BadVlan { id, priority } => {
                write!(f, "VLAN {id} with priority {priority}: ids end at 4094 and priorities at 7")
            }
        }
    }
}

impl core::error::Error for Error {}

/// An error that is known at compile time. Set-up code passes these, since one fits a register
/// and an [`Error`] does not; `?` converts it.
pub type Fault = &'static Error;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        *fault
    }
}

/// A driver's constructor failed. This holds the cause and the memory that it was given.
///
/// `?` turns it into an [`Error`].
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SetupError<Memory> {
    /// The cause.
    pub error: Error,
    /// The memory, unless the chip was told of it and then would not stop.
    pub memory: Option<Memory>,
}

/// A failure that gives `memory` back.
pub const fn setup_error<Memory>(error: Error, memory: Option<Memory>) -> SetupError<Memory> {
    SetupError { error, memory }
}

impl<Memory> From<SetupError<Memory>> for Error {
    fn from(failure: SetupError<Memory>) -> Self {
        failure.error
    }
}

impl<Memory> fmt::Display for SetupError<Memory> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<Memory: fmt::Debug> core::error::Error for SetupError<Memory> {}

/// Why there is no room for a raw frame. `?` turns it into an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SendError {
    /// The ring or the arena is full. Try again once the chip has sent something.
    Full,
    /// The frame is shorter than an Ethernet header, or longer than the MTU allows.
    Length {
        /// The length that was asked for.
        len: usize,
        /// The longest frame, without tag and FCS.
        max: usize,
    },
    /// The storage has no high-priority ring.
    NoPriorityRing,
    /// The driver is not running.
    Stopped,
}

impl From<SendError> for Error {
    fn from(error: SendError) -> Self {
        match error {
            SendError::Full => Self::RingFull,
            SendError::Length { len, max } => Self::FrameLength { len, max },
            SendError::NoPriorityRing => Self::NoPriorityRing,
            SendError::Stopped => Self::Stopped,
        }
    }
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(*self).fmt(f)
    }
}

impl core::error::Error for SendError {}
