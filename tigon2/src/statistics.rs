//! The statistics block, by the firmware's names.

use core::fmt;

use barewire_common::{Counter, Instant, Link, MacAddress};

use crate::{Slot, Tuning};

/// The rest of the block is padding.
const WORDS: usize = 181;
const ADDRESS: usize = 25;
const DESCRIPTION: usize = 27;
const COLLISION_HISTOGRAM: usize = 133;
const PROFILE: usize = 149;
/// These have two words each, the high one first on any host.
const WIDE: core::ops::Range<usize> = 36..52;

macro_rules! statistics {
    ($($prefix:literal { $($variant:ident $word:literal)* })*) => {
        /// One number of the [`Statistics`]. Most are counters that start at 0 with the firmware,
        /// and wrap at 32 bits; those that begin with `HC` have 64.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum Statistic {
            $($(
                #[doc = concat!("`", $prefix, stringify!($variant), "`, word ", $word, ".")]
                $variant = $word,
            )*)*
        }

        impl Statistic {
            /// Every statistic, in the order of the block.
            pub const ALL: &'static [Self] = &[$($(Self::$variant,)*)*];

            /// The firmware's name for it, such as `nicDmaWriteRingFull`.
            pub const fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => concat!($prefix, stringify!($variant)),)*)*
                }
            }
        }
    };
}

statistics! {
    "dot3Stats" {
        AlignmentErrors 0 FCSErrors 1 SingleCollisionFrames 2 MultipleCollisionFrames 3
        SQETestErrors 4 DeferredTransmissions 5 LateCollisions 6 ExcessiveCollisions 7
        InternalMacTransmitErrors 8 CarrierSenseErrors 9 FrameTooLongs 10
        InternalMacReceiveErrors 11
    }
    "if" {
        Index 12 Type 13 Mtu 14 Speed 15 AdminStatus 16 OperStatus 17 LastChange 18
        InDiscards 19 InErrors 20 InUnknownProtos 21 OutDiscards 22 OutErrors 23 OutQLen 24
        HCInOctets 36 HCInUcastPkts 38 HCInMulticastPkts 40 HCInBroadcastPkts 42
        HCOutOctets 44 HCOutUcastPkts 46 HCOutMulticastPkts 48 HCOutBroadcastPkts 50
        LinkUpDownTrapEnable 52 HighSpeed 53 PromiscuousMode 54 ConnectorPresent 55
    }
    "nic" {
        CmdsHostState 56 CmdsFDRFiltering 57 CmdsSetRecvProdIndex 58 CmdsUpdateGencommStats 59
        CmdsResetJumboRing 60 CmdsAddMCastAddr 61 CmdsDelMCastAddr 62 CmdsSetPromiscMode 63
        CmdsLinkNegotiate 64 CmdsSetMACAddr 65 CmdsClearProfile 66 CmdsSetMulticastMode 67
        CmdsClearStats 68 CmdsSetRecvJumboProdIndex 69 CmdsSetRecvMiniProdIndex 70
        CmdsRefreshStats 71 CmdsUnknown 72

        EventsNICFirmwareOperational 73 EventsStatsUpdated 74 EventsLinkStateChanged 75
        EventsError 76 EventsMCastListUpdated 77 EventsResetJumboRing 78

        RingSetSendProdIndex 79 RingSetSendConsIndex 80 RingSetRecvReturnProdIndex 81
        Interrupts 82 AvoidedInterrupts 83 EventThresholdHit 84 SendThresholdHit 85
        RecvThresholdHit 86

        DmaRdOverrun 87 DmaRdUnderrun 88 DmaWrOverrun 89 DmaWrUnderrun 90 DmaWrMasterAborts 91
        DmaRdMasterAborts 92 DmaWriteRingFull 93 DmaReadRingFull 94 EventRingFull 95
        EventProducerRingFull 96 TxMacDescrRingFull 97 OutOfTxBufSpaceFrameRetry 98
        NoMoreWrDMADescriptors 99 NoMoreRxBDs 100 NoSpaceInReturnRing 101

        SendBDs 102 RecvBDs 103 JumboRecvBDs 104 MiniRecvBDs 105 TotalRecvBDs 106
        TotalSendBDs 107 JumboSpillOver 108 SbusHangCleared 109 EnqEventDelayed 110

        MacRxLateColls 111 MacRxLinkLostDuringPkt 112 MacRxPhyDecodeErr 113 MacRxMacAbort 114
        MacRxTruncNoResources 115 MacRxDropUla 116 MacRxDropMcast 117 MacRxFlowControl 118
        MacRxDropSpace 119 MacRxColls 120 MacRxTotalAttns 121 MacRxLinkAttns 122
        MacRxSyncAttns 123 MacRxConfigAttns 124 MacReset 125 MacRxBufDescrAttns 126
        MacRxBufAttns 127 MacRxZeroFrameCleanup 128 MacRxOneFrameCleanup 129
        MacRxMultipleFrameCleanup 130 MacRxTimerCleanup 131 MacRxDmaCleanup 132
        MacTxTotalAttns 148
    }
}

