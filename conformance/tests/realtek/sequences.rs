//! Steps that the models do not insist on, against those of the data sheets and other drivers.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_common::{Config, Duplex, LinkMode, Speed};
use barewire_conformance::chips::realtek::Older;
use barewire_conformance::{Bench, Chip, Fault};
use barewire_models::Width;
use barewire_models::host::Access::{self, Delay, RegisterWrite as Write};
use barewire_models::host::Options;
use barewire_models::pci::FirmwareState;
use barewire_models::realtek::Realtek;
use barewire_models::realtek::Revision::{self, *};

use crate::cards::{RCR, card, chip, rtl8169, small};
use crate::identity::posing;

const CR: usize = 0x37;
const RESET: Access = Write(CR, 0x10);
const SHUT_GATE: Access = Write(0xf0, 1 << 19);

const fn micros(micros: u64) -> Access {
    Delay(Duration::from_micros(micros))
}

fn writes_and_delays(bench: &Bench, work: impl FnOnce()) -> Vec<Access> {
    let mut trace = bench.trace(work);
    trace.retain(|access| matches!(access, Write(..) | Delay(_)));
    trace
}

/// A card whose registers a test can reach before the driver does.
fn awake(chip: &Chip) -> Bench {
    small(chip).options(Options::new().firmware(FirmwareState::Ready)).bench()
}

/// What a stop does between closing the filter and the reset.
fn draining(chip: &Chip, fault: Fault) -> Vec<Access> {
    let mut rig = small(chip).rig();
    rig.inject(fault);
    let steps = writes_and_delays(&rig.bench, || _ = rig.nic.stop());
    let reset = steps.iter().position(|step| *step == RESET).unwrap();
    steps[..reset].rsplit(|step| matches!(step, Write(RCR, _))).next().unwrap().into()
}

#[test]
fn each_era_is_drained_in_its_own_way() {
    let older = |revision| Chip::new(Older(Realtek::builder(revision)));
    let steps: [(Chip, &[Access]); 6] = [
        (older(Rtl8139D), &[Write(CR, 0)]),
        (older(Rtl8139CPlus), &[Write(CR, 0), Write(0xe0, 0)]),
        (chip(Rtl8139CPlus), &[Write(CR, 0), Write(0xe0, 0)]),
        (chip(Rtl8168C), &[Write(CR, 0x8c), micros(100)]),
        (chip(Rtl8168EVl), &[Write(CR, 0x8c)]),
        (chip(Rtl8168H), &[SHUT_GATE, micros(2000), micros(2000)]),
    ];
    for (chip, expected) in steps {
        assert_eq!(draining(&chip, Fault::Cured), expected);
    }
}

#[test]
fn a_fifo_that_never_empties_is_given_its_time_and_then_reset() {
    for (revision, expected_ms) in [(Rtl8168EVl, 67), (Rtl8168H, 12)] {
        let delay = |step| if let Delay(span) = step { span } else { Duration::ZERO };
        let waited: Duration =
            draining(&chip(revision), Fault::WillNotStop).into_iter().map(delay).sum();
        assert_eq!(waited.as_millis(), expected_ms, "{revision}");
    }
}

#[test]
fn the_later_chips_are_taken_from_their_microcontroller_before_anything_else() {
    const LISTS: u32 = 0xe8de << 15;
    let store = |value: u32| Write(0xb0, 1 << 31 | LISTS | value);
    for (found, freed) in [(0x4123, 0x0123), (0xc123, 0x8123)] {
        let bench = awake(&chip(Rtl8168H));
        bench.registers().write32(0xb0, 1 << 31 | LISTS | found);
        bench.advance(Duration::from_millis(1));
        card(&bench, |card| {
            card.preset(CR, Width::Byte, 0x0c);
            card.preset(0xd3, Width::Byte, 0x80);
        });
        let steps = writes_and_delays(&bench, || drop(bench.start().unwrap()));
        let stop = [SHUT_GATE, micros(2000), Write(CR, 0), micros(1000), Write(0xd3, 0x32)];
        let rebuild = [freed, 0x8123].map(|value| [Write(0xb0, LISTS), store(value), micros(100)]);
        assert_eq!(steps[..11], [&stop[..], rebuild.as_flattened()].concat());
    }
}

/// Each PHY register that is written, by its standard number, and the value.
fn phy_writes(revision: Revision, steps: Vec<Access>) -> Vec<(u32, u32)> {
    let decode = |step| match (step, revision) {
        (Write(0xb8, command @ 0x8000_0000..), Rtl8168H) => {
            Some((((command >> 15 & 0xfffe) - 0xa400) / 2, command & 0xffff))
        }
        (Write(0x60, _), Rtl8168H) => panic!("this chip has a window of its own"),
        (Write(0x60, command @ 0x8000_0000..), _) => Some((command >> 16 & 0x1f, command & 0xffff)),
        _ => None,
    };
    steps.into_iter().filter_map(decode).collect()
}

