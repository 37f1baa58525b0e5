//! Workloads that sleep, change settings, stop and start.

use std::time::Duration;

use barewire_common::interrupt::Signal;
use barewire_common::{Counter, MacAddress};

use super::Run;
use crate::Rig;
use crate::frames::{OURS, VLAN, addressed_to, inbound, tagged};
use crate::rig::A_WHILE;

/// Far less than any driver's housekeeping takes to come round.
const PROMPTLY: Duration = Duration::from_millis(20);

pub(super) fn a_sleeper_misses_no_frame(run: &mut Run) {
    let handler = run.rig.nic.interrupt_handle(Box::leak(Box::new(Signal::new())));
    for _ in 0..60 {
        // One frame leaves its status behind, and the next comes at about the time of arming.
        let first = run.offer(60);
        assert!(run.rig.received() == [first]);
        let second = run.offer(60);
        (0..run.dice.u8(..6)).for_each(|_| run.step());
        let mut taken = None;
        for _ in 0..20 {
            if run.rig.nic.arm_interrupts() {
                let rig = &run.rig;
                assert!(rig.advance_until(PROMPTLY, || rig.interrupt()), "the sleeper sleeps on");
                assert!(handler.on_level() && !rig.interrupt(), "the handler left the line high");
            }
            run.rig.nic.disarm_interrupts();
            run.rig.service();
            taken = run.rig.nic.take();
            if taken.is_some() {
                break;
            }
        }
        assert!(taken.is_some_and(|it| it.bytes == second), "the frame did not arrive");
    }
}

pub(super) fn settings_hold_once_they_are_made(run: &mut Run) {
    let hears = |run: &mut Run, to: [u8; 6]| {
        run.rig.send(tagged(&addressed_to(to), run.vlan));
        run.rig.received() == [addressed_to(to)]
    };
    run.rig.nic.set_all_multicast(false).unwrap();
    for n in 0..6 {
        let (station, group) = ([2, n, 8, n, 6, n], [1, 0, 0x5e, n, 1, n]);
        run.rig.nic.set_mac_address(MacAddress(station)).unwrap();
        assert!(hears(run, station) && !hears(run, OURS));
        run.rig.nic.join_multicast(MacAddress(group)).unwrap();
        assert!(hears(run, group));
        run.vlan = run.vlan.xor(Some(VLAN));
        run.rig.nic.set_vlan(run.vlan).unwrap();
        assert!(hears(run, station));
    }
    run.rig.nic.set_mac_address(MacAddress(OURS)).unwrap();
}

pub(super) fn housekeeping_comes_hard_upon_the_card(run: &mut Run) {
    run.without_loss(|run| {
        for _ in 0..12 {
            // A driver that has seen no frame for a while asks the card.
            run.rig.idle(Duration::from_millis(200));
            run.rig.advance(Duration::from_millis(200));
            let frame = run.offer(60);
            run.let_card_finish();
            run.rig.service();
            assert!(run.rig.received() == [frame]);
            // Some cards report through memory, with their statistics for one.
            let latest = run.rig.now() + A_WHILE;
            run.rig.advance_to(run.rig.next_event().map_or(latest, |due| due.min(latest)));
            run.let_card_finish();
            run.rig.service();
        }
    });
}

pub(super) fn a_stop_sends_or_counts_every_frame(run: &mut Run) {
    let abandoned = run.rig.count(Counter::RxAbandoned);
    (0..2).for_each(|_| drop(run.offer(100)));
    run.rig.settle();
    // This one is edited in the cache, if software takes its tag out.
    run.rig.nic.waste_tokens(run.rig.bench.instant());
    let queued = [run.new_outbound(1514), run.new_outbound(60)];
    queued.iter().for_each(|frame| run.rig.send_when_room(frame));
    run.rig.nic.stop().unwrap();
    assert!(!run.rig.is_running());
    let sent = run.rig.sent();
    run.assert_sent(&sent, &queued);
    assert_eq!(run.rig.count(Counter::RxAbandoned) - abandoned, 2);

    run.rig.nic.restart().unwrap();
    run.rig.await_link();
}

pub(super) fn a_release_ends_all_dma(run: Run) {
    let Rig { mut nic, bench } = run.rig;
    (0..20).for_each(|n| bench.send(inbound(n, 60)));
    let _ = nic.arm_interrupts();
    assert_eq!(nic.release(), Ok(()));
    assert!(!bench.is_running() && !bench.interrupt());
    // The model reports any access to memory that has been unmapped.
    bench.advance(A_WHILE);
    bench.assert_no_violations();
}
