//! Descriptors, the hash and the tally, as these chips lay them out.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_common::{Checksums, Counter, Error, MacAddress};
use barewire_conformance::frames::{addressed_to, inbound, outbound};
use barewire_conformance::packets::{End, Ip, Protocol, corrupted, packet};
use barewire_conformance::{Fault, Size};
use barewire_models::realtek::Mishap;
use barewire_models::realtek::Revision::*;
use barewire_models::{Frame, Width};

use crate::cards::{MAR, card, chip, every_chip, peek, tally};

const FS: u32 = 1 << 29;
const LS: u32 = 1 << 28;

#[test]
fn the_hash_has_one_bit_order_on_pci_and_the_other_on_pci_express() {
    for (revision, chip) in every_chip() {
        let mut rig = chip.rig();
        rig.nic.set_all_multicast(false).unwrap();
        rig.nic.join_multicast(MacAddress([1, 0, 0x5e, 0, 0, 1])).unwrap();
        let expected = if revision.is_express() { [0, 0x80] } else { [0x8000_0000, 0] };
        assert_eq!([MAR, MAR + 4].map(|at| peek(&rig, at, Width::Dword)), expected, "{revision}");
    }
}

#[test]
fn each_error_bit_in_each_slot_is_counted_under_its_cause() {
    const SUMMARY: u32 = 1 << 20;
    for (revision, shift) in [(Rtl8139CPlus, 0), (Rtl8169S, 1), (Rtl8168H, 1)] {
        let mut rig = chip(revision).setup().size(Size::Smallest).rig();
        let errors = [
            (SUMMARY | 1 << 18, Counter::RxCrcError),
            (SUMMARY | 1 << 19, Counter::RxRunt),
            (SUMMARY | 1 << 21, Counter::RxOversize),
            (SUMMARY, Counter::RxFrameError),
            (SUMMARY | 1 << 27, Counter::RxFrameError),
        ];
        // Only the 8139C+ has the last.
        for (bits, cause) in errors.into_iter().take(5 - shift) {
            for _ in 0..rig.rx_frames() {
                let before = rig.count(cause);
                rig.inject(Fault::Garbage(FS | LS | bits << shift | 104));
                assert!(!rig.hears(&inbound(0, 100)));
                assert_eq!(rig.count(cause), before + 1, "{cause:?} on {revision}");
                rig.assert_traffic_flows(2);
            }
        }
    }
}

#[test]
fn impossible_lengths_are_dropped_with_every_pair_of_first_and_last_bits() {
    for (revision, all_ones) in [(Rtl8139CPlus, 0x1fff), (Rtl8169Sc, 0x3fff), (Rtl8168G, 0x3fff)] {
        let mut rig = chip(revision).rig();
        for len in [0, 1, 2, 3, 4, 5, 17, 1537, all_ones] {
            for ends in [0, FS, LS, FS | LS] {
                rig.inject(Fault::Garbage(ends | len));
                assert!(!rig.hears(&inbound(0, 100)), "{len} bytes on {revision}");
                assert!(rig.hears(&inbound(1, 100)));
            }
        }
        assert_eq!(rig.losses(), [(Counter::RxOversize, 9), (Counter::RxBadDescriptor, 27)]);
    }
}

#[test]
fn a_chip_that_says_nothing_of_a_checksum_is_not_taken_to_have_verified_it() {
    let good = packet(End::Peer, Ip::V4, Protocol::Tcp, &[1; 46]);
    for (revision, chip) in every_chip() {
        let mut rig = chip.rig();
        for (frame, verdict) in
            [(good.clone(), Checksums::Good), (corrupted(&good), Checksums::Bad)]
        {
            rig.inject(Fault::Garbage(FS | LS | 104));
            rig.deliver(frame);
            assert_eq!(rig.nic.take().unwrap().checksums, verdict, "{revision}");
        }
    }
}

