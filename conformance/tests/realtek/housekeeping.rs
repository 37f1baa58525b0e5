//! Which registers the driver looks at, and when.

use std::time::Duration;

use barewire_common::{Config, Counter, Driver, Duplex, LinkMode, MacAddress, Speed};
use barewire_conformance::frames::{OURS, VLAN, inbound, outbound};
use barewire_conformance::{Platform, Rig};
use barewire_models::Width::Word;
use barewire_models::realtek::Revision::*;

use crate::cards::{CPCR, TCR, card, chip, peek, rtl8169, small};
use crate::identity::posing;

const IMR: usize = 0x3c;
const ISR: usize = 0x3e;
const MPC: usize = 0x4c;
const TICK: Duration = Duration::from_millis(100);

/// How often `ticks` ticks read this register, with `traffic` before each.
fn reads(rig: &mut Rig, register: usize, ticks: usize, traffic: impl Fn(&mut Rig)) -> u64 {
    let mut reads = 0;
    for _ in 0..ticks {
        traffic(rig);
        rig.advance(TICK);
        rig.take_counts();
        rig.service();
        reads += rig.take_counts().reads_at.get(&register).unwrap_or(&0);
    }
    reads
}

fn burst(frames: usize) -> impl Fn(&mut Rig) {
    move |rig| {
        (0..frames).for_each(|n| rig.deliver(inbound(n, 60)));
        assert_eq!(rig.received().len(), frames);
    }
}

#[test]
fn while_frames_flow_only_every_tenth_tick_reads_the_status() {
    let send = |rig: &mut Rig| assert!(rig.nic.send(&outbound(0, 60)).is_ok());
    // With no traffic, with a frame received, with a full ring, and with a frame sent.
    for (revision, expected) in
        [(Rtl8139D, [30, 3, 3, 30]), (Rtl8168H, [30, 3, 3, 3]), (Rtl8168BEarly, [30, 3, 30, 3])]
    {
        let mut rig = small(&chip(revision)).rig();
        let traffic: [&dyn Fn(&mut Rig); 4] = [&burst(0), &burst(1), &burst(4), &send];
        assert_eq!(traffic.map(|it| reads(&mut rig, ISR, 30, it)), expected, "{revision}");
    }
}

#[test]
fn missed_frames_are_asked_for_only_after_a_full_ring_or_an_overflow() {
    let mut rig = small(&chip(Rtl8139CPlus)).rig();
    for (frames, events, expected) in [(3, 0, 0), (4, 0, 1), (0, 0x10, 1), (0, 0, 0)] {
        burst(frames)(&mut rig);
        card(&rig, |card| card.preset(ISR, Word, events));
        assert_eq!(reads(&mut rig, MPC, 2, |_| ()), expected, "{frames} frames, {events:#x}");
    }
}

#[test]
fn an_overflow_is_acknowledged_blindly_after_a_burst_two_short_of_the_ring() {
    let mut rig = chip(Rtl8139CPlus).setup().coherent().rig();
    for (frames, writes) in [(61, None), (62, Some(1))] {
        rig.take_counts();
        burst(frames)(&mut rig);
        assert_eq!(rig.take_counts().writes_at.get(&ISR).copied(), writes);
    }
}

#[test]
fn only_the_8139c_plus_on_a_vlan_makes_sure_that_a_frame_has_no_tag() {
    let on_vlan = Config::new().with_vlan(VLAN);
    for (revision, config, reads) in
        [(Rtl8139CPlus, on_vlan, 1), (Rtl8139CPlus, Config::new(), 0), (Rtl8168H, on_vlan, 0)]
    {
        let mut rig = small(&chip(revision)).config(config).rig();
        rig.take_counts();
        rig.hears(&inbound(0, 60));
        assert_eq!(rig.take_counts().register_reads, reads, "{revision}");
    }
}

#[test]
fn stripping_follows_a_change_of_vlan() {
    let mut rig = small(&chip(Rtl8168H)).rig();
    for (vlan, bit) in [(Some(VLAN), 0x40), (None, 0)] {
        rig.nic.set_vlan(vlan).unwrap();
        assert_eq!(peek(&rig, CPCR, Word) & 0x40, bit);
    }
}

#[test]
fn arming_asks_for_no_identity_and_refuses_sleep_after_a_change_of_the_link() {
    let mut rig = small(&chip(Rtl8168H)).rig();
    rig.take_counts();
    assert!(rig.nic.arm_interrupts() && !rig.take_counts().reads_at.contains_key(&TCR));
    rig.set_plugged(false);
    rig.settle();
    assert!(!rig.nic.arm_interrupts());
}

#[test]
fn a_chip_without_a_timer_holds_no_frame_back_and_wakes_a_sender_for_an_abort() {
    let mut rig = small(&chip(Rtl8139A)).rig();
    assert!(rig.nic.arm_interrupts());
    burst(1)(&mut rig);
    assert!(rig.nic.disarm_interrupts());
    rig.fill_transmit_ring(1514);
    assert!(rig.nic.arm_interrupts());
    assert_eq!(peek(&rig, IMR, Word), 0x807f);
}

#[test]
fn a_mode_that_is_set_while_stopped_replaces_a_link_that_is_still_up() {
    let mut rig = small(&chip(Rtl8168H)).rig();
    rig.nic.stop().unwrap();
    rig.nic.set_link_mode(LinkMode::Forced(Speed::Mbps10, Duplex::Half)).unwrap();
    rig.nic.restart().unwrap();
    rig.await_link();
    assert_eq!(rig.nic.link().unwrap().unwrap().speed, Speed::Mbps10);
}

#[test]
fn the_8168gs_phy_interrupts_stay_on_when_the_phy_is_started_again() {
    let mut rig = small(&chip(Rtl8168G)).rig();
    rig.nic.set_link_mode(LinkMode::Negotiate).unwrap();
    assert_eq!(card(&rig, |card| card.eri(0x1a8)) >> 26, 0x3f);
}

#[test]
fn a_frame_that_has_left_the_older_8139_is_not_abandoned_by_a_restart() {
    let mut rig = small(&chip(Rtl8139D)).rig();
    rig.nic.send(&outbound(0, 60)).unwrap();
    rig.settle();
    rig.nic.restart().unwrap();
    assert_eq!(rig.losses(), []);
}

#[test]
fn a_transmit_error_that_the_tally_does_not_name_is_counted_as_the_rest() {
    let mut rig = small(&chip(Rtl8168H)).rig();
    card(&rig, |card| {
        let tally = card.tally_mut();
        tally.send_errors += 7;
        tally.underruns += 2;
        tally.aborted += 1;
    });
    let counted = [(Counter::TxUnderrun, 2), (Counter::TxCollision, 1), (Counter::TxError, 4)];
    assert_eq!(rig.losses(), counted);
}

#[test]
fn an_inspection_finds_sound_registers_and_says_what_each_chip_has() {
    for (xid, filters_groups) in [(0x480, false), (0x481, true)] {
        let found = rtl8169(&mut small(&posing(Rtl8168EVl, xid)).rig()).inspection().unwrap();
        let expected = (xid.into(), None, None, filters_groups);
        assert_eq!((found.id, found.bad_register, found.eeprom, found.filters_groups), expected);
    }
    let mut rig = small(&chip(Rtl8139CPlus)).rig();
    let found = rig.driver::<rtl8139cp::Nic<Platform>>().inspection().unwrap();
    assert_eq!(found.eeprom, Some(Ok(MacAddress(OURS))));
}
