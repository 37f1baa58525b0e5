//! Workloads that move frames.

use std::collections::VecDeque;

use barewire_common::Counter;
use etherparse::TcpHeader;

use super::Run;
use crate::How;
use crate::frames::{noise, untagged};
use crate::packets::{End, Ip, PORT, judge, segment, tcp_of};
use crate::rig::A_WHILE;

pub(super) fn lone_frames_leave_with_no_further_call(run: &mut Run) {
    for _ in 0..12 {
        let len = run.length();
        let frame = run.new_outbound(len);
        run.rig.nic.send(&frame).unwrap();
        run.rig.settle();
        let sent = Vec::from_iter(run.rig.take_frames().into_iter().map(|it| it.bytes));
        run.assert_sent(&sent, &[frame]);
    }
}

pub(super) fn frames_cross_whenever_they_are_polled(run: &mut Run) {
    run.without_loss(|run| {
        // The last slot that was handed back may still be on its way to the card.
        let room = run.rig.rx_frames().max(2) - 1;
        let (mut awaited, mut queued) = (VecDeque::new(), Vec::new());
        let (mut to_offer, mut deadline) = (2 * room + 40, run.rig.now() + A_WHILE);
        while to_offer > 0 || !awaited.is_empty() {
            assert!(run.rig.now() < deadline, "{} frames did not arrive", awaited.len());
            let burst = if run.dice.u8(..4) == 0 { run.dice.usize(..8) } else { 0 };
            for _ in 0..burst.min(to_offer).min(room - awaited.len()) {
                let len = run.length();
                awaited.push_back(run.offer(len));
                (to_offer, deadline) = (to_offer - 1, run.rig.now() + A_WHILE);
            }
            if run.dice.u8(..8) == 0 {
                queue_some(run, &mut queued);
            }
            run.step();
            run.rig.service();
            for _ in 0..run.dice.usize(..4) {
                let Some(frame) = run.rig.nic.take() else { break };
                assert!(Some(frame.bytes) == awaited.pop_front(), "another frame arrived");
            }
        }
        let sent = run.rig.sent();
        run.assert_sent(&sent, &queued);
    });
}

/// Queues a few frames, one by one or as a batch, as far as there is room.
fn queue_some(run: &mut Run, queued: &mut Vec<Vec<u8>>) {
    let lengths = Vec::from_iter((0..run.dice.usize(1..4)).map(|_| run.length()));
    let mut frames = Vec::from_iter(lengths.into_iter().map(|len| run.new_outbound(len)));
    match run.dice.bool() {
        true => frames.retain(|frame| run.rig.nic.send(frame).is_ok()),
        false => run.rig.nic.batch(false, &mut |batch| frames.retain(|it| batch.send(it).is_ok())),
    }
    queued.append(&mut frames);
}

pub(super) fn a_frame_follows_at_any_moment_of_the_one_before(run: &mut Run) {
    for round in 0..40 {
        let frames = [run.new_outbound(60), run.new_outbound(61)];
        run.rig.nic.send(&frames[0]).unwrap();
        run.rig.advance(run.rig.wire_time(60) * round / 24);
        run.rig.send_when_room(&frames[1]);
        let sent = run.rig.sent();
        run.assert_sent(&sent, &frames);
    }
}

/// Each round starts in the bytes that the round before has just left.
pub(super) fn full_transmit_rings_leave(run: &mut Run) {
    for len in [1514, 700, 1514] {
        let mut queued = Vec::new();
        // Under jitter the card may keep up for ever.
        while queued.len() < 200
            && let frame = run.new_outbound(len)
            && run.rig.nic.send(&frame).is_ok()
        {
            queued.push(frame);
        }
        let sent = run.rig.sent();
        run.assert_sent(&sent, &queued);
    }
}

