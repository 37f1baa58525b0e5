//! Appending to a list that the chip is reading, and going on after it has given a frame up.

use std::time::Duration;

use barewire_common::{Counter, MacAddress};
use barewire_conformance::chips::sonic::{On, model, modes, modes_with, quadra};
use barewire_conformance::frames::{addressed_to, outbound};
use barewire_conformance::{Chip, Size};
use barewire_models::host::{Costs, Options};
use barewire_models::sonic::{Assumptions, Mishap, Timing};
use sonic::presets::Quadra;

const ABORTS: [(Mishap, Counter); 4] = [
    (Mishap::ExcessCollisions, Counter::TxCollision),
    (Mishap::ExcessDeferral, Counter::TxError),
    (Mishap::Underrun, Counter::TxUnderrun),
    (Mishap::SizeMismatch, Counter::TxError),
];

#[test]
fn the_frames_behind_an_aborted_one_leave_once_and_in_order() {
    for with_done in [Assumptions::empty(), Assumptions::ABORT_RAISES_TXDN] {
        for chip in modes_with(|model| model.assume(with_done, true)) {
            for (mishap, cause) in ABORTS {
                for failing in [1, 4] {
                    let mut rig = chip.rig();
                    let mishaps = [Mishap::None; 4][..failing].iter().copied().chain([mishap]);
                    model(&rig, |card| card.faults.mishaps.extend(mishaps));
                    let mut frames: Vec<_> = (0..6).map(|n| outbound(n, 200 + n)).collect();
                    frames[..5].iter().for_each(|frame| rig.send_when_room(frame));
                    assert!(rig.nic.arm_interrupts());
                    assert!(rig.advance_until(Duration::from_millis(20), || rig.interrupt()));
                    rig.nic.disarm_interrupts();
                    rig.service();
                    rig.settle();
                    rig.send_when_room(&frames[5]);
                    frames.remove(failing);
                    assert_eq!(rig.sent(), frames, "{mishap:?} of frame {failing}");
                    assert_eq!((rig.losses(), rig.count(Counter::Restarts)), (vec![(cause, 1)], 0));
                }
            }
        }
    }
}

#[test]
fn lesser_mishaps_lose_nothing() {
    for chip in modes() {
        let mut rig = chip.rig();
        let mishaps = [Mishap::Deferred, Mishap::Collisions(15), Mishap::LateCollision];
        model(&rig, |card| {
            (card.faults.mishaps, card.faults.no_heartbeat) = (mishaps.into(), true)
        });
        rig.assert_traffic_flows(4);
        assert_eq!(rig.losses(), []);
    }
}

#[test]
fn the_cam_is_loaded_only_between_frames_sent() {
    const GROUP: [u8; 6] = [1, 0, 0x5e, 0, 0, 9];
    for chip in modes() {
        let mut rig = chip.rig();
        rig.nic.set_all_multicast(false).unwrap();
        let frames: Vec<_> = (0..9).map(|n| outbound(n, 1000)).collect();
        frames[..8].iter().for_each(|frame| rig.send_when_room(frame));
        rig.nic.join_multicast(MacAddress(GROUP)).unwrap();
        rig.send_when_room(&frames[8]);
        assert!(rig.sent() == frames && rig.hears(&addressed_to(GROUP)));
        assert_eq!(rig.count(Counter::Restarts), 0);
    }
}

#[test]
fn a_transmitter_that_hangs_is_reset_before_the_cam_is_loaded() {
    for chip in modes() {
        let mut rig = chip.rig();
        model(&rig, |card| card.faults.transmitter_hung = true);
        rig.send_when_room(&outbound(0, 60));
        rig.nic.set_promiscuous(true).unwrap();
        assert_eq!([Counter::TxTimeouts, Counter::Restarts].map(|it| rig.count(it)), [1, 1]);
        assert!(rig.hears(&outbound(0, 60)));
    }
}

/// The first frame ends, its status is written and its link is read within this time.
fn moments_of_the_end() -> impl Iterator<Item = Duration> {
    (58_000..66_000).step_by(125).map(Duration::from_nanos)
}

#[test]
fn a_frame_appended_around_the_status_and_the_link_leaves_once() {
    for chip in modes() {
        let mut rig = chip.setup().size(Size::Smallest).rig();
        let mut doorbells = Vec::new();
        for moment in moments_of_the_end() {
            for mishap in [Mishap::None, Mishap::Underrun] {
                let frames = [0, 1].map(|n| outbound(n, 60));
                model(&rig, |card| card.faults.mishaps.push_back(mishap));
                rig.send_when_room(&frames[0]);
                rig.advance(moment);
                rig.take_counts();
                rig.send_when_room(&frames[1]);
                doorbells.push((mishap, rig.take_counts().doorbells));
                assert_eq!(rig.sent(), frames[usize::from(mishap != Mishap::None)..]);
            }
        }
        let saw = |count| doorbells.contains(&(Mishap::None, count));
        assert!(saw(0) && saw(1), "the moments miss the end of the frame");
    }
}

