//! Buffers, descriptors and the filter.

use barewire_models::Frame;
use barewire_models::sonic::{Assumptions, Damage, Garbage, Junk};

use crate::script::*;
use crate::{MODES, Rig};

#[test]
fn a_finished_descriptor_has_these_bytes() {
    let expected = [
        "4120 4000 e0ff 4000 0000 0e04 0000",
        "2041 0040 ffe0 0040 0000 040e 0000",
        "4120ffff 4000ffff e0ffffff 4000ffff 0000ffff 1c04adde 0000ffff",
        "ffff2041 ffff0040 ffffffe0 ffff0040 ffff0000 dead041c ffff0000",
    ];
    for (mode, expected) in MODES.into_iter().zip(expected) {
        let rig = Rig::cold(mode, |card| card.junk(Junk::Ones));
        rig.start(SINGLE);
        rig.arrive(&frame(US, 60));
        let bytes = rig.load(RDA, 7 * mode.0 as usize);
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, expected.replace(' ', ""));
        let fcs = crc32fast::hash(&frame(US, 60)).to_le_bytes();
        assert_eq!(rig.load(buffer(0), 65), [&frame(US, 60)[..], &fcs, &[BLANK]].concat());
    }
}

#[test]
fn upper_halves_hold_the_chosen_junk() {
    let upper = |junk| {
        let rig = Rig::up_with(SINGLE, |card| card.junk(junk));
        rig.arrive(&frame(US, 60));
        rig.load(RDA + 4, 2)
    };
    assert_eq!([Junk::Zeros, Junk::Copy].map(upper), [[0, 0], [0, 64]]);
    assert_ne!(upper(Junk::Noise), [0, 0]);
}

#[test]
fn packed_frames_follow_each_other_on_whole_slots() {
    for rig in Rig::in_every_mode(PACKED) {
        let lengths = [60, 61, 1514, 1514, 60];
        lengths.iter().for_each(|&length| rig.arrive(&frame(US, length)));
        let third = if rig.slot == 4 { 132 } else { 130 };
        assert_eq!([0, 1, 2].map(|n| rig.address(n) - buffer(0)), [0, 64, third]);
        assert_eq!(
            rig.load(buffer(0) + 129, third as usize - 129),
            [0xff; 3][..third as usize - 129]
        );
        assert_eq!(rig.address(4), buffer(1));
        for (n, length) in (0..).zip(lengths) {
            assert_eq!(rig.received(n), frame(US, length));
            assert_eq!(rig.field(rig.rda(n), 0) & 0x40 != 0, n == 3, "LPKT of {n}");
            assert_eq!(rig.field(rig.rda(n), 4), [0, 1, 2, 3, 0x100][n as usize]);
        }
    }
}

#[test]
fn a_frame_is_cut_off_exactly_when_it_does_not_fit() {
    for rig in Rig::in_every_mode(SINGLE) {
        for (n, length) in (0..).zip(1512..1530) {
            rig.arrive(&frame(US, length));
            assert_eq!(rig.events(), if length > 1520 { RBAE } else { PKTRX }, "{length}");
            assert_eq!(rig.load(buffer(n) + 1524, 4), [BLANK; 4]);
            rig.supply(n + 6, 762);
        }
        rig.arrive(&frame(US, 100));
        assert_eq!((rig.received(9), rig.address(9)), (frame(US, 100), buffer(18)));
        assert_eq!((rig.read(MPT), rig.card(|card| card.activity().cut_off)), (0, 9));
    }
}

#[test]
fn every_length_up_to_1600_is_stored_whole_or_cut_off() {
    for lengths in Vec::from_iter(60..=1600).chunks(SINGLE.descriptors as usize - 1) {
        for rig in Rig::in_every_mode(SINGLE) {
            for (n, &length) in (0..).zip(lengths) {
                rig.arrive(&frame(US, length));
                assert_eq!(rig.events() & (RBAE | PKTRX), if length > 1520 { RBAE } else { PKTRX });
                assert!(length > 1520 || rig.received(n) == frame(US, length), "{length}");
                assert_eq!(rig.load(buffer(n) + 1524, 4), [BLANK; 4]);
                rig.supply(n + 6, 762);
            }
        }
    }
}

#[test]
fn rbe_warns_one_buffer_early_and_clearing_it_resumes() {
    for rig in Rig::in_every_mode(Plan { buffers: 3, ..SINGLE }) {
        let events = [60, 61, 62, 63].map(|length| {
            rig.arrive(&frame(US, length));
            rig.events()
        });
        assert_eq!(events, [PKTRX, PKTRX | RBE, PKTRX | RBE, RBE]);
        (3..5).for_each(|n| rig.supply(n, 762));
        assert!(!rig.hears(US), "RBE is still set");
        rig.write(ISR, RBE);
        rig.arrive(&frame(US, 64));
        assert_eq!((rig.received(3), rig.address(3), rig.read(MPT)), (frame(US, 64), buffer(3), 2));
    }
}

#[test]
fn equal_pointers_at_the_start_mean_a_full_ring() {
    let rig = Rig::up(Plan { buffers: RESOURCES, ..SINGLE });
    assert_eq!((0..10).filter(|_| rig.hears(US)).count(), 8);
}

#[test]
fn the_last_descriptor_is_held_until_a_further_frame() {
    for rig in Rig::in_every_mode(Plan { descriptors: 2, ..SINGLE }) {
        assert!(rig.hears(US));
        rig.arrive(&frame(US, 61));
        assert_eq!((rig.events(), rig.is_released(1)), (RDE, false));
        assert!(!rig.hears(US));
        rig.recycle(0, 2);
        rig.finish();
        assert!(!rig.is_released(1));
        rig.arrive(&frame(US, 62));
        assert_eq!((rig.events(), rig.received(1)), (PKTRX | RDE, frame(US, 61)));
        assert_eq!((rig.address(0), rig.read(MPT)), (buffer(2), 1));
    }
}

