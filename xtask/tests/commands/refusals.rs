//! What is refused before anything is built or booted.

use std::net::TcpListener;

use crate::harness::{assert_failed, mock, xtask};

#[track_caller]
fn assert_refused(words: &str, facts: &[&str]) {
    let output = xtask(words).output().unwrap();
    assert_failed(&output, facts);
    assert!(output.stderr.starts_with(b"error: "), "work was done first");
    assert!(output.stdout.is_empty());
}

#[test]
fn an_unknown_value_is_refused_with_those_that_work() {
    assert_refused("run --board vax", &["vax", "pc"]);
    assert_refused("build --chip ne2000", &["ne2000", "rtl8139cp"]);
    assert_refused("run --app quake", &["quake", "server, blast"]);
    assert_refused("run --guest plan9", &["plan9", "barewire, linux"]);
    assert_refused("run --mode psychic", &["psychic", "poll, irq"]);
    assert_refused("run --log xml", &["xml", "text, defmt"]);
    assert_refused("bench --only vibes", &["vibes", "tcp-receive"]);
    assert_refused("soak --booted --chip ne2000", &["ne2000", "rtl8139cp"]);
    assert_refused("soak --booted --board jazz --chip tigon2", &["tigon2", "take sonic"]);
}

#[test]
fn a_combination_that_cannot_work_is_refused() {
    assert_refused("run --guest linux --log defmt", &["only --log text"]);
    assert_refused("run --guest linux --mode poll", &["only --mode irq"]);
    assert_refused("run --app embassy --board jazz", &["only --board pc"]);
    assert_refused("run --app embassy --guest linux", &["--guest barewire"]);
    assert_refused("run --tap tap0 --port 80", &["--tap", "--port"]);
    assert_refused("soak --booted --pcap wire.pcap", &["one guest"]);
    assert_refused("soak --board jazz", &["--booted"]);
    assert_refused("run --ip 192.0.2.2/32", &["at most 30", "--tap"]);
}

#[test]
fn a_mistyped_address_is_refused_with_an_example() {
    for address in ["192.0.2/24", "192.0.2.2", "192.0.2.256/24", "192.0.2.255/24", "dchp"] {
        assert_refused(&format!("run --ip {address}"), &[address, "192.0.2.2/24"]);
    }
}

#[test]
fn an_impossible_mtu_is_refused_with_the_limits() {
    for command in ["run", "build", "bench"] {
        for mtu in ["575", "4097", "67036"] {
            assert_refused(&format!("{command} --mtu {mtu}"), &[mtu, "576 to 4096"]);
        }
    }
}

#[test]
fn a_malformed_setting_is_refused() {
    assert_refused("run --set vlan", &["KEY=VALUE"]);
    assert_refused("run --set mtu=9000", &["--mtu"]);
}

#[test]
fn firmware_that_is_unfit_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tg2.bin");
    let words = format!("build --chip tigon2 --firmware {}", path.display());
    assert_refused(&words, &["tg2.bin", "is missing"]);
    for (contents, cause) in [
        (&b""[..], "is empty"),
        (b"\xfd7zXZ\0", "compressed with xz"),
        (b":100000000C040B00", "hex text"),
        (&tigon2::Firmware::PLACEHOLDER[..15], "cut short"),
    ] {
        std::fs::write(&path, contents).unwrap();
        assert_refused(&words, &[cause]);
    }
    assert_refused(&format!("run --firmware {}", folder.path().display()), &["cannot read"]);
    assert_refused("run --guest linux --firmware tg2.bin", &["no --firmware"]);
}

#[test]
fn a_port_in_use_is_named() {
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port();
    assert_refused(&format!("run --port {port}"), &[&format!("port {port} is in use")]);
}

#[test]
fn a_missing_tap_is_named() {
    assert_refused("run --tap absent,fd=1", &["no tap device \"absent,fd=1\""]);
}

#[test]
fn a_study_refuses_options_that_it_would_ignore() {
    assert_refused("bench --study idle --chip rtl8169", &["chooses its own hardware"]);
    assert_refused("bench --headline --chip rtl8169", &["--headline", "--chip"]);
    assert_refused("bench --board quadra800 --only download", &["not measured on quadra800"]);
    assert_refused("bench --study modes --mode irq", &["--study", "--mode"]);
    assert_refused("bench --study modes --plot /dev/null", &["only --study load"]);
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_measuring() {
    assert_refused("bench --json /dev/null/figures", &["cannot write /dev/null/figures"]);
}

#[test]
fn missing_qemu_is_named() {
    let empty = tempfile::tempdir().unwrap();
    let output = xtask("run --port 0").env("PATH", empty.path()).output();
    assert_failed(&output.unwrap(), &["cannot find qemu-system-x86_64"]);
}

#[test]
fn qemu_that_cannot_be_installed_comes_with_this_systems_command() {
    for (manager, command) in [
        ("apt-get", "apt-get install -y --no-install-recommends qemu-system-x86`"),
        ("dnf", "dnf install -y qemu-system-x86-core`"),
        ("brew", "`brew install qemu`"),
    ] {
        let path = mock(manager, "exit 1");
        let output = xtask("run --port 0").env("PATH", path.path()).output();
        assert_failed(&output.unwrap(), &["cannot find qemu-system-x86_64", command]);
    }
}

#[test]
fn a_tool_that_several_guests_need_is_named_once() {
    let path = mock("brew", "exit 1");
    let output = xtask("soak --booted").env("PATH", path.path()).output();
    let tools = "cannot find qemu-system-x86_64, qemu-system-mips64el, ";
    assert_failed(&output.unwrap(), &[tools]);
}
