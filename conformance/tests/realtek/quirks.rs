//! Each quirk of the `rtl8169` crate's table.

use std::time::Duration;

use barewire_common::{Config, Counter, Error, MacAddress, Speed};
use barewire_conformance::chips::realtek::gigabit_memory;
use barewire_conformance::frames::{PEERS, VLAN, addressed_to, inbound, outbound, tagged};
use barewire_conformance::packets::{End, Ip, Protocol, judge, packet};
use barewire_conformance::{How, Rig, Size};
use barewire_models::host::{Access, Options};
use barewire_models::internals::Model;
use barewire_models::realtek::Revision::*;
use barewire_models::realtek::{Assumptions, Errata, Realtek};
use barewire_models::{Abilities, Width};
use rtl8169::{Driver, Nic, Quirk};

use crate::cards::{
    CPCR, MAR, RCR, TCR, card, chip, chip_of, every_chip, later_chips, peek, rtl8169,
};
use crate::identity::posing;

const A_TICK: Duration = Duration::from_millis(300);
const CR: usize = 0x37;
const ISR: usize = 0x3e;

/// The quirks whose errata happen in the models, where the whole suite meets them.
const MODELLED: [(Quirk, Errata); 15] = [
    (Quirk::OversizeGarbage, Errata::GARBAGE_ABOVE_RMS),
    (Quirk::StaleConfiguration, Errata::RCR_BIT_24_CORRUPTS),
    (Quirk::EarlyConfigurationLost, Errata::CONFIG_WRITES_LOST),
    (Quirk::BrokenWideAddresses, Errata::DAC_GARBAGE),
    (Quirk::LostDoorbell, Errata::LOST_DOORBELL),
    (Quirk::TinyChecksum, Errata::TINY_CHECKSUM),
    (Quirk::FaultyPadding, Errata::FAULTY_PADDING),
    (Quirk::ChecksumWithIpOptions, Errata::IP_OPTIONS_CHECKSUM),
    (Quirk::BrokenLargeSend, Errata::LARGE_SEND_HANGS),
    (Quirk::LongFramesFlagged, Errata::LONG_FRAMES_FLAGGED),
    (Quirk::StallOnOverflow, Errata::OVERFLOW_NEEDS_RESET),
    (Quirk::ReceiveGate, Errata::RX_GATE_CLOSED),
    (Quirk::SleepingPhy, Errata::PHY_POWERED_DOWN.union(Errata::PHY_ON_OTHER_PAGE)),
    (Quirk::AspmHang, Errata::ASPM_HANG),
    (Quirk::StripOrStall, Errata::INTERRUPTS_NEED_STRIPPING),
];

/// The others, each with its test.
const BY_NAME: [(Quirk, fn()); 16] = [
    (Quirk::NoisyRingAddresses, rings_are_addressed_high_half_first_before_the_chip_is_enabled),
    (Quirk::DoubtfulWideAddresses, dual_address_cycles_are_on_only_for_an_8139_that_asks),
    (Quirk::MissingEeprom, the_eeprom_pins_of_a_gigabit_chip_are_never_driven),
    (Quirk::LostInterrupt, room_returns_without_a_transmit_interrupt),
    (Quirk::DoubtfulLargeSend, large_send_is_on_by_default_only_where_it_is_safe),
    (Quirk::NoOffloadWithJumbo, jumbo_frames_turn_offloads_and_pause_off_on_pci_express),
    (Quirk::BrokenHashFilter, the_early_8168f_takes_all_multicast),
    (Quirk::StoppedPhyClock, the_phy_clock_is_turned_on_where_it_may_be_off),
    (Quirk::PhyRegister11, phy_register_11_is_cleared_on_the_8169s),
    (Quirk::BrokenMemoryBar, the_8169sc_works_through_its_io_bar),
    (Quirk::DmaAfterStop, the_filter_is_closed_and_the_chip_reset_before_memory_is_unmapped),
    (Quirk::SpuriousBusError, a_system_error_restarts_only_pci_chips),
    (Quirk::TruncationAfterSleep, rcr_is_rewritten_before_the_8168h_is_enabled),
    (Quirk::SpeedTuning, extended_registers_follow_the_speed),
    (Quirk::WideSlot, loopback_works_on_the_first_8169),
    (Quirk::SharedCacheLines, descriptors_in_cached_memory_are_refused),
];

#[test]
fn every_quirk_is_modelled_or_has_a_test() {
    for quirk in Quirk::ALL {
        let known =
            MODELLED.iter().any(|it| it.0 == *quirk) || BY_NAME.iter().any(|it| it.0 == *quirk);
        assert!(known, "{quirk:?}");
    }
}

