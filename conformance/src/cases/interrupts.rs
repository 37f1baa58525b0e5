//! Sleeping loses no event, whether the line is level- or edge-triggered.

use std::time::Duration;

use barewire_common::{Counter, Vlan};

use crate::frames::{inbound, outbound, tagged};
use crate::rig::A_WHILE;
use crate::{Chip, How, Rig, Size};

/// Arms until the driver says that it is safe to sleep.
#[track_caller]
fn fall_asleep(rig: &mut Rig) {
    for _ in 0..3 {
        if rig.nic.arm_interrupts() {
            return assert!(!rig.interrupt());
        }
        rig.nic.disarm_interrupts();
        rig.service();
    }
    panic!("the driver never lets its user sleep");
}

#[track_caller]
fn assert_woken(rig: &mut Rig, by: &str) {
    assert!(rig.advance_until(A_WHILE, || rig.interrupt()), "{by} raised no interrupt");
    assert!(rig.nic.disarm_interrupts() && !rig.interrupt());
}

pub(super) fn the_line_stays_low_until_it_is_armed(chip: &Chip) {
    let mut rig = chip.rig();
    rig.assert_traffic_flows(3);
    fall_asleep(&mut rig);
    assert!(!rig.nic.disarm_interrupts());
    rig.assert_traffic_flows(3);
    assert_eq!(rig.take_counts().interrupt_edges, 0);
}

pub(super) fn every_frame_wakes_a_sleeper(chip: &Chip) {
    let mut rig = chip.rig();
    for n in 0..200 {
        fall_asleep(&mut rig);
        rig.send(inbound(n, 60));
        assert_woken(&mut rig, "a frame");
        assert!(!rig.nic.arm_interrupts(), "a frame is waiting");
        rig.nic.disarm_interrupts();
        assert_eq!(rig.received(), [inbound(n, 60)]);
    }
}

pub(super) fn no_frame_is_lost_between_any_two_steps_of_sleeping(chip: &Chip) {
    let mut rig = chip.rig();
    for step in 0.. {
        // An old frame and an old send leave their status bits behind.
        rig.assert_traffic_flows(1);
        rig.take_counts();
        let fired = rig.at_access(step, move |machine| machine.deliver(inbound(step, 60)));
        let mut taken = 0;
        for _ in 0..2 {
            let sleeps = rig.nic.arm_interrupts();
            if sleeps && fired.get() && taken == 0 {
                let woken = rig.advance_until(A_WHILE, || rig.interrupt());
                assert!(woken && rig.take_counts().interrupt_edges > 0, "at step {step}");
            }
            rig.nic.disarm_interrupts();
            assert!(!rig.interrupt(), "at step {step}");
            taken += std::iter::from_fn(|| rig.nic.take()).count();
        }
        rig.clear_hook();
        assert_eq!(taken + rig.received().len(), fired.get().into());
        if !fired.get() {
            return assert!(step > 0);
        }
    }
}

pub(super) fn room_that_was_refused_wakes_a_sleeper(chip: &Chip) {
    let mut rig = chip.setup().coherent().rig();
    for step in 0.. {
        rig.fill_transmit_ring(1514);
        let fired = rig.at_access(step, |machine| machine.settle());
        let sleeps = rig.nic.arm_interrupts();
        rig.clear_hook();
        match sleeps {
            true => assert_woken(&mut rig, "a sent frame"),
            false => drop(rig.nic.disarm_interrupts()),
        }
        rig.sent();
        if !fired.get() || step == 12 {
            break;
        }
    }
    rig.nic.send(&outbound(0, 1514)).unwrap();
    fall_asleep(&mut rig);
    rig.settle();
    if chip.claims.exceptions.interrupts_unasked {
        rig.nic.disarm_interrupts();
        return fall_asleep(&mut rig);
    }
    assert!(!rig.interrupt(), "nobody was waiting for room");
}

pub(super) fn a_smaller_or_urgent_frame_does_not_cancel_a_wait_for_room(chip: &Chip) {
    let mut rig = chip.setup().coherent().size(Size::TwoRings).rig();
    for how in [How::Plain, How::Urgent] {
        rig.fill_transmit_ring(1514);
        // Whether it fits depends on the chip and on what filled up first.
        let _ = rig.nic.send_as(&outbound(0, 60), how);
        match rig.nic.arm_interrupts() {
            true => assert_woken(&mut rig, "a sent frame"),
            false => drop(rig.nic.disarm_interrupts()),
        }
        rig.sent();
    }
}

pub(super) fn a_link_change_wakes_a_sleeper(chip: &Chip) {
    let mut rig = chip.rig();
    for plugged in [false, true] {
        let changes = rig.count(Counter::LinkChanges);
        fall_asleep(&mut rig);
        rig.set_plugged(plugged);
        if chip.claims.senses_link {
            assert_woken(&mut rig, "the link");
        } else {
            rig.advance(Duration::from_secs(1));
            assert!(!rig.nic.disarm_interrupts());
        }
        rig.service();
        assert_eq!(rig.count(Counter::LinkChanges) - changes, chip.claims.senses_link.into());
    }
}

pub(super) fn arming_leaves_a_frame_that_was_looked_at_as_it_is(chip: &Chip) {
    let mut rig = chip.rig();
    // Software may take this tag out, in lines that only the cache has.
    rig.deliver(tagged(&inbound(0, 100), Vlan::new(0, 5).unwrap()));
    rig.nic.waste_tokens(rig.bench.instant());
    assert!(!rig.nic.arm_interrupts());
    rig.nic.disarm_interrupts();
    assert_eq!(rig.received(), [inbound(0, 100)]);
}