pub(super) fn large_sends_and_urgent_frames_leave(run: &mut Run) {
    let longest = run.rig.nic.limits().large_send.unwrap_or(1514) - 54;
    for _ in 0..6 {
        let (mss, len) = (run.dice.usize(500..=1460), run.dice.usize(1..=longest.min(12_000)));
        let mss = if longest > 1460 { mss } else { 1460 };
        let (data, urgent) = (noise(len, len), run.new_outbound(99));
        let request = segment(End::Ours, Ip::V4, TcpHeader::new(PORT, PORT, 1, 100), &data);
        let (now, split) = (run.rig.instant(), (len > mss).then_some(mss as u16));
        run.rig.nic.stack_send(now, &request, split).expect("an idle driver should have room");
        let overtakes = run.rig.nic.send_as(&urgent, How::Urgent).is_ok();

        let sent = run.rig.sent().into_iter().map(|frame| untagged(&frame).0);
        let (alone, segments): (Vec<_>, Vec<_>) = sent.partition(|frame| *frame == urgent);
        segments.iter().for_each(|frame| judge(frame));
        let payloads = segments.iter().map(|frame| tcp_of(frame).expect("not a segment").1);
        assert!(payloads.eq(data.chunks(mss)) && alone.len() == overtakes.into());
    }
}

pub(super) fn an_overflow_is_counted_and_ends(run: &mut Run) {
    let accounted = |run: &mut Run| {
        let counters = run.rig.nic.counters();
        counters[Counter::RxFrames] + counters[Counter::RxMissed]
    };
    let (before, missed) = (accounted(run), run.rig.count(Counter::RxMissed));
    let mut offered = Vec::new();
    while run.rig.count(Counter::RxMissed) == missed {
        assert!(offered.len() < 5000, "nothing is ever counted as missed");
        let more = offered.len().max(run.rig.rx_frames() + 4);
        offered.extend((0..more).map(|_| run.offer(1514)));
        run.rig.settle();
        run.rig.idle(A_WHILE);
    }
    run.receive_some_of(&offered);
    if assert_reception_resumes(run) {
        run.rig.idle(A_WHILE);
        assert_eq!(accounted(run) - before, offered.len() as u64 + 1);
    }
}

/// Returns whether it did so with no housekeeping, as on all chips but those that need a restart.
#[track_caller]
fn assert_reception_resumes(run: &mut Run) -> bool {
    let restarts = run.rig.claims.exceptions.restarts_after_overflow;
    if restarts {
        run.rig.idle(A_WHILE);
        run.rig.await_link();
    }
    let next = run.offer(300);
    assert!(run.rig.received() == [next], "reception has stalled");
    !restarts
}

/// Short frames reach the slots that were handed back last while their stores may still be hidden.
pub(super) fn a_flood_may_follow_a_drain(run: &mut Run) {
    let flood = |run: &mut Run| {
        let offered = Vec::from_iter((0..200).map(|_| run.offer(60)));
        run.receive_some_of(&offered);
    };
    for _ in 0..3 {
        flood(run);
        assert_reception_resumes(run);
        flood(run);
        // A chip that met a hidden slot may wait for housekeeping.
        run.rig.idle(A_WHILE);
        while !run.rig.received().is_empty() {
            run.rig.idle(A_WHILE);
        }
        run.rig.await_link();
    }
}

/// A driver that has read more than a ring's worth without a gap suspects an overflow.
pub(super) fn a_frame_lands_as_a_long_run_ends(run: &mut Run) {
    run.without_loss(|run| {
        let run_length = run.rig.rx_frames() + 1;
        for _ in 0..150 / run_length {
            for _ in 0..run_length {
                let frame = run.offer(60);
                run.rig.settle();
                assert!(run.rig.nic.take().is_some_and(|it| it.bytes == frame));
            }
            let last = run.offer(60);
            run.let_card_finish();
            let early = run.rig.nic.take().map(|it| it.bytes);
            assert!(early.into_iter().chain(run.rig.received()).eq([last]), "the frame is lost");
        }
    });
}