#[test]
fn the_table_has_each_erratum_that_a_model_has() {
    for (model, chip) in later_chips() {
        let revision = rtl8169(&mut chip.setup().size(Size::Smallest).rig()).revision();
        for (quirk, errata) in MODELLED {
            assert!(revision.has(quirk) || !model.errata().intersects(errata), "{quirk:?} {model}");
        }
    }
}

/// The register writes of a start.
fn writes_of_a_start(chip: &barewire_conformance::Chip) -> Vec<(usize, u32)> {
    let (bench, mut nic) = (chip.setup().size(Size::Smallest).bench(), None);
    let trace = bench.trace(|| nic = Some(bench.start().unwrap()));
    let write = |access| match access {
        Access::RegisterWrite(offset, value) => Some((offset, value)),
        _ => None,
    };
    trace.into_iter().filter_map(write).collect()
}

fn enabling(writes: &[(usize, u32)]) -> usize {
    writes.iter().position(|&write| write == (CR, 0x0c)).unwrap()
}

#[test]
fn rings_are_addressed_high_half_first_before_the_chip_is_enabled() {
    for (revision, chip) in every_chip() {
        let writes = writes_of_a_start(&chip);
        let last = |offset| writes.iter().rposition(|write| write.0 == offset).unwrap();
        for low in [0x20, 0x28, 0xe4] {
            assert!(
                [last(CPCR), last(low + 4), last(low), enabling(&writes)].is_sorted(),
                "{revision}"
            );
        }
    }
}

#[test]
fn rcr_is_rewritten_before_the_8168h_is_enabled() {
    let writes = writes_of_a_start(&chip(Rtl8168H));
    let (before, after) = writes.split_at(enabling(&writes));
    assert!(before.contains(&(RCR, 0xcf00)) && after.iter().any(|write| write.0 == TCR));
}

#[test]
fn the_eeprom_pins_of_a_gigabit_chip_are_never_driven() {
    for (revision, chip) in later_chips() {
        let mut modes = writes_of_a_start(&chip).into_iter().filter(|write| write.0 == 0x50);
        assert!(modes.all(|write| [0x00, 0xc0].contains(&write.1)), "{revision}");
    }
}

#[test]
fn phy_register_11_is_cleared_on_the_8169s() {
    let cleared = |model| writes_of_a_start(&chip(model)).contains(&(0x60, 0x800b_0000));
    assert_eq!([Rtl8169S, Rtl8169Sb].map(cleared), [true, false]);
}

#[test]
fn the_phy_clock_is_turned_on_where_it_may_be_off() {
    let clocked = |model| peek(&chip(model).rig(), 0x6f, Width::Byte) & 0x80 != 0;
    assert_eq!([Rtl8168C, Rtl8168D, Rtl8168E].map(clocked), [false, true, true]);
}

#[test]
fn another_systems_settings_do_not_survive_a_start() {
    for (revision, chip) in every_chip() {
        let bench = chip.setup().bench();
        card(&bench, |card| {
            card.preset(RCR, Width::Dword, 1 << 24 | 0x3f);
            card.preset(CPCR, Width::Word, 0x70);
        });
        let mut rig = bench.rig();
        assert_eq!(peek(&rig, RCR, Width::Dword) & (1 << 24 | 1), 0, "{revision}");
        assert_eq!(peek(&rig, CPCR, Width::Word) & 0x40 != 0, revision == Rtl8169Sc, "{revision}");
        rig.nic.set_all_vlans(true);
        rig.deliver(tagged(&inbound(0, 100), VLAN));
        let frame = rig.nic.take().unwrap();
        assert_eq!((frame.bytes, frame.vlan), (inbound(0, 100), Some(VLAN)));
    }
}

#[test]
fn dual_address_cycles_are_on_only_for_an_8139_that_asks() {
    for (revision, chip) in every_chip() {
        for asked in [false, true] {
            let rig = chip.rig_with(Config::new().with_wide_addresses(asked));
            let on = peek(&rig, CPCR, Width::Word) & 0x10 != 0;
            assert_eq!(on, asked && revision == Rtl8139CPlus, "{revision}");
        }
    }
    let high = Options::new().bus_base(1 << 32);
    let error = chip(Rtl8168B).setup().options(high).bench().refusal().error;
    assert!(matches!(error, Error::OutOfReach { .. }), "{error}");
}