/// What the driver knew when a snapshot was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Circumstances {
    pub(crate) slot: Slot,
    pub(crate) link: Option<Link>,
    pub(crate) jumbo: bool,
    pub(crate) tuning: Tuning,
    /// See `ReceiveRing::backlog`.
    pub(crate) backlog: u32,
}

/// A snapshot of the card's statistics block.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Statistics {
    pub(crate) words: [u32; WORDS],
    pub(crate) taken: Instant,
    /// Which start of the firmware the counters date from.
    pub(crate) run: u32,
    pub(crate) circumstances: Circumstances,
}

impl Statistics {
    pub(crate) fn zeros(run: u32, taken: Instant) -> Self {
        Self { words: [0; WORDS], taken, run, circumstances: Circumstances::default() }
    }

    /// One number.
    pub fn get(&self, statistic: Statistic) -> u64 {
        let word = |at: usize| self.words.get(at).map_or(0, |&word| u64::from(word));
        match statistic as usize {
            at if WIDE.contains(&at) => word(at) << 32 | word(at + 1),
            at => word(at),
        }
    }

    /// How far a counter has risen since `earlier`, across a wrap. If the card was restarted in
    /// between, how far it has risen since then.
    pub fn since(&self, earlier: &Self, statistic: Statistic) -> u64 {
        let before = if earlier.run == self.run { earlier.get(statistic) } else { 0 };
        let rise = self.get(statistic).wrapping_sub(before);
        if WIDE.contains(&(statistic as usize)) { rise } else { rise & u64::from(u32::MAX) }
    }

    /// Every number's name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Statistic::ALL.iter().map(|&statistic| (statistic.name(), self.get(statistic)))
    }

    /// When the driver took the snapshot, by the time that `service` was last given.
    pub const fn taken(&self) -> Instant {
        self.taken
    }

    /// `ifPhysAddress`.
    pub fn address(&self) -> MacAddress {
        let [[_, _, a, b], [c, d, e, f]] = self.array::<2>(ADDRESS).map(u32::to_be_bytes);
        MacAddress([a, b, c, d, e, f])
    }

    /// `ifDescr`: the firmware's description of itself, padded with zeros.
    pub fn description(&self) -> [u8; 32] {
        let mut text = [0; 32];
        for (to, word) in text.as_chunks_mut().0.iter_mut().zip(self.array::<8>(DESCRIPTION)) {
            *to = word.to_be_bytes();
        }
        text
    }

    /// `nicMacTxCollisionHistogram`: frames sent after 1 to 15 collisions.
    pub fn collision_histogram(&self) -> [u32; 15] {
        self.array(COLLISION_HISTOGRAM)
    }

    /// `nicProfile`: the firmware's profile of itself.
    pub fn profile(&self) -> [u32; 32] {
        self.array(PROFILE)
    }

    fn array<const N: usize>(&self, at: usize) -> [u32; N] {
        self.words.get(at..).and_then(<[u32]>::first_chunk).copied().unwrap_or([0; N])
    }

    pub(crate) fn sum_since(&self, earlier: &Self, statistics: &[Statistic]) -> u64 {
        statistics.iter().fold(0, |sum, &one| sum.saturating_add(self.since(earlier, one)))
    }

    /// Frames lost because the card's memory was full. The interface's count overlaps the MAC's.
    pub(crate) fn missed_since(&self, earlier: &Self) -> u64 {
        self.sum_since(earlier, &[Statistic::MacRxDropSpace, Statistic::MacRxTruncNoResources])
            .max(self.since(earlier, Statistic::InDiscards))
    }

    /// Counts the frames that the card has lost since `earlier`, which no ring shows.
    pub(crate) fn count_losses(&self, earlier: &Self, mut count: impl FnMut(Counter, u64)) {
        use Statistic::*;
        const CAUSES: [(Counter, &[Statistic]); 6] = [
            (Counter::RxCrcError, &[FCSErrors]),
            (
                Counter::RxFrameError,
                &[
                    AlignmentErrors,
                    MacRxLateColls,
                    MacRxLinkLostDuringPkt,
                    MacRxPhyDecodeErr,
                    MacRxMacAbort,
                ],
            ),
            (Counter::RxOversize, &[FrameTooLongs]),
            (Counter::TxError, &[InternalMacTransmitErrors]),
            (Counter::TxCollision, &[LateCollisions, ExcessiveCollisions]),
            (Counter::TxCarrierLost, &[CarrierSenseErrors]),
        ];
        for (counter, statistics) in CAUSES {
            count(counter, self.sum_since(earlier, statistics));
        }
        count(Counter::RxMissed, self.missed_since(earlier));
    }
}

/// Shows the numbers that are not zero.
impl fmt::Debug for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().filter(|&(_, value)| value != 0)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cards_send_errors_are_counted_under_their_causes() {
        let zeros = || Statistics::zeros(0, Instant::ZERO);
        let (mut later, mut counters) = (zeros(), barewire_common::Counters::new());
        later.words[6..10].copy_from_slice(&[1, 2, 4, 8]);
        later.count_losses(&zeros(), |cause, frames| counters.add(cause, frames));
        let causes = [Counter::TxCollision, Counter::TxError, Counter::TxCarrierLost];
        assert_eq!(causes.map(|cause| counters[cause]), [3, 4, 8]);
    }
}
