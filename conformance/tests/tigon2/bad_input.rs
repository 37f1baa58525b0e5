//! Wrong cards, firmware that misbehaves, and settings that cannot work.

use std::time::Duration;

use barewire_common::{Config, Counter, Error, MacAddress, State};
use barewire_conformance::chips::tigon::{Tigon, driver, model};
use barewire_conformance::frames::{addressed_to, inbound, outbound};
use barewire_conformance::{Fault, Rig, Window};
use barewire_models::Abilities;
use barewire_models::host::Options;
use barewire_models::tigon2::{Faults, Revision};
use tigon2::{Coalescing, Firmware, Nic, SmallStorage, Tuning};

const SECOND: Duration = Duration::from_secs(1);

fn rig_with_fault(fault: impl FnOnce(&mut Faults)) -> Rig {
    let mut rig = Tigon::fibre().chip().rig();
    rig.assert_traffic_flows(3);
    model(&rig, |card| fault(&mut card.faults));
    rig.settle();
    rig
}

#[test]
fn a_tigon_1_and_revision_5_are_refused_by_name() {
    for (revision, name) in [(Revision::Tigon1, "Tigon 1"), (Revision::Five, "revision 5")] {
        let refusal =
            Tigon::fibre().board(|it| it.revision(revision)).chip().setup().bench().refusal();
        assert!(refusal.error.to_string().contains(name) && refusal.memory_returned);
    }
}

#[test]
fn another_card_is_refused_untouched() {
    let bench = Tigon::fibre().board(|it| it.pci_id(0x8086, 0x100e)).chip().setup().bench();
    assert!(matches!(bench.refusal().error, Error::WrongCard(_)));
    assert_eq!(bench.take_counts().register_writes, 0);
}

#[test]
fn a_window_of_4_kib_is_enough_and_a_byte_less_is_refused_untouched() {
    for (size, expected) in [(4095, Err(Error::WindowTooSmall(4096))), (4096, Ok(()))] {
        let bench = Tigon::fibre().chip().setup().bench();
        let (registers, dma, delay, pci) = bench.platform();
        let memory = SmallStorage::place(
            bench.memory.descriptors(SmallStorage::DESCRIPTOR_BYTES),
            bench.memory.buffers(SmallStorage::BUFFER_BYTES),
        );
        let platform = (Window::new(registers, size), dma, delay, pci);
        let firmware = Firmware::parse(Firmware::PLACEHOLDER).unwrap();
        let started = Nic::new(platform, memory, Config::new(), firmware);
        assert_eq!(started.map(drop).map_err(|failure| failure.error), expected);
        assert_eq!(bench.take_counts().register_writes == 0, expected.is_err());
    }
}

#[test]
fn a_failed_self_test_is_named() {
    let bench = Tigon::fibre().chip().setup().bench();
    model(&bench, |card| card.faults.self_test_failed = true);
    assert!(bench.refusal().error.to_string().contains("self-test"));
}

#[test]
fn firmware_that_never_starts_is_named_and_the_memory_comes_back() {
    let bench = Tigon::fibre().chip().setup().bench();
    bench.inject(Fault::Stuck("the firmware to start"));
    let refusal = bench.refusal();
    assert_eq!(refusal.error.to_string(), "timed out waiting for the firmware to start");
    assert!(refusal.memory_returned && !bench.is_running());
}

#[test]
fn a_card_without_an_eeprom_starts_with_a_given_address() {
    let config = Config::new().with_mac_address(MacAddress([2; 6]));
    let bench = Tigon::fibre().chip().setup().config(config).bench();
    bench.inject(Fault::Stuck("the EEPROM"));
    assert!(bench.rig().hears(&addressed_to([2; 6])));
}

#[test]
fn settings_that_the_firmware_cannot_take_are_named_before_any_access() {
    let tuning = Tuning::new();
    for (tuning, words) in [
        (tuning.with_one_dma(true), "one DMA"),
        (tuning.with_tx_share(64), "send share"),
        (tuning.with_cache_line(Some(48)), "cache line"),
        (tuning.with_cache_line(Some(512)), "cache line"),
        (tuning.with_rx_coalescing(Some(Coalescing::new(8, 0))), "without a timer"),
        (tuning.with_tx_coalescing(Some(Coalescing::new(8, u32::MAX))), "over 1 s"),
    ] {
        let bench = Tigon::fibre().tuned(|_| tuning).chip().setup().bench();
        assert!(bench.refusal().error.to_string().contains(words), "{tuning:?}");
        assert_eq!(bench.take_counts(), Default::default());
    }
    let bench = Tigon::fibre().chip().setup().config(Config::new().with_mtu(1510)).bench();
    assert!(bench.refusal().error.to_string().contains("jumbo buffers"));
}

#[test]
fn a_full_command_ring_is_an_error_and_is_never_overwritten() {
    let mut rig = rig_with_fault(|faults| faults.commands_stuck = true);
    let group = |n| [1, 0, 0x5e, 0, 0, n];
    let errors: Vec<_> =
        (0..20).map(|n| rig.nic.join_multicast(MacAddress(group(n))).unwrap_err()).collect();
    assert_eq!(errors[0], Error::Timeout("the firmware to take its commands"));
    assert_eq!(errors[19], Error::Timeout("room in the command ring"));
    rig.inject(Fault::Cured);
    rig.nic.set_all_multicast(false).unwrap();
    assert!((0..21).all(|n| rig.hears(&addressed_to(group(n))) == (n < 20)));
}

