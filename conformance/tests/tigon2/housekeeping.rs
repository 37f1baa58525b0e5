//! Which registers the driver touches, with what, and when.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_common::{
    Config, Counter, Driver, Duplex, Error, Instant, LinkMode, MacAddress, Speed, State,
};
use barewire_conformance::chips::tigon::{Tigon, driver, model};
use barewire_conformance::frames::{OURS, inbound, outbound};
use barewire_conformance::{Fault, Rig, Size};
use barewire_models::host::Access;
use barewire_models::pci::Bus;
use embedded_hal::i2c::{I2c, Operation};
use tigon2::{Coalescing, Remedy};

use crate::memory::{quiet, report};

const TICK: Duration = Duration::from_millis(100);

/// The values that `work` writes to these registers.
fn writes(rig: &mut Rig, to: std::ops::Range<usize>, work: impl FnOnce(&mut Rig)) -> Vec<u32> {
    let (log, values) = std::sync::mpsc::channel();
    rig.before_each_access(move |access| match access {
        Access::RegisterWrite(offset, value) if to.contains(&offset) => _ = log.send(value),
        _ => {}
    });
    work(rig);
    rig.clear_hook();
    values.try_iter().collect()
}

#[test]
fn each_link_mode_has_its_requests_and_its_port() {
    let mut rig = Tigon::copper().chip().setup().coherent().rig();
    for (mode, loopback, requests, port) in [
        (LinkMode::Forced(Speed::Mbps100, Duplex::Full), false, [0, 0x40aa_8000], 2),
        (LinkMode::Forced(Speed::Mbps10, Duplex::Half), false, [0, 0x4011_8000], 2),
        (LinkMode::Negotiate, true, [0x400c_c000, 0], 1),
        (LinkMode::Negotiate, false, [0x70ac_8000, 0x70bb_0000], 0),
    ] {
        rig.nic.set_loopback(loopback).unwrap();
        let commands = writes(&mut rig, 0x700..0x800, |rig| rig.nic.set_link_mode(mode).unwrap());
        assert_eq!(commands, [0x0b00_0000 | port << 12, 0x0400_0000]);
        assert_eq!([0x648, 0x64c].map(|at| rig.registers().read32(at)), requests, "{mode:?}");
    }
}

#[test]
fn the_configuration_overrules_the_tuning_and_one_dma_needs_both_checksums_off() {
    let config = Config::new().with_pause(false).with_checksum_offload(false);
    let mut rig = Tigon::fibre().chip().setup().coherent().config(config).rig();
    let it = *driver(&mut rig).tuning();
    assert_eq!([it.send_pause, it.obey_pause, it.rx_checksums, it.tx_checksums], [false; 4]);
    assert_eq!(rig.registers().read32(0x648), 0x600c_8000);
    assert!(!rig.nic.link().unwrap().unwrap().pause);

    let chip = Tigon::fibre().tuned(|it| it.with_one_dma(true).with_tx_checksums(false)).chip();
    assert!(matches!(chip.setup().bench().refusal().error, Error::Unsupported(_)));
}

#[test]
fn the_window_moves_once_for_each_2_kib_and_host_control_has_its_byte_at_both_ends() {
    let mut rig = quiet();
    let values = writes(&mut rig, 0x40..0x6c, |rig| rig.nic.restart().unwrap());
    assert_eq!(values[..2], [0x0800_0008, 0x6200_0062]);
    let bases = (0x2000..0x8_0000).step_by(0x800).chain([0x4000]);
    assert!(values[5..].iter().copied().eq(bases.chain([0x2200_0022])));
}

#[test]
fn event_slots_go_back_32_at_a_time_and_multicast_updates_are_known() {
    let mut rig = quiet();
    let consumers = writes(&mut rig, 0x628..0x62c, |rig| {
        for _ in 0..100 {
            model(rig, |card| card.faults.events.push_back(0x0800_1000));
            rig.settle();
            rig.service();
        }
    });
    assert_eq!((consumers, driver(&mut rig).incidents().unknown_events), (vec![32, 64, 96], 0));
}

