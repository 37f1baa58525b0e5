//! The switches of a Realtek model: errata, assumptions, timing and injected faults.

use std::collections::VecDeque;
use std::time::Duration;

use bitflags::bitflags;

bitflags! {
    /// Faults that drivers have met on silicon. Each revision has its own by default, and any can
    /// be given to any revision.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u64 {
        /// A frame above RMS comes back with a garbage length and status.
        const GARBAGE_ABOVE_RMS = 1 << 0;
        /// A frame within RMS is written whole, even past the end of its buffer. Nobody knows
        /// which chips do that, so no revision has it by default.
        const OVERRUNS_BUFFER = 1 << 1;
        /// Enabling descriptor transmit mode destroys the transmit ring's address.
        const CPLUS_TRASHES_RING = 1 << 2;
        /// A descriptor is fetched the moment that RE or TE rises.
        const FETCHES_WHEN_ENABLED = 1 << 3;
        /// With RCR bit 24 set, received frames are garbage.
        const RCR_BIT_24_CORRUPTS = 1 << 4;
        /// Writes to TCR are lost while TE is clear, and writes to RCR while RE is.
        const CONFIG_WRITES_LOST = 1 << 5;
        /// With dual address cycles on, frames leave as garbage.
        const DAC_GARBAGE = 1 << 6;
        /// The EEPROM's chip select can fall only while its pins are being driven.
        const EEPROM_HOLDS_SELECT = 1 << 7;
        /// A doorbell is lost if it comes while the last known frame of that ring is leaving.
        const LOST_DOORBELL = 1 << 8;
        /// IPv4 checksum offload in a frame of 42 bytes or less loses it and mangles the next.
        const TINY_CHECKSUM = 1 << 9;
        /// Short frames are padded with junk.
        const FAULTY_PADDING = 1 << 10;
        /// The IPv4 header checksum leaves out the options.
        const IP_OPTIONS_CHECKSUM = 1 << 11;
        /// A large send hangs the transmitter if it has IPv4 options, TCP options over IPv4 or a
        /// last piece of 6 bytes or less.
        const LARGE_SEND_HANGS = 1 << 12;
        /// Good frames above 8191 bytes carry the error summary bit.
        const LONG_FRAMES_FLAGGED = 1 << 13;
        /// A UDP checksum of FFFF is reported as bad.
        const UDP_FFFF_BAD = 1 << 14;
        /// Reception stands still while RDU or FOVW is latched.
        const STALLS_UNTIL_ACKNOWLEDGED = 1 << 15;
        /// After a FIFO overflow, reception stands still until a reset.
        const OVERFLOW_NEEDS_RESET = 1 << 16;
        /// The receive gate (register F0, bit 19) starts closed.
        const RX_GATE_CLOSED = 1 << 17;
        /// The PHY starts powered down.
        const PHY_POWERED_DOWN = 1 << 18;
        /// The PHY starts on another register page.
        const PHY_ON_OTHER_PAGE = 1 << 19;
        /// The PHY does not advertise gigabit until it is told to.
        const GIGABIT_NOT_ADVERTISED = 1 << 20;
        /// With ASPM or CLKREQ on, a doorbell hangs the transmitter until a reset.
        const ASPM_HANG = 1 << 21;
        /// After a FIFO overflow with VLAN stripping off, interrupts stop until a reset.
        const INTERRUPTS_NEED_STRIPPING = 1 << 22;
        /// ISR bit 10, which means nothing, comes on now and then.
        const SPURIOUS_STATUS = 1 << 23;
        /// The perfect filter also needs the station address at ERI E0 and E4.
        const ADDRESS_ALSO_IN_ERI = 1 << 24;
        /// Without descriptors: after a frame above 4096 bytes, nothing is received until RE has
        /// been cleared.
        const LONG_FRAME_HANGS = 1 << 25;
    }
}

