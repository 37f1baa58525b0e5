//! The `ttcp` app, against nuttcp, iperf 2 and itself.

use std::io::Write;

use anyhow::{Context, Result};
use xtask::lab::{PATIENCE, connect};
use xtask::setup::{IPERF, NUTTCP};
use xtask::{Image, Machine, Options, PrivateNetwork, Service};

use super::lab::Peer;

/// `settings` go to `--set`. Builds too, since nothing can be fetched from a private network.
fn ttcp(options: &str, settings: &str) -> Result<Options> {
    let settings: String =
        settings.split_whitespace().map(|word| format!(" --set {word}")).collect();
    let options = Options::from_words(&format!("--app ttcp {options}{settings}"))?;
    Image::build(&options)?;
    Ok(options)
}

/// Waits for the guest's end, and returns the bytes and the unit of its summary.
fn summary(mut machine: Machine) -> Result<(u64, String)> {
    let lines = machine.wait_until_finished(PATIENCE)?;
    eprintln!("{lines:#?}");
    let line = lines.iter().find(|line| line.ends_with("+++")).context("no summary")?;
    let words: Vec<_> = line.split(' ').collect();
    assert!(lines.iter().any(|line| line.contains(" I/O calls, msec/call = ")));
    Ok((words[1].parse()?, words[9].into()))
}

#[test]
fn nuttcp_and_iperf_are_received() -> Result<()> {
    let (plain, chosen) =
        (ttcp("", "")?, ttcp("--mode irq", "port=6000 sockbufsize=32768 format=m")?);
    PrivateNetwork::run(|network| {
        let guest = network.boot(&plain)?;
        Peer::start(&NUTTCP, "-t -p5001 -l8192 -n1000 192.0.2.2")?.finish()?;
        assert_eq!(summary(guest)?, (8_192_000, "KB/sec".into()));

        let guest = network.boot(&chosen)?;
        Peer::start(&IPERF, "-c 192.0.2.2 -p 6000 -n 4M --compatibility")?.finish()?;
        assert_eq!(summary(guest)?, (4 << 20, "Mbit/sec".into()));
        Ok(())
    })
}

#[test]
fn iperf_gets_every_byte_and_a_closed_port_is_an_error() -> Result<()> {
    let options = ttcp("", "transmit=192.0.2.1 buflen=1001 nbuf=5000 nodelay=on")?;
    PrivateNetwork::run(|network| {
        let iperf = Peer::listening(&IPERF, "-s -P 1 -y C --compatibility", 5001)?;
        assert_eq!(summary(network.boot(&options)?)?.0, 5_005_000);
        let printed = iperf.finish()?;
        assert!(printed.contains(",5005000,"), "{printed}");

        let error = summary(network.boot(&options)?).unwrap_err().to_string();
        assert!(error.contains("ttcp: connection refused"), "{error}");
        Ok(())
    })
}

#[test]
fn the_user_network_leads_to_a_receiver_and_refuses_a_transmitter() -> Result<()> {
    let mut guest = Machine::start(&ttcp("", "")?)?;
    guest.wait_until_ready()?;
    connect(guest.forwarded(Service::Sink)?)?.write_all(&[0; 100_000])?;
    assert_eq!(summary(guest)?.0, 100_000);

    let refusal = Machine::start(&ttcp("", "transmit=10.0.2.2")?).err().context("it started")?;
    assert!(refusal.to_string().contains("use --tap"), "{refusal}");
    Ok(())
}

/// Runs two guests on a bridge, and returns the bytes that both report.
fn between(transmitter: &str, receiver: &str, host: &str, settings: &str) -> Result<u64> {
    let receiver = ttcp(receiver, &format!("mac=02:00:00:00:00:02 {settings}"))?;
    let options = format!("{transmitter} --tap tap1 --ip 192.0.2.3/24");
    let transmitter = ttcp(&options, &format!("transmit={host} {settings}"))?;
    PrivateNetwork::run(|network| {
        network.ip("tuntap add tap1 mode tap")?;
        network.ip("link add switch up type bridge")?;
        network.ip("link set tap0 master switch")?;
        network.ip("link set tap1 up master switch")?;
        let receiver = network.boot(&receiver)?;
        let (sent, received) = (summary(Machine::start(&transmitter)?)?, summary(receiver)?);
        assert_eq!(sent, received);
        Ok(sent.0)
    })
}

/// Five datagrams of six fragments each fit any receive ring.
const FEW_DATAGRAMS: &str = "protocol=udp nbuf=5";

#[test]
fn two_guests_agree() -> Result<()> {
    assert!(between("--mode irq", "--mode irq", "fe80::ff:fe00:2", "seconds=1")? > 0);
    assert_eq!(between("", "", "192.0.2.2", FEW_DATAGRAMS)?, 5 * 8192);
    Ok(())
}

#[test]
fn linux_transmits_and_receives() -> Result<()> {
    assert_eq!(between("--guest linux", "", "192.0.2.2", "nbuf=500 format=k")?, 500 * 8192);
    // Linux's own window outgrows its ring, and each burst that it drops costs smoltcp a second.
    let within_the_ring = "nbuf=500 sockbufsize=16384";
    assert_eq!(between("", "--guest linux", "192.0.2.2", within_the_ring)?, 500 * 8192);
    Ok(())
}