#[test]
fn a_tick_reads_the_cpus_state_only_if_neither_frames_nor_statistics_have_come() {
    type Sign = fn(&mut Rig);
    let mut rig = quiet();
    let signs: [(Sign, u64); 4] = [
        (|_| (), 1),
        (|rig| assert!(rig.hears(&inbound(0, 60))), 0),
        (|rig| rig.send_when_room(&outbound(0, 60)), 0),
        (|rig| _ = rig.nic.counters(), 0),
    ];
    for (n, (sign, reads)) in signs.into_iter().enumerate() {
        sign(&mut rig);
        rig.advance(TICK);
        rig.take_counts();
        rig.service();
        assert_eq!(rig.take_counts().reads_at.get(&0x140).unwrap_or(&0), &reads, "sign {n}");
    }
}

#[test]
fn a_bad_index_is_mended_at_the_next_tick_although_frames_flow() {
    let mut rig = quiet();
    assert!(rig.hears(&inbound(0, 60)));
    model(&rig, |card| card.faults.send_consumers.push_back(100));
    rig.advance(TICK);
    rig.service();
    assert_eq!(driver(&mut rig).incidents().bad_indices, 1);
}

#[test]
fn statistics_may_be_two_seconds_overdue_and_no_more_although_frames_flow() {
    let chip = Tigon::fibre().tuned(|it| it.with_statistics_ms(500)).chip();
    let mut rig = chip.setup().coherent().rig();
    rig.nic.counters();
    rig.registers().write32(0x638, 0);
    let start = rig.instant().micros();
    let hung_at = (1..40).find(|tick| {
        assert!(rig.hears(&inbound(0, 60)));
        rig.nic.service(Instant::from_micros(start + tick * 100_000));
        driver(&mut rig).incidents().hangs != 0
    });
    // The first tick finds the statistics new.
    assert_eq!(hung_at, Some(1 + 26));
}

#[test]
fn a_card_that_goes_under_a_sleeper_is_given_up_without_waiting_for_a_tick() {
    let mut rig = quiet();
    rig.service();
    assert!(rig.hears(&inbound(0, 60)));
    rig.inject(Fault::Gone);
    assert!(!rig.nic.arm_interrupts());
    rig.service();
    assert_eq!(rig.nic.state(), State::Failed(Error::Gone));
}

#[test]
fn a_stop_waits_for_the_cards_memory_to_drain_only_if_a_frame_was_sent() {
    let [idle, used] = [0, 1].map(|frames| {
        let mut rig = quiet();
        (0..frames).for_each(|n| rig.send_when_room(&outbound(n, 60)));
        rig.idle(TICK);
        let trace = rig.bench.trace(|| rig.nic.stop().unwrap());
        // 300 KiB at 1000 Mb/s.
        trace.contains(&Access::Delay(Duration::from_micros(2457)))
    });
    assert_eq!([idle, used], [false, true]);
}

/// Moves frames within one look of the driver, and returns the timers and batches that follow.
fn settings_after(rig: &mut Rig, now: u64, [received, sent]: [usize; 2]) -> ([u32; 4], u64) {
    (0..received).for_each(|n| assert!(rig.hears(&inbound(n, 60))));
    (0..sent).for_each(|n| rig.send_when_room(&outbound(n, 60)));
    let due = rig.nic.service(Instant::from_micros(now)).micros() - now;
    ([0x630, 0x640, 0x634, 0x63c].map(|at| rig.registers().read32(at)), due)
}

#[test]
fn a_sleeper_under_load_gets_a_report_for_each_period_in_either_direction() {
    // Half of 225 buffers fills in 75 µs, and half of 255 slots in 85.
    let (light, heavy) = ([50, 1, 500, 32], [75, 168, 85, 191]);
    for (chosen, frames, expected) in [
        (None, [2, 32], (light, 100_000)),
        (None, [3, 33], (heavy, 4 * 75)),
        (None, [0, 33], ([50, 1, 85, 191], 100_000)),
        (Some(Coalescing::new(8, 900)), [3, 33], ([75, 168, 900, 8], 4 * 75)),
    ] {
        let chip = Tigon::fibre().tuned(|it| it.with_tx_coalescing(chosen)).chip();
        let mut rig = chip.setup().coherent().rig();
        let now = rig.instant().micros() + 100_000;
        rig.nic.service(Instant::from_micros(now));
        let _ = rig.nic.arm_interrupts();
        assert_eq!(settings_after(&mut rig, now, frames), expected, "{frames:?}");
    }
}

