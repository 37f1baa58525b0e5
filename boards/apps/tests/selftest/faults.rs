//! Each step fails on a fault of its own, and says what it saw.

use barewire_apps::Error;
use barewire_models::Harness;
use barewire_models::realtek::{Realtek, Revision};
use barewire_models::tigon2::Tigon2;

use crate::desk::{self, Table};
use crate::planted::{Flaw, Planted};
use crate::{c_plus, gigabit, jazz, jazz_card, tigon};

const MAR0: usize = 0x08;
const TPPOLL: usize = 0x38;
const IMR: usize = 0x3c;
const TCR: usize = 0x40;
const RCR: usize = 0x44;
const RDSAR: usize = 0xe4;

#[track_caller]
fn assert_fails(table: &Table, step: &str, detail: &str) {
    assert!(table.steps("FAIL").contains(&step), "{step} did not fail");
    assert!(table.detail(step).contains(detail), "{step}: {}", table.detail(step));
    assert_eq!(table.result, Err(Error::Selftest(table.steps("FAIL").len())));
    assert!(table.lines.last().unwrap().starts_with("verdict: FAIL ("));
}

/// An 8168H that `plant` spoils once the line that starts with `previous` is out. It is sound again
/// after the next row, if it is `fleeting`.
fn spoilt(previous: &str, fleeting: bool, plant: &dyn Fn(&mut Planted<Realtek>)) -> Table {
    let harness =
        Harness::new(Planted { card: Realtek::new(Revision::Rtl8168H), flaw: Flaw::None });
    // A small MTU keeps the walk through every size short.
    let table = desk::run(&harness, "mtu=600", gigabit, &mut |line| {
        harness.card(|card| match line.starts_with(previous) {
            true => plant(card),
            false if fleeting => (card.flaw, card.card.faults) = (Flaw::None, Default::default()),
            false => {}
        });
    });
    harness.take_violations();
    table
}

/// The flaw is there for `step` alone, and every later step passes.
#[track_caller]
fn assert_caught([previous, step]: [&str; 2], flaw: Flaw, detail: &str) {
    let table = spoilt(previous, true, &|card| card.flaw = flaw);
    assert_fails(&table, step, detail);
    assert_eq!((table.steps("FAIL"), table.steps("untested")), (vec![step], vec![]));
}

const fn stuck(offset: usize, bits: u32, value: u32) -> Flaw {
    Flaw::Stuck { offset, bits, value }
}

#[test]
fn identity_and_all_that_follows_from_a_card_that_has_gone() {
    let table = spoilt("selftest", false, &|card| card.card.faults.gone = true);
    assert_fails(&table, "identity", "all ones");
    assert_eq!(table.steps("FAIL"), ["identity", "link", "loopback"]);
    assert_eq!(table.steps("untested").len(), 15);
}

#[test]
fn registers() {
    let steps = ["selftest", "registers"];
    assert_caught(
        steps,
        stuck(MAR0, 1 << 9, 0),
        "MAR0 reads 0xfffffdfe after a write of 0xfffffffe",
    );
    assert_caught(steps, stuck(MAR0 + 4, 1 << 31, 1 << 31), "MAR4 reads 0x80000001");
}

#[test]
fn eeprom() {
    for (word, detail) in [(0, "an EEPROM with a station address"), (9, " now, and ")] {
        let harness = Harness::new(Realtek::new(Revision::Rtl8139CPlus));
        let table = desk::run(&harness, "mtu=576", c_plus, &mut |line| {
            if line.starts_with("selftest") {
                harness.card(|card| card.eeprom_words()[word] ^= 0x100);
            }
        });
        assert_fails(&table, "eeprom", detail);
    }

    let harness = Harness::new(Tigon2::builder().build());
    let table = desk::run(&harness, "mtu=576", tigon, &mut |_| {
        harness.card(|card| card.faults.eeprom_silent = true);
    });
    assert_fails(&table, "eeprom", "the EEPROM to answer");
}