#[test]
fn a_caller_held_up_at_any_step_of_an_append_sends_nothing_twice() {
    // On a slow bus a frame can end while the doorbell is on its way.
    let mut costs = Costs::default();
    costs.register_write = Duration::from_micros(2);
    let setup = quadra().setup().size(Size::Smallest).options(Options::new().costs(costs));
    let mut rig = setup.coherent().rig();
    // Until the first frame ends, until the second does, and until long after.
    let second_frame = Duration::from_nanos(67_200);
    let holds = moments_of_the_end().flat_map(|end| [end, end + second_frame]);
    for hold in holds.chain([Duration::from_millis(1)]) {
        for step in 0.. {
            let frames = [0, 1].map(|n| outbound(n, 60));
            rig.send_when_room(&frames[0]);
            let fired = rig.at_access(step, move |machine| machine.advance(hold));
            rig.send_when_room(&frames[1]);
            rig.clear_hook();
            assert_eq!(rig.sent(), frames, "held for {hold:?} at step {step}");
            if !fired.get() {
                break;
            }
        }
    }
}

#[test]
fn a_caller_held_up_in_an_append_between_the_status_and_the_link_sends_nothing_twice() {
    let mut rig = quadra().setup().size(Size::Smallest).coherent().rig();
    for moment in moments_of_the_end() {
        for step in 0.. {
            let frames = [0, 1].map(|n| outbound(n, 60));
            rig.send_when_room(&frames[0]);
            rig.advance(moment);
            let fired = rig.at_access(step, |machine| machine.advance(Duration::from_micros(200)));
            rig.send_when_room(&frames[1]);
            rig.clear_hook();
            assert_eq!(rig.sent(), frames, "appended after {moment:?}, held at step {step}");
            if !fired.get() {
                break;
            }
        }
    }
}

#[test]
fn a_frame_appended_while_the_chip_is_slow_to_stop_waits_for_no_watchdog() {
    let mut timing = Timing::default();
    timing.stop_transmitter = Duration::from_micros(20);
    let chip = Chip::new(On::<Quadra>::with(|model| model.timing(timing)));
    let mut rig = chip.setup().size(Size::Smallest).coherent().rig();
    for step in 0.. {
        let frames = [0, 1].map(|n| outbound(n, 60));
        rig.send_when_room(&frames[0]);
        let fired = rig.at_access(step, |machine| machine.advance(Duration::from_micros(68)));
        rig.send_when_room(&frames[1]);
        rig.clear_hook();
        assert_eq!(rig.sent(), frames, "held at step {step}");
        if !fired.get() {
            break;
        }
    }
}

#[test]
fn the_filter_waits_for_a_chip_that_is_slow_to_stop() {
    let mut timing = Timing::default();
    timing.stop_transmitter = Duration::from_micros(200);
    let mut rig = Chip::new(On::<Quadra>::with(|model| model.timing(timing))).rig();
    rig.send_when_room(&outbound(0, 60));
    rig.nic.set_promiscuous(true).unwrap();
    assert_eq!(rig.count(Counter::Restarts), 0);
}

#[test]
fn only_a_sender_that_has_watched_the_list_drain_asks_whether_the_chip_has_stopped() {
    for (watches, then_rests, reads) in [(false, false, 0), (true, false, 2), (true, true, 0)] {
        let mut rig = quadra().setup().size(Size::Smallest).coherent().rig();
        rig.send_when_room(&outbound(0, 60));
        assert!(!watches || !rig.nic.is_idle());
        rig.settle();
        assert!(rig.nic.is_idle());
        if then_rests {
            rig.service();
        }
        rig.take_counts();
        rig.send_when_room(&outbound(1, 60));
        let command_reads = rig.take_counts().reads_at.get(&2).copied().unwrap_or(0);
        assert_eq!((command_reads, rig.sent().len()), (reads, 2));
    }
}

#[test]
fn a_doorbell_is_followed_up_once_after_2_ms() {
    let mut rig = quadra().setup().size(Size::Smallest).coherent().rig();
    rig.advance(Duration::from_millis(100));
    model(&rig, |card| card.faults.transmitter_hung = true);
    rig.send_when_room(&outbound(0, 60));
    let start = rig.instant();
    let due = [0, 1999, 2000].map(|it| rig.nic.service(start.plus_micros(it)).micros_since(start));
    assert_eq!(due, [2000, 2000, 100_000]);
}
