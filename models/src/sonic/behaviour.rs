//! The switches of a SONIC model: assumptions, timing and injected faults.

use std::collections::VecDeque;
use std::time::Duration;

use bitflags::bitflags;

bitflags! {
    /// Behaviour on which the data sheet, drivers and emulators disagree. The defaults are
    /// whichever answer is harder on a driver, unless Linux relies on the other.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[doc(hidden)]
    pub struct Assumptions: u32 {
        /// RXEN survives a software reset, so reception resumes with its end. On by default.
        const RESET_KEEPS_RXEN = 1 << 0;
        /// The chip leaves a software reset with its timer running. On by default.
        const RESET_STARTS_TIMER = 1 << 1;
        /// Only a reset clears HTX. Otherwise the next TXP does. On by default.
        const HTX_STAYS_SET = 1 << 2;
        /// A frame in a held descriptor raises PKTRX only when it is released. On by default.
        const HELD_FRAME_SIGNALS_LATE = 1 << 3;
        /// Clearing RBE fetches a resource even over a buffer that has room. On by default.
        const CLEARING_RBE_SKIPS_BUFFER = 1 << 4;
        /// A FIFO overrun gives up the current buffer. On by default.
        const OVERRUN_SKIPS_BUFFER = 1 << 5;
        /// A buffer also ends when exactly EOBC words are left.
        const BUFFER_ENDS_AT_EOBC = 1 << 6;
        /// A transmit abort raises TXDN beside TXER.
        const ABORT_RAISES_TXDN = 1 << 7;
        /// RBAE disables the receiver.
        const RBAE_STOPS_RECEIVER = 1 << 8;
        /// PRO takes multicast and broadcast too.
        const PRO_TAKES_EVERYTHING = 1 << 9;
        /// MC and BC name the rule that took a frame, and not the kind of its address.
        const CLASS_BITS_FOLLOW_FILTER = 1 << 10;
        /// The collision count starts at bit 12 of the status, and not at bit 11.
        const COLLISIONS_AT_BIT_12 = 1 << 11;
    }
}

impl Default for Assumptions {
    fn default() -> Self {
        Self::RESET_KEEPS_RXEN
            | Self::RESET_STARTS_TIMER
            | Self::HTX_STAYS_SET
            | Self::HELD_FRAME_SIGNALS_LATE
            | Self::CLEARING_RBE_SKIPS_BUFFER
            | Self::OVERRUN_SKIPS_BUFFER
    }
}

/// What the chip drives on the 16 data lines that carry no value: in 32-bit receive descriptors,
/// and when a register is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Junk {
    /// Something else each time.
    #[default]
    Noise,
    /// Zeros, as in QEMU.
    Zeros,
    /// Ones.
    Ones,
    /// The value again, as Linux's ibmlana saw.
    Copy,
}

/// How long commands take, beside their time on the [`Bus`](super::Bus). The defaults are
/// plausible; none was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// RRRA.
    pub read_resource: Duration,
    /// LCAM.
    pub load_cam: Duration,
    /// From RXDIS to the fall of RXEN. Frames that end meanwhile are still stored.
    pub stop_receiver: Duration,
    /// From reading a link with EOL until TXP falls.
    pub stop_transmitter: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            read_resource: Duration::from_micros(10),
            load_cam: Duration::from_micros(30),
            stop_receiver: Duration::from_micros(100),
            stop_transmitter: Duration::ZERO,
        }
    }
}

/// Faults that a test can switch on and off at any time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Faults {
    /// The card is out of its slot: reads give all ones, and nothing else happens.
    pub gone: bool,
    /// The chip does not leave reset.
    pub reset_stuck: bool,
    /// RRRA does not finish. A reset still clears the bit.
    pub resource_read_stuck: bool,
    /// LCAM does not finish. A reset still clears the bit.
    pub cam_load_stuck: bool,
    /// RXEN does not fall after RXDIS. A reset still stops DMA.
    pub receiver_stop_stuck: bool,
    /// The transmitter does nothing. A reset cures that, and clears this field.
    pub transmitter_hung: bool,
    /// The chip ignores RXDIS, HTX and RST.
    pub will_not_stop: bool,
    /// The transceiver gives no heartbeat, so every frame sent raises HBL.
    pub no_heartbeat: bool,
    /// The bus asks for a retry, once: BR is raised, and DMA waits until it is cleared.
    pub bus_retry: bool,
    /// What the next receive descriptors say in place of the truth.
    pub garbage: VecDeque<Garbage>,
    /// What happens to the next frames that pass the filter.
    pub damage: VecDeque<Damage>,
    /// What happens to the next frames to be sent.
    pub mishaps: VecDeque<Mishap>,
}

/// False fields for a receive descriptor. The frame itself is stored as usual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Garbage {
    pub(super) status: Option<u16>,
    pub(super) count: Option<u16>,
    pub(super) address: Option<u32>,
}

impl Garbage {
    /// The high half as the status, the low half as the count and, if the lowest two bits are
    /// set, all of them as the address.
    #[doc(hidden)]
    pub fn from_bits(bits: u32) -> Self {
        let address = (bits & 3 == 3).then_some(bits);
        Self { status: Some((bits >> 16) as u16), count: Some(bits as u16), address }
    }

    /// A false status.
    pub fn status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    /// A false byte count. Revision B is said to report zero now and then.
    pub fn count(self, count: u16) -> Self {
        Self { count: Some(count), ..self }
    }

    /// A false frame address.
    pub fn address(self, address: u32) -> Self {
        Self { address: Some(address), ..self }
    }
}

/// What can happen to a frame on its way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Damage {
    /// Nothing.
    None,
    /// Its FCS is wrong.
    Crc,
    /// Its FCS is wrong and it ends within a byte.
    Alignment,
    /// The FIFO overruns.
    Overrun,
}

/// What can happen to a frame on its way out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mishap {
    /// Nothing.
    None,
    /// It leaves after waiting for another station.
    Deferred,
    /// It leaves after this many collisions, 15 at most.
    Collisions(u8),
    /// It leaves after a collision beyond the slot time.
    LateCollision,
    /// It leaves, but the carrier drops.
    CarrierLost,
    /// Abort: sixteen attempts collide.
    ExcessCollisions,
    /// Abort, unless EXDIS is set: the wire is busy for over 3.2 ms.
    ExcessDeferral,
    /// Abort: the chip finds that the sizes do not add up.
    SizeMismatch,
    /// Abort: the FIFO runs dry.
    Underrun,
}

/// What the chip has done, whether or not a register says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// How often it took the bus.
    pub tenures: u64,
    /// The bus words that it moved.
    pub transfers: u64,
    /// How long it kept the bus from the CPU.
    pub bus_time: Duration,
    /// Frames that got a receive descriptor.
    pub received: u64,
    /// Frames lost for lack of a buffer or a descriptor, or with the receiver off.
    pub missed: u64,
    /// Frames too long for what was left of their buffer.
    pub cut_off: u64,
    /// Frames lost to a receive FIFO overrun.
    pub overruns: u64,
    /// Frames that were sent to their end.
    pub sent: u64,
    /// Frames whose sending was aborted.
    pub aborted: u64,
    /// Those of them that were lost to a transmit FIFO underrun.
    pub underruns: u64,
    /// Resources fetched.
    pub buffers_fetched: u64,
    /// CAM loads finished.
    pub cam_loads: u64,
    /// Software resets begun.
    pub resets: u64,
}
