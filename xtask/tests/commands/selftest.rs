//! `--app selftest`, booted.

use std::time::Duration;

use serde_json::json;
use xtask::{BOARDS, Machine, Options};

use crate::harness::{assert_failed, xtask};
use crate::running::Running;

/// How many steps each card passes, and how many it lacks or QEMU cannot show.
fn tally(chip: &str) -> &'static str {
    match chip {
        "rtl8139cp" => "14 passed, 0 failed, 3 absent, 1 untested",
        "rtl8139" => "11 passed, 0 failed, 7 absent, 0 untested",
        "rtl8169" | "tigon2" => "15 passed, 0 failed, 3 absent, 0 untested",
        "rtl8168" => "17 passed, 0 failed, 1 absent, 0 untested",
        "sonic" => "9 passed, 0 failed, 9 absent, 0 untested",
        _ => panic!("what does {chip} pass?"),
    }
}

/// Every chip on the first board, and its own on each of the others.
#[test]
fn every_chip_and_every_board_passes() {
    let chips = BOARDS[0].chips.iter().map(|chip| (BOARDS[0], chip));
    for (board, chip) in chips.chain(BOARDS[1..].iter().map(|&board| (board, &board.chips[0]))) {
        let words = format!("run --app selftest --board {} --chip {}", board.name, chip.name);
        let printed = Running::start(xtask(&words)).succeed();
        let verdict = format!("verdict: PASS ({})", tally(chip.name));
        assert_eq!(printed.lines().last(), Some(&*verdict), "{words}\n{printed}");
    }
}

#[test]
fn a_failed_step_fails_the_run() -> anyhow::Result<()> {
    let patience = Duration::from_secs(60);
    let mut machine = Machine::start_with(&Options::from_words("--app selftest")?, &["-S"])?;
    machine.set_link(false)?;
    machine.qmp("cont", json!({}))?;
    let row = machine.wait_for_line("FAIL", patience)?;
    assert!(row.starts_with("link ") && row.ends_with("is a cable in?"), "{row}");
    // QEMU's card loops nothing back without a link.
    machine.set_link(true)?;
    machine.wait_for_line("verdict: FAIL (13 passed, 1 failed, ", patience)?;

    let mut next_error = || machine.wait_until_finished(patience).unwrap_err().to_string();
    assert!(next_error().ends_with("the self-test failed in 1 of its steps"));
    let ending = next_error();
    assert!(ending.contains("exit status: 35"), "{ending}");
    Ok(())
}

#[test]
fn linux_has_none() {
    assert_failed(&xtask("run --app selftest --guest linux").output().unwrap(), &["no selftest"]);
}
