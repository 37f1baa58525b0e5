//! Buffers and descriptors are two queues, and the chip recovers from the end of either.

use std::time::Duration;

use barewire_common::Counter;
use barewire_conformance::chips::sonic::{model, modes, modes_with, quadra};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::{Rig, Size};
use barewire_models::host::{Access, Options};
use barewire_models::sonic::{Assumptions, Damage, Junk, Mishap};

const TOO_LONG: usize = 1600;

/// Polls as a stack does, until the wire is quiet.
fn poll(rig: &mut Rig) -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    while rig.frames_waiting() > 0 {
        rig.advance(Duration::from_micros(200));
        frames.extend(rig.nic.stack_take(rig.bench.instant(), None).map(|frame| frame.0));
    }
    frames.extend(rig.stack_received());
    frames
}

#[track_caller]
fn assert_whole_and_never_reset(rig: &mut Rig) {
    let frames: Vec<_> = (0..rig.rx_frames()).map(|n| inbound(n, 100 + n)).collect();
    frames.iter().for_each(|frame| rig.send(frame.clone()));
    assert_eq!(rig.received(), frames, "buffers have leaked");
    assert_eq!(rig.count(Counter::Restarts), 0);
}

#[test]
fn a_frame_that_takes_a_buffer_and_no_descriptor_shifts_no_other() {
    for chip in modes() {
        let mut rig = chip.rig();
        for round in 1..=12 {
            let good = [100, 700, 1300].map(|len| inbound(round, len));
            for frame in [&good[0], &inbound(0, TOO_LONG), &good[1], &good[2]] {
                rig.send(frame.clone());
            }
            assert_eq!(rig.received(), good);
            assert_eq!(rig.losses(), [(Counter::RxOversize, round as u64)]);
        }
        assert_whole_and_never_reset(&mut rig);
    }
}

#[test]
fn a_caller_who_polls_gets_the_frame_right_behind_a_flood_of_oversize_ones() {
    for chip in modes() {
        for size in [Size::Smallest, Size::Usual] {
            let mut rig = chip.setup().size(size).rig();
            let flood = 3 * (rig.rx_frames() + 2);
            for round in 1..=3 {
                (0..flood).for_each(|_| rig.send(inbound(0, 1533)));
                rig.send(inbound(round, 60));
                assert_eq!(poll(&mut rig), [inbound(round, 60)]);
                assert_eq!(rig.losses(), [(Counter::RxOversize, (round * flood) as u64)]);
            }
            assert_whole_and_never_reset(&mut rig);
        }
    }
}

#[test]
fn a_sleeper_gets_the_frame_right_behind_a_flood_that_costs_buffers() {
    for chip in modes() {
        for (len, damage, cause) in [
            (TOO_LONG, Damage::None, Counter::RxOversize),
            (60, Damage::Overrun, Counter::RxMissed),
        ] {
            let mut rig = chip.setup().size(Size::Smallest).rig();
            model(&rig, |card| card.faults.damage.extend([damage; 18]));
            (0..18).for_each(|_| rig.send(inbound(0, len)));
            rig.send(inbound(1, 60));
            while rig.nic.arm_interrupts() {
                assert!(rig.advance_until(Duration::from_millis(5), || rig.interrupt()));
                rig.nic.disarm_interrupts();
            }
            assert_eq!(rig.received(), [inbound(1, 60)]);
            assert_eq!(rig.losses(), [(cause, 18)]);
        }
    }
}

#[test]
fn reception_resumes_after_a_flood_that_nobody_attended_to() {
    for chip in modes() {
        let mut rig = chip.setup().size(Size::Smallest).rig();
        // Every mix of good and oversize frames that uses the six buffers up, and two more.
        for mix in 0..64 {
            let len = |n: &usize| if mix >> n & 1 != 0 { 100 } else { TOO_LONG };
            let frames: Vec<_> = (0..8).map(|n| inbound(n, len(&n))).collect();
            frames.iter().for_each(|frame| rig.deliver(frame.clone()));
            let good: Vec<_> = frames.into_iter().filter(|frame| frame.len() == 100).collect();
            assert_eq!(rig.stack_received(), good, "mix {mix:06b}");
            rig.idle(Duration::from_millis(200));
            assert_whole_and_never_reset(&mut rig);
        }
    }
}

#[test]
fn buffers_in_two_pages_take_a_frame_between_any_two_steps_of_recovery() {
    for chip in modes() {
        for late in [inbound(9, 70), inbound(9, TOO_LONG)] {
            let setup = chip.setup().size(Size::Smallest);
            let mut rig = setup.options(Options::new().bus_base(0x1_d000)).rig();
            for step in 0.. {
                let early = [60, TOO_LONG, 60, 60, TOO_LONG, 60, 60].map(|len| inbound(step, len));
                early.into_iter().for_each(|frame| rig.deliver(frame));
                let frame = late.clone();
                let fired = rig.at_access(step, move |machine| machine.deliver(frame.clone()));
                let mut received = rig.received();
                rig.clear_hook();
                received.extend(rig.received());
                received.pop_if(|last| *last == late);
                assert_eq!(received, vec![inbound(step, 60); 4], "at step {step}");
                rig.idle(Duration::from_millis(200));
                assert_whole_and_never_reset(&mut rig);
                if !fired.get() {
                    break;
                }
            }
        }
    }
}

