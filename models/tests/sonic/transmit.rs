//! The transmit list, aborts and loopback.

use std::time::Duration;

use barewire_models::Rule;
use barewire_models::sonic::{Assumptions, Mishap};

use crate::Rig;
use crate::script::*;

fn frames(count: usize) -> Vec<Vec<u8>> {
    (0..count).map(|n| frame(OTHER, 60 + n)).collect()
}

fn queue(rig: &Rig, frames: &[Vec<u8>]) {
    (0..).zip(frames).for_each(|(n, frame)| rig.append(n, 0, &[frame]));
}

#[test]
fn fragments_are_joined_and_nothing_is_padded() {
    for rig in Rig::in_every_mode(SINGLE) {
        let long = frame(OTHER, 1514);
        rig.append(0, 0, &[&long[..1], &long[1..700], &long[700..]]);
        assert_eq!(rig.transmit(1, &frame(OTHER, 20)), 1);
        assert_eq!(rig.sent(), [long, frame(OTHER, 20)]);
        assert_eq!((rig.events(), rig.read(CTDA)), (TXDN, tda(2) as u16 | 1));
        assert_eq!(rig.harness.take_counts().doorbells, 1);
    }
}

#[test]
fn an_append_at_any_moment_leaves_once_but_only_txp_makes_sure() {
    let (frames, mut stranded, mut in_the_window) = (frames(2), 0, 0);
    for rig in Rig::in_every_mode(SINGLE) {
        for nanos in (55_000..68_000).step_by(250) {
            for doorbell in [true, false] {
                rig.write(CTDA, TDA as u16);
                rig.append(0, 0, &[&frames[0]]);
                rig.write(CR, TXP);
                rig.pass(Duration::from_nanos(nanos));
                let running = rig.card(|card| card.peek(CR)) & TXP != 0;
                in_the_window += u32::from(running && rig.field(TDA, 0) != 0);
                rig.append(1, 0, &[&frames[1]]);
                rig.command(if doorbell { TXP } else { 0 });
                assert_eq!(rig.sent(), frames[..if doorbell || running { 2 } else { 1 }]);
                stranded += u32::from(!doorbell && !running);
                rig.pass(Duration::from_micros(20));
            }
        }
    }
    assert!(stranded > 0 && in_the_window > 0, "{stranded} {in_the_window}");
}

#[test]
fn an_abort_stops_the_list_on_the_failed_descriptor() {
    let aborts = [
        (Mishap::ExcessCollisions, 0x8040),
        (Mishap::ExcessDeferral, 0x0400),
        (Mishap::Underrun, 0x0004),
        (Mishap::SizeMismatch, 0x0002),
    ];
    for (rig, (mishap, status)) in Rig::in_every_mode(SINGLE).zip(aborts) {
        rig.card(|card| card.faults.mishaps.extend([Mishap::None, mishap]));
        queue(&rig, &frames(3));
        rig.write(CR, TXP);
        rig.pass(Duration::from_millis(5));
        assert_eq!([0, 1, 2].map(|n| rig.field(tda(n), 0)), [1, status, 0]);
        assert_eq!((rig.events(), rig.read(CTDA), rig.read(CR) & TXP), (TXER, tda(1) as u16, 0));
        rig.write(CTDA, tda(2) as u16);
        rig.command(TXP);
        assert_eq!(rig.sent(), [frame(OTHER, 60), frame(OTHER, 62)]);
    }
}

#[test]
fn txp_alone_resends_the_failed_descriptor() {
    let [plain, with_txdn] = Rig::either_way(SINGLE, Assumptions::ABORT_RAISES_TXDN);
    for (rig, events) in [(plain, TXER), (with_txdn, TXER | TXDN)] {
        rig.card(|card| card.faults.mishaps.push_back(Mishap::Underrun));
        rig.transmit(0, &frame(OTHER, 60));
        assert_eq!((rig.events(), rig.sent().len()), (events, 0));
        rig.command(TXP);
        assert_eq!(rig.sent(), frames(1));
        rig.broke(&[Rule::StaleDescriptor]);
    }
}

