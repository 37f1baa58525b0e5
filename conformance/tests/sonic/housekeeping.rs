//! Which registers the driver touches and when, and reports that the model does not make itself.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_common::{Counter, Driver, Instant};
use barewire_conformance::chips::sonic::{driver, model, quadra};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::{Fault, Rig, Size};
use barewire_models::host::Access;
use barewire_models::sonic::{Damage, Garbage, Mishap};

/// Where the Quadra has them.
const CR: usize = 2;
const ISR: usize = 22;
const HTX: u32 = 0x01;
const RXDIS: u32 = 0x04;
const RST: u32 = 0x80;
const TICK: Duration = Duration::from_millis(100);

fn small() -> Rig {
    quadra().setup().size(Size::Smallest).coherent().rig()
}

fn commands(rig: &mut Rig, work: impl FnOnce(&mut dyn barewire_conformance::Nic)) -> Vec<u32> {
    let command = |it| if let Access::RegisterWrite(CR, bits) = it { Some(bits) } else { None };
    rig.bench.trace(|| work(&mut *rig.nic)).into_iter().filter_map(command).collect()
}

/// The first transmit descriptor of a chip that has sent nothing.
fn transmit_list(rig: &Rig) -> u64 {
    model(rig, |card| u64::from(card.peek(6)) << 16 | u64::from(card.peek(7)))
}

#[test]
fn the_status_is_read_every_tenth_tick_under_traffic_and_else_at_each_glance() {
    let mut rig = small();
    // With a frame before each call, or none. A list of four is glanced at after 2.4 ms.
    for (frames, step, reads) in
        [(1, TICK, 3), (0, TICK, 30), (1, TICK / 40, 0), (0, TICK / 40, 30)]
    {
        rig.advance(TICK);
        rig.service();
        let mut counted = 0;
        for _ in 0..30 {
            (0..frames).for_each(|n| assert!(rig.hears(&inbound(n, 60))));
            rig.advance(step);
            rig.take_counts();
            rig.service();
            counted += rig.take_counts().reads_at.get(&ISR).unwrap_or(&0);
        }
        assert_eq!(counted, reads, "{frames} frames in each {step:?}");
    }
}

#[test]
fn a_tick_comes_at_its_deadline_however_late_the_last_glance() {
    let mut rig = small();
    let start = rig.instant().micros() + 100_000;
    let deadlines =
        [0, 99_999, 100_000].map(|it| rig.nic.service(Instant::from_micros(start + it)));
    assert_eq!(deadlines.map(|it| it.micros() - start), [100_000, 100_000, 200_000]);
}

#[test]
fn a_receiver_is_turned_on_again_if_it_is_off_and_is_otherwise_left_alone() {
    let mut rig = small();
    let later = rig.instant().plus_micros(100_000);
    assert_eq!(commands(&mut rig, |nic| _ = (nic.service(later), nic.counters())), []);
    rig.registers().write16(CR, RXDIS as u16);
    rig.idle(3 * TICK);
    assert!(rig.hears(&inbound(0, 60)) && rig.count(Counter::Restarts) == 0);
}

#[test]
fn the_receiver_is_held_to_clear_rbe_only_while_it_may_have_a_buffer() {
    let mut rig = small();
    for (frames, expected) in [(5, &[RXDIS, 0x08][..]), (6, &[])] {
        (0..frames).for_each(|n| rig.deliver(inbound(n, 60)));
        assert_eq!(commands(&mut rig, |nic| while nic.take().is_some() {}), expected);
    }
}

#[test]
fn only_a_transmitter_that_runs_is_halted_before_a_reset() {
    for (frames, second) in [(0, RXDIS), (1, RXDIS | HTX)] {
        let mut rig = small();
        (0..frames).for_each(|n| rig.send_when_room(&outbound(n, 1514)));
        assert_eq!(commands(&mut rig, |nic| nic.restart().unwrap())[..3], [RXDIS, second, RST]);
        assert_eq!(rig.count(Counter::BusErrors), 0);
    }
}