#[test]
fn a_chip_that_writes_past_a_short_buffer_is_never_given_the_chance() {
    let model = Realtek::builder(Rtl8169Sb).with_errata(Errata::OVERRUNS_BUFFER);
    let mut rig = chip_of(model).setup().size(Size::Smallest).rig();
    for len in (1528..1545).chain([4000, 16383]) {
        assert!(!rig.hears(&inbound(0, len)));
        rig.assert_traffic_flows(2);
    }
    let met = card(&rig, |card| card.errata_met());
    assert_eq!(met, Errata::GARBAGE_ABOVE_RMS);
}

#[test]
fn service_frees_a_frame_that_a_lost_doorbell_stranded() {
    let mut rig = chip(Rtl8168G).rig();
    rig.nic.send(&outbound(0, 1514)).unwrap();
    rig.advance(rig.wire_time(700));
    rig.nic.send(&outbound(1, 60)).unwrap();
    rig.settle();
    assert_eq!(rig.take_frames().len(), 1);
    rig.idle(Duration::from_micros(100));
    assert_eq!(rig.take_frames()[0].bytes, outbound(1, 60));
}

#[test]
fn room_returns_without_a_transmit_interrupt() {
    let mut rig = chip(Rtl8168E).rig();
    card(&rig, |card| card.faults.no_transmit_interrupts = true);
    let queued = rig.fill_transmit_ring(1514);
    assert!(rig.nic.arm_interrupts());
    rig.idle(Duration::from_millis(5));
    assert!(!rig.nic.disarm_interrupts() && rig.nic.is_idle());
    assert!(rig.sent() == queued);
}

#[test]
fn tiny_packets_and_options_set_off_no_erratum() {
    let errata = Errata::TINY_CHECKSUM | Errata::FAULTY_PADDING | Errata::IP_OPTIONS_CHECKSUM;
    for model in [Rtl8169S, Rtl8168C] {
        let mut rig = chip_of(Realtek::builder(model).with_errata(errata)).rig();
        let tiny = packet(End::Ours, Ip::V4, Protocol::Udp, &[]);
        for frame in [barewire_conformance::packets::with_options(&tiny), tiny] {
            rig.nic.send_as(&frame, How::Summed).unwrap();
            judge(&rig.sent()[0]);
        }
        assert_eq!(card(&rig, |card| card.errata_met()), Errata::empty());
    }
}

#[test]
fn large_send_is_on_by_default_only_where_it_is_safe() {
    for (revision, chip) in every_chip() {
        let on = chip.rig().nic.limits().large_send.is_some();
        assert_eq!(on, matches!(revision, Rtl8139CPlus | Rtl8168H), "{revision}");
    }
}

#[test]
fn jumbo_frames_turn_offloads_and_pause_off_on_pci_express() {
    for (revision, chip) in later_chips().filter(|(revision, _)| revision.is_gigabit()) {
        let mut rig = chip
            .setup()
            .config(Config::new().with_large_send(chip.claims.large_send))
            .jumbo()
            .rig();
        let kept = (rig.nic.limits().large_send.is_some(), rig.nic.link().unwrap().unwrap().pause);
        assert_eq!(kept, (!revision.is_express(), !revision.is_express()), "{revision}");
    }
}

#[test]
fn good_frames_that_are_flagged_as_too_long_are_taken() {
    let model = Realtek::builder(Rtl8168H).with_errata(Errata::LONG_FRAMES_FLAGGED);
    let mut rig = chip_of(model).setup().jumbo().rig();
    assert!(rig.hears(&inbound(0, 9000)));
    assert_eq!(card(&rig, |card| card.errata_met()), Errata::LONG_FRAMES_FLAGGED);
}

#[test]
fn the_early_8168f_takes_all_multicast() {
    for (xid, all) in [(0x480, true), (0x481, false)] {
        let mut rig = posing(Rtl8168EVl, xid).rig();
        rig.nic.set_all_multicast(false).unwrap();
        assert_eq!(peek(&rig, MAR, Width::Dword) == u32::MAX, all);
        assert_eq!(rig.hears(&addressed_to([1, 0, 0x5e, 0, 0, 7])), all);
    }
}

#[test]
fn link_power_saving_is_turned_off() {
    let bench = chip(Rtl8168H).setup().bench();
    assert!(card(&bench, |card| card.config().saves_link_power()));
    assert!(!card(&bench.rig(), |card| card.config().saves_link_power()));
}

#[test]
fn the_8169sc_works_through_its_io_bar() {
    let bench = chip(Rtl8169Sc).setup().bench();
    let (_, dma, delay, pci) = bench.platform();
    let memory = gigabit_memory(&bench.memory, Size::Smallest);
    let nic = Nic::new((bench.bar(0).unwrap(), dma, delay, pci), memory, Config::new());
    let mut nic = nic.unwrap();
    bench.wait_for_link();
    bench.deliver(inbound(0, 100));
    assert!(nic.receiver().receive().is_some());
}

