//! What a driver tells the suite about itself.

use barewire_common::{Config, Driver, Duplex, Error, SetupError, Speed};
use barewire_models::Card;
use smoltcp::phy::Device;

use crate::{Allocator, Platform};

/// A driver and the model of one of its chips. Revisions are values of one type.
pub trait Subject: 'static {
    /// The model.
    type Card: Card;
    /// The driver, on some or all of the suite's [`Platform`].
    type Driver: Driver + Device + 'static;

    /// What the chip can do, and which rules it cannot keep.
    fn claims(&self) -> Claims;

    /// A card that was made with this station address, and powers up with noise from `seed`.
    fn card(&self, address: [u8; 6], seed: u64) -> Self::Card;

    /// Takes memory of this `size` and starts the driver in it.
    ///
    /// # Errors
    /// The constructor's, which `?` converts.
    fn start(
        &self,
        platform: Platform,
        memory: &Allocator,
        size: Size,
        config: Config,
    ) -> Result<Self::Driver, Refusal>;

    /// Gives the card a fault.
    fn inject(card: &mut Self::Card, fault: Fault);

    /// Whether the card could still start or finish DMA without being told to.
    fn is_running(card: &Self::Card) -> bool;
}

/// Which storage a case wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// The least that moves TCP at MTU 1500.
    Smallest,
    /// The default.
    Usual,
    /// Enough for [`Claims::max_mtu`] at line rate.
    Jumbo,
    /// The default, with a high-priority transmit ring if the chip has one.
    TwoRings,
    /// Short rings, to compare with [`Long`](Self::Long).
    Short,
    /// Rings ten times as long as those, or as near to that as the chip allows.
    Long,
}

/// Something that goes wrong with a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Ends every fault below.
    Cured,
    /// It reads as all ones and does nothing.
    Gone,
    /// It never finishes this one of [`Claims::awaited`].
    Stuck(&'static str),
    /// It sends nothing until it is reset.
    HungTransmitter,
    /// It ignores every request to stop.
    WillNotStop,
    /// It reports the next received frame with garbage made from these bits.
    Garbage(u32),
    /// The next frame is lost to a transmit underrun.
    Underrun,
    /// One of the chip's own passing troubles, chosen by this number. A frame that it costs can be
    /// counted.
    Mishap(u8),
    /// A transfer fails on the bus.
    BusError,
    /// It counts this many frames as missed.
    Missed(u32),
}

/// Why a constructor failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The cause.
    pub error: Error,
    /// Whether the memory came back with it.
    pub memory_returned: bool,
}

impl<Memory> From<SetupError<Memory>> for Refusal {
    fn from(failure: SetupError<Memory>) -> Self {
        Self { error: failure.error, memory_returned: failure.memory.is_some() }
    }
}

/// Whether DMA memory may lie above 4 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// No.
    Narrow,
    /// Only with `Config::wide_addresses`.
    WideOnRequest,
    /// Yes.
    Wide,
}

/// What a chip can do. Start from [`Claims::plain`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Claims {
    /// Its fastest link.
    pub speed: Speed,
    /// The largest MTU.
    pub max_mtu: usize,
    /// The bytes of DMA memory that [`Size::Smallest`] stays under.
    pub smallest_bytes: usize,
    /// Where DMA memory may lie.
    pub reach: Reach,
    /// The driver uses configuration space.
    pub pci: bool,
    /// The driver can tell that the cable is out.
    pub senses_link: bool,
    /// The link follows what the partner offers, at every speed up to the fastest.
    pub negotiates: bool,
    /// The modes that can be forced.
    pub forced_modes: &'static [(Speed, Duplex)],
    /// It obeys pause frames.
    pub pause: bool,
    /// It verifies TCP and UDP checksums over IPv4.
    pub verifies_checksums: bool,
    /// It does large send at MTU 1500 when asked to.
    pub large_send: bool,
    /// It has a high-priority transmit ring.
    pub priority_ring: bool,
    /// It has loopback.
    pub loopback: bool,
    /// What set-up waits for and the model can leave unfinished, each as words of its timeout.
    pub awaited: &'static [&'static str],
    /// The bits in which it counts missed frames.
    pub missed_bits: u32,
    /// The rules that it cannot keep.
    pub exceptions: Exceptions,
}

impl Claims {
    /// A chip that moves frames of MTU 1500 at `speed`, keeps every rule and does nothing more.
    pub fn plain(speed: Speed) -> Self {
        Self {
            speed,
            max_mtu: 1500,
            smallest_bytes: 16 * 1024,
            reach: Reach::Narrow,
            pci: false,
            senses_link: false,
            negotiates: false,
            forced_modes: &[],
            pause: false,
            verifies_checksums: false,
            large_send: false,
            priority_ring: false,
            loopback: false,
            awaited: &[],
            missed_bits: 32,
            exceptions: Exceptions::default(),
        }
    }
}

/// Where a chip keeps only a weaker promise.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Exceptions {
    /// A doorbell can be lost. `service` frees the frame, and each frame may cost a second one.
    pub loses_doorbells: bool,
    /// An overflow stalls the receiver until `service` restarts the chip, and what was in the
    /// chip's FIFO then is lost uncounted.
    pub restarts_after_overflow: bool,
    /// A frame too long for a buffer is reported with garbage, and so counted under any cause.
    pub garbles_long_frames: bool,
    /// Frames too long for a buffer may be miscounted while others are being missed.
    pub blurs_long_frames: bool,
    /// The driver lends copies, in staging memory of this many bytes.
    pub staging_bytes: Option<usize>,
    /// A frame longer than this is dropped without a trace that the driver could count.
    pub blind_above: Option<usize>,
    /// DMA memory may lie above 4 GiB, but not across a multiple of it.
    pub cannot_cross_4_gib: bool,
    /// While it is armed, it also interrupts for sent frames and for a heartbeat.
    pub interrupts_unasked: bool,
    /// A UDP checksum that it computes as zero leaves as zero, which IPv4 reads as "none".
    pub leaves_zero_udp_sums: bool,
    /// It holds a whole frame before it sends, and so loses one only when the link fails.
    pub never_underruns: bool,
    /// Frames to send go into this many slots that are registers. Each has a doorbell of its own,
    /// and may cost a second write for its address. Finding them all taken costs two reads.
    pub register_slots: Option<usize>,
    /// Received frames lie back to back in memory that is uncached or coherent, so they need no
    /// upkeep. A corrupt header restarts reception, at the latest when `service` next looks, and
    /// what lay behind it is lost uncounted.
    pub byte_ring: bool,
    /// One false report can misplace the frames behind it too, until housekeeping next looks.
    pub loses_its_place: bool,
    /// A frame that is sent without a link is reported as sent.
    pub blind_without_link: bool,
    /// Its timer spaces interrupts by no more than this. It is 0 for a chip that has none.
    pub longest_moderation_us: Option<u16>,
    /// The register reads that a frame may cost.
    pub reads_per_frame: u64,
}