#[test]
fn the_phy_is_woken_reset_and_told_what_to_offer() {
    let (plain, jumbo) = (Config::new(), Config::new().with_mtu(1501));
    let [page, power, reset, gigabit, negotiate] =
        [(0x1f, 0), (0x0e, 0), (0, 0x8000), (9, 0x0300), (0, 0x1200)];
    let (with_pause, without) = ((4, 0x0de1), (4, 0x01e1));
    let steps: [(_, _, &[_]); 6] = [
        (Rtl8169S, jumbo, &[page, (0x0b, 0), reset, with_pause, gigabit, negotiate]),
        (Rtl8169Sb, plain.with_pause(false), &[page, power, reset, without, gigabit, negotiate]),
        (Rtl8102E, plain, &[page, power, reset, with_pause, negotiate]),
        (Rtl8168C, plain, &[page, power, reset, with_pause, gigabit, negotiate]),
        (Rtl8168H, plain, &[reset, with_pause, gigabit, negotiate]),
        (Rtl8168H, jumbo, &[reset, without, gigabit, negotiate]),
    ];
    for (revision, config, expected) in steps {
        let bench = small(&chip(revision)).config(config).bench();
        let steps = writes_and_delays(&bench, || drop(bench.start().unwrap()));
        assert_eq!(phy_writes(revision, steps), expected, "{revision}");
    }
}

#[test]
fn a_link_is_slowed_for_sleep_only_if_it_could_be_a_gigabit() {
    let forced = LinkMode::Forced(Speed::Mbps100, Duplex::Full);
    for (revision, mode, expected) in [
        (Rtl8168C, LinkMode::Negotiate, vec![(9, 0), (0, 0x1200)]),
        (Rtl8168C, forced, vec![]),
        (Rtl8102E, LinkMode::Negotiate, vec![]),
    ] {
        let mut rig = small(&chip(revision)).config(Config::new().with_link_mode(mode)).rig();
        let (log, steps) = std::sync::mpsc::channel();
        rig.before_each_access(move |access| _ = log.send(access));
        rtl8169(&mut rig).wake_on_lan().unwrap();
        assert_eq!(phy_writes(revision, steps.try_iter().collect()), expected, "{revision}");
    }
}

#[test]
fn a_new_link_resets_the_filter_except_on_the_8168f_and_keeps_the_bits_beside_it() {
    for (xid, expected) in [(0x2c8, &[0xf1, 0xf0, 0xf1][..]), (0x481, &[0xf1])] {
        let bench = awake(&posing(Rtl8168EVl, xid));
        bench.registers().write32(0x70, 0x0001_00f1);
        bench.registers().write32(0x74, 0x8000_f0dc);
        bench.advance(Duration::from_millis(1));
        let mut nic = None;
        let steps = writes_and_delays(&bench, || {
            let nic = nic.insert(bench.start().unwrap());
            bench.wait_for_link();
            nic.link().unwrap();
        });
        let written = steps.windows(2).filter_map(|pair| match pair {
            &[Write(0x70, value), Write(0x74, 0x8000_f0dc)] => Some(value),
            _ => None,
        });
        assert_eq!(Vec::from_iter(written), expected, "{xid:#x}");
    }
}

#[test]
fn a_restart_keeps_a_working_link() {
    for revision in [Rtl8139CPlus, Rtl8168H] {
        let mut rig = small(&chip(revision)).rig();
        rig.nic.restart().unwrap();
        assert!(rig.link().is_some(), "{revision}");
    }
}

#[test]
fn only_chips_that_keep_it_or_need_it_get_rcr_before_they_are_enabled() {
    for (model, xid, expected) in
        [(Rtl8168C, 0x3c0, false), (Rtl8168G, 0x4c0, true), (Rtl8168EVl, 0x440, true)]
    {
        let bench = small(&posing(model, xid)).bench();
        let steps = writes_and_delays(&bench, || drop(bench.start().unwrap()));
        let steps = steps.iter().skip_while(|it| **it != RESET);
        let mut early = steps.take_while(|it| **it != Write(CR, 0x0c));
        assert_eq!(early.any(|it| matches!(it, Write(RCR, _))), expected, "{xid:#x}");
    }
}

#[test]
fn the_older_8139_closes_its_filter_before_its_receiver_and_opens_it_last() {
    let mut rig = small(&chip(Rtl8139D)).rig();
    let mut steps = writes_and_delays(&rig.bench, || rig.nic.set_promiscuous(true).unwrap());
    steps.retain(|it| matches!(it, Write(CR | RCR, _)));
    assert_eq!(steps, [Write(RCR, 0xe700), Write(CR, 0x04), Write(CR, 0x0c), Write(RCR, 0xe73f)]);
}
