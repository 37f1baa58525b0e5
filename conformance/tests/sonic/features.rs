//! What only this chip has: the CAM, three loopbacks, tallies, a timer and bus settings.

use std::time::Duration;

use barewire_common::{Counter, Error, MacAddress};
use barewire_conformance::chips::sonic::{On, driver, model, modes, quadra};
use barewire_conformance::frames::{addressed_to, inbound};
use barewire_conformance::{Chip, Rig, Size};
use barewire_models::sonic::Damage;
use sonic::presets::Quadra;
use sonic::{Dcr, Loopback, RxThreshold, TxThreshold, WaitStates};

#[test]
fn fifteen_groups_are_matched_exactly_and_more_mean_all_multicast() {
    let group = |n| [1, 0, 0x5e, 0, 0, n];
    for chip in modes() {
        let mut rig = chip.rig();
        rig.nic.set_all_multicast(false).unwrap();
        (1..=15).for_each(|n| rig.nic.join_multicast(MacAddress(group(n))).unwrap());
        assert!((0..=20).filter(|&n| rig.hears(&addressed_to(group(n)))).eq(1..=15));
        rig.nic.join_multicast(MacAddress(group(16))).unwrap();
        assert!((0..=20).all(|n| rig.hears(&addressed_to(group(n)))));
        rig.nic.leave_multicast(MacAddress(group(1))).unwrap();
        assert!((0..=20).filter(|&n| rig.hears(&addressed_to(group(n)))).eq(2..=16));
        assert!(rig.hears(&inbound(0, 60)));
    }
}

#[test]
fn each_loopback_turns_frames_round_and_only_the_last_uses_the_cable() {
    let mut rig = quadra().rig();
    for (bits, point) in (1..).zip([Loopback::Mac, Loopback::Endec, Loopback::Transceiver]) {
        driver(&mut rig).set_loopback_point(Some(point)).unwrap();
        assert_eq!(model(&rig, |card| card.peek(2)) >> 9 & 3, bits);
        rig.send_when_room(&inbound(0, 300));
        assert_eq!(rig.sent().len(), usize::from(point == Loopback::Transceiver));
        assert_eq!(rig.received(), [inbound(0, 300)]);
    }
    driver(&mut rig).set_loopback_point(None).unwrap();
    rig.assert_traffic_flows(2);
    assert_eq!(rig.losses(), []);
}

#[test]
fn transceiver_loopback_without_a_cable_counts_a_lost_carrier() {
    let mut rig = quadra().rig();
    driver(&mut rig).set_loopback_point(Some(Loopback::Transceiver)).unwrap();
    rig.set_plugged(false);
    rig.send_when_room(&inbound(0, 300));
    assert!(rig.received().is_empty());
    assert_eq!(rig.losses(), [(Counter::TxCarrierLost, 1)]);
}

#[test]
fn the_tallies_count_from_zero_through_a_restart_and_past_sixteen_bits() {
    let mut rig = quadra().setup().size(Size::Smallest).coherent().rig();
    for damage in [Damage::Crc, Damage::Alignment, Damage::Crc, Damage::Overrun] {
        model(&rig, |card| card.faults.damage.push_back(damage));
        assert!(!rig.hears(&inbound(0, 100)));
    }
    let losses = [(Counter::RxMissed, 1), (Counter::RxCrcError, 2), (Counter::RxFrameError, 1)];
    assert_eq!(rig.losses(), losses);
    rig.nic.restart().unwrap();
    // Six of these find a buffer.
    let frame = inbound(0, 60);
    (0..70_005).for_each(|_| rig.send(frame.clone()));
    rig.idle(Duration::from_secs(5));
    let tally = driver(&mut rig).tally().unwrap();
    assert_eq!((tally.rx_crc_errors, tally.rx_alignment_errors, tally.rx_missed), (2, 1, 70_000));
}

