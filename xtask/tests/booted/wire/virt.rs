//! The boards that a device tree describes: U-Boot, other machines, and bad trees.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::NamedTempFile;
use xtask::lab::{PATIENCE, wait_until};
use xtask::{Image, Machine, Options, Service, Tethered};

use super::lab::Response;

const BOARDS: [&str; 2] = ["riscv64", "aarch64"];

fn options(board: &str) -> Result<Options> {
    Options::from_words(&format!("--board {board} --mode irq"))
}

fn stats(machine: &mut Machine) -> Result<Value> {
    machine.wait_until_ready()?;
    let page = machine.forwarded(Service::Page)?;
    Ok(serde_json::from_str(&Response::to(page, b"GET /stats.json HTTP/1.1\r\n\r\n")?.body)?)
}

/// With a wrong line the timer would still find every frame, only late.
fn expect_interrupts(machine: &mut Machine) -> Result<()> {
    wait_until("an interrupt", || Ok(stats(machine)?["interrupts"]["claimed"].as_u64() > Some(0)))
}

#[test]
fn u_boot_boots_the_image_from_a_disk_with_a_command_line() -> Result<()> {
    // Both at once, since each spends two seconds waiting for a key.
    let machines = BOARDS.map(|board| {
        let options = options(board)?;
        Machine::start_image(&options, Image::u_boot(&options, "mtu=1400")?)
    });
    for machine in machines {
        let mut machine = machine?;
        machine.wait_for_line("U-Boot 20", PATIENCE)?;
        assert_eq!(stats(&mut machine)?["mtu"], 1400);
        expect_interrupts(&mut machine)?;
    }
    Ok(())
}

#[test]
fn a_card_behind_bridges_interrupts_on_other_machines() -> Result<()> {
    let bridges = "-device pci-bridge,chassis_nr=1,id=empty,addr=1 \
        -device pcie-root-port,chassis=2,id=root,addr=2 -device pcie-pci-bridge,id=outer,bus=root \
        -device pci-bridge,chassis_nr=3,id=inner,bus=outer,addr=3";
    for (board, machine) in [
        ("riscv64", "-smp 3 -m 5G"),
        ("aarch64", "-smp 2 -M gic-version=2,highmem=off"),
        ("aarch64", "-smp 2 -M gic-version=3,virtualization=on"),
    ] {
        let options = options(board)?;
        let mut image = Image::build(&options)?;
        image.qemu_args.extend(bridges.split(' ').map(Into::into));
        let more = format!("{machine} -set device.nic.bus=inner -set device.nic.addr=5");
        let more: Vec<_> = more.split(' ').collect();
        expect_interrupts(&mut Machine::start_image_with(&options, image, &more)?)
            .context(machine)?;
    }
    Ok(())
}

/// QEMU's own tree, with the first letter of `word` changed.
fn tree_without(options: &Options, word: &str) -> Result<NamedTempFile> {
    let (board, file) = (options.hardware.board, NamedTempFile::new()?);
    let mut command = Command::new(board.qemu.path()?);
    command.args(board.qemu_args).args([
        "-nodefaults",
        "-display",
        "none",
        "-serial",
        "null",
        "-M",
    ]);
    command.arg(format!("dumpdtb={}", file.path().display())).stderr(Stdio::null());
    let mut qemu = Tethered::spawn(command)?;
    wait_until("QEMU to end", || Ok(qemu.child().try_wait()?.is_some()))?;

    let (mut tree, word) = (fs::read(&file)?, format!("{word}\0"));
    // QEMU pads the file, and doubles the length of one that it is given.
    tree.truncate(64 * 1024);
    let len = u32::from_be_bytes(tree[4..8].try_into()?).min(tree.len() as u32);
    tree[4..8].copy_from_slice(&len.to_be_bytes());
    let at = tree.windows(word.len()).position(|bytes| bytes == word.as_bytes());
    tree[at.with_context(|| format!("the tree lacks {word}"))?] = b'x';
    fs::write(&file, tree)?;
    Ok(file)
}

#[test]
fn a_bad_tree_is_named_and_without_interrupts_the_card_is_polled() -> Result<()> {
    for board in BOARDS {
        let options = options(board)?;
        let boot_without = |word| {
            let tree = tree_without(&options, word)?;
            Machine::start_with(&options, &["-dtb", &tree.path().to_string_lossy()])
        };
        for (word, complaint) in [
            ("pci-host-ecam-generic", "bad device tree: it has no pci-host-ecam-generic node"),
            ("stdout-path", "bad device tree: chosen: stdout-path is missing"),
        ] {
            let outcome = boot_without(word).and_then(|mut machine| machine.wait_until_ready());
            assert_eq!(outcome.unwrap_err().to_string(), format!("the guest failed: {complaint}"));
        }
        let mut machine = boot_without("interrupt-map")?;
        let warning = machine.wait_for_line("warning: bad device tree: pci", PATIENCE)?;
        assert!(warning.ends_with(": interrupt-map is missing"), "{warning}");
        assert_eq!(stats(&mut machine)?["mode"], "poll");
    }
    Ok(())
}

/// The clock runs by instructions here, so the host's speed has no part in it.
#[test]
fn ready_comes_within_100_ms_of_the_entry() -> Result<()> {
    for board in BOARDS {
        let mut options = Options::from_words(&format!("--board {board} --ip 10.0.2.15/24"))?;
        options.counts_instructions = true;
        let millis = stats(&mut Machine::start(&options)?)?["ready_ms"].as_u64();
        assert!(matches!(millis, Some(1..100)), "{board}: {millis:?}");
    }
    Ok(())
}

#[test]
fn sockets_shrink_to_the_memory_that_the_tree_has() -> Result<()> {
    let options = options("aarch64")?;
    let clients = |memory| {
        let stats = stats(&mut Machine::start_with(&options, &["-m", memory])?)?;
        stats["services"]["echo"]["limit"].as_u64().context("no limit")
    };
    assert!(clients("16M")? < clients("128M")?);
    Ok(())
}
