//! What holds traffic back, from two snapshots of the statistics.
//!
//! Everything for the host passes through one queue of 64 DMA writes. `nicNoMoreWrDMADescriptors`
//! rises whenever a frame has to wait, for whichever reason, so it decides nothing: the queue's own
//! counters point at the bus, and `nicNoMoreRxBDs` at the host. None of them counts lost frames.
//!
//! A late host posts many buffers at once, and so fills the queue too. A snapshot therefore also
//! records how many filled buffers the driver has found waiting.

use core::fmt;

use crate::statistics::Circumstances;
use crate::{Burst, Statistic, Statistics, Tuning};

/// Preamble and gap, which the card's count of octets leaves out.
const FRAMING_BYTES: u64 = 20;
/// The wire counts as full from this share of its rate on.
const FULL_PERCENT: u64 = 95;
/// The queue is found full up to this often for each frame of a backlog that is caught up.
const RETRIES_PER_FRAME: u64 = 4;
/// A card that holds this many frames uncopied at both snapshots is behind with sending.
const SEND_BACKLOG: u64 = 4;

/// What held traffic back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Bottleneck {
    /// Nothing: the card kept up with what it was given.
    Nothing,
    /// The PCI bus: frames waited in the card, or in the send ring, for DMA.
    Bus,
    /// The host's buffers: frames waited in the card for one. With fewer than 32 in a ring the
    /// card's queue cannot fill, so a slow bus looks like this until there are more.
    HostBuffers,
    /// The wire: it was full, paused or damaging frames.
    Wire,
}

impl Bottleneck {
    /// The limit's name, in lower case with underscores. Names do not change.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Nothing => "nothing",
            Self::Bus => "bus",
            Self::HostBuffers => "host_buffers",
            Self::Wire => "wire",
        }
    }
}

