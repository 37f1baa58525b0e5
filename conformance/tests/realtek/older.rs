//! What only the older 8139 has: a ring of bytes, and four slots.

use std::time::Duration;

use barewire_common::platform::PciId;
use barewire_common::{Config, Counter, Error};
use barewire_conformance::chips::realtek::{CPlus, Older};
use barewire_conformance::frames::{PEERS, addressed_to, inbound, outbound};
use barewire_conformance::{Chip, Fault, Rig, Size};
use barewire_models::Width;
use barewire_models::realtek::Revision::*;
use barewire_models::realtek::{Assumptions, Errata, Mishap, Realtek};
use rtl8139cp::{has_descriptors, older};

use crate::cards::{TCR, card, chip, chip_of, peek};

const CAPR: usize = 0x38;
const CBR: usize = 0x3a;
const TIMER_INT: usize = 0x54;
/// Rings of 8, 32 and 64 KiB. Only the second lets frames run past its end.
const SIZES: [(Size, usize); 3] =
    [(Size::Smallest, 8192), (Size::Usual, 32768), (Size::Jumbo, 65536)];
const TICKS: Duration = Duration::from_millis(450);
const GOOD: u32 = 0x4001;

/// A card of each kind that the sources allow.
fn every_behaviour() -> impl Iterator<Item = Chip> {
    [Assumptions::empty(), Assumptions::RECEIVER_KEEPS_POSITION, Assumptions::CONFIG_WRITE_REWINDS]
        .into_iter()
        .map(|it| chip_of(Realtek::builder(Rtl8139C).assume(it, true)))
}

/// Moves a fresh ring's position on to `offset`.
fn advance_ring(rig: &mut Rig, offset: usize) {
    let mut left = offset;
    while left > 0 {
        let stride = if left > 1500 { 1024 } else { left };
        assert!(rig.hears(&inbound(left, stride - 8)));
        left -= stride;
    }
}

#[test]
fn a_card_is_picked_by_its_id_and_revision() {
    let realtek = PciId::new(0x10ec, 0x8139);
    assert_eq!(
        [0x10, 0x1f, 0x20, 0x21].map(|it| has_descriptors(realtek, it)),
        [false, false, true, true]
    );
    assert!(has_descriptors(PciId::new(0x0357, 0x000a), 0));
    assert!(!has_descriptors(PciId::new(0x1186, 0x1300), 0x20));
    assert!(rtl8139cp::PCI_IDS.iter().all(|id| older::PCI_IDS.contains(id)));
}

#[test]
fn every_older_chip_is_named_and_moves_frames() {
    for (xid, model, name) in [
        (0x400, Rtl8139A, "RTL8139"),
        (0x600, Rtl8139A, "RTL8139K"),
        (0x700, Rtl8139A, "RTL8139A"),
        (0x708, Rtl8139A, "RTL8139AG"),
        (0x780, Rtl8139C, "RTL8139B"),
        (0x7c0, Rtl8139C, "RTL8130"),
        (0x740, Rtl8139C, "RTL8139C"),
        (0x788, Rtl8139C, "RTL8100"),
        (0x744, Rtl8139D, "RTL8139D/8100B"),
        (0x74c, Rtl8139C, "RTL8101"),
    ] {
        let mut rig = chip_of(Realtek::builder(model).xid(xid)).setup().size(Size::Smallest).rig();
        assert_eq!(rig.nic.chip(), name);
        rig.assert_traffic_flows(5);
    }
}

#[test]
fn each_driver_refuses_the_wrong_chip_untouched() {
    let refusal = |chip: Chip| crate::identity::refused_untouched(&chip.setup().bench());
    let error = refusal(Chip::new(CPlus(Realtek::builder(Rtl8139D))));
    assert!(matches!(error, Error::RefusedChip(why) if why.contains("rtl8139cp::older")));
    let error = refusal(Chip::new(Older(Realtek::builder(Rtl8139D).xid(0x4c0))));
    assert_eq!(error, Error::UnknownChip(0x4c0));
}

