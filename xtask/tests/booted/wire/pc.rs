//! PCs of several makes, and one without a card that it can drive.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};

use anyhow::Result;
use xtask::lab::{PATIENCE, wait_until};
use xtask::{Image, Machine, Options, PrivateNetwork, Tethered};

use super::loaders::{serve, words};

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

#[test]
fn a_bad_option_is_named() -> Result<()> {
    let expected = "error: bad setting \"MTU=big\": expected a number of bytes";
    assert_eq!(last_words(&["-append", "MTU=big"])?, expected);
    Ok(())
}

#[test]
fn a_card_that_is_not_there_cannot_be_chosen() -> Result<()> {
    let expected =
        "error: no supported card where card= says: the network cards are 10ec:8139 at 00:05.0";
    let devices = ["-device", "rtl8139,addr=5,romfile=", "-append", "card=00:06.0"];
    assert_eq!(last_words(&devices)?, expected);
    Ok(())
}

#[test]
fn a_card_that_cannot_start_is_passed_over() -> Result<()> {
    let options = Options::from_words("--chip rtl8169 --mtu 7000 --ip 10.0.2.15/24")?;
    let others =
        "-device rtl8139,addr=2.0,multifunction=on,romfile= -device rtl8139,addr=2.1,romfile=";
    let mut machine = Machine::start_with(&options, &Vec::from_iter(others.split(' ')))?;
    // The second gets the memory that the first gave back, and so fails for the same cause.
    for slot in ["00:02.0", "00:02.1"] {
        let warning = machine.wait_for_line("warning: cannot use 10ec:8139", PATIENCE)?;
        assert!(warning.contains(slot) && warning.contains("7000"), "{warning}");
    }
    machine.wait_for_line("barewire on pc: RTL8169S", PATIENCE)?;
    machine.wait_until_ready().map(drop)
}

#[test]
fn an_unknown_chip_can_only_be_like_a_known_one() -> Result<()> {
    let first_line = |like| {
        let words = format!("--chip rtl8169 --app blast --set like={like}");
        Machine::start(&Options::from_words(&words)?)?.wait_for_line("barewire on", PATIENCE)
    };
    assert!(first_line("8168h")?.contains("RTL8169S"), "a known chip stays what it is");
    let error = first_line("8168z").unwrap_err().to_string();
    assert!(error.contains("none of these chips: RTL8169, ") && error.ends_with("RTL8107E"));
    Ok(())
}

#[test]
fn a_card_behind_two_bridges_is_chosen_and_interrupts() -> Result<()> {
    let options = Options::from_words("--ip 192.0.2.2/24 --mode irq --set card=02:01.0")?;
    let mut image = Image::build(&options)?;
    image.qemu_args.extend(words(
        "-M q35 -device rtl8139,romfile= -device pcie-root-port,id=upper,chassis=1 \
         -device pcie-pci-bridge,id=bridge,bus=upper",
    ));
    let place = ["-set", "device.nic.bus=bridge", "-set", "device.nic.addr=1"];
    PrivateNetwork::run(|network| {
        let stats = serve(network, &options, image, &place)?.stats;
        assert!(stats["interrupts"]["claimed"].as_u64() > Some(0), "{stats}");
        Ok(())
    })
}

/// In virtual time, with each instruction taking 4 ns.
#[test]
fn ready_comes_within_100_ms_with_either_timer() -> Result<()> {
    let mut options = Options::from_words("--ip 192.0.2.2/24")?;
    options.counts_instructions = true;
    for machine in ["-M pit=off", "-M acpi=off"] {
        let mut image = Image::build(&options)?;
        image.qemu_args.extend(words(machine));
        let stats = PrivateNetwork::run(|network| Ok(serve(network, &options, image, &[])?.stats))?;
        eprintln!("{machine}: ready after {} ms", stats["ready_ms"]);
        assert!((3..100).contains(&stats["ready_ms"].as_u64().unwrap()), "{stats}");
    }
    Ok(())
}

#[test]
fn without_a_timer_there_is_no_clock() -> Result<()> {
    let expected = "error: cannot calibrate the clock: neither ACPI's timer nor the 8254 counts";
    assert_eq!(last_words(&["-M", "pit=off,acpi=off"])?, expected);
    Ok(())
}

#[test]
fn a_missing_dhcp_server_and_a_missing_cable_are_reported() -> Result<()> {
    let options = Options::from_words("")?;
    let image = Image::build(&options)?;
    PrivateNetwork::run(|network| {
        let mut machine = Machine::start_image(&network.attach(&options), image)?;
        machine.wait_for_line("no DHCP answer: still asking", PATIENCE)?;
        machine.set_link(false)?;
        machine.wait_for_line("no link: still waiting", PATIENCE).map(drop)
    })
}