macro_rules! remedies {
    ($($variant:ident $text:literal,)*) => {
        /// Something to change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum Remedy {
            $(#[doc = $text] $variant,)*
        }

        impl Remedy {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// The remedy as a sentence.
            pub const fn text(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

remedies! {
    MoreBuffers "Give the receive rings more buffers, or poll more often.",
    Pause "Turn pause frames on at both ends, so that the sender waits and nothing is lost.",
    LongerBursts "Lift the limit on PCI bursts, and keep the latency timer at 64 or more.",
    BothDmaChannels "Let both DMA channels run at once.",
    ReceiveChecksums "Turn receive checksums on: without them a full queue stalls for up to 1 ms.",
    FewerReports "Coalesce more, so that fewer index writes share the bus.",
    FasterSlot "Move the card to a 64-bit or 66 MHz slot.",
    QuieterBus "Move other busy cards to another bus.",
    JumboFrames "Use jumbo frames.",
    CheckCable "Check the cable, the transceivers and the duplex at both ends.",
    FasterPartner "Look at the link partner, which cannot keep up.",
    FasterLink "Connect the card at 1000 Mb/s.",
}

/// What limited the card between two snapshots, and what to change.
///
/// ```no_run
/// # fn report(nic: &mut tigon2::Nic<impl tigon2::Platform>) -> Result<(), tigon2::Error> {
/// let before = nic.refresh_statistics()?.clone();
/// // Run the traffic.
/// println!("{}", tigon2::Diagnosis::between(&before, nic.refresh_statistics()?));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Diagnosis {
    /// The limit.
    pub limit: Bottleneck,
    /// What shows it, as a sentence.
    pub finding: &'static str,
    /// Frames that the card dropped because its memory was full.
    pub lost: u64,
    /// One bit for each [`Remedy`].
    remedies: u16,
}

impl Diagnosis {
    pub(crate) const NOTHING: Self = Self {
        limit: Bottleneck::Nothing,
        finding: "The card kept up with its traffic.",
        lost: 0,
        remedies: 0,
    };

    /// Compares two snapshots of one card. Trouble with receiving comes before any with sending.
    pub fn between(earlier: &Statistics, later: &Statistics) -> Self {
        use Remedy::*;
        use Statistic::*;
        let rise = |statistics: &[Statistic]| later.sum_since(earlier, statistics);
        let Circumstances { slot, link, jumbo, tuning, backlog } = later.circumstances;
        let lost = later.missed_since(earlier);
        let found = |limit, finding, remedies: &[(Remedy, bool)]| {
            let bits =
                remedies.iter().map(|&(remedy, applies)| u16::from(applies) << remedy as u16);
            Self { limit, finding, lost, remedies: bits.sum() }
        };

        let mbps = link.map_or(0, |link| u64::from(link.speed.mbps()));
        let capacity = mbps.saturating_mul(later.taken.micros_since(earlier.taken)) / 8;
        let is_full = |octets, frames: &[Statistic]| {
            let used = rise(&[octets]).saturating_add(rise(frames).saturating_mul(FRAMING_BYTES));
            capacity != 0 && used.saturating_mul(100) >= capacity.saturating_mul(FULL_PERCENT)
        };
        let full_in = is_full(HCInOctets, &[HCInUcastPkts, HCInMulticastPkts, HCInBroadcastPkts]);
        let full_out =
            is_full(HCOutOctets, &[HCOutUcastPkts, HCOutMulticastPkts, HCOutBroadcastPkts]);

        // With checksums on, the firmware counts a full queue under another name.
        let writes_queued = rise(&[DmaWriteRingFull, DmaWrOverrun]);
        let reads_queued = rise(&[DmaReadRingFull, DmaWrUnderrun]);
        let no_buffer = rise(&[NoMoreRxBDs]);
        let sends_waited = rise(&[TxMacDescrRingFull, OutOfTxBufSpaceFrameRetry]);
        let receiving_suffered = lost != 0 || !full_in;

        let backlog_before =
            if earlier.run == later.run { earlier.circumstances.backlog } else { 0 };
        let backlog = u64::from(backlog.wrapping_sub(backlog_before));
        let host_was_late =
            no_buffer != 0 && no_buffer + RETRIES_PER_FRAME * backlog > writes_queued;
        // With long frames the arena is full before the card's queue is.
        let sends_backed_up = sends_waited == 0
            && rise(&[HCOutOctets]) != 0
            && earlier.get(SendBDs).min(later.get(SendBDs)) >= SEND_BACKLOG;

        let pause = (Pause, lost != 0);
        let bursts = |burst| {
            let early = tuning.latency_timer.is_some_and(|it| it < Tuning::USUAL_LATENCY_CLOCKS);
            (LongerBursts, burst != Burst::Unlimited || early)
        };
        let best_slot = slot.wide && slot.fast;
        let (faster, quieter) = ((FasterSlot, !best_slot), (QuieterBus, best_slot));
        let (channels, longer) = ((BothDmaChannels, tuning.one_dma), (JumboFrames, !jumbo));

        if receiving_suffered && host_was_late {
            let finding = "Frames waited in the card because the host had no buffer posted.";
            found(Bottleneck::HostBuffers, finding, &[(MoreBuffers, true), pause])
        } else if receiving_suffered && (writes_queued != 0 || lost != 0) {
            let finding = "Frames arrived faster than the bus could write them to host memory.";
            let reports = tuning.rx_coalescing;
            let eager = (
                FewerReports,
                reports.is_some_and(|it| it.frames < 4 || (1..20).contains(&it.period_us)),
            );
            let sums = (ReceiveChecksums, !tuning.rx_checksums);
            let bursts = bursts(tuning.write_burst);
            found(
                Bottleneck::Bus,
                finding,
                &[pause, bursts, channels, sums, eager, faster, quieter, longer],
            )
        } else if rise(&[FCSErrors, AlignmentErrors, MacRxPhyDecodeErr, LateCollisions]) != 0 {
            found(Bottleneck::Wire, "Frames were damaged on the wire.", &[(CheckCable, true)])
        } else if full_in || full_out {
            found(Bottleneck::Wire, "The wire was full.", &[(FasterLink, mbps < 1000), longer])
        } else if rise(&[MacRxFlowControl]) != 0 {
            found(Bottleneck::Wire, "The link partner sent pause frames.", &[(FasterPartner, true)])
        } else if reads_queued > sends_waited || sends_backed_up {
            let finding =
                "Frames were queued faster than the bus could read them from host memory.";
            let bursts = bursts(tuning.read_burst);
            found(Bottleneck::Bus, finding, &[bursts, channels, faster, quieter, longer])
        } else if sends_waited != 0 {
            let finding = "Frames waited in the card for the wire.";
            found(Bottleneck::Wire, finding, &[(FasterLink, mbps < 1000), longer])
        } else {
            Self::NOTHING
        }
    }

    /// What would help, and is not already so. The most promising comes first.
    pub fn remedies(&self) -> impl Iterator<Item = Remedy> + use<> {
        let bits = self.remedies;
        Remedy::ALL.iter().copied().filter(move |&remedy| bits >> remedy as u16 & 1 != 0)
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.finding)?;
        if self.lost != 0 {
            write!(f, " Frames lost: {}.", self.lost)?;
        }
        self.remedies().try_for_each(|remedy| write!(f, " {}", remedy.text()))
    }
}

#[cfg(test)]
mod tests;