#[test]
fn link_without_a_cable_which_no_other_step_needs() {
    let harness = Harness::new(Realtek::new(Revision::Rtl8168H));
    harness.set_plugged(false);
    let table = desk::run(&harness, "mtu=576", gigabit, &mut |_| {});
    assert_fails(&table, "link", "is a cable in?");
    assert_eq!(table.steps("pass").len(), 16);

    let harness = jazz_card();
    harness.set_plugged(false);
    assert_fails(&desk::run(&harness, "mtu=576", jazz, &mut |_| {}), "link", "tx_carrier_lost");
}

#[test]
fn loopback() {
    assert_caught(["link", "loopback"], Flaw::Corrupts(333 + 4), "333 bytes: byte 168 is ");

    let table = spoilt("link", false, &|card| card.flaw = stuck(TCR, 3 << 17, 0));
    assert_fails(&table, "loopback", "no frame comes back");
    assert_eq!(table.steps("untested").len(), 13);
}

#[test]
fn filters() {
    let (unicast, groups) = (["loopback", "unicast filter"], ["unicast filter", "group filter"]);
    assert_caught(unicast, stuck(RCR, 1, 1), "came through");
    assert_caught(unicast, stuck(RCR, 1, 0), "promiscuous: a frame for ");
    assert_caught(groups, stuck(MAR0, !0, !0), "came through");
    assert_caught(groups, stuck(MAR0 + 4, !0, 0), "was dropped");
}

#[test]
fn checksums() {
    let no_udp = Flaw::Fetches { word: 1, change: |options| options & !(1 << 31) };
    assert_caught(["group filter", "send sums IPv4"], no_udp, "UDP/IPv4 with ");
    let no_tcp = Flaw::Fetches { word: 1, change: |options| options & !(1 << 30) };
    assert_caught(["send sums IPv4", "send sums IPv6"], no_tcp, "TCP/IPv6 with ");
    let never_bad = Flaw::Reports { word: 0, change: |status| status & !(1 << 14) };
    assert_caught(["send sums IPv6", "receive sums"], never_bad, "a wrong sum at byte 50 passed");
}

#[test]
fn large_send() {
    let other_size = Flaw::Fetches { word: 1, change: |options| options & !(16 << 18) };
    assert_caught(["receive sums", "large send"], other_size, "bytes came back, not ");
}

#[test]
fn tags() {
    let change = |options| options & !1;
    let detail = "tag 0xa5c3 came back as 0xa4c3";
    assert_caught(["large send", "tag insertion"], Flaw::Fetches { word: 1, change }, detail);
    assert_caught(["tag insertion", "tag stripping"], Flaw::Reports { word: 1, change }, detail);
}

#[test]
fn priority_ring() {
    let table = spoilt("tag stripping", true, &|card| card.flaw = stuck(TPPOLL, 1 << 7, 0));
    assert_fails(&table, "priority ring", "did not come back");
}

#[test]
fn interrupts() {
    let steps = ["priority ring", "interrupts"];
    assert_caught(steps, Flaw::Pin(false), "the CPU gets none");
    assert_caught(steps, stuck(IMR, !0, 0), "the CPU gets none");
}

#[test]
fn rate() {
    assert_caught(["interrupts", "rate"], Flaw::Corrupts(614 + 4), "byte 309 is ");

    // The probe before the step is spared.
    let table = spoilt("interrupts", true, &|card| {
        let whole_frame = 3 << 28;
        card.card.faults.receive_status.extend([whole_frame | 64, 0]);
    });
    assert_fails(&table, "rate", " frames were lost");
}

#[test]
fn stop() {
    let table = spoilt("rate", true, &|card| card.card.faults.reset_stuck = true);
    assert_fails(&table, "stop", "timed out waiting for the chip to reset");
    assert_eq!(table.steps("FAIL"), ["stop"]);
}

#[test]
fn restart() {
    let table = spoilt("stop", true, &|card| card.flaw = stuck(RDSAR + 4, 1, 1));
    assert_fails(&table, "restart", "timed out waiting for ");
}
