//! Rule 4: a token is a promise, and rings keep their order and their capacity.

use barewire_common::{Counter, SendError};
use barewire_models::Frame;

use crate::frames::{inbound, outbound};
use crate::rig::A_WHILE;
use crate::{Chip, Rig, Size};

/// The ring takes as many frames as it claims to, with nobody reading.
#[track_caller]
fn assert_full_capacity(rig: &mut Rig) {
    let frames: Vec<_> = (0..rig.rx_frames()).map(|n| inbound(n, 1000 + n % 500)).collect();
    frames.iter().for_each(|frame| rig.send(frame.clone()));
    rig.settle();
    let in_ring: Vec<_> = std::iter::from_fn(|| rig.nic.take()).map(|it| it.bytes).collect();
    assert!(in_ring == frames, "{} of {} frames", in_ring.len(), frames.len());
}

pub(super) fn frames_keep_their_order_for_three_laps(chip: &Chip) {
    let mut rig = chip.rig();
    let lap = rig.rx_frames();
    rig.assert_traffic_flows(2 * lap + lap / 2);
    assert_full_capacity(&mut rig);
    assert_eq!(rig.losses(), []);
}

pub(super) fn a_frame_that_is_only_looked_at_is_offered_again(chip: &Chip) {
    let mut rig = chip.setup().size(Size::Smallest).rig();
    for n in 0..2 * rig.rx_frames() {
        let frames = [inbound(n, 100), inbound(n, 900), inbound(n, 60)];
        frames[..2].iter().for_each(|frame| rig.deliver(frame.clone()));
        rig.nic.waste_tokens(rig.bench.instant());
        assert_eq!(rig.received(), frames[..2]);
        assert!(rig.hears(&frames[2]));
    }
}

pub(super) fn unused_tokens_leak_nothing(chip: &Chip) {
    let capacity = chip.rig().fill_transmit_ring(1514).len();
    let mut rig = chip.rig();
    rig.deliver(inbound(0, 100));
    (0..1000).for_each(|_| rig.nic.waste_tokens(rig.bench.instant()));
    assert_eq!(rig.received(), [inbound(0, 100)]);
    assert_eq!(rig.count(Counter::RxFrames), 1);
    let queued = rig.fill_transmit_ring(1514);
    assert_eq!(queued.len(), capacity);
    assert!(rig.sent() == queued);
    assert_full_capacity(&mut rig);
}

pub(super) fn a_bad_frame_in_any_slot_holds_up_no_good_one(chip: &Chip) {
    let mut rig = chip.rig();
    let rounds = rig.rx_frames();
    for n in 0..rounds {
        let good = [inbound(n, 70), inbound(n, 80)];
        rig.send(good[0].clone());
        rig.send_frame(Frame::new(inbound(n, 90)).damaged());
        rig.deliver(good[1].clone());
        assert_eq!([(); 2].map(|()| rig.nic.take().unwrap().bytes), good);
    }
    rig.idle(A_WHILE);
    assert_eq!(rig.losses(), [(Counter::RxCrcError, rounds as u64)]);
}

pub(super) fn laps_of_bad_frames_leave_the_ring_whole(chip: &Chip) {
    let mut rig = chip.rig();
    let each = rig.rx_frames() + 1;
    for n in 0..each {
        rig.send_frame(Frame::new(inbound(n, 64)).damaged());
        rig.send_frame(Frame::unpadded(inbound(n, 14 + n % 46)));
        rig.deliver(inbound(n, 1515));
        assert!(rig.nic.take().is_none());
    }
    rig.idle(A_WHILE);
    let causes = [Counter::RxCrcError, Counter::RxRunt, Counter::RxOversize];
    assert_eq!(rig.losses(), causes.map(|cause| (cause, each as u64)));
    assert_full_capacity(&mut rig);
}

pub(super) fn one_call_looks_at_one_ring_of_a_flood_at_most(chip: &Chip) {
    let mut rig = chip.setup().size(Size::Smallest).rig();
    let (machine, ring) = (rig.untyped(), rig.rx_frames());
    // The CPU is so slow that the ring is full again after each of its accesses.
    let mut supply = 100 * ring;
    rig.before_each_access(move |_| {
        if let Some(left) = supply.checked_sub(1) {
            supply = left;
            machine.send_frame(Frame::new(inbound(0, 60)).damaged());
            machine.settle();
        }
    });
    assert!(rig.nic.take().is_none());
    rig.clear_hook();
    assert!(rig.count(Counter::RxCrcError) <= ring as u64);
    rig.nic.send(&outbound(0, 60)).unwrap();
    assert_eq!(rig.sent(), [outbound(0, 60)]);
}

