//! Rules 7 and 8: any state at the start, and memory that outlasts the chip's use of it.

use barewire_common::platform::MapError;
use barewire_common::{Config, Counter, Error, MacAddress, SendError, State};
use barewire_models::host::Options;
use barewire_models::pci::FirmwareState;

use crate::frames::{PEERS, VLAN, addressed_to, inbound, outbound, tagged};
use crate::network::Tcp;
use crate::packets::End;
use crate::rig::A_WHILE;
use crate::{Bench, Chip, Fault, Network, Reach, Rig, Size};

/// A driver with frames on their way in both directions.
fn busy(chip: &Chip) -> Rig {
    let mut rig = chip.rig();
    (0..3000).for_each(|n| rig.send(inbound(n % 2, 200)));
    rig.fill_transmit_ring(1514);
    rig.advance(rig.wire_time(1514));
    rig
}

/// The model reports any access to memory that has been unmapped.
#[track_caller]
fn assert_released(bench: &Bench) {
    assert!(!bench.is_running() && !bench.interrupt());
    assert_eq!(bench.mapped(), []);
    bench.deliver(inbound(0, 100));
    bench.assert_no_violations();
}

pub(super) fn traffic_flows_whatever_the_registers_held(chip: &Chip) {
    let firmware = [FirmwareState::Ready, FirmwareState::Idle, FirmwareState::Asleep];
    for seed in 0..18 {
        let options = Options::new().firmware(firmware[seed % 3]);
        let mut rig = chip.setup().size(Size::Smallest).options(options).seed(seed as u64).rig();
        rig.assert_traffic_flows(8);
        assert!(!rig.hears(&addressed_to(PEERS)) && !rig.interrupt(), "with seed {seed}");
        assert_eq!((rig.losses(), rig.count(Counter::Restarts)), (vec![], 0), "with seed {seed}");
    }
}

pub(super) fn a_driver_takes_over_from_one_that_was_forgotten(chip: &Chip) {
    let mut rig = chip.rig();
    rig.nic.set_vlan(Some(VLAN)).unwrap();
    rig.nic.set_promiscuous(true).unwrap();
    (0..3).for_each(|n| rig.deliver(tagged(&inbound(n, 100), VLAN)));
    let _ = rig.nic.set_loopback(true);
    let _ = rig.nic.arm_interrupts();
    rig.fill_transmit_ring(1000);
    std::mem::forget(rig.nic);
    assert_ne!(rig.bench.mapped(), []);

    let mut rig = rig.bench.rig();
    rig.sent();
    rig.assert_traffic_flows(10);
    assert!(!rig.hears(&addressed_to(PEERS)) && !rig.interrupt());
    assert_eq!(rig.losses(), []);
}

pub(super) fn dropping_a_busy_driver_stops_the_chip_first(chip: &Chip) {
    let Rig { mut nic, bench } = busy(chip);
    let _ = nic.arm_interrupts();
    drop(nic);
    assert_released(&bench);
}

pub(super) fn releasing_a_busy_driver_gives_the_memory_back(chip: &Chip) {
    let Rig { nic, bench } = busy(chip);
    assert_eq!(nic.release(), Ok(()));
    assert_released(&bench);
    bench.rig().assert_traffic_flows_after_a_drain();
}

impl Rig {
    #[track_caller]
    fn assert_traffic_flows_after_a_drain(&mut self) {
        self.sent();
        self.received();
        self.assert_traffic_flows(5);
    }
}

pub(super) fn a_chip_that_will_not_stop_keeps_its_memory(chip: &Chip) {
    for dropped in [false, true] {
        let Rig { nic, bench } = chip.setup().size(Size::Smallest).rig();
        let mapped = bench.mapped();
        bench.inject(Fault::WillNotStop);
        match dropped {
            true => drop(nic),
            false => assert!(matches!(nic.release(), Err(Error::Timeout(_)))),
        }
        bench.deliver(inbound(0, 100));
        assert_eq!(bench.mapped(), mapped);
    }
}

pub(super) fn stopping_sends_what_was_queued_and_counts_what_was_unread(chip: &Chip) {
    let mut rig = chip.rig();
    (0..2).for_each(|n| rig.deliver(inbound(n, 100)));
    let frames = [outbound(0, 1514), outbound(1, 1514), outbound(2, 60)];
    for frame in &frames {
        rig.nic.send(frame).unwrap();
        rig.advance(rig.wire_time(100));
    }
    assert_eq!((rig.nic.stop(), rig.nic.stop()), (Ok(()), Ok(())));
    assert_eq!((rig.nic.state(), rig.is_running()), (State::Stopped, false));
    assert_eq!(rig.sent(), frames);
    assert_eq!(rig.losses(), [(Counter::RxAbandoned, 2)]);

    rig.take_frame_writes();
    rig.idle(A_WHILE);
    assert!(!rig.hears(&inbound(0, 100)));
    assert_eq!(rig.nic.send(&frames[0]), Err(SendError::Stopped));
    assert!(rig.nic.stack_send(rig.bench.instant(), &frames[0], None).is_none());
    assert_eq!((rig.take_frame_writes(), rig.nic.state()), (vec![], State::Stopped));
}

