//! Each rule at its edge, on snapshots that no model could be steered to so exactly.

extern crate std;

use std::string::ToString;
use std::vec::Vec;

use barewire_common::internal::new_link;
use barewire_common::{Duplex, Instant, Speed};

use super::Remedy::*;
use super::{Bottleneck, Circumstances, Diagnosis, Remedy};
use crate::Statistic::{self, *};
use crate::{Burst, Coalescing, Slot, Statistics, Tuning};

/// 95% of what a gigabit link carries in a millisecond.
const FULL: u32 = 118_750;

type Rises<'a> = &'a [(Statistic, u32)];

/// A millisecond on the best of machines, unless `change` makes it another.
fn diagnose(rises: Rises<'_>, change: impl FnOnce(&mut Circumstances)) -> Diagnosis {
    let mut earlier = Statistics::zeros(0, Instant::ZERO);
    let mut later = Statistics::zeros(0, Instant::from_millis(1));
    for &(statistic, rise) in rises {
        later.words[statistic as usize + usize::from(statistic.name().contains("HC"))] = rise;
    }
    earlier.words[SendBDs as usize] = later.words[SendBDs as usize];
    earlier.circumstances.backlog = 1000;
    later.circumstances = Circumstances {
        slot: Slot { wide: true, fast: true },
        link: Some(new_link(Speed::Mbps1000, Duplex::Full, false)),
        jumbo: true,
        tuning: Tuning::new(),
        backlog: 1000,
    };
    change(&mut later.circumstances);
    Diagnosis::between(&earlier, &later)
}

fn remedies(rises: Rises<'_>, change: impl FnOnce(&mut Circumstances)) -> Vec<Remedy> {
    diagnose(rises, change).remedies().collect()
}

#[test]
fn each_counter_points_at_its_limit() {
    let cases: [(Rises<'_>, Bottleneck, &str); 15] = [
        (&[(HCInOctets, FULL - 1)], Bottleneck::Nothing, "kept up"),
        (&[(HCInOctets, FULL - 20), (HCInUcastPkts, 1)], Bottleneck::Wire, "was full"),
        (&[(HCOutOctets, FULL)], Bottleneck::Wire, "was full"),
        (&[(DmaWriteRingFull, 1)], Bottleneck::Bus, "write them"),
        (&[(MacRxDropSpace, 1)], Bottleneck::Bus, "write them"),
        (&[(HCInOctets, FULL), (DmaWrOverrun, 1)], Bottleneck::Wire, "was full"),
        (&[(HCInOctets, FULL), (InDiscards, 1)], Bottleneck::Bus, "write them"),
        (&[(NoMoreRxBDs, 1)], Bottleneck::HostBuffers, "no buffer"),
        (&[(MacRxFlowControl, 1)], Bottleneck::Wire, "pause frames"),
        (&[(DmaReadRingFull, 3), (TxMacDescrRingFull, 2)], Bottleneck::Bus, "read them"),
        (&[(DmaReadRingFull, 2), (TxMacDescrRingFull, 2)], Bottleneck::Wire, "for the wire"),
        (&[(SendBDs, 4), (HCOutOctets, 1)], Bottleneck::Bus, "read them"),
        (&[(SendBDs, 3), (HCOutOctets, 1)], Bottleneck::Nothing, "kept up"),
        (&[(SendBDs, 4)], Bottleneck::Nothing, "kept up"),
        (
            &[(SendBDs, 4), (HCOutOctets, 1), (TxMacDescrRingFull, 1)],
            Bottleneck::Wire,
            "for the wire",
        ),
    ];
    for (rises, limit, words) in cases {
        let found = diagnose(rises, |_| ());
        assert!(found.limit == limit && found.finding.contains(words), "{rises:?}: {found}");
    }
    assert_eq!(diagnose(&[(HCInOctets, FULL)], |it| it.link = None), Diagnosis::NOTHING);
}

#[test]
fn a_late_host_explains_four_full_queues_for_each_frame_of_its_backlog() {
    for (no_buffer, queued, limit) in
        [(2, 41, Bottleneck::HostBuffers), (2, 42, Bottleneck::Bus), (0, 1, Bottleneck::Bus)]
    {
        let rises = [(NoMoreRxBDs, no_buffer), (DmaWriteRingFull, queued)];
        assert_eq!(diagnose(&rises, |it| it.backlog += 10).limit, limit);
    }
}

#[test]
fn a_remedy_is_given_only_where_it_is_not_already_so() {
    let (tuning, slow_bus) = (Tuning::new(), [(DmaWriteRingFull, 1)]);
    let reports = |frames, micros| tuning.with_rx_coalescing(Some(Coalescing::new(frames, micros)));
    for (tuning, remedy) in [
        (tuning, None),
        (tuning.with_write_burst(Burst::Bytes1024), Some(LongerBursts)),
        (tuning.with_latency_timer(Some(63)), Some(LongerBursts)),
        (tuning.with_latency_timer(Some(64)), None),
        (tuning.with_one_dma(true), Some(BothDmaChannels)),
        (tuning.with_rx_checksums(false), Some(ReceiveChecksums)),
        (reports(3, 20), Some(FewerReports)),
        (reports(4, 19), Some(FewerReports)),
        (reports(4, 20), None),
    ] {
        let expected = Vec::from_iter(remedy.into_iter().chain([QuieterBus]));
        assert_eq!(remedies(&slow_bus, |it| it.tuning = tuning), expected, "{tuning:?}");
    }
    assert_eq!(remedies(&slow_bus, |it| it.slot.fast = false), [FasterSlot]);
    for wire in [[(HCOutOctets, FULL)], [(TxMacDescrRingFull, 1)]] {
        let slow = Some(new_link(Speed::Mbps100, Duplex::Full, false));
        assert_eq!(remedies(&wire, |it| it.link = slow), [FasterLink]);
        assert_eq!(remedies(&wire, |it| it.jumbo = false), [JumboFrames]);
    }
}

#[test]
fn a_diagnosis_reads_as_its_finding_its_losses_and_its_remedies() {
    let found = diagnose(&[(NoMoreRxBDs, 1), (InDiscards, 7)], |_| ());
    let parts = [found.finding, "Frames lost: 7.", MoreBuffers.text(), Pause.text()];
    assert_eq!(found.to_string(), parts.join(" "));
}
