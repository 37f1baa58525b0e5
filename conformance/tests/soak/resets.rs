//! Resets behind a driver's back.

use std::time::Duration;

use barewire_common::platform::PciConfig;
use barewire_common::{Counter, State};
use barewire_conformance::chips::{named, sonic};
use barewire_conformance::frames::{addressed_to, inbound, outbound};
use barewire_conformance::{Fault, Rig, Size};
use barewire_models::host::Handle;

const HOUSEKEEPING: Duration = Duration::from_millis(1200);

type Work = fn(&mut Rig);

/// As an operating system does it, which puts the BARs and the command back.
fn reset(machine: &Handle<()>) {
    let mut pci = machine.pci();
    let saved = [0x10, 0x14, 0x18, 0x04].map(|offset| (offset, pci.read(offset)));
    machine.reset_card();
    saved.into_iter().for_each(|(offset, value)| pci.write(offset, value));
}

#[test]
fn a_reset_at_any_access_is_noticed_and_counts_no_frames_that_never_were() {
    let works: [(&str, Work); 4] = [
        ("receiving", |rig| while rig.nic.take().is_some() {}),
        ("sending", |rig| (0..2).for_each(|n| _ = rig.nic.send(&outbound(n, 60)))),
        ("counting", |rig| _ = rig.nic.counters()),
        ("filtering", |rig| _ = rig.nic.set_promiscuous(true)),
    ];
    for card in ["rtl8139d", "rtl8139cp", "rtl8169s", "rtl8168h", "sonic-big-32"] {
        for (name, work) in works {
            for access in 0.. {
                let mut rig = named(card).setup().size(Size::Short).coherent().rig();
                rig.inject(Fault::Missed(5));
                assert_eq!(rig.count(Counter::RxMissed), 5);
                (0..2).for_each(|n| rig.deliver(inbound(n, 60)));
                let fired = rig.at_access(access, reset);
                work(&mut rig);
                if !fired.get() {
                    break;
                }
                rig.clear_hook();
                while rig.nic.take().is_some() {}
                rig.idle(HOUSEKEEPING);
                if rig.nic.state() != State::Running {
                    rig.nic.restart().unwrap();
                }
                rig.await_link();
                // The driver has gone on using a chip that was no longer set up.
                drop((rig.take_violations(), rig.take_frames()));

                let scene = format!("{card}, {name}, access {access}: {:?}", rig.nic.counters());
                assert!(rig.hears(&addressed_to([0xff; 6])), "{scene}");
                rig.assert_traffic_flows(2);
                assert_eq!(rig.count(Counter::RxMissed), 5, "{scene}");
                // The two frames that were waiting, or that were to be sent.
                assert!(rig.losses().iter().map(|loss| loss.1).sum::<u64>() <= 5 + 4, "{scene}");
            }
        }
    }
}

#[test]
fn a_sonic_that_is_reset_at_any_step_of_a_frame_sends_none_twice() {
    let commands: [Work; 3] = [
        |_| {},
        |rig| rig.nic.set_promiscuous(true).unwrap(),
        |rig| _ = sonic::driver(rig).stop_timer().unwrap(),
    ];
    for (n, command) in commands.into_iter().enumerate() {
        for steps in 0..8 {
            let mut rig = sonic::quadra().setup().coherent().rig();
            rig.nic.send(&outbound(0, 60)).unwrap();
            (0..steps).for_each(|_| rig.advance_to(rig.next_event().unwrap_or(rig.now())));
            rig.reset_card();
            command(&mut rig);
            rig.nic.send(&outbound(1, 60)).unwrap();
            rig.idle(HOUSEKEEPING);
            let sent = rig.sent();
            let copies = |n| sent.iter().filter(|&frame| *frame == outbound(n, 60)).count();
            assert!(copies(0) <= 1 && copies(1) <= 1, "command {n}, after {steps} steps");
            drop(rig.take_violations());
            rig.assert_traffic_flows(2);
        }
    }
}