#[test]
fn a_frame_arrives_whole_wherever_the_rings_end_falls_in_it() {
    for (size, ring) in SIZES {
        let mut rig = chip(Rtl8139D).setup().size(size).config(Config::new().with_mtu(1770)).rig();
        // In the FCS, in the payload, behind the header, and before it.
        for before_end in [1792, 1788, 1784, 1000, 16, 8, 4, 0] {
            rig.nic.restart().unwrap();
            advance_ring(&mut rig, ring - before_end);
            let frames = [inbound(1, 1784), inbound(2, 61)];
            frames.iter().for_each(|frame| rig.deliver(frame.clone()));
            assert!(rig.received() == frames, "{before_end} bytes before the end of {ring}");
        }
        assert_eq!(rig.losses(), []);
    }
}

#[test]
fn only_a_frame_that_the_chip_split_is_copied() {
    for (size, ring) in SIZES {
        let mut rig = chip(Rtl8139D).setup().size(size).coherent().rig();
        let (frames, mut copied) = (3 * ring / 1008 + 1, 0);
        for n in 0..frames {
            rig.take_frame_writes();
            rig.deliver(inbound(n, 1000));
            let start = rig.nic.take().unwrap().address;
            let writes = rig.take_frame_writes();
            assert_eq!(writes[0].start, start);
            copied += usize::from(!writes.iter().any(|it| it.contains(&(start + 999))));
        }
        assert_eq!(copied, if size == Size::Usual { 0 } else { 3 }, "in {ring} bytes");
    }
}

/// The allocator checks the bytes on both sides of the ring.
#[test]
fn a_jumbo_frame_at_the_rings_end_stays_in_our_memory() {
    let chip = chip_of(Realtek::builder(Rtl8139D).without_errata(Errata::LONG_FRAME_HANGS));
    for (size, ring) in SIZES {
        let mut rig = chip.setup().size(size).rig();
        advance_ring(&mut rig, ring - 4);
        assert!(!rig.hears(&inbound(0, (ring - 32).min(32_000))));
        rig.assert_traffic_flows(3);
        assert_eq!(rig.losses(), [(Counter::RxOversize, 1)]);
    }
}

#[test]
fn a_frame_longer_than_the_ring_stalls_it_for_a_tick_or_two() {
    let mut rig = chip(Rtl8139D).setup().size(Size::Smallest).rig();
    assert!(!rig.hears(&inbound(0, 9000)));
    rig.idle(TICKS);
    rig.assert_traffic_flows(3);
    assert_eq!(rig.losses(), [(Counter::RxMissed, 1)]);
}

#[test]
fn a_burst_costs_one_read_and_a_write_for_each_sixteenth_of_the_ring() {
    let mut rig = chip(Rtl8139D).rig();
    (0..128).for_each(|n| rig.deliver(inbound(n, 120)));
    rig.take_counts();
    assert_eq!(rig.received().len(), 128);
    let counts = rig.take_counts();
    assert_eq!((counts.reads_at, counts.writes_at), ([(CBR, 1)].into(), [(CAPR, 8)].into()));
}

#[test]
fn old_headers_cost_no_read_when_frames_fall_in_the_same_places() {
    let mut rig = chip(Rtl8139D).setup().size(Size::Smallest).rig();
    rig.take_counts();
    (0..40).for_each(|n| assert!(rig.hears(&inbound(n, 1016))));
    assert_eq!(rig.take_counts().register_reads, 40);
}

#[test]
fn equal_frames_in_fours_cost_a_write_and_its_flush_each_and_one_read() {
    let mut rig = chip(Rtl8139D).rig();
    for round in 0..3 {
        rig.take_counts();
        (0..4).for_each(|n| assert!(rig.nic.send(&outbound(n, 1514)).is_ok()));
        assert_eq!(rig.sent().len(), 4);
        let counts = rig.take_counts();
        let expected = if round == 0 { (4, 8) } else { (5, 4) };
        assert_eq!((counts.register_reads, counts.register_writes), expected);
    }
}

