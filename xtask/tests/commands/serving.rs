//! Guests do what the options say, at the addresses that `run` lists.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv6Addr, SocketAddr, SocketAddrV6, TcpStream, UdpSocket};
use std::process::Command;
use std::time::Duration;

use xtask::{BOARDS, Options, PrivateNetwork};

use crate::harness::xtask;
use crate::running::{PATIENCE, Running, signal, wait_for};

fn connect(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

fn receive(stream: &mut TcpStream, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes).unwrap();
    bytes
}

fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

fn assert_tcp_echoes(address: SocketAddr) {
    // The first client stays connected while the second is served.
    let mut clients = [connect(address), connect(address)];
    for client in clients.iter_mut().rev() {
        client.write_all(&pattern(5000)).unwrap();
        assert_eq!(receive(client, 5000), pattern(5000));
    }
}

fn assert_udp_echoes(address: SocketAddr, length: usize) {
    let socket = UdpSocket::bind(if address.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" }).unwrap();
    socket.connect(address).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(2))).unwrap();
    let mut answer = vec![0; length + 1];
    let received = wait_for("an echo", || {
        socket.send(&pattern(length)).unwrap();
        socket.recv(&mut answer).ok()
    });
    assert_eq!(answer[..received], pattern(length));
}

fn assert_serves(run: &mut Running, address: &str) {
    assert_eq!(run.line("ready "), format!("ready {address}"));
    assert_tcp_echoes(run.address("echo   tcp://"));
    assert_udp_echoes(run.address("echo   udp://"), 500);
    assert_eq!(receive(&mut connect(run.address("source tcp://")), 4), b" !\"#");
    connect(run.address("sink   tcp://")).write_all(&pattern(123_456)).unwrap();
    run.line("ttcp-r: 123456 bytes");
}

fn assert_serves_page(run: &mut Running) {
    let mut page = connect(run.address("page   http://"));
    page.write_all(b"GET / HTTP/1.1\r\nHost: guest\r\n\r\n").unwrap();
    assert!(receive(&mut page, 12).ends_with(b" 200"));
}

#[test]
fn runs_with_different_options_serve_side_by_side() {
    let mut runs = [
        ("", "10.0.2.15"),
        ("--mode irq --log defmt --ip 192.0.2.1/30", "192.0.2.1"),
        ("--mode irq --mtu 576 --ip 198.51.100.77/24", "198.51.100.77"),
    ]
    .map(|(words, address)| (Running::start(xtask(&format!("run --port 0 {words}"))), address));
    for (run, address) in &mut runs {
        assert_serves(run, address);
        assert_serves_page(run);
    }
    // The answer comes in fragments.
    assert_udp_echoes(runs[0].0.address("echo   udp://"), 8192);
}

#[test]
fn the_embassy_server_takes_a_lease_and_echoes() {
    let mut run = Running::start(xtask("run --port 0 --app embassy"));
    assert_eq!(run.line("ready "), "ready 10.0.2.15");
    assert_tcp_echoes(run.address("echo   tcp://"));
    assert_udp_echoes(run.address("echo   udp://"), 500);
}

/// Its code lies too far from defmt's strings for the usual code model.
#[test]
#[ignore = "`cargo xtask test extra` runs it"]
fn riscv64_logs_with_defmt() {
    Running::start(xtask("run --board riscv64 --log defmt --port 0")).line("ready 10.0.2.15");
}