pub(super) fn a_restart_from_any_position_finds_the_chip_in_step(chip: &Chip) {
    let mut rig = chip.setup().size(Size::Smallest).rig();
    for moved in 0..12 {
        rig.assert_traffic_flows(moved);
        if moved % 2 == 0 {
            rig.nic.stop().unwrap();
        }
        rig.nic.restart().unwrap();
        rig.await_link();
    }
    rig.assert_traffic_flows(20);
    assert_eq!((rig.count(Counter::Restarts), rig.losses()), (12, vec![]));
}

pub(super) fn a_restart_under_load_recovers(chip: &Chip) {
    let mut rig = busy(chip);
    rig.nic.restart().unwrap();
    rig.received();
    rig.await_link();
    rig.assert_traffic_flows_after_a_drain();
}

pub(super) fn settings_made_while_stopped_hold_after_a_restart(chip: &Chip) {
    let (address, group) = ([2, 9, 8, 7, 6, 5], [1, 0, 0x5e, 0, 0, 0xfb]);
    let mut rig = chip.rig();
    rig.nic.stop().unwrap();
    rig.nic.set_mac_address(MacAddress(address)).unwrap();
    rig.nic.set_all_multicast(false).unwrap();
    rig.nic.join_multicast(MacAddress(group)).unwrap();
    assert!(!rig.is_running());
    rig.nic.restart().unwrap();
    rig.await_link();
    assert!(rig.hears(&addressed_to(address)) && rig.hears(&addressed_to(group)));
    assert!(!rig.hears(&inbound(0, 60)) && !rig.hears(&addressed_to([1, 0, 0x5e, 0, 0, 1])));
}

pub(super) fn memory_that_cannot_be_mapped_comes_back_with_the_cause(chip: &Chip) {
    for successes in 0.. {
        let bench = chip.setup().size(Size::Smallest).bench();
        bench.fail_maps_after(successes, MapError::NotContiguous);
        let Err(refusal) = bench.start() else { return assert!(successes > 0) };
        assert_eq!(refusal.error, Error::Map(MapError::NotContiguous));
        assert!(refusal.memory_returned);
        assert_released(&bench);
    }
}

pub(super) fn cached_descriptors_are_refused(chip: &Chip) {
    let bench = chip.setup().cache_lines(Some(64), Some(64)).bench();
    let refusal = bench.refusal();
    assert_eq!((refusal.error, refusal.memory_returned), (Error::CachedDescriptors, true));
    assert_released(&bench);
}

pub(super) fn memory_may_start_at_any_address_and_have_any_cache_line(chip: &Chip) {
    for (offset, line) in [(1, 16), (3, 128), (129, 128), (255, 32), (257, 64), (4095, 128)] {
        let setup = chip.setup().size(Size::Smallest).offset(offset);
        setup.cache_lines(None, Some(line)).rig().assert_traffic_flows(20);
    }
}

pub(super) fn memory_above_4_gib_works_or_is_refused(chip: &Chip) {
    // In the second, the buffers straddle the boundary.
    for base in [0x12_3456_0000, 0xffff_0000] {
        for asked in [false, true] {
            let setup = chip.setup().config(Config::new().with_wide_addresses(asked));
            let bench = setup.options(Options::new().bus_base(base)).bench();
            let reaches = matches!(
                (chip.claims.reach, asked),
                (Reach::Wide, _) | (Reach::WideOnRequest, true)
            );
            if reaches && !(base == 0xffff_0000 && chip.claims.exceptions.cannot_cross_4_gib) {
                bench.rig().assert_traffic_flows(70);
                continue;
            }
            let refusal = bench.refusal();
            assert!(matches!(refusal.error, Error::OutOfReach { .. }), "{refusal:?}");
            assert!(refusal.memory_returned);
            assert_released(&bench);
        }
    }
}

pub(super) fn the_smallest_storage_moves_tcp(chip: &Chip) {
    let mut net = Network::new(chip.setup().size(Size::Smallest).rig());
    let bytes = net.rig.memory.total();
    assert!(bytes < chip.claims.smallest_bytes, "it has {bytes} bytes");
    let connection = net.connect(Tcp::PLAIN);
    for from in [End::Peer, End::Ours] {
        net.transfer(connection, from, 100_000);
    }
    assert_eq!(net.rig.losses(), []);
}
