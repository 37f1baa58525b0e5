//! The options of `run` on the boards with a built-in SONIC.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use object::{Object, ObjectSection};
use xtask::{Image, Options};

use crate::harness::{assert_failed, mock, xtask};
use crate::running::{Running, signal};

const BOARDS: [&str; 3] = ["jazz", "jazz-be", "quadra800"];

#[test]
fn each_serves_on_the_user_network_with_a_capture() {
    assert_each_serves("text");
}

#[test]
#[ignore = "`cargo xtask test extra` runs it"]
fn each_serves_with_defmt() {
    assert_each_serves("defmt");
}

fn assert_each_serves(log: &str) {
    for board in BOARDS {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut command = xtask(&format!("run --board {board} --port 0 --mode irq --log {log}"));
        command.arg("--pcap").arg(file.path());
        let mut run = Running::start(command);
        run.line(&format!("barewire on {board}: DP83932B"));
        run.line("ready 10.0.2.15");

        let mut echo = TcpStream::connect(run.address("echo   tcp://")).unwrap();
        echo.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        echo.write_all(b"on the wire").unwrap();
        let mut answer = [0; 11];
        echo.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"on the wire");
        signal(run.id(), libc::SIGINT);
        run.succeed();
        let capture = fs::read(file).unwrap();
        assert!(capture.windows(11).filter(|bytes| *bytes == answer).count() >= 2, "{board}");
    }
}

#[test]
fn blast_ends_with_success_and_a_bad_setting_with_its_cause() {
    for board in BOARDS {
        let run = |seconds| {
            Running::start(xtask(&format!(
                "run --board {board} --app blast --set seconds={seconds}"
            )))
        };
        let printed = run("1").succeed();
        assert!(printed.contains(" frames of 60 bytes in "), "{printed}");
        assert_failed(&run("none").finish(), &["bad setting \"seconds=none\""]);
    }
}

#[test]
fn build_names_a_rom_for_the_jazz_with_its_elf_file_beside_it() {
    let printed = Running::start(xtask("build --board jazz-be")).succeed();
    let rom = Path::new(printed.lines().last().unwrap());
    let elf = fs::read(rom.with_extension("elf")).unwrap();
    let (elf, rom) = (object::File::parse(&*elf).unwrap(), fs::read(rom).unwrap());
    let section = |name| elf.section_by_name(name).unwrap().data().unwrap();
    let packed = rom.strip_prefix(section(".vectors")).unwrap();
    assert!(lz4_flex::block::decompress(packed, 4 << 20).unwrap().starts_with(section(".text")));
}

#[test]
fn what_cannot_work_is_refused() {
    for (words, fact) in [
        ("run --board jazz --guest linux", "pc, quadra800"),
        ("bench --board jazz-be", "pc, quadra800"),
        ("run --board jazz --mtu 1501", "576 to 1500"),
        ("run --board quadra800 --chip rtl8139cp", "it takes sonic"),
        ("build --board quadra800 --guest linux --set vlan=5", "seconds= and gateway="),
        ("build --board quadra800 --guest linux --app ttcp", "it has server and blast"),
    ] {
        assert_failed(&xtask(words).output().unwrap(), &[fact]);
    }
}

/// Without it the image is right but slow, so no other test would notice.
#[test]
fn the_quadra_gets_its_own_checksum_routine() {
    let image = Image::build(&Options::from_words("--board quadra800").unwrap()).unwrap();
    let elf = fs::read(image.path()).unwrap();
    let elf = object::File::parse(&*elf).unwrap();
    assert!(elf.symbol_by_name("native_sum").is_some(), "adapt.awk no longer finds the function");
}

#[test]
fn another_wasm2c_is_refused_by_its_version() {
    let tools = mock("wasm2c", "echo 1.0.36");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../boards/quadra800/native/link.sh");
    let path = format!("{}:{}", tools.path().display(), env::var("PATH").unwrap());
    let output = std::process::Command::new(script).env("PATH", path).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains("1.0.32"), "{complaint}");
    assert!(complaint.contains("not 1.0.36"), "{complaint}");
}
