//! A PC without a card that it can drive.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};

use anyhow::Result;
use xtask::{Image, Options, Tethered};

use crate::patience::wait_until;

/// Boots with `devices` alone, expects a failure, and returns the guest's last line.
fn last_words(devices: &[&str]) -> Result<String> {
    let options = Options::from_words("--board pc")?;
    let board = options.hardware.board;
    let mut console = tempfile::tempfile()?;
    let mut command = Command::new(board.qemu.path()?);
    command.args("-accel tcg -nodefaults -display none -no-reboot -serial stdio".split(' '));
    command.args(board.qemu_args).args(devices).arg("-kernel").arg(Image::build(&options)?.path());
    command.stdin(Stdio::null()).stdout(console.try_clone()?).stderr(Stdio::null());

    let mut qemu = Tethered::spawn(command)?;
    wait_until("QEMU to end", || Ok(qemu.child().try_wait()?.is_some()))?;
    let status = qemu.child().wait()?;
    assert!(status.code().is_some_and(|code| ![0, board.success_status].contains(&code)));

    let mut printed = String::new();
    console.rewind()?;
    console.read_to_string(&mut printed)?;
    Ok(printed.lines().last().unwrap_or_default().into())
}

#[test]
fn no_card_is_an_error_that_says_so() -> Result<()> {
    let expected = "error: no supported card: the PCI bus has no network card at all";
    assert_eq!(last_words(&[])?, expected);
    Ok(())
}

#[test]
fn another_card_is_an_error_that_names_it() -> Result<()> {
    let expected = "error: no supported card: the network cards are 8086:100e at 00:05.0";
    assert_eq!(last_words(&["-device", "e1000,addr=5,romfile="])?, expected);
    Ok(())
}
