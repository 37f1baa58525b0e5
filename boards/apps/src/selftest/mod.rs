//! The `selftest` app: a table of what works on a card, and a verdict. See `docs/selftest.md`.

mod card;
mod control;
mod filters;
mod frames;
mod hardware;
mod offloads;
mod report;
mod rig;
mod traffic;

use barewire_common::Driver;
use barewire_common::interrupt::Signal;

use crate::{Board, Error, Settings};
use card::{Card, OnBoard};
use report::{Outcome, Report};
use rig::Rig;

/// Holds the longest frame, and the longest TCP write.
const SCRATCH_LEN: usize = 32 * 1024;

type Step = fn(&mut Rig<'_>) -> Outcome;

/// These come first, with the card on its cable.
const STEPS: [(&str, Step); 4] = [
    ("identity", hardware::identity),
    ("registers", hardware::registers),
    ("eeprom", hardware::eeprom),
    ("link", hardware::link),
];

/// Each of these starts with the card in loopback, and with its default filter.
const LOOPED_STEPS: [(&str, Step); 14] = [
    ("loopback", traffic::every_size),
    ("unicast filter", filters::unicast),
    ("group filter", filters::groups),
    ("send sums IPv4", offloads::send_sums_ipv4),
    ("send sums IPv6", offloads::send_sums_ipv6),
    ("receive sums", offloads::receive_sums),
    ("large send", offloads::large_send),
    ("tag insertion", offloads::tag_insertion),
    ("tag stripping", offloads::tag_stripping),
    ("priority ring", traffic::priority),
    ("interrupts", control::interrupts),
    ("rate", traffic::rate),
    ("stop", control::stop),
    ("restart", control::restart),
];

/// Tests the card and prints the report. The card is left stopped, and set to loop back.
///
/// `signal` must be this card's alone.
///
/// # Errors
/// [`Error::Selftest`] if a step failed, or [`Error::MemoryTooSmall`].
pub fn run<D: Driver, B: Board>(
    board: &mut B,
    driver: &mut D,
    settings: &Settings,
    memory: &mut [u8],
    signal: &'static Signal,
) -> Result<(), Error> {
    let given = memory.len();
    let scratch = memory
        .get_mut(..SCRATCH_LEN)
        .ok_or(Error::MemoryTooSmall { given, enough: SCRATCH_LEN })?;
    let handle = driver.interrupt_handle(signal);
    run_steps(&mut OnBoard { board, driver, handle }, settings, scratch, signal)
}

/// Not generic, so that an image holds the steps once, however many drivers it has.
#[inline(never)]
fn run_steps(
    card: &mut dyn Card,
    settings: &Settings,
    scratch: &mut [u8],
    signal: &'static Signal,
) -> Result<(), Error> {
    let mut report = Report::begin(card);
    let mut rig = Rig::new(card, settings, scratch, signal);
    for (name, step) in STEPS {
        let outcome = step(&mut rig);
        report.row(rig.card, name, outcome);
    }
    for (name, step) in LOOPED_STEPS {
        let outcome = rig.in_loopback(step);
        report.row(rig.card, name, outcome);
    }
    // Whether it can stop has had its own row.
    let _ = card.stop();
    report.end(card)
}
