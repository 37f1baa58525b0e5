//! The programs in `examples`, booted and judged by what they do on the wire.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::Stdio;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use xtask::lab::{PATIENCE, Tap, connect, echo, experiment, noise};
use xtask::{Example, Machine, PrivateNetwork, Source, Tethered};

use crate::harness::xtask;

/// Several times round every ring.
const LONG: usize = 1 << 20;

/// Has each of `servers` echo other bytes, all at once.
fn echo_at_once(servers: &[SocketAddr], len: usize) -> Result<()> {
    let clients: Vec<_> = servers.iter().map(|&server| connect(server)).collect::<Result<_>>()?;
    thread::scope(|scope| {
        let start = |(seed, client)| scope.spawn(move || echo(client, &noise(seed, len)));
        let echoes: Vec<_> = clients.iter().enumerate().map(start).collect();
        echoes.into_iter().try_for_each(|echo| echo.join().unwrap())
    })
}

#[test]
#[ignore = "`cargo xtask test extra` runs it"]
fn the_kernel_serves_when_built_from_packages_and_from_git() -> Result<()> {
    for source in [Source::Packages, Source::Git] {
        let (mut machine, servers) = Example::Kernel.boot(source)?;
        let memory = machine.wait_for_line("DMA memory", PATIENCE)?;
        let wanted = " at 0xffff800001000000, which is 0x1000000 on the bus";
        assert!(memory.ends_with(wanted), "{memory}");
        machine.wait_until_ready()?;
        echo_at_once(&servers, LONG)?;
        // More clients than sockets, so each must listen again.
        (0..5).try_for_each(|_| echo_at_once(&servers, 100))?;
    }
    Ok(())
}

#[test]
fn the_command_boots_two_cards_that_serve_at_once() -> Result<()> {
    let (lines, output) = std::io::pipe()?;
    let mut command = xtask("example two-cards");
    command.stdout(Stdio::from(output));
    let _running = Tethered::spawn(command)?;
    let mut lines = BufReader::new(lines).lines();
    let mut next = || anyhow::Ok(lines.next().context("the command ended")??);

    let mut servers = Vec::new();
    for line in [next()?, next()?] {
        let address = line.split(['/', ' ']).find_map(|word| word.parse::<SocketAddr>().ok());
        servers.push(address.context(line)?);
    }
    assert_ne!(servers[0], servers[1]);
    for (chip, address) in [("RTL8139C+", "10.0.3.15"), ("RTL8168", "10.0.2.15")] {
        let line = next()?;
        assert!(line.starts_with(chip) && line.ends_with(address), "{line}");
    }
    assert_eq!(next()?, "ready 10.0.2.15");
    echo_at_once(&servers, LONG)
}

#[test]
fn the_async_server_serves_several_clients_and_is_woken_by_the_card() -> Result<()> {
    let (mut machine, servers) = Example::AsyncServer.boot(Source::Checkout)?;
    machine.wait_until_ready()?;
    // The second round needs the sockets of the first.
    for len in [LONG / 4, 100] {
        echo_at_once(&servers.repeat(4), len)?;
        for _ in 0..4 {
            let line = machine.wait_for_line("echoed", PATIENCE)?;
            let interrupts = line.strip_prefix(&format!("echoed {len} bytes; interrupts so far: "));
            assert!(interrupts.context(line.clone())?.parse::<u32>()? > 0, "{line}");
        }
    }
    Ok(())
}

/// The host's own stack is the other end.
#[test]
fn the_firmware_asks_and_answers_in_arp() -> Result<()> {
    const GUEST: [u8; 6] = [0x52, 0x54, 0, 0x12, 0x34, 0x56];
    const HOST: [u8; 6] = [2, 0, 0, 0, 0, 1];
    const ARP: [u8; 8] = [0x08, 0x06, 0, 1, 0x08, 0, 6, 4];
    let from_guest = |operation: u8, to: [u8; 6]| {
        let (sender, target) = ([10, 0, 2, 15], [10, 0, 2, 2]);
        [&to[..], &GUEST, &ARP, &[0, operation], &GUEST, &sender, &to, &target, &[0; 18]].concat()
    };
    let (question, answer) = (from_guest(1, [0xff; 6]), from_guest(2, HOST));

    let image = Example::RawFrames.image(Source::Checkout)?;
    PrivateNetwork::run(|network| {
        let device = PrivateNetwork::TAP;
        network.ip(&format!("link set {device} address 02:00:00:00:00:01"))?;
        network.ip(&format!("address add 10.0.2.2/24 dev {device}"))?;
        let tap = Tap::open(network)?;
        let options = network.attach(&Example::RawFrames.options()?);
        let mut machine = Machine::start_image(&options, image)?;
        machine.wait_for_line("10.0.2.2 is at 02:00:00:00:00:01", PATIENCE)?;
        assert_eq!(tap.receive(PATIENCE)?.as_ref(), Some(&question));

        // Other frames go round its four descriptors, and get no answer.
        (0..12).try_for_each(|_| tap.send(&experiment(GUEST, &[0; 46])))?;
        let (socket, deadline) = (UdpSocket::bind("10.0.2.2:0")?, Instant::now() + PATIENCE);
        loop {
            assert!(Instant::now() < deadline, "the guest did not answer");
            // The host learns from the guest's questions too, and would then not ask.
            network.ip(&format!("neighbour flush dev {device}"))?;
            socket.send_to(&[], "10.0.2.15:9")?;
            match tap.receive(PATIENCE)? {
                Some(frame) if frame == answer => return Ok(()),
                other => assert_eq!(other.as_ref(), Some(&question)),
            }
        }
    })
}