#[test]
fn the_8139_names_each_transmit_error() {
    let mut rig = chip(Rtl8139CPlus).rig();
    use Mishap::*;
    let errors = [Underrun, LateCollision, ExcessCollisions, LinkFailure];
    card(&rig, |card| card.faults.mishaps.extend(errors));
    (0..5).for_each(|n| assert!(rig.nic.send(&outbound(n, 100)).is_ok()));
    assert_eq!(rig.sent(), [outbound(4, 100)]);
    let counted =
        [(Counter::TxUnderrun, 1), (Counter::TxCollision, 2), (Counter::TxCarrierLost, 1)];
    assert_eq!(rig.losses(), counted);
}

#[test]
fn the_tally_reports_what_the_chip_counted() {
    for (revision, chip) in every_chip() {
        let mut rig = chip.rig();
        rig.assert_traffic_flows(5);
        (0..2).for_each(|_| rig.deliver(addressed_to([0xff; 6])));
        (0..3).for_each(|_| rig.deliver(addressed_to([1, 0, 0x5e, 0, 0, 1])));
        rig.send_frame(Frame::new(inbound(0, 60)).damaged());
        rig.inject(Fault::Underrun);
        rig.nic.send(&outbound(0, 60)).unwrap();
        rig.settle();
        card(&rig, |card| card.tally_mut().sent += 1 << 40);
        let it = tally(&mut rig).unwrap();
        let received = (it.rx_ok, it.rx_unicast, it.rx_broadcast, it.rx_multicast, it.rx_errors);
        assert_eq!(received, (10, 5, 2, 3, 1), "{revision}");
        assert_eq!((it.tx_ok, it.tx_errors, it.tx_underruns), (5 + (1 << 40), 1, 1), "{revision}");
    }
}

#[test]
fn the_tally_says_why_it_cannot_be_had() {
    for (revision, chip) in every_chip() {
        let mut rig = chip.rig();
        rig.inject(Fault::Stuck("the tally"));
        assert_eq!(tally(&mut rig), Err(Error::Timeout("the tally counters")), "{revision}");
        rig.assert_traffic_flows(2);
        rig.inject(Fault::Gone);
        assert_eq!(tally(&mut rig), Err(Error::Gone));
        rig.inject(Fault::Cured);
        rig.nic.stop().unwrap();
        assert_eq!(tally(&mut rig), Err(Error::Stopped));
    }
}

#[test]
fn missed_frames_are_counted_from_zero_and_past_the_tallys_16_bits() {
    let bench = chip(Rtl8168H).setup().bench();
    let miss = |bench: &_, frames| {
        card(bench, |card| {
            card.tally_mut().missed += frames;
            card.tally_mut().receive_errors += frames;
        });
    };
    miss(&bench, 65_000);
    let mut rig = bench.rig();
    assert_eq!(rig.losses(), []);
    miss(&rig, 200_000);
    rig.idle(Duration::from_secs(1));
    assert_eq!(rig.losses(), [(Counter::RxMissed, 200_000)]);
}

#[test]
fn garbage_that_looks_right_gets_no_part_of_a_packet_to_a_stack() {
    const GOOD_UDP: u32 = 2 << 17;
    let mut rig = chip(Rtl8169S).rig();
    rig.inject(Fault::Garbage(FS | LS | GOOD_UDP | 204));
    rig.deliver(packet(End::Peer, Ip::V4, Protocol::Udp, &[7; 1400]));
    assert!(rig.stack_received().is_empty());
    assert_eq!(rig.losses(), [(Counter::RxMalformed, 1)]);
}

#[test]
fn a_reset_behind_our_back_is_mended_and_counts_no_loss() {
    for (revision, chip) in every_chip() {
        let mut rig = chip.setup().size(Size::Smallest).rig();
        (0..200).for_each(|n| rig.send(inbound(n, 1514)));
        rig.settle();
        rig.received();
        rig.idle(Duration::from_secs(2));
        let (losses, restarts) = (rig.losses(), rig.count(Counter::Restarts));
        rig.registers().write8(0x37, 0x10);
        rig.idle(Duration::from_secs(2));
        assert_eq!(rig.count(Counter::Restarts), restarts + 1, "{revision}");
        assert_eq!(rig.losses(), losses, "{revision}");
        rig.assert_traffic_flows(3);
    }
}