#[test]
fn the_timer_wakes_a_sleeper_once() {
    let (mut rig, span) = (quadra().rig(), Duration::from_millis(30));
    driver(&mut rig).start_timer(span).unwrap();
    let start = rig.now();
    assert!(driver(&mut rig).timer_expired() == Ok(false) && rig.nic.arm_interrupts());
    assert!(rig.advance_until(2 * span, || rig.interrupt()));
    assert_eq!((rig.now() - start).as_micros(), span.as_micros());
    assert!(rig.nic.disarm_interrupts() && !rig.nic.arm_interrupts());
    assert_eq!([(); 2].map(|()| driver(&mut rig).timer_expired()), [Ok(true), Ok(false)]);
    assert!(rig.nic.arm_interrupts());
}

#[test]
fn the_users_timer_takes_over_from_moderation_and_gives_it_back() {
    let (mut rig, span) = (quadra().rig(), Duration::from_millis(30));
    let wake_for_a_frame = |rig: &mut Rig| {
        assert!(rig.nic.arm_interrupts());
        let start = rig.now();
        rig.send(inbound(0, 60));
        assert!(rig.advance_until(span, || rig.interrupt()) && rig.nic.disarm_interrupts());
        assert!(rig.nic.take().is_some());
        (rig.now() - start).as_micros()
    };
    assert!(wake_for_a_frame(&mut rig) < 100);
    assert_eq!(driver(&mut rig).timer_expired(), Ok(false));
    driver(&mut rig).start_timer(span).unwrap();
    let start = rig.now();
    assert!((0..3).all(|_| wake_for_a_frame(&mut rig) < 100));
    assert!(rig.nic.arm_interrupts() && rig.advance_until(2 * span, || rig.interrupt()));
    assert_eq!((rig.now() - start).as_micros(), span.as_micros());
    rig.nic.disarm_interrupts();
    assert_eq!(driver(&mut rig).timer_expired(), Ok(true));
    assert!(wake_for_a_frame(&mut rig) < 100 && wake_for_a_frame(&mut rig) > 190);
    assert_eq!(driver(&mut rig).timer_expired(), Ok(false));
}

#[test]
fn a_stopped_timer_says_what_was_left() {
    let mut rig = quadra().rig();
    for (passed, left) in [(250, 750), (1001, 0)] {
        driver(&mut rig).start_timer(Duration::from_secs(1)).unwrap();
        rig.idle(Duration::from_millis(passed));
        assert_eq!(driver(&mut rig).stop_timer().unwrap().as_millis(), left);
    }
    let refusal = driver(&mut rig).start_timer(Duration::from_secs(860));
    assert_eq!(refusal, Err(Error::Unsupported("a timer of more than 858 s")));
    rig.nic.stop().unwrap();
    assert_eq!(driver(&mut rig).start_timer(Duration::ZERO), Err(Error::Stopped));
}

#[test]
fn each_bus_setting_reaches_its_bits_at_a_restart() {
    let (mut rig, none) = (quadra().rig(), Dcr::new());
    for (dcr, bits) in [
        (none.with_extended_bus(true), 0x8020),
        (none.with_latched_retry(true), 0x2020),
        (none.with_output_1(true), 0x1020),
        (none.with_output_0(true), 0x0820),
        (none.with_synchronous_bus(true), 0x0420),
        (none.with_wait_states(WaitStates::Two), 0x00a0),
        (none.with_block_mode(true), 0x0030),
        (none.with_rx_threshold(RxThreshold::Bytes16), 0x0028),
        (none.with_tx_threshold(TxThreshold::Bytes28), 0x0023),
    ] {
        driver(&mut rig).set_dcr(dcr);
        rig.nic.restart().unwrap();
        assert_eq!(model(&rig, |card| card.peek(1)), bits);
        rig.assert_traffic_flows(1);
    }
}

#[test]
fn the_revision_names_the_chip() {
    for (revision, name) in [(4, "DP83932B"), (6, "DP83932C"), (0x101, "DP83934"), (9, "DP8393x")] {
        let chip = Chip::new(On::<Quadra>::with(|model| model.silicon_revision(revision)));
        assert_eq!(chip.rig().nic.chip(), name);
    }
}
