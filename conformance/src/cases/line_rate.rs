//! Throughput in virtual time, which is exact.

use std::time::Duration;

use crate::frames::{inbound, outbound};
use crate::{Chip, Rig};

/// Several laps of any ring.
const BYTES: usize = 3 << 20;

fn at_both_mtus(chip: &Chip, measure: fn(&mut Rig, usize, usize) -> Duration) {
    for setup in [chip.setup(), chip.setup().jumbo()] {
        let mut rig = setup.coherent().rig();
        let len = rig.nic.limits().max_frame();
        let (count, start) = (BYTES / len, rig.now());
        let taken = measure(&mut rig, len, count).max(Duration::from_nanos(1));
        let share = (rig.wire_time(len) * count as u32).div_duration_f64(taken);
        assert!((0.99..=1.0).contains(&share), "{share} of line rate with {len} bytes");
        assert!(rig.now() - start >= taken && rig.losses().is_empty());
    }
}

pub(super) fn sending_reaches_99_percent_of_line_rate(chip: &Chip) {
    at_both_mtus(chip, |rig, len, count| {
        let (frame, start) = (outbound(0, len), rig.now());
        for _ in 0..count {
            while rig.nic.stack_send(rig.bench.instant(), &frame, None).is_none() {
                assert!(rig.now() - start < 2 * count as u32 * rig.wire_time(len), "it is stuck");
                rig.advance(2 * rig.wire_time(len));
            }
        }
        rig.idle(rig.wire_time(len) * count as u32);
        let sent = rig.take_frames();
        assert!(sent.len() == count && sent.iter().all(|it| it.bytes == frame));
        sent[count - 1].started + rig.wire_time(len) - start
    });
}

pub(super) fn receiving_reaches_99_percent_of_line_rate(chip: &Chip) {
    at_both_mtus(chip, |rig, len, count| {
        let (frame, start) = (inbound(0, len), rig.now());
        (0..count).for_each(|_| rig.send(frame.clone()));
        let mut received = 0;
        while received < count && rig.now() - start < 2 * count as u32 * rig.wire_time(len) {
            rig.advance(rig.wire_time(len));
            while let Some((bytes, _)) = rig.nic.stack_take(rig.bench.instant(), None) {
                assert!(bytes == frame);
                received += 1;
            }
        }
        rig.now() - start
    });
}