#[test]
fn unknown_events_and_refused_commands_are_counted_and_skipped() {
    let events = [0, 0xffff_ffff, 0x0600_9000, 0x0700_1002, 0x0700_2000];
    let mut rig = rig_with_fault(|faults| faults.events.extend(events));
    rig.assert_traffic_flows(3);
    rig.idle(SECOND);
    let incidents = driver(&mut rig).incidents();
    assert_eq!((incidents.unknown_events, incidents.refused_commands), (3, 2));
    assert_eq!(rig.count(Counter::Restarts), 0);
}

#[test]
fn a_bad_configuration_that_is_reported_late_fails_the_driver() {
    let mut rig = rig_with_fault(|faults| faults.events.push_back(0x0700_3000));
    rig.service();
    assert_eq!(rig.nic.state(), State::Failed(Error::Firmware("refuses its configuration")));
    rig.nic.restart().unwrap();
    rig.await_link();
    rig.assert_traffic_flows(3);
}

#[test]
fn a_driver_that_fails_while_armed_leaves_no_interrupt_behind() {
    let mut rig = Tigon::fibre().chip().rig();
    let _ = rig.nic.arm_interrupts();
    model(&rig, |card| card.faults.events.push_back(0x0700_3000));
    rig.settle();
    assert!(rig.interrupt());
    rig.service();
    rig.nic.disarm_interrupts();
    rig.advance(SECOND);
    assert!(!rig.interrupt());
}

#[test]
fn a_link_change_that_found_the_event_ring_full_is_not_missed() {
    let (gigabit, slow) = (Abilities::GIGABIT, Abilities::HUNDRED_FULL);
    for (subject, partner) in
        [(Tigon::fibre(), gigabit), (Tigon::copper(), gigabit), (Tigon::copper(), slow)]
    {
        let mut rig = subject.chip().setup().options(Options::new().partner(Some(partner))).rig();
        let link = rig.nic.link().unwrap();
        for plugged in [false, true, true] {
            // The statistics alone fill the ring in 26 s.
            rig.advance(30 * SECOND);
            rig.set_plugged(plugged);
            rig.advance(SECOND);
            rig.idle(SECOND);
            assert_eq!(rig.nic.link(), Ok(link.filter(|_| plugged)), "{partner:?}");
        }
        assert!(link.is_some() && driver(&mut rig).incidents().lost_events > 0);
    }
}

#[test]
fn write_and_invalidate_needs_a_cache_line_that_the_card_knows() {
    let tuning = Tuning::new().with_write_and_invalidate(true).with_cache_line(Some(8));
    let refusal = Tigon::fibre().tuned(|_| tuning).chip().setup().bench().refusal();
    assert!(refusal.error.to_string().contains("16 to 256") && refusal.memory_returned);
}

#[test]
fn an_index_out_of_range_is_counted_and_cured_by_a_restart() {
    let faults: [fn(&mut Faults); 5] = [
        |faults| faults.return_producers.push_back(1024),
        |faults| faults.return_producers.push_back(700),
        |faults| faults.send_consumers.push_back(u32::MAX),
        |faults| faults.send_consumers.push_back(100),
        |faults| faults.event_producers.push_back(256),
    ];
    for (n, fault) in faults.into_iter().enumerate() {
        // Without statistics, no good event index follows the bad one.
        let mut rig = Tigon::fibre().tuned(|it| it.with_statistics_ms(0)).chip().rig();
        model(&rig, |card| fault(&mut card.faults));
        assert!(rig.received().is_empty());
        rig.idle(SECOND);
        let incidents = driver(&mut rig).incidents();
        assert_eq!((incidents.bad_indices, incidents.unknown_events), (1, 0), "fault {n}");
        rig.assert_traffic_flows(3);
    }
}

#[test]
fn an_index_that_runs_ahead_lends_no_buffer_that_the_card_owns() {
    let mut rig = Tigon::fibre().chip().setup().coherent().rig();
    // After a lap, the slots ahead hold descriptors that were once right.
    (0..1030).for_each(|n| assert!(rig.hears(&inbound(n, 60))));
    model(&rig, |card| card.faults.return_producers.push_back(20));
    assert!(rig.received().is_empty());
    assert_eq!(rig.losses(), [(Counter::RxBadDescriptor, 14)]);
    rig.idle(SECOND);
    rig.assert_traffic_flows(3);
}

#[test]
fn a_length_or_slot_out_of_range_costs_one_frame() {
    let mut rig = Tigon::fibre().chip().rig();
    for (slot, len) in [(0, 0), (2, 13), (4, 1537), (6, 0xffff), (0xffff, 100), (511, 100)] {
        model(&rig, |card| card.faults.return_words.push_back((2, slot << 16 | len)));
        assert!(!rig.hears(&inbound(0, 100)) && rig.hears(&inbound(1, 100)));
    }
    rig.idle(SECOND);
    assert_eq!(rig.losses(), [(Counter::RxBadDescriptor, 6)]);
    assert_eq!(rig.count(Counter::Restarts), 0);
}

#[test]
fn firmware_whose_statistics_stop_is_restarted() {
    use barewire_common::platform::Registers;
    let mut rig = Tigon::fibre().chip().rig();
    rig.registers().write32(0x638, 0);
    rig.idle(4 * SECOND);
    assert_eq!(driver(&mut rig).incidents().hangs, 1);
    rig.nic.send(&outbound(0, 60)).unwrap();
    assert_eq!(rig.sent().len(), 1);
}
