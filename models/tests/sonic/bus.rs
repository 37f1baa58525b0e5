//! The FIFOs against the bus's latency, and line rate.

use std::time::Duration;

use barewire_models::sonic::{Activity, Bus};

use crate::Rig;
use crate::script::*;

const BLOCK_MODE: u16 = 0x10;

/// What one full frame each way does.
fn exchange(dcr: u16, bus: Bus, seed: u64) -> [Activity; 2] {
    let rig = Rig::up_with(Plan { dcr, ..SINGLE }, |card| card.bus(bus).seed(seed));
    rig.card(|card| card.take_activity());
    rig.arrive(&frame(US, 1514));
    let inward = rig.card(|card| card.take_activity());
    assert_eq!(
        (rig.events() & 1 != 0, rig.read(MPT) == 1),
        (inward.overruns == 1, !rig.is_released(0))
    );
    let status = rig.transmit(0, &frame(OTHER, 1514));
    let outward = rig.card(|card| card.take_activity());
    assert_eq!((status, rig.sent().len()), if outward.underruns == 1 { (4, 0) } else { (1, 1) });
    [inward, outward]
}

fn steady(nanos: u64) -> Bus {
    Bus::default().latency(Duration::from_nanos(nanos)..=Duration::from_nanos(nanos))
}

#[test]
fn each_threshold_bears_the_latency_that_its_room_allows() {
    for (setting, receive_room, transmit_room) in [(0, 28, 8), (1, 24, 16), (2, 16, 24), (3, 8, 28)]
    {
        let lost = |bytes: u64| exchange(setting << 2 | setting, steady(bytes * 800), 0);
        assert_eq!([-1, 1].map(|by| lost((receive_room + by) as u64)[0].overruns), [0, 1]);
        assert_eq!([-1, 1].map(|by| lost((transmit_room + by) as u64)[1].underruns), [0, 1]);
    }
}

#[test]
fn block_mode_takes_a_tenure_for_each_threshold() {
    for (rft, bytes) in [(0, 4), (1, 8), (2, 16), (3, 24)] {
        let [inward, _] = exchange(BLOCK_MODE | rft << 2, steady(0), 0);
        // Beside the frame: its descriptor, the link and the next resource.
        assert_eq!(inward.tenures, 1518_u64.div_ceil(bytes) + 3);
        assert_eq!(inward.transfers, 380 + 5 + 2 + 4);
        assert_eq!(inward.bus_time, Duration::from_nanos(inward.tenures * 80 + 391 * 120));
    }
}

#[test]
fn small_blocks_fall_behind_on_a_bus_that_emptying_keeps_up_with() {
    assert_eq!([0, BLOCK_MODE].map(|mode| exchange(mode, steady(5000), 0)[0].overruns), [0, 1]);
}

#[test]
fn wait_states_lengthen_every_transfer() {
    let [none, three] = [0, 0xc0].map(|waits| exchange(0x19 | waits, steady(0), 0)[0]);
    assert_eq!(three.bus_time - none.bus_time, Duration::from_nanos(none.transfers * 3 * 40));
}

#[test]
fn stalls_strike_by_the_seed() {
    let bus = Bus::default().stalls(60, Duration::from_micros(20));
    let run = || (0..12).map(|seed| exchange(0x09, bus, seed)).collect::<Vec<_>>();
    let outcomes = run();
    assert!((1..12).contains(&outcomes.iter().map(|it| it[0].overruns).sum::<u64>()));
    assert_eq!(outcomes, run());
}

#[test]
fn minimum_frames_move_back_to_back_in_every_mode() {
    for rig in Rig::in_every_mode(PACKED) {
        for n in 0..10 {
            rig.harness.send(frame(US, 60));
            rig.append(n, 0, &[&frame(OTHER, 60)]);
        }
        rig.command(TXP);
        assert!((0..10).all(|n| rig.received(n) == frame(US, 60)));
        let sent = rig.harness.take_frames();
        assert_eq!(sent[9].started - sent[0].started, Duration::from_nanos(9 * 67_200));
    }
}

#[test]
fn a_bus_retry_holds_dma_until_it_is_acknowledged() {
    let rig = Rig::up(SINGLE);
    rig.card(|card| card.faults.bus_retry = true);
    assert_eq!((rig.transmit(0, &frame(OTHER, 60)), rig.events()), (0, 0x4000));
    rig.finish();
    assert_eq!(rig.sent().len(), 1);
}