#[test]
fn a_command_under_way_is_given_its_time_before_a_reset() {
    for stuck in ["the first receive buffer", "the CAM"] {
        let mut rig = small();
        rig.inject(Fault::Stuck(stuck));
        assert!(rig.nic.restart().is_err());
        rig.take_counts();
        rig.nic.stop().unwrap();
        assert_eq!(rig.take_counts().delayed.as_millis(), 20, "{stuck}");
    }
}

#[test]
fn a_stop_sends_the_frames_behind_one_that_is_given_up() {
    let mut rig = small();
    model(&rig, |card| card.faults.mishaps.extend([Mishap::Underrun; 2]));
    (0..3).for_each(|n| rig.send_when_room(&outbound(n, 300)));
    rig.nic.stop().unwrap();
    assert_eq!(rig.sent(), [outbound(2, 300)]);
}

#[test]
fn an_oversize_frame_in_the_last_buffer_is_counted_by_a_stop() {
    let mut rig = small();
    [60, 60, 60, 60, 60, 1600].into_iter().for_each(|len| rig.deliver(inbound(0, len)));
    rig.nic.stop().unwrap();
    assert_eq!(rig.losses(), [(Counter::RxOversize, 1), (Counter::RxAbandoned, 5)]);
}

#[test]
fn the_tally_adds_up_over_its_readings() {
    let mut rig = small();
    for round in 1..=2 {
        model(&rig, |card| card.faults.damage.extend([Damage::Crc, Damage::Alignment]));
        (0..2).for_each(|n| assert!(!rig.hears(&inbound(n, 100))));
        let tally = driver(&mut rig).tally().unwrap();
        assert_eq!([tally.rx_crc_errors, tally.rx_alignment_errors], [round; 2]);
    }
}

#[test]
fn a_first_descriptor_is_judged_by_each_status_bit_and_each_limit_of_its_count() {
    use Counter::*;
    let lie = |status, count| Garbage::default().status(status).count(count);
    for (lie, cause) in [
        (lie(0x09, 104), RxCrcError),
        (lie(0x05, 104), RxFrameError),
        (lie(0x0c, 104), RxFrameError),
        (lie(0x01, 63), RxRunt),
        (lie(0x08, 64), RxCrcError),
        (lie(0x08, 1536), RxCrcError),
        (lie(0x01, 104).address(0), RxBadDescriptor),
    ] {
        let mut rig = small();
        model(&rig, |card| card.faults.garbage.push_back(lie));
        assert!(!rig.hears(&inbound(0, 100)));
        assert_eq!(rig.count(cause), 1, "{lie:?}");
    }
}

#[test]
fn a_carrier_that_never_came_or_that_dropped_is_counted() {
    for status in [0x0081_u32, 0x0101] {
        let mut rig = small();
        let descriptor = transmit_list(&rig);
        rig.send_when_room(&outbound(0, 60));
        rig.settle();
        rig.write_memory(descriptor, &status.to_be_bytes());
        assert_eq!(rig.losses(), [(Counter::TxCarrierLost, 1)]);
    }
}

#[test]
fn the_default_lists_hold_32_frames_and_every_fourth_asks_for_an_interrupt() {
    let mut rig = quadra().setup().coherent().rig();
    let asks = |slot: &u64| rig.read_memory(transmit_list(&rig) + 32 * slot + 6, 1) == [0x80];
    assert!((0..33).filter(asks).eq((1..33).step_by(4)));
    assert_eq!((rig.rx_frames(), rig.fill_transmit_ring(60).len()), (32, 32));
}

#[test]
fn a_driver_shows_its_chip_and_finds_its_registers_sound() {
    let mut rig = small();
    assert_eq!(format!("{:?}", driver(&mut rig)), "DP83932C 02:11:22:33:44:56 Running");
    let found = driver(&mut rig).inspection().unwrap();
    assert_eq!((found.id, found.bad_register, found.senses_link), (6, None, false));
}
