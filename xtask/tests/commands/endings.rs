//! However a run ends, its status tells, and no QEMU is left.

use std::env;
use std::process::Output;

use xtask::PrivateNetwork;

use crate::harness::{assert_failed, mock, xtask};
use crate::running::{Running, parent_of_live_qemu, signal, wait_for};

fn serving() -> (Running, u32) {
    let mut run = Running::start(xtask("run --port 0 --mode irq"));
    run.line("ready ");
    let qemu = run.qemu();
    (run, qemu)
}

/// Runs with a shell script in QEMU's place.
fn with_mock_qemu(script: &str) -> Output {
    let dir = mock("qemu-system-x86_64", script);
    let mut command = xtask("run --port 0");
    command.env("PATH", format!("{}:{}", dir.path().display(), env::var("PATH").unwrap()));
    Running::start(command).finish()
}

#[test]
fn ctrl_c_and_its_kin_end_the_run_and_qemu() {
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let (mut run, qemu) = serving();
        signal(run.id(), number);
        run.succeed();
        assert_eq!(parent_of_live_qemu(qemu), None);
    }
}

#[test]
fn qemu_does_not_outlive_a_killed_run() {
    let (mut run, qemu) = serving();
    signal(run.id(), libc::SIGKILL);
    wait_for("QEMU to go", || parent_of_live_qemu(qemu).is_none().then_some(()));
}

#[test]
fn qemu_that_dies_fails_the_run() {
    let (run, qemu) = serving();
    signal(qemu, libc::SIGKILL);
    assert_failed(&run.finish(), &["QEMU died", "SIGKILL"]);
}

#[test]
fn qemu_that_cannot_start_is_quoted() {
    let output = with_mock_qemu("echo 'cannot set up guest memory' >&2; exit 1");
    assert_failed(&output, &["QEMU died", "cannot set up guest memory"]);
}

#[test]
fn a_guests_panic_is_quoted() {
    let output = with_mock_qemu("echo 'panic: index out of bounds'; exit 35");
    assert_failed(&output, &["the guest failed: panic: index out of bounds"]);
}

#[test]
fn a_guest_that_resets_the_machine_fails_the_run() {
    assert_failed(&with_mock_qemu("exit 0"), &["the guest crashed"]);
}

#[test]
fn a_guests_error_is_quoted() {
    for variant in ["--log text", "--log defmt", "--guest linux"] {
        let run = Running::start(xtask(&format!("run --port 0 {variant} --set vlan=many")));
        assert_failed(&run.finish(), &["the guest failed", "vlan"]);
    }
}

#[test]
fn a_guest_that_never_gets_ready_is_given_up() {
    PrivateNetwork::run(|_| {
        // Nobody answers DHCP on this network.
        let mut run = Running::start(xtask("run --tap tap0 --mode irq --ready-timeout 5"));
        let qemu = run.qemu();
        assert_failed(&run.finish(), &["not ready after 5 s"]);
        assert_eq!(parent_of_live_qemu(qemu), None);
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_device_that_is_no_tap_fails_the_run() {
    let output = PrivateNetwork::run(|_| Ok(Running::start(xtask("run --tap lo")).finish()));
    assert_failed(&output.unwrap(), &["QEMU died", "(lo)"]);
}

#[test]
fn a_capture_that_cannot_be_written_fails_the_run() {
    for file in ["/dev/null/wire.pcap", "/dev/full"] {
        let run = Running::start(xtask(&format!("run --app blast --set seconds=1 --pcap {file}")));
        assert_failed(&run.finish(), &["cannot write the capture", file]);
    }
}

#[test]
fn settings_that_do_not_fit_the_image_are_refused() {
    let build = Running::start(xtask(&format!("build --set mac={}", "0".repeat(300))));
    assert_failed(&build.finish(), &["room for 255"]);
}
