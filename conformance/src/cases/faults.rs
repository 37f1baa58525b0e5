//! Rules 5 and 6: the chip is not trusted, and every wait is bounded.

use std::time::Duration;

use barewire_common::{Counter, Error, LinkMode, MacAddress, SendError, State};

use crate::frames::{PEERS, inbound, noise, outbound};
use crate::packets::{End, kinds, packet};
use crate::rig::A_WHILE;
use crate::{Chip, Fault, Nic, Size};

/// The longest that any call may keep its caller waiting.
const BOUND: Duration = Duration::from_secs(5);

type Call = fn(&mut dyn Nic) -> Result<(), Error>;

/// Every call that can fail.
const CALLS: [(&str, Call); 9] = [
    ("link", |nic| nic.link().map(drop)),
    ("set_link_mode", |nic| nic.set_link_mode(LinkMode::Negotiate)),
    ("set_mac_address", |nic| {
        let address = nic.mac_address();
        nic.set_mac_address(address)
    }),
    ("join_multicast", |nic| nic.join_multicast(MacAddress([1, 0, 0x5e, 0, 0, 1]))),
    ("set_promiscuous", |nic| nic.set_promiscuous(false)),
    ("set_vlan", |nic| nic.set_vlan(None)),
    ("set_loopback", |nic| nic.set_loopback(false)),
    ("stop", |nic| nic.stop()),
    ("restart", |nic| nic.restart()),
];

pub(super) fn garbage_completions_stay_inside_their_buffers(chip: &Chip) {
    let mut rig = chip.rig();
    let mut random = fastrand::Rng::with_seed(8169);
    for n in 0..600 {
        // Sparse words get past the error bits.
        let word = (0..=n % 3).fold(u32::MAX, |word, _| word & random.u32(..));
        let word = [0, u32::MAX].get(n).copied().unwrap_or(word);
        rig.inject(Fault::Garbage(word));
        rig.deliver(inbound(n, 100));
        rig.take_frame_writes();
        while let Some(frame) = rig.nic.take() {
            let lent = [frame.address, frame.address + frame.bytes.len() - 1];
            assert!(rig.mapped().iter().any(|it| lent.iter().all(|end| it.contains(end))));
            assert!((14..=1514).contains(&frame.bytes.len()), "after {word:#x}");
        }
        if rig.nic.state() != State::Running || n % 100 == 0 {
            rig.idle(A_WHILE);
        }
        if chip.claims.exceptions.byte_ring {
            rig.idle(Duration::from_millis(300));
            assert_eq!(rig.received().len(), 0, "after {word:#x}");
        }
        assert!(rig.hears(&inbound(n, 200)), "no good frame after {word:#x}");
    }
    let lost: u64 = rig.losses().iter().map(|loss| loss.1).sum();
    // A length that is too short makes a second header of the frame's own bytes.
    let most = if chip.claims.exceptions.byte_ring { 1800 } else { 1200 };
    let accounted = lost + rig.count(Counter::RxFrames);
    assert!((1200..=most).contains(&accounted), "{:?}", rig.nic.counters());
}

pub(super) fn mangled_packets_are_delivered_or_counted(chip: &Chip) {
    let mut rig = chip.setup().coherent().rig();
    let mut random = fastrand::Rng::with_seed(8139);
    let mut offered = 0;
    for (ip, protocol) in kinds() {
        for n in 0..200 {
            let mut frame = packet(End::Peer, ip, protocol, &noise(n, 20 + n));
            for _ in 0..=n % 3 {
                frame[random.usize(14..62)] = [0, 0xff, random.u8(..)][random.usize(..3)];
            }
            frame.truncate(random.usize(14..4 * frame.len()));
            rig.deliver(frame);
            rig.nic.stack_take(rig.bench.instant(), None);
            offered += 1;
        }
    }
    let lost: u64 = rig.losses().iter().map(|loss| loss.1).sum();
    assert_eq!(lost + rig.count(Counter::RxFrames), offered);
    assert!(rig.count(Counter::RxMalformed) > 0 && rig.count(Counter::RxBadChecksum) > 0);
}

pub(super) fn an_absent_card_is_reported_and_the_memory_comes_back(chip: &Chip) {
    let bench = chip.setup().bench();
    bench.inject(Fault::Gone);
    let refusal = bench.refusal();
    assert_eq!((refusal.error, refusal.memory_returned), (Error::Gone, true));
    assert_eq!(bench.mapped(), []);
}

pub(super) fn every_call_says_that_a_card_has_gone(chip: &Chip) {
    for (name, call) in CALLS {
        let mut rig = chip.setup().size(Size::Smallest).rig();
        rig.inject(Fault::Gone);
        let start = rig.now();
        let result = call(&mut *rig.nic);
        assert!(matches!(result, Err(Error::Gone | Error::Unsupported(_))), "{name}: {result:?}");
        assert!(rig.now() - start < BOUND, "{name}");
    }
}

pub(super) fn a_card_that_goes_while_armed_claims_no_interrupt(chip: &Chip) {
    let mut rig = chip.setup().size(Size::Smallest).rig();
    rig.service();
    assert!(rig.nic.arm_interrupts());
    rig.inject(Fault::Gone);
    assert!(!rig.nic.disarm_interrupts());
    rig.idle(A_WHILE);
    assert_eq!(rig.nic.state(), State::Failed(Error::Gone));
}

