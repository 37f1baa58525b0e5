//! Portability is free: every width and byte order does the same, at line rate.

use barewire_conformance::chips::sonic::{model, modes};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::{Rig, Size};
use barewire_models::host::Access;

/// Every call to the platform while frames go both ways, with each register by its index.
fn calls(rig: &mut Rig, stride: usize) -> Vec<Access> {
    let now = rig.instant();
    rig.service();
    let trace = rig.bench.trace(|| {
        for n in 0..100 {
            let len = 60 + n * 331 % 1455;
            rig.bench.deliver(inbound(n, len));
            rig.nic.stack_take(now, Some((&outbound(n, len), None))).unwrap();
            rig.bench.settle();
        }
    });
    let same_in_every_mode = |access| match access {
        // The value is a pointer, which steps by the size of a descriptor.
        Access::RegisterWrite(offset, _) => Access::RegisterWrite(offset / stride, 0),
        Access::RegisterRead(_) | Access::Map | Access::Unmap | Access::Delay(_) => {
            panic!("{access:?} on the data path")
        }
        other => other,
    };
    trace.into_iter().map(same_in_every_mode).collect()
}

#[test]
fn every_mode_makes_the_same_calls_in_the_same_order_and_maps_nothing() {
    let mut traces =
        modes().into_iter().zip([2, 4, 4, 4]).map(|(it, stride)| calls(&mut it.rig(), stride));
    let first = traces.next().unwrap();
    assert!(first.contains(&Access::SyncForCpu(391)) && traces.all(|trace| trace == first));
}

/// The shares of line rate at which frames of `len` bytes are received and sent, with none lost.
pub(crate) fn line_rate(rig: &mut Rig, len: usize) -> [f64; 2] {
    const FRAMES: usize = 300;
    let (period, start) = (rig.wire_time(len), rig.now());
    let share = |taken| (period * FRAMES as u32).div_duration_f64(taken);
    (0..FRAMES).for_each(|n| rig.send(inbound(n, len)));
    for n in 0..FRAMES {
        let taken = rig.bench.advance_until(2 * period, || {
            let frame = rig.nic.stack_take(rig.bench.instant(), None);
            frame.inspect(|frame| assert_eq!(frame.0, inbound(n, len))).is_some()
        });
        assert!(taken, "frame {n} is lost");
    }
    let (received, start) = (share(rig.now() - start), rig.now());
    for n in 0..FRAMES {
        assert!(rig.bench.advance_until(4 * period, || rig.nic.send(&outbound(n, len)).is_ok()));
    }
    rig.settle();
    let sent = rig.take_frames();
    assert!(sent.len() == FRAMES && rig.losses().is_empty());
    [received, share(sent[FRAMES - 1].started + period - start)]
}

#[test]
fn short_and_long_frames_reach_99_percent_of_line_rate_even_in_16_kib() {
    for chip in modes() {
        for size in [Size::Smallest, Size::Usual] {
            for len in [60, 1514] {
                let mut rig = chip.setup().size(size).rig();
                let shares = line_rate(&mut rig, len);
                assert!(shares.iter().all(|&it| it >= 0.99), "{shares:?}: {len} bytes, {size:?}");
                assert_eq!(model(&rig, |card| card.activity().missed), 0);
            }
        }
    }
}