#[test]
fn the_filter_is_closed_and_the_chip_reset_before_memory_is_unmapped() {
    for (revision, chip) in every_chip() {
        let Rig { nic, bench } = chip.rig();
        let trace = bench.trace(|| drop(nic));
        let at = |wanted: fn(&Access) -> bool| trace.iter().position(wanted).unwrap();
        let closed = at(|it| matches!(it, Access::RegisterWrite(RCR, value) if value & 0x3f == 0));
        let reset = at(|it| *it == Access::RegisterWrite(CR, 0x10));
        assert!([closed, reset, at(|it| *it == Access::Unmap)].is_sorted(), "{revision}");
    }
}

#[test]
fn a_system_error_restarts_only_pci_chips() {
    for (revision, chip) in every_chip() {
        let mut rig = chip.rig();
        card(&rig, |card| card.preset(ISR, Width::Word, 1 << 15 | 1 << 10));
        rig.idle(A_TICK);
        let counted = [Counter::BusErrors, Counter::Restarts].map(|it| rig.count(it));
        assert_eq!(counted, [u64::from(!revision.is_express()); 2], "{revision}");
        rig.assert_traffic_flows(2);
    }
}

#[test]
fn extended_registers_follow_the_speed() {
    let speeds = [
        (Abilities::GIGABIT, Speed::Mbps1000, [0x11, 0x05], [0x11, 0x05]),
        (Abilities::FAST, Speed::Mbps100, [0x1f, 0x05], [0x1f, 0x3f]),
        (Abilities::TEN_FULL, Speed::Mbps10, [0x1f, 0x3f], [0x1f, 0x3f]),
    ];
    for (xid, is_f) in [(0x2c9, false), (0x481, true)] {
        let mut rig = posing(Rtl8168EVl, xid).rig();
        for (partner, speed, on_e_vl, on_f) in speeds {
            rig.set_partner(Some(partner));
            rig.wait_for_link();
            rig.idle(A_TICK);
            let tuned = card(&rig, |card| [card.eri(0x1bc), card.eri(0x1dc)]);
            assert_eq!(tuned, if is_f { on_f } else { on_e_vl }, "{xid:#x} at {speed:?}");
        }
    }
}

#[test]
fn the_8168e_vl_keeps_its_address_in_the_extended_registers_too() {
    let mut rig = chip(Rtl8168EVl).rig();
    rig.nic.set_mac_address(MacAddress(PEERS)).unwrap();
    let copies = card(&rig, |card| [0xe0, 0xe4, 0xf0, 0xf4].map(|at| card.eri(at)));
    assert_eq!(copies, [0xccbb_aa02, 0xeedd, 0xaa02_0000, 0xeedd_ccbb]);
}

#[test]
fn descriptors_in_cached_memory_are_refused() {
    let bench = chip(Rtl8168G).setup().cache_lines(Some(32), None).bench();
    assert_eq!(bench.refusal().error, Error::CachedDescriptors);
}

#[test]
fn frames_that_wait_for_a_link_set_off_no_watchdog() {
    for model in [Rtl8139CPlus, Rtl8168H] {
        let holding = Realtek::builder(model).assume(Assumptions::HOLDS_FRAMES_WITHOUT_LINK, true);
        let mut rig = chip_of(holding).rig();
        rig.set_plugged(false);
        let queued = rig.fill_transmit_ring(1514);
        assert!(rig.idle(Duration::from_secs(10)) < 300);
        rig.set_plugged(true);
        rig.await_link();
        assert!(rig.sent() == queued && rig.count(Counter::Restarts) == 0, "{model}");
    }
}

#[test]
fn loopback_works_on_the_first_8169() {
    let mut rig = posing(Rtl8169S, 0x000).rig();
    assert!(rtl8169(&mut rig).revision().has(Quirk::WideSlot));
    rig.nic.set_loopback(true).unwrap();
    rig.nic.send(&inbound(0, 1514)).unwrap();
    assert_eq!(rig.received(), [inbound(0, 1514)]);
}

#[test]
fn the_interrupt_pin_is_taken_back_from_msi() {
    const CONFIG2: usize = 0x53;
    let bench = chip(Rtl8169Sb).setup().bench();
    bench.card(|card: &mut Realtek| card.preset(CONFIG2, Width::Byte, 0x20));
    assert_eq!(peek(&bench.rig(), CONFIG2, Width::Byte) & 0x20, 0);
}