pub(super) fn a_card_that_goes_is_noticed_and_can_be_restarted(chip: &Chip) {
    let mut rig = chip.rig();
    rig.deliver(inbound(0, 100));
    rig.inject(Fault::Gone);
    rig.nic.send(&outbound(0, 100)).unwrap();
    assert!(!rig.nic.arm_interrupts());
    assert!(!rig.nic.disarm_interrupts());
    assert_eq!(rig.losses(), [], "all ones were taken for a count");
    rig.idle(A_WHILE);
    assert_eq!(rig.nic.state(), State::Failed(Error::Gone));
    assert_eq!(rig.nic.send(&outbound(0, 100)), Err(SendError::Stopped));
    assert!(rig.nic.take().is_none());
    assert_eq!(rig.losses(), [(Counter::RxAbandoned, 1), (Counter::TxAbandoned, 1)]);

    rig.inject(Fault::Cured);
    rig.nic.restart().unwrap();
    rig.await_link();
    rig.sent();
    rig.assert_traffic_flows(5);
}

pub(super) fn a_card_may_go_at_any_step_of_set_up(chip: &Chip) {
    let setup = chip.setup().size(Size::Smallest).coherent();
    let bench = setup.clone().bench();
    let mut nic = None;
    let trace = bench.trace(|| nic = bench.start().ok());
    let is_step = |it: &&_| !matches!(it, barewire_models::host::Access::Delay(_));
    let steps = trace.iter().filter(is_step).count();
    // Long waits and serial EEPROMs make up most of the middle.
    let chosen =
        |step: &usize| *step < 30 || step + 90 >= steps || step.is_multiple_of(steps / 40 + 1);
    for step in (0..steps).filter(chosen) {
        let bench = setup.clone().bench();
        let inject = bench.injector();
        bench.at_access(step, move |_| inject(Fault::Gone));
        match bench.start() {
            Ok(mut nic) => assert_eq!(nic.link(), Err(Error::Gone), "at step {step}"),
            Err(refusal) => {
                assert_eq!(refusal.error, Error::Gone, "at step {step}");
                assert_eq!(refusal.memory_returned, bench.mapped().is_empty(), "at step {step}");
            }
        }
        assert!(bench.now().as_micros() < BOUND.as_micros() as u64, "at step {step}");
    }
}

pub(super) fn a_stuck_step_of_set_up_is_named(chip: &Chip) {
    assert!(!chip.claims.awaited.is_empty(), "every chip is waited for at least once");
    for &step in chip.claims.awaited {
        let bench = chip.setup().size(Size::Smallest).bench();
        bench.inject(Fault::Stuck(step));
        let refusal = bench.refusal();
        assert!(matches!(refusal.error, Error::Timeout(it) if it.contains(step)), "{refusal:?}");
        assert!(bench.now().as_micros() < BOUND.as_micros() as u64);
        assert_eq!(refusal.memory_returned, bench.mapped().is_empty());
        assert!(!refusal.memory_returned || !bench.is_running());
    }
}

pub(super) fn every_call_returns_from_a_stuck_chip(chip: &Chip) {
    for &step in chip.claims.awaited {
        let mut rig = chip.setup().size(Size::Smallest).rig();
        rig.inject(Fault::Stuck(step));
        for (name, call) in CALLS {
            let start = rig.now();
            match call(&mut *rig.nic) {
                Ok(()) | Err(Error::Unsupported(_)) => {}
                Err(Error::Timeout(awaited)) => assert!(awaited.contains(step), "{awaited}"),
                Err(error) => panic!("{name} without {step}: {error}"),
            }
            rig.service();
            assert!(rig.now() - start < BOUND, "{name} without {step}");
        }
        rig.inject(Fault::Cured);
        rig.advance(A_WHILE);
        rig.nic.restart().unwrap();
        rig.await_link();
        rig.assert_traffic_flows(3);
    }
}

pub(super) fn the_watchdog_restarts_a_hung_transmitter(chip: &Chip) {
    let mut rig = chip.rig();
    rig.nic.set_promiscuous(true).unwrap();
    rig.inject(Fault::HungTransmitter);
    (0..3).for_each(|n| assert!(rig.nic.send(&outbound(n, 100)).is_ok()));
    rig.idle(Duration::from_secs(1));
    assert_eq!(rig.count(Counter::TxTimeouts), 0, "a partner may pause us for this long");
    rig.idle(Duration::from_secs(9));
    assert_eq!([Counter::TxTimeouts, Counter::Restarts].map(|it| rig.count(it)), [1, 1]);
    assert_eq!(rig.losses(), [(Counter::TxAbandoned, 3)]);
    rig.assert_traffic_flows(5);
    assert!(rig.hears(&crate::frames::addressed_to(PEERS)), "the filter was forgotten");
}

pub(super) fn the_watchdog_leaves_a_working_chip_alone(chip: &Chip) {
    let mut rig = chip.rig();
    for n in 0..40 {
        rig.nic.send(&outbound(n, 1514)).unwrap();
        rig.idle(Duration::from_millis(if n == 20 { 10_000 } else { 300 }));
    }
    assert_eq!((rig.sent().len(), rig.count(Counter::Restarts)), (40, 0));
}

pub(super) fn a_frame_that_fails_to_leave_is_counted(chip: &Chip) {
    let mut rig = chip.rig();
    if chip.claims.exceptions.never_underruns {
        rig.set_plugged(false);
        rig.nic.send(&outbound(0, 500)).unwrap();
        rig.idle(A_WHILE);
        return assert_eq!(rig.losses(), [(Counter::TxCarrierLost, 1)]);
    }
    rig.inject(Fault::Underrun);
    (0..2).for_each(|n| assert!(rig.nic.send(&outbound(n, 500)).is_ok()));
    rig.idle(A_WHILE);
    assert_eq!(rig.sent(), [outbound(1, 500)]);
    assert_eq!(rig.losses(), [(Counter::TxUnderrun, 1)]);
}