#[test]
fn lesser_mishaps_only_show_in_the_status() {
    let mishaps =
        [Mishap::Deferred, Mishap::Collisions(3), Mishap::LateCollision, Mishap::CarrierLost];
    let statuses = Rig::either_way(SINGLE, Assumptions::COLLISIONS_AT_BIT_12).map(|rig| {
        rig.card(|card| card.faults.mishaps.extend(mishaps));
        [0, 1, 2, 3].map(|n| rig.transmit(n, &frame(OTHER, 60)))
    });
    assert_eq!(statuses, [[0x201, 0x1801, 0x821, 0x81], [0x201, 0x3001, 0x1021, 0x81]]);

    let rig = Rig::up(SINGLE);
    rig.card(|card| card.faults.mishaps.push_back(Mishap::ExcessDeferral));
    rig.card(|card| card.faults.no_heartbeat = true);
    rig.append(0, 0x1000, &[&frame(OTHER, 60)]);
    rig.write(CR, TXP);
    rig.pass(Duration::from_millis(5));
    assert_eq!((rig.field(TDA, 0), rig.events()), (0x201, TXDN | 0x2000));
    assert_eq!(rig.transmit(1, &[2; 60]), 0x009, "its source is not in the CAM");
    rig.harness.set_plugged(false);
    assert_eq!((rig.transmit(2, &frame(OTHER, 60)), rig.sent().len()), (0x181, 2));
}

#[test]
fn htx_stops_after_the_current_frame() {
    let sent = Rig::either_way(SINGLE, Assumptions::HTX_STAYS_SET).map(|rig| {
        queue(&rig, &frames(4));
        rig.write(CR, TXP);
        rig.pass(Duration::from_micros(30));
        rig.command(HTX);
        assert_eq!((rig.sent(), rig.events(), rig.read(CTDA)), (frames(1), TXDN, TDA as u16));
        rig.write(CTDA, tda(1) as u16);
        rig.command(TXP);
        rig.sent().len()
    });
    assert_eq!(sent, [3, 1]);
}

#[test]
fn pint_fires_on_a_rising_edge_when_the_descriptor_is_read() {
    let rig = Rig::up(SINGLE);
    let fired = [(0, 0x8000), (1, 0x8000), (2, 0), (3, 0x8000)].map(|(n, config)| {
        rig.append(n, config, &[&frame(OTHER, 60)]);
        rig.write(CR, TXP);
        rig.pass(Duration::from_micros(10));
        let early = rig.events() & PINT != 0;
        rig.finish();
        early
    });
    assert_eq!(fired, [true, false, false, true]);
}

#[test]
fn with_crci_the_last_four_bytes_are_the_fcs() {
    let (rig, body) = (Rig::up(SINGLE), frame(OTHER, 60));
    rig.append(0, 0x2000, &[&body, &crc32fast::hash(&body).to_le_bytes()]);
    rig.append(1, 0x2000, &[&body, &[0; 4]]);
    rig.command(TXP);
    let sent = rig.harness.take_frames().into_iter().map(|frame| (frame.bytes, frame.intact));
    assert_eq!(sent.collect::<Vec<_>>(), [(body.clone(), true), (body, false)]);
}

#[test]
fn only_the_transceiver_loopback_uses_the_cable() {
    for (mode, status, cable) in [(0x200, 0x181, false), (0x400, 1, false), (0x600, 1, true)] {
        let rig = Rig::up(SINGLE);
        rig.write(RCR, mode);
        rig.transmit(0, &frame(OTHER, 60));
        assert_eq!(rig.transmit(1, &frame(US, 100)), status);
        assert_eq!((rig.received(0), rig.field(RDA, 0)), (frame(US, 100), mode | 0x43));
        assert_eq!(rig.events(), PKTRX | TXDN);
        assert_eq!((rig.sent().len() == 2, rig.hears(US)), (cable, cable));
    }
}

#[test]
fn a_reset_cuts_a_frame_short_and_cures_a_hang() {
    for hung in [false, true] {
        let rig = Rig::up(SINGLE);
        rig.card(|card| card.faults.transmitter_hung = hung);
        rig.append(0, 0, &[&frame(OTHER, 1514)]);
        rig.write(CR, TXP);
        rig.pass(Duration::from_micros(if hung { 10_000 } else { 500 }));
        assert_eq!(rig.read(CR) & TXP, TXP);
        rig.command(RST);
        assert_eq!((rig.sent().len(), rig.field(TDA, 0), rig.read(CR) & TXP), (0, 0, 0));
        rig.start(SINGLE);
        assert_eq!(rig.transmit(0, &frame(OTHER, 60)), 1);
    }
}