#[test]
fn a_frame_at_any_step_of_handling_an_interrupt_is_taken_or_interrupts_again() {
    for chip in modes() {
        let mut rig = chip.rig();
        for step in 0.. {
            assert!(rig.nic.arm_interrupts());
            rig.deliver(inbound(0, 60));
            let fired = rig.at_access(step, |machine| machine.deliver(inbound(1, 60)));
            let mut taken = 0;
            while {
                rig.nic.disarm_interrupts();
                taken += std::iter::from_fn(|| rig.nic.take()).count();
                !rig.nic.arm_interrupts()
            } {}
            rig.clear_hook();
            if !fired.get() {
                assert!(step > 10);
                break;
            }
            assert!(taken == 2 || rig.interrupt(), "at step {step}");
            assert_eq!(taken + rig.received().len(), 2);
        }
    }
}

#[test]
fn junk_in_upper_halves_changes_nothing() {
    for junk in [Junk::Zeros, Junk::Ones, Junk::Copy] {
        for chip in modes_with(|model| model.junk(junk)) {
            let mut rig = chip.setup().size(Size::Smallest).rig();
            rig.assert_traffic_flows(15);
            assert_eq!(rig.losses(), []);
        }
    }
}

/// Random traffic with mishaps, and a caller who is often late.
fn survive(rig: &mut Rig, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut offered, mut received, mut due) = (Vec::new(), Vec::new(), Vec::new());
    for n in 0..250 {
        let frame = inbound(n, [60, 61, 300, 1514, TOO_LONG][random.usize(..5)]);
        if random.u8(..8) == 0 {
            model(rig, |card| card.faults.damage.push_back(Damage::Overrun));
        }
        rig.send(frame.clone());
        offered.push(frame);
        let mishap = [Mishap::None, Mishap::Collisions(3), Mishap::Underrun][random.usize(..3)];
        let frame = outbound(n, random.usize(60..600));
        model(rig, |card| card.faults.mishaps.push_back(mishap));
        match rig.nic.send(&frame) {
            Ok(_) => due.extend((mishap != Mishap::Underrun).then_some(frame)),
            Err(_) => drop(model(rig, |card| card.faults.mishaps.pop_back())),
        }
        rig.advance(Duration::from_micros(random.u64(..1500)));
        if random.u8(..4) == 0 {
            rig.service();
            received.extend(std::iter::from_fn(|| rig.nic.take()).map(|frame| frame.bytes));
        }
    }
    received.extend(rig.received());
    rig.idle(Duration::from_secs(1));
    model(rig, |card| card.faults.damage.clear());
    assert!(rig.sent() == due, "frames were lost or repeated");
    assert_eq!(received.len() as u64, model(rig, |card| card.activity().received));
    let mut offered = offered.iter();
    assert!(received.iter().all(|frame| offered.any(|it| it == frame)), "frames were mixed up");
    assert_whole_and_never_reset(rig);
}

#[test]
fn no_disputed_behaviour_of_the_chip_matters() {
    for (seed, disputed) in Assumptions::all().iter().chain([Assumptions::empty()]).enumerate() {
        let holds = !Assumptions::default().contains(disputed);
        for (mode, chip) in modes_with(|model| model.assume(disputed, holds)).iter().enumerate() {
            println!("{disputed:?} the other way, in mode {mode}");
            survive(&mut chip.setup().size(Size::Smallest).rig(), (4 * seed + mode) as u64);
        }
    }
}

#[test]
fn oversize_frames_that_use_the_last_buffers_are_never_invented_and_one_short_at_most() {
    let mut rig = quadra().setup().size(Size::Smallest).coherent().rig();
    // Five frames leave the last of the six buffers unused.
    for (frames, mix) in [5, 6].into_iter().flat_map(|n| (0..1u32 << n).map(move |mix| (n, mix))) {
        let before = rig.count(Counter::RxOversize);
        (0..frames).for_each(|n| rig.deliver(inbound(n, [100, TOO_LONG][mix as usize >> n & 1])));
        rig.stack_received();
        rig.idle(Duration::from_millis(200));
        assert!(rig.hears(&inbound(0, 60)));
        let (counted, lost) = (rig.count(Counter::RxOversize) - before, mix.count_ones().into());
        let hidden = mix >> 5 != 0 && lost > 1;
        assert!(counted == lost || hidden && counted + 1 == lost, "{counted} of {mix:06b}");
    }
}

#[test]
fn losses_just_before_a_stop_are_counted() {
    let mut rig = quadra().rig();
    [60, TOO_LONG, TOO_LONG].into_iter().for_each(|len| rig.deliver(inbound(0, len)));
    // This one comes after the receiver has been turned off, and before the reset.
    let machine = rig.untyped();
    rig.before_each_access(move |access| {
        if matches!(access, Access::RegisterWrite(2, 0x80)) {
            machine.deliver(inbound(1, 60));
        }
    });
    rig.nic.stop().unwrap();
    rig.clear_hook();
    let causes = [Counter::RxAbandoned, Counter::RxOversize, Counter::RxMissed];
    assert_eq!(causes.map(|cause| rig.count(cause)), [1, 2, 1]);
}