#[test]
fn the_filter_takes_what_rcr_and_the_cam_name() {
    let cases = [
        (0, 0, [true, false, false, false]),
        (BRD, 0, [true, false, false, true]),
        (AMC, 0, [true, false, true, true]),
        (PRO, 0, [true, true, false, false]),
        (0, 1, [false, true, true, true]),
    ];
    for (rcr, dcr2, expected) in cases {
        let rig = Rig::up(Plan { dcr2, ..SINGLE });
        rig.write(RCR, rcr);
        assert_eq!([US, OTHER, GROUP, EVERYONE].map(|to| rig.hears(to)), expected, "{rcr:#x}");
    }
}

#[test]
fn bad_frames_are_undone_unless_they_are_asked_for() {
    let offer = |rig: &Rig| {
        rig.card(|card| card.faults.damage.extend([Damage::Alignment, Damage::Crc]));
        (0..2).for_each(|_| rig.arrive(&frame(US, 60)));
        rig.harness.send_frame(Frame::new(frame(US, 60)).damaged());
        rig.harness.send_frame(Frame::new(frame(OTHER, 60)).damaged());
        rig.arrive(&frame(US, 59));
    };
    let rig = Rig::up(SINGLE);
    offer(&rig);
    assert_eq!((rig.events(), [CRCT, FAET, MPT].map(|it| rig.read(it))), (0, [2, 1, 0]));
    rig.write(RCR, 0x8000 | RNT);
    offer(&rig);
    assert_eq!([0, 1, 2, 3].map(|n| rig.field(rig.rda(n), 0) & 0xf), [4, 8, 8, 1]);
    assert_eq!((rig.address(0), rig.received(3)), (buffer(0), frame(US, 59)));
}

#[test]
fn a_tally_stores_the_complement_and_says_when_it_wraps() {
    let rig = Rig::up(SINGLE);
    rig.write(MPT, 1);
    rig.command(RXDIS);
    rig.arrive(&frame(US, 60));
    assert_eq!((rig.read(MPT), rig.read(MPT), rig.events()), (0xffff, 0xffff, 0));
    rig.arrive(&frame(US, 60));
    assert_eq!((rig.read(MPT), rig.events()), (0, 2));
    rig.command(RST);
    rig.arrive(&frame(US, 60));
    assert_eq!(rig.read(MPT), 0);
}

#[test]
fn garbage_replaces_the_fields_that_it_names() {
    let rig = Rig::up(SINGLE);
    let garbage = [
        Garbage::default().count(0),
        Garbage::default().status(7).address(0x1234_5678),
        Garbage::from_bits(0x8001_fff3),
    ];
    rig.card(|card| card.faults.garbage.extend(garbage));
    (0..4).for_each(|_| rig.arrive(&frame(US, 60)));
    let seen = [0, 1, 2, 3].map(|n| ([0, 1].map(|it| rig.field(rig.rda(n), it)), rig.address(n)));
    let expected = [
        ([0x2041, 0], buffer(0)),
        ([7, 64], 0x1234_5678),
        ([0x8001, 0xfff3], 0x8001_fff3),
        ([0x2041, 64], buffer(3)),
    ];
    assert_eq!(seen, expected);
}

/// Shows that `assumption` decides what `observe` sees.
#[track_caller]
fn decides(assumption: Assumptions, plan: Plan, observe: impl Fn(&Rig) -> bool) {
    let seen = Rig::either_way(plan, assumption).map(|rig| observe(&rig));
    assert_eq!(seen, [false, true], "{assumption:?}");
}

#[test]
fn disputed_behaviour_goes_either_way() {
    let one = Plan { descriptors: 2, ..SINGLE };
    decides(Assumptions::HELD_FRAME_SIGNALS_LATE, one, |rig| rig.hears(US) && !rig.hears(US));
    decides(Assumptions::PRO_TAKES_EVERYTHING, SINGLE, |rig| {
        rig.write(RCR, PRO);
        rig.hears(GROUP)
    });
    decides(Assumptions::CLASS_BITS_FOLLOW_FILTER, SINGLE, |rig| {
        rig.write(RCR, AMC);
        rig.hears(EVERYONE) && rig.field(RDA, 0) & 0x180 == 0x100
    });
    decides(Assumptions::BUFFER_ENDS_AT_EOBC, Plan { words: 792, ..SINGLE }, |rig| {
        rig.hears(US) && rig.field(RDA, 0) & 0x40 != 0
    });
    decides(Assumptions::RBAE_STOPS_RECEIVER, SINGLE, |rig| {
        rig.arrive(&frame(US, 1600));
        !rig.hears(US)
    });
    decides(Assumptions::OVERRUN_SKIPS_BUFFER, SINGLE, |rig| {
        rig.card(|card| card.faults.damage.push_back(Damage::Overrun));
        !rig.hears(US) && rig.hears(US) && rig.address(0) == buffer(1)
    });
    decides(Assumptions::CLEARING_RBE_SKIPS_BUFFER, Plan { buffers: 1, ..SINGLE }, |rig| {
        (1..3).for_each(|n| rig.supply(n, 762));
        rig.write(ISR, RBE);
        rig.hears(US) && rig.address(0) == buffer(1)
    });
    decides(Assumptions::RESET_KEEPS_RXEN, SINGLE, |rig| {
        rig.command(RST);
        assert!(!rig.hears(US));
        rig.command(0);
        rig.hears(US)
    });
}