#[test]
fn a_corrupt_header_restarts_reception_and_nothing_else() {
    // No status, too short, longer than what has come, longer than any ring, and all ones.
    let headers = [104 << 16, 7 << 16 | GOOD, 1500 << 16 | GOOD, 0xffec << 16 | GOOD, u32::MAX];
    for (chip, (size, ring)) in
        every_behaviour().flat_map(|it| SIZES.map(|size| (it.clone(), size)))
    {
        let mut rig = chip.setup().size(size).rig();
        advance_ring(&mut rig, ring - 112);
        for header in headers {
            rig.deliver(inbound(0, 100));
            rig.inject(Fault::Garbage(header));
            (1..3).for_each(|n| rig.deliver(inbound(n, 100)));
            let queued = rig.fill_transmit_ring(1514);
            assert_eq!(rig.received(), [inbound(0, 100)], "with {header:#x}");
            assert!(rig.sent() == queued);
            rig.assert_traffic_flows(3);
            assert!(!rig.hears(&addressed_to(PEERS)));
        }
        assert_eq!(rig.losses(), [(Counter::RxBadDescriptor, headers.len() as u64)]);
        assert_eq!(rig.count(Counter::Restarts), 0);
    }
}

#[test]
fn housekeeping_finds_a_blank_header_and_a_copy_that_never_ends() {
    for header in [0, 0xfff0 << 16] {
        let mut rig = chip(Rtl8139D).rig();
        rig.inject(Fault::Garbage(header));
        assert!(!rig.hears(&inbound(0, 100)));
        assert_eq!(rig.losses(), []);
        rig.idle(TICKS);
        assert!(!rig.nic.arm_interrupts(), "the restart is work");
        rig.nic.disarm_interrupts();
        assert!(rig.nic.take().is_none());
        rig.assert_traffic_flows(3);
        assert_eq!(rig.losses(), [(Counter::RxBadDescriptor, 1)]);
    }
}

#[test]
fn a_frame_is_not_offered_while_it_is_being_copied() {
    let mut timing = barewire_models::realtek::Timing::default();
    timing.receive = Duration::from_micros(50);
    let mut rig = chip_of(Realtek::builder(Rtl8139D).timing(timing)).rig();
    rig.send(inbound(0, 1001));
    let registers = rig.registers();
    let has_begun = || barewire_common::platform::Registers::read16(&registers, CBR) != 0;
    assert!(rig.advance_until(TICKS, has_begun));
    assert!(rig.nic.take().is_none());
    assert_eq!((rig.received(), rig.losses()), (vec![inbound(0, 1001)], vec![]));
}

#[test]
fn an_overflow_of_short_frames_ends_without_housekeeping() {
    for (size, ring) in SIZES {
        let mut rig = chip(Rtl8139D).setup().size(size).coherent().rig();
        let offered = ring as u64 / 68 + 100;
        for round in 1..=2 {
            (0..offered).for_each(|_| rig.send(inbound(0, 60)));
            assert!(rig.received().len() >= ring / 68 - 1);
            assert!(rig.hears(&inbound(1, 1514)));
            let missed = rig.count(Counter::RxMissed);
            assert!(missed > 0);
            assert_eq!(missed + rig.count(Counter::RxFrames), round * (offered + 1));
        }
    }
}

#[test]
fn only_promiscuous_mode_costs_the_unread_frames() {
    for chip in every_behaviour() {
        let mut rig = chip.rig();
        advance_ring(&mut rig, 3000);
        (0..100).for_each(|n| rig.deliver(inbound(n, 60)));
        rig.nic.set_all_multicast(false).unwrap();
        assert_eq!(rig.nic.take().unwrap().bytes, inbound(0, 60));
        rig.nic.waste_tokens(rig.bench.instant());
        rig.nic.set_promiscuous(true).unwrap();
        assert!(rig.hears(&addressed_to(PEERS)));
        assert_eq!(rig.losses(), [(Counter::RxAbandoned, 99)]);
    }
}

