//! The self-test against the models: sound cards pass, and each step fails on its own fault.

mod desk;
mod faults;
mod planted;

use barewire_common::Driver;
use barewire_models::host::HostPciPlatform;
use barewire_models::pci::FirmwareState;
use barewire_models::realtek::{Realtek, Revision};
use barewire_models::sonic::{ByteOrder, Revision::Dp83932B};
use barewire_models::tigon2::Medium;
use barewire_models::{Harness, sonic as sonic_model, tigon2 as tigon_model};

use barewire_apps::Settings;
use desk::{Table, place};

const STATION: [u8; 6] = [2, 0, 0, 0, 0, 9];

fn c_plus(platform: HostPciPlatform, settings: &Settings) -> impl Driver + use<> {
    rtl8139cp::Nic::new(platform, place!(rtl8139cp::Storage), settings.driver).unwrap()
}

fn gigabit(platform: HostPciPlatform, settings: &Settings) -> impl Driver + use<> {
    type Storage = rtl8169::Storage<32, 64, { 128 * 1024 }, { rtl8169::buffer_size(2100) }>;
    rtl8169::Nic::new(platform, place!(Storage), settings.driver).unwrap()
}

fn tigon(platform: HostPciPlatform, settings: &Settings) -> impl Driver + use<> {
    let firmware = tigon2::Firmware::parse(tigon2::Firmware::PLACEHOLDER).unwrap();
    tigon2::Nic::new(platform, place!(tigon2::Storage), settings.driver, firmware).unwrap()
}

fn jazz_card() -> Harness<sonic_model::Sonic> {
    let card = sonic_model::Sonic::builder(Dp83932B, ByteOrder::Little).registers(4, 0);
    let harness = Harness::new(card.build());
    harness.leave_as(FirmwareState::Ready);
    harness
}

fn jazz((registers, dma, delay, _): HostPciPlatform, settings: &Settings) -> impl Driver + use<> {
    let (memory, station) = (place!(sonic::Storage), sonic::Station::plain(STATION).unwrap());
    let platform = (registers, dma, delay);
    sonic::Nic::<_, sonic::presets::Jazz>::new(platform, memory, settings.driver, station).unwrap()
}

#[track_caller]
fn assert_passes_without(table: &Table, absent: &[&str]) {
    assert_eq!((table.result, table.steps("absent")), (Ok(()), absent.to_vec()));
    let (passed, absent) = (18 - absent.len(), absent.len());
    let verdict = format!("verdict: PASS ({passed} passed, 0 failed, {absent} absent, 0 untested)");
    assert_eq!(table.lines.last(), Some(&verdict));
    for [step, _, detail] in table.rows() {
        assert!(25 + detail.len() < 80, "the row of {step} does not fit a screen");
    }
}

#[test]
fn the_8139c_plus_passes() {
    let harness = Harness::new(Realtek::new(Revision::Rtl8139CPlus));
    let table = desk::run(&harness, "", c_plus, &mut |_| {});
    assert_passes_without(&table, &["send sums IPv6", "priority ring"]);
    assert_eq!(table.detail("identity"), "RTL8139C+, id 0x748");
    assert_eq!(harness.take_frames().len(), 1, "only the link's frame reaches the cable");
}

#[test]
fn the_older_8139_passes() {
    use rtl8139cp::older::{Nic, Storage};
    let start = |platform, settings: &Settings| {
        Nic::new(platform, place!(Storage), settings.driver).unwrap()
    };
    for revision in [Revision::Rtl8139A, Revision::Rtl8139D] {
        let table = desk::run(&Harness::new(Realtek::new(revision)), "", start, &mut |_| {});
        let sums = ["send sums IPv4", "send sums IPv6", "receive sums"];
        let others = ["large send", "tag insertion", "tag stripping", "priority ring"];
        assert_passes_without(&table, &[&sums[..], &others].concat());
    }
}

#[test]
fn every_gigabit_realtek_passes() {
    use Revision::*;
    let first = [Rtl8169S, Rtl8169Sb, Rtl8169Sc, Rtl8168BEarly, Rtl8168B];
    let second = [Rtl8168C, Rtl8168D, Rtl8168E, Rtl8168EVl, Rtl8168G, Rtl8102E];
    for (revisions, absent) in [
        (&first[..], &["eeprom", "send sums IPv6", "large send"][..]),
        (&second, &["eeprom", "large send"]),
        (&[Rtl8168H], &["eeprom"]),
    ] {
        for &revision in revisions {
            let harness = Harness::new(Realtek::new(revision));
            assert_passes_without(&desk::run(&harness, "", gigabit, &mut |_| {}), absent);
        }
    }
}

#[test]
fn the_tigon_passes_on_fibre_and_on_copper() {
    for medium in [Medium::Fibre, Medium::Copper] {
        let harness = Harness::new(tigon_model::Tigon2::builder().medium(medium).build());
        let table = desk::run(&harness, "", tigon, &mut |_| {});
        assert_passes_without(&table, &["send sums IPv6", "large send", "priority ring"]);
    }
}

#[test]
fn the_sonic_passes_only_what_it_has_and_its_rate_is_the_wires() {
    let table = desk::run(&jazz_card(), "", jazz, &mut |_| {});
    let passed = ["identity", "registers", "loopback", "unicast filter", "group filter"];
    assert_eq!(
        table.steps("pass"),
        [&passed[..], &["interrupts", "rate", "stop", "restart"]].concat()
    );
    assert_eq!((table.result, table.steps("absent").len()), (Ok(()), 9));
    assert!(table.detail("rate").ends_with(" bytes, 9.8 Mb/s of 1514"));
}

#[test]
fn settings_change_what_is_tried() {
    let harness = Harness::new(Realtek::new(Revision::Rtl8168H));
    let words = "mtu=2100 mode=poll vlan=7 mac=02:00:00:00:00:40";
    let table = desk::run(&harness, words, gigabit, &mut |_| {});
    assert_eq!((table.result, table.steps("untested")), (Ok(()), vec!["interrupts"]));
    assert_eq!(table.detail("loopback"), "every size from 14 to 2114 bytes");

    let harness = Harness::new(Realtek::new(Revision::Rtl8139CPlus));
    let table = desk::run(&harness, "mtu=576 mac=02:00:00:00:00:40", c_plus, &mut |_| {});
    assert_passes_without(&table, &["send sums IPv6", "priority ring"]);
}