#[test]
fn advice_is_for_whole_seconds_and_jumbo_frames_are_advised_only_while_they_are_off() {
    for (mtu, advised) in [(1500, true), (1501, false)] {
        let chip = Tigon::fibre().tuned(|it| it.with_statistics_ms(0)).chip();
        let config = Config::new().with_mtu(mtu);
        let mut rig = chip.setup().coherent().size(Size::Jumbo).config(config).rig();
        report(&mut rig, []);
        // nicDmaWriteRingFull.
        report(&mut rig, [(93, 9)]);
        assert_eq!(driver(&mut rig).advice().unwrap().limit, "nothing");
        for _ in 0..2 {
            rig.advance(10 * TICK);
            report(&mut rig, []);
        }
        let advice = driver(&mut rig).advice().unwrap();
        let has_jumbo = advice.remedies().any(|it| it == Remedy::JumboFrames.text());
        assert_eq!((advice.limit, has_jumbo), ("bus", advised));
    }
}

#[test]
fn the_eeproms_pins_follow_the_i2c_rules() {
    let mut rig = quiet();
    rig.nic.stop().unwrap();
    let ([mut first, mut second], mut said) = ([[0]; 2], String::new());
    let pins = writes(&mut rig, 0x44..0x48, |rig| {
        let reads = [&mut first[..], &mut second, &mut []].map(Operation::Read);
        let mut operations =
            Vec::from_iter([Operation::Write(&[0, 0x8e])].into_iter().chain(reads));
        driver(rig).eeprom().unwrap().transaction(0x50, &mut operations).unwrap();
    });
    // The clock, and the data line: released, low or high.
    let pins =
        Vec::from_iter(pins.iter().map(|it| (it >> 20 & 1, b"z0z1"[*it as usize >> 21 & 3])));
    said.extend(pins.windows(2).filter_map(|pair| match *pair {
        [(0, _), (1, data)] => Some(char::from(data)),
        [(1, b'1'), (1, b'0')] => Some('S'),
        [(1, b'0'), (1, b'1')] => Some('P'),
        _ => None,
    }));
    let expected = "zS 10100000z 00000000z 10001110z zS 10100001z zzzzzzzz0 zzzzzzzz1 0P";
    assert_eq!((said, [first[0], second[0]]), (expected.replace(' ', ""), [OURS[0], OURS[1]]));
}

#[test]
fn a_driver_shows_its_chip_and_its_slot_and_finds_its_registers_sound() {
    let bus = Bus::new(64, Bus::MHZ_66);
    let mut rig = Tigon::fibre().board(|it| it.bus(bus)).chip().setup().coherent().rig();
    let nic = driver(&mut rig);
    assert_eq!(
        format!("{nic:?}, {}", nic.slot()),
        "Tigon 2 02:11:22:33:44:56 Running, 64-bit, 66 MHz"
    );
    let found = nic.inspection().unwrap();
    assert_eq!((found.bad_register, found.eeprom), (None, Some(Ok(MacAddress(OURS)))));
}

#[test]
fn a_stopped_card_is_not_told_that_the_load_has_ended() {
    let mut rig = quiet();
    let now = rig.instant().micros() + 100_000;
    rig.nic.service(Instant::from_micros(now));
    assert_eq!(settings_after(&mut rig, now, [3, 0]).0[1], 16);
    rig.nic.stop().unwrap();
    let later = Instant::from_micros(now + 100_000);
    assert_eq!(writes(&mut rig, 0..0x800, |rig| _ = rig.nic.service(later)), []);
}

#[test]
fn frames_that_wait_without_a_link_set_off_no_watchdog() {
    let mut rig = quiet();
    rig.set_plugged(false);
    rig.inject(Fault::HungTransmitter);
    rig.nic.send(&outbound(0, 60)).unwrap();
    rig.idle(60 * TICK);
    assert_eq!(rig.count(Counter::TxTimeouts), 0);
}