#[test]
fn a_stop_counts_more_short_frames_than_the_ring_claims_to_hold() {
    let mut rig = chip(Rtl8139D).rig();
    (0..300).for_each(|n| rig.deliver(inbound(n, 60)));
    rig.nic.stop().unwrap();
    assert_eq!(rig.losses(), [(Counter::RxAbandoned, 300)]);
}

#[test]
fn each_kind_of_abort_wakes_a_sleeper_and_restarts_the_chip() {
    for (error, cause) in [
        (Mishap::ExcessCollisions, Counter::TxCollision),
        (Mishap::LateCollision, Counter::TxCollision),
        (Mishap::LinkFailure, Counter::TxCarrierLost),
    ] {
        let mut rig = chip(Rtl8139D).rig();
        let config = peek(&rig, TCR, Width::Dword) & 0x0307_0fff;
        card(&rig, |card| card.faults.mishaps.push_back(error));
        rig.service();
        assert!(rig.nic.arm_interrupts());
        (0..2).for_each(|n| assert!(rig.nic.send(&outbound(n, 200)).is_ok()));
        rig.settle();
        assert!(rig.interrupt() && rig.nic.disarm_interrupts());
        rig.service();
        assert_eq!(rig.count(Counter::Restarts), 1);
        assert_eq!([cause, Counter::TxAbandoned].map(|it| rig.count(it)), [1, 1]);
        assert!(rig.sent().is_empty());
        rig.assert_traffic_flows(10);
        assert_eq!(peek(&rig, TCR, Width::Dword) & 0x0307_0fff, config);
    }
}

#[test]
fn housekeeping_finds_an_abort_while_frames_keep_arriving() {
    let mut rig = chip(Rtl8139D).rig();
    rig.service();
    card(&rig, |card| card.faults.mishaps.push_back(Mishap::LateCollision));
    rig.nic.send(&outbound(0, 200)).unwrap();
    assert!(rig.hears(&inbound(0, 60)));
    rig.advance(Duration::from_millis(100));
    rig.service();
    assert_eq!(rig.count(Counter::Restarts), 1);
}

#[test]
fn a_refused_frame_wakes_a_sleeper_although_the_ring_is_not_full() {
    let mut rig = chip(Rtl8139D).setup().size(Size::Smallest).rig();
    rig.service();
    assert!(rig.nic.arm_interrupts());
    rig.deliver(inbound(0, 9000));
    assert!(rig.interrupt() && rig.nic.disarm_interrupts());
    assert!(rig.hears(&inbound(1, 60)));
}

#[test]
fn short_frames_set_the_moderation_and_the_send_window() {
    let mut rig = chip(Rtl8139D).rig();
    let limits = rig.nic.limits();
    assert_eq!((limits.rx_frames, limits.rx_short_frames), (20, 32768 / 68));
    assert_eq!(peek(&rig, TIMER_INT, Width::Dword), 200 * 33);
    let nic = rig.driver::<older::Nic<barewire_conformance::Platform>>();
    assert_eq!(barewire_common::Driver::send_window(nic), 451 * 1460 * 3 / 2);
}

#[test]
fn each_underrun_makes_sending_start_later_up_to_a_whole_frame() {
    use barewire_common::platform::Registers;
    let mut rig = chip(Rtl8139D).rig();
    for n in 0..30 {
        rig.inject(Fault::Underrun);
        rig.nic.send(&outbound(n, 1514)).unwrap();
        rig.settle();
        let threshold = 32 * (rig.registers().read32(0x10 + 4 * (n % 4)) >> 16 & 0x3f);
        assert_eq!(threshold as usize, (256 + 64 * n).min(1792));
        assert!(rig.nic.is_idle());
    }
}