bitflags! {
    /// Behaviour that no source settles. The defaults are whichever answer is harder on a driver,
    /// unless Linux relies on the other.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[doc(hidden)]
    pub struct Assumptions: u32 {
        /// TCP and UDP checksum offload, and IPv6 large send, start from the pseudo-header sum
        /// that the driver left in the checksum field. On by default.
        const NEEDS_CHECKSUM_SEED = 1 << 0;
        /// Gigabit parts leave junk in bits 27:0 of a completed transmit descriptor. On by default.
        const SCRAMBLES_SENT_DESCRIPTORS = 1 << 1;
        /// The high-priority ring goes before the normal one. Otherwise they take turns. On by
        /// default.
        const PRIORITY_FIRST = 1 << 2;
        /// The EEPROM's clock and data pins move only when a read flushes the write. On by default.
        const POSTS_EEPROM_WRITES = 1 << 3;
        /// Writing a ring's address rewinds it. Otherwise only a reset does.
        const ADDRESS_WRITE_REWINDS = 1 << 4;
        /// Without a link, frames wait in the ring. Otherwise they complete and are lost.
        const HOLDS_FRAMES_WITHOUT_LINK = 1 << 5;
        /// The 8168C and later spread a long frame over several buffers as the older parts do.
        /// Otherwise they drop it.
        const LATE_PARTS_CHAIN = 1 << 6;
        /// The 8168B drives 64 address bits.
        const EARLY_EXPRESS_HAS_64_BITS = 1 << 7;
        /// Without descriptors: clearing RE leaves CBR and CAPR as they are. Otherwise it rewinds
        /// them.
        const RECEIVER_KEEPS_POSITION = 1 << 8;
        /// Without descriptors: any write to RCR rewinds the ring, as on QEMU's card.
        const CONFIG_WRITE_REWINDS = 1 << 9;
    }
}

impl Default for Assumptions {
    fn default() -> Self {
        Self::NEEDS_CHECKSUM_SEED
            | Self::SCRAMBLES_SENT_DESCRIPTORS
            | Self::PRIORITY_FIRST
            | Self::POSTS_EEPROM_WRITES
    }
}

/// How long the chip's work takes. The defaults are plausible; none was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// A software reset.
    pub reset: Duration,
    /// From a doorbell to the first descriptor fetch.
    pub doorbell: Duration,
    /// From a frame's last bit to its status in memory.
    pub receive: Duration,
    /// A tally dump.
    pub tally: Duration,
    /// A command through PHYAR or another indirect window.
    pub indirect: Duration,
    /// The rest that PHYAR needs after a command.
    pub phy_rest: Duration,
    /// A PHY reset.
    pub phy_reset: Duration,
    /// Link negotiation. On silicon it takes seconds.
    pub negotiation: Duration,
}

impl Timing {
    /// Nothing takes time but negotiation, and that a millisecond: for a card in real time.
    #[doc(hidden)]
    pub const INSTANT: Self = Self {
        reset: Duration::ZERO,
        doorbell: Duration::ZERO,
        receive: Duration::ZERO,
        tally: Duration::ZERO,
        indirect: Duration::ZERO,
        phy_rest: Duration::ZERO,
        phy_reset: Duration::ZERO,
        negotiation: Duration::from_millis(1),
    };
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            reset: Duration::from_micros(150),
            doorbell: Duration::from_nanos(600),
            receive: Duration::from_micros(1),
            tally: Duration::from_micros(8),
            indirect: Duration::from_micros(30),
            phy_rest: Duration::from_micros(20),
            phy_reset: Duration::from_millis(2),
            negotiation: Duration::from_millis(40),
        }
    }
}

/// Faults that a test can switch on and off at any time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Faults {
    /// The card is out of its slot: reads give all ones, and nothing else happens.
    pub gone: bool,
    /// A reset stops the chip but never finishes.
    pub reset_stuck: bool,
    /// No command to the PHY finishes.
    pub phy_stuck: bool,
    /// The PHY answers, but its own reset never finishes.
    pub phy_reset_stuck: bool,
    /// No tally command finishes.
    pub tally_stuck: bool,
    /// The transmitter does nothing. A reset cures that, and clears this field.
    pub transmitter_hung: bool,
    /// The chip ignores every way of stopping it, but for the loss of bus mastering.
    pub will_not_stop: bool,
    /// A transfer fails, once: the chip raises its system error and does no DMA until a reset.
    pub bus_error: bool,
    /// Frames leave without raising TOK or TDU.
    pub no_transmit_interrupts: bool,
    /// The next receive descriptors get these as word 0, apart from OWN and EOR. Without
    /// descriptors, the next frames get them as their headers.
    pub receive_status: VecDeque<u32>,
    /// The next frames fail to leave, with these errors.
    pub mishaps: VecDeque<Mishap>,
}

/// Why a frame did not leave. Every part counts it in the tally and raises TER; only the 8139C+
/// says so in the descriptor. The older 8139 says so in the slot, and then stands still until the
/// abort is cleared, unless it was an underrun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mishap {
    /// The FIFO ran dry.
    Underrun,
    /// A collision came after the slot time.
    LateCollision,
    /// There was no link.
    LinkFailure,
    /// Sixteen attempts collided.
    ExcessCollisions,
}
