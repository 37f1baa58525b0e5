//! The link: negotiation, forced modes, pause frames and loopback.

use std::time::Duration;

use barewire_common::{Config, Counter, Duplex, Error, LinkMode, Speed};
use barewire_models::host::Options;
use barewire_models::{Abilities, pause_frame};

use crate::frames::{PEERS, inbound, outbound};
use crate::rig::A_WHILE;
use crate::{Chip, Rig};

const MODES: [(Speed, Duplex, Abilities); 5] = [
    (Speed::Mbps10, Duplex::Half, Abilities::TEN_HALF),
    (Speed::Mbps10, Duplex::Full, Abilities::TEN_FULL),
    (Speed::Mbps100, Duplex::Half, Abilities::HUNDRED_HALF),
    (Speed::Mbps100, Duplex::Full, Abilities::HUNDRED_FULL),
    (Speed::Mbps1000, Duplex::Full, Abilities::GIGABIT_FULL),
];

/// The driver and the model both have the link in this mode, and it carries frames.
#[track_caller]
fn assert_link(rig: &mut Rig, speed: Speed, duplex: Duplex) {
    rig.await_link();
    let (reported, real) = (rig.nic.link().unwrap().unwrap(), rig.link().unwrap());
    assert_eq!((reported.speed, reported.duplex), (speed, duplex));
    assert_eq!(real.speed.bits_per_second(), u64::from(speed.mbps()) * 1_000_000);
    assert_eq!(real.full_duplex, duplex == Duplex::Full);
    rig.assert_traffic_flows(2);
}

pub(super) fn the_link_is_the_best_that_both_ends_offer(chip: &Chip) {
    let mut rig = chip.rig();
    assert_eq!(rig.nic.link().unwrap().unwrap().speed, chip.claims.speed);
    let mut offered = Abilities::empty();
    for (speed, duplex, mode) in MODES {
        offered |= mode;
        if chip.claims.negotiates && speed <= chip.claims.speed {
            rig.set_partner(Some(offered));
            assert_link(&mut rig, speed, duplex);
        }
    }
    if chip.claims.negotiates {
        rig.set_partner(Some(Abilities::HUNDRED_FULL | Abilities::FORCED));
        assert_link(&mut rig, Speed::Mbps100, Duplex::Half);
    }
}

pub(super) fn a_mode_is_forced_or_refused(chip: &Chip) {
    let mut rig = chip.rig();
    for (speed, duplex, _) in MODES {
        let mode = LinkMode::Forced(speed, duplex);
        let bench = chip.setup().config(Config::new().with_link_mode(mode)).bench();
        if chip.claims.forced_modes.contains(&(speed, duplex)) {
            assert_link(&mut bench.rig(), speed, duplex);
            rig.nic.set_link_mode(mode).unwrap();
            assert_link(&mut rig, speed, duplex);
        } else {
            assert!(matches!(bench.refusal().error, Error::Unsupported(_)), "{mode:?}");
            assert!(matches!(rig.nic.set_link_mode(mode), Err(Error::Unsupported(_))), "{mode:?}");
            rig.assert_traffic_flows(2);
        }
    }
    rig.nic.set_link_mode(LinkMode::Negotiate).unwrap();
    rig.await_link();
    assert_eq!(rig.nic.link().unwrap().unwrap().speed, chip.claims.speed);
}

pub(super) fn a_driver_starts_without_a_cable(chip: &Chip) {
    let bench = chip.setup().bench();
    bench.set_plugged(false);
    let mut rig = Rig { nic: bench.start().unwrap(), bench };
    rig.idle(A_WHILE);
    assert_eq!(rig.nic.link().unwrap().is_none(), chip.claims.senses_link);
    rig.set_plugged(true);
    rig.await_link();
    rig.assert_traffic_flows(3);
}

pub(super) fn a_link_that_drops_under_load_neither_spins_nor_wedges(chip: &Chip) {
    let mut rig = chip.rig();
    let changes = rig.count(Counter::LinkChanges);
    rig.fill_transmit_ring(1514);
    rig.set_plugged(false);
    // Some chips go on to finish what was queued.
    rig.idle(A_WHILE);
    let wake_ups = rig.idle(Duration::from_secs(10));
    assert!(wake_ups < 300, "{wake_ups} wake-ups in ten seconds");
    assert_eq!(rig.count(Counter::TxTimeouts), 0);
    rig.set_plugged(true);
    rig.await_link();
    let counted = rig.count(Counter::LinkChanges) - changes;
    assert_eq!(counted, if chip.claims.senses_link { 2 } else { 0 });
    let lost: u64 = rig.losses().iter().map(|loss| loss.1).sum();
    let unaccounted = rig.count(Counter::TxFrames) - rig.sent().len() as u64 - lost;
    let exceptions = chip.claims.exceptions;
    let unseen = exceptions.register_slots.filter(|_| exceptions.blind_without_link).unwrap_or(0);
    assert!(unaccounted <= unseen as u64, "{unaccounted} frames went uncounted");
    rig.assert_traffic_flows(3);
}

pub(super) fn pause_frames_are_obeyed_when_both_ends_agree(chip: &Chip) {
    for (ours, theirs) in [(true, true), (false, true), (true, false)] {
        let partner =
            Abilities::GIGABIT | if theirs { Abilities::PAUSE } else { Abilities::empty() };
        let setup = chip.setup().options(Options::new().partner(Some(partner)));
        let mut rig = setup.config(Config::new().with_pause(ours)).rig();
        let agreed = ours && theirs && chip.claims.pause;
        assert_eq!(rig.nic.link().unwrap().unwrap().pause, agreed);
        rig.deliver(pause_frame(PEERS, u16::MAX));
        rig.nic.send(&outbound(0, 60)).unwrap();
        rig.idle(Duration::from_millis(10));
        assert_eq!(rig.take_frames().is_empty(), agreed, "ours {ours}, theirs {theirs}");
        rig.idle(A_WHILE);
        assert_eq!((rig.sent().len(), rig.count(Counter::Restarts)), (agreed.into(), 0));
    }
}

pub(super) fn loopback_turns_frames_round_or_is_refused(chip: &Chip) {
    let mut rig = chip.rig();
    if !chip.claims.loopback {
        return assert!(matches!(rig.nic.set_loopback(true), Err(Error::Unsupported(_))));
    }
    rig.nic.set_loopback(true).unwrap();
    for plugged in [true, false] {
        rig.set_plugged(plugged);
        rig.idle(A_WHILE);
        for len in [60, 1514] {
            rig.nic.send(&inbound(len, len)).unwrap();
            assert_eq!((rig.sent(), rig.received()), (vec![], vec![inbound(len, len)]));
        }
        rig.nic.restart().unwrap();
    }
    rig.set_plugged(true);
    rig.nic.set_loopback(false).unwrap();
    rig.await_link();
    rig.assert_traffic_flows(3);
}