#[test]
fn the_page_is_on_the_port_that_was_asked_for() {
    // In a network of our own, the ports are certain to be free.
    PrivateNetwork::run(|_| {
        let mut runs = [("", 8080), ("--port 8081", 8081)].map(|(words, port)| {
            let mut run = Running::start(xtask(&format!("run --mode irq {words}")));
            assert_eq!(run.address("page   http://"), ([127, 0, 0, 1], port).into());
            assert_serves(&mut run, "10.0.2.15");
            assert_serves_page(&mut run);
            run
        });
        assert_eq!(runs[0].address("echo   tcp://").port(), 8007);
        assert_ne!(runs[1].address("echo   tcp://").port(), 8007);
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_run_on_a_tap_lists_the_guests_own_addresses() {
    PrivateNetwork::run(|_| {
        let mut run = Running::start(xtask("run --mode irq --tap tap0 --ip 192.0.2.9/24"));
        assert_eq!(run.address("page   http://"), ([192, 0, 2, 9], 80).into());
        assert_serves(&mut run, "192.0.2.9");
        Ok(())
    })
    .unwrap();
}

#[test]
fn linux_serves_through_the_user_network() {
    let mut run = Running::start(xtask("run --guest linux --port 0 --ready-timeout 300"));
    assert_serves(&mut run, "10.0.2.15");
}

#[test]
fn linux_serves_over_both_ip_versions_with_its_settings() {
    let words = "--guest linux --mtu 4000 --set mac=02:00:00:00:00:07 --set gateway=192.0.2.1 --ready-timeout 300";
    PrivateNetwork::run(|network| {
        let mut machine = network.boot(&Options::from_words(words)?)?;
        let link_local = Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0xff, 0xfe00, 7);
        let v6 = SocketAddrV6::new(link_local, 7, 0, network.tap_index()?);
        for address in [(PrivateNetwork::GUEST.address(), 7).into(), v6.into()] {
            assert_tcp_echoes(address);
            assert_udp_echoes(address, 3900);
        }
        machine.set_link(false)
    })
    .unwrap();
}

#[test]
fn blast_sends_small_frames_and_ends_with_success() {
    for guest in ["barewire", "linux"] {
        PrivateNetwork::run(|network| {
            let words = format!("run --app blast --guest {guest} --tap tap0 --ip 192.0.2.2/24");
            let printed =
                Running::start(xtask(&format!("{words} --set seconds=1 --ready-timeout 300")))
                    .succeed();
            let report = printed.split_once("ready 192.0.2.2\n");
            assert!(report.is_some_and(|(_, report)| !report.is_empty()), "{printed}");

            let link: serde_json::Value =
                serde_json::from_str(&network.ip("-json -stats link show tap0")?)?;
            let bytes = link[0]["stats64"]["rx"]["bytes"].as_u64().unwrap();
            // Linux also announces itself, in a few longer frames.
            assert_eq!(bytes.checked_div(network.frames_from_guest()?), Some(60), "{guest}");
            Ok(())
        })
        .unwrap();
    }
}

#[test]
fn a_capture_holds_both_directions_after_ctrl_c() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("with, comma.pcap");
    let mut command = xtask("run --port 0 --mode irq --pcap");
    command.arg(&file);
    let mut run = Running::start(command);
    run.line("ready ");
    let mut echo = connect(run.address("echo   tcp://"));
    echo.write_all(b"on the wire").unwrap();
    receive(&mut echo, 11);
    signal(run.id(), libc::SIGINT);
    run.succeed();

    let capture = fs::read(file).unwrap();
    assert_eq!(capture[..4], 0xa1b2_c3d4_u32.to_ne_bytes());
    assert!(capture.windows(11).filter(|bytes| bytes == b"on the wire").count() >= 2);
}

#[test]
fn a_built_image_boots_by_itself_as_its_options_say() {
    let printed = Running::start(xtask("build --mode irq --ip 203.0.113.5/24")).succeed();
    let mut qemu = Command::new(BOARDS[0].qemu.path().unwrap());
    qemu.args(
        "-display none -serial stdio -monitor none -nic user,model=rtl8139,restrict=on".split(' '),
    );
    qemu.args(["-kernel", printed.lines().last().unwrap()]).stdin(std::process::Stdio::null());
    assert_eq!(Running::start(qemu).line("ready ").trim(), "ready 203.0.113.5");
}

#[test]
fn after_a_build_other_options_need_no_network() {
    Running::start(xtask("build")).succeed();
    PrivateNetwork::run(|_| {
        Running::start(xtask("run --log defmt --mode irq --mtu 1280")).line("ready 10.0.2.15");
        Ok(())
    })
    .unwrap();
}