pub(super) fn a_full_transmit_ring_refuses_and_overwrites_nothing(chip: &Chip) {
    let mut rig = chip.setup().coherent().rig();
    // No interrupt is ever serviced.
    for len in [1514, 333, 1000, 1514, 777, 1514, 1201, 334, 1514, 999] {
        let queued = rig.fill_transmit_ring(len);
        assert!(rig.nic.stack_send(rig.bench.instant(), &outbound(0, 1514), None).is_none());
        assert!(!rig.nic.is_idle());
        assert!(rig.sent() == queued, "frames of {len} bytes");
        assert!(rig.nic.is_idle());
    }
    assert_eq!(rig.losses(), []);
}

pub(super) fn a_reply_is_sent_while_its_cause_is_held(chip: &Chip) {
    let mut rig = chip.rig();
    rig.deliver(inbound(0, 1514));
    let reply = outbound(0, 1514);
    let (held, _) = rig.nic.stack_take(rig.bench.instant(), Some((&reply, None))).unwrap();
    assert_eq!((held, rig.sent()), (inbound(0, 1514), vec![reply]));
}

pub(super) fn only_a_stack_needs_transmit_room_to_receive(chip: &Chip) {
    let mut rig = chip.rig();
    (0..2).for_each(|n| rig.deliver(inbound(n, 100)));
    rig.fill_transmit_ring(1514);
    assert_eq!(rig.nic.send(&outbound(0, 1514)), Err(SendError::Full));
    assert!(rig.nic.stack_take(rig.bench.instant(), None).is_none());
    assert_eq!(rig.nic.take().unwrap().bytes, inbound(0, 100));
    assert_eq!(rig.stack_received(), [inbound(1, 100)]);
}

pub(super) fn an_overrun_is_counted_and_reception_resumes(chip: &Chip) {
    let mut rig = chip.setup().coherent().rig();
    let offered = rig.rx_frames() + 1000;
    for round in 1..=2 {
        (0..offered).for_each(|n| rig.send(inbound(n, 1514)));
        let received = rig.received();
        assert!(
            received
                .iter()
                .take(rig.rx_frames())
                .eq(&Vec::from_iter((0..rig.rx_frames()).map(|n| inbound(n, 1514))))
        );
        if chip.claims.exceptions.restarts_after_overflow {
            rig.idle(A_WHILE);
            assert_eq!(rig.count(Counter::Restarts), round);
            assert!(rig.count(Counter::RxMissed) >= 900 * round);
            continue;
        }
        assert!(rig.hears(&inbound(0, 100)), "reception has stalled");
        let accounted = rig.count(Counter::RxFrames) + rig.count(Counter::RxMissed);
        assert_eq!((accounted, rig.count(Counter::Restarts)), (round * (offered as u64 + 1), 0));
    }
    assert_full_capacity(&mut rig);
}

pub(super) fn reception_survives_a_frame_between_any_two_steps_of_a_drain(chip: &Chip) {
    let mut rig = chip.setup().size(Size::Smallest).rig();
    for step in 0.. {
        let frames: Vec<_> = (0..rig.rx_frames() + 2).map(|n| inbound(n, 60)).collect();
        let (late, early) = frames.split_last().unwrap();
        early.iter().for_each(|frame| rig.deliver(frame.clone()));
        let late = late.clone();
        let fired = rig.at_access(step, move |machine| machine.deliver(late.clone()));
        let mut received: Vec<_> =
            std::iter::from_fn(|| rig.nic.take()).map(|it| it.bytes).collect();
        rig.clear_hook();
        received.extend(rig.received());
        if !fired.get() {
            return assert!(step > 0);
        }
        assert_eq!(received, frames, "at step {step}");
    }
}

pub(super) fn two_cards_keep_to_themselves(chip: &Chip) {
    let mut rigs = [chip.rig(), chip.setup().seed(2).rig()];
    for n in 0..20 {
        let (busy, quiet) = (n % 2, 1 - n % 2);
        rigs[quiet].take_counts();
        rigs[busy].assert_traffic_flows(2);
        assert_eq!(rigs[quiet].take_counts(), Default::default());
    }
}

pub(super) fn frames_and_bytes_are_counted(chip: &Chip) {
    let mut rig = chip.rig();
    for len in [60, 700, 1514] {
        assert!(rig.hears(&inbound(0, len)));
        rig.nic.send(&outbound(0, len - 18)).unwrap();
    }
    let counted = [Counter::RxFrames, Counter::RxBytes, Counter::TxFrames, Counter::TxBytes];
    assert_eq!(counted.map(|it| rig.count(it)), [3, 2274, 3, 2220]);
}

pub(super) fn a_loss_is_counted_once_whenever_the_counters_are_read(chip: &Chip) {
    let mut rig = chip.rig();
    for round in 1..=3 {
        rig.send_frame(Frame::new(inbound(0, 100)).damaged());
        rig.deliver(inbound(0, 1515));
        rig.losses();
        assert_eq!(rig.received().len(), 0);
        rig.idle(A_WHILE);
        assert_eq!(rig.losses(), [(Counter::RxCrcError, round), (Counter::RxOversize, round)]);
    }
}
