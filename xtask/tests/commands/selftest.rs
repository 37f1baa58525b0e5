//! `--app selftest`, booted.

use serde_json::json;
use xtask::lab::PATIENCE;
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
    let chips = BOARDS[0].chips().into_iter().map(|chip| (BOARDS[0], chip));
    for (board, chip) in chips.chain(BOARDS[1..].iter().map(|&board| (board, board.chips()[0]))) {
        let words = format!("run --app selftest --board {} --chip {}", board.name, chip.name);
        let printed = Running::start(xtask(&words)).succeed();
        let verdict = format!("verdict: PASS ({})", tally(chip.name));
        assert_eq!(printed.lines().last(), Some(&*verdict), "{words}\n{printed}");
        let names_the_card = printed.contains(", revision 0x") && printed.contains("\nusing ");
        assert!(names_the_card || chip.name == "sonic", "{printed}");
    }
}

#[test]
fn a_failed_step_fails_the_run() -> anyhow::Result<()> {
    let mut machine = Machine::start_with(&Options::from_words("--app selftest")?, &["-S"])?;
    machine.set_link(false)?;
    machine.qmp("cont", json!({}))?;
    let row = machine.wait_for_line("FAIL", PATIENCE)?;
    assert!(row.starts_with("link ") && row.ends_with("is a cable in?"), "{row}");
    // QEMU's card loops nothing back without a link.
    machine.set_link(true)?;
    machine.wait_for_line("verdict: FAIL (13 passed, 1 failed, ", PATIENCE)?;

    let mut next_error = || machine.wait_until_finished(PATIENCE).unwrap_err().to_string();
    assert!(next_error().ends_with("the self-test failed in 1 of its steps"));
    let ending = next_error();
    assert!(ending.contains("exit status: 35"), "{ending}");
    Ok(())
}

/// A bad setting takes the same way out as a failed step, and does not wait 10 s for a link.
#[test]
fn a_failure_is_qemus_status_on_the_virt_boards() -> anyhow::Result<()> {
    for (board, more, has_status) in
        [("riscv64", "", true), ("aarch64", "-semihosting", true), ("aarch64", "", false)]
    {
        let options = Options::from_words(&format!("--app selftest --board {board} --set bad=1"))?;
        let mut machine = Machine::start_with(&options, &Vec::from_iter(more.split_whitespace()))?;
        let mut next = || machine.wait_until_finished(PATIENCE).map_err(|it| it.to_string());
        assert!(next().unwrap_err().contains("bad setting"));
        match next() {
            Err(ending) => assert!(has_status && ending.contains("exit status: 1"), "{ending}"),
            Ok(last_lines) => assert!(!has_status && last_lines.is_empty(), "{last_lines:?}"),
        }
    }
    Ok(())
}

#[test]
fn linux_has_none() {
    assert_failed(&xtask("run --app selftest --guest linux").output().unwrap(), &["no selftest"]);
}
