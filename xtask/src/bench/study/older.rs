//! The older 8139, in two tables of the kind that were once published for Linux and FreeBSD.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};

use super::table::Findings;
use super::{Contender, Figures, blaster, ratios, server_on, take_turns};
use crate::bench::Options;
use crate::bench::target::Target;
use crate::bench::traffic::Traffic;
use crate::chip::{I82559ER, RTL8139, RTL8139CP};
use crate::{App, Cidr, Ip, Machine, Mode, PrivateNetwork};

const TIMES_LINUX: Target = Target::AtLeast(1.5);
const SECOND_TAP: &str = "tap1";
const TRANSMITTER: Cidr = Cidr::new(Ipv4Addr::new(192, 0, 2, 3), 24);
/// ttcp's own 8 KiB would charge Linux eight times the system calls.
const BUFLEN: &str = "buflen=65536";
/// For a guest to boot, and for what is queued to arrive.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) fn ttcp(options: &Options, findings: &mut Findings) -> Result<()> {
    let adaptive = ("adaptive", server_on(&RTL8139, Some(Mode::Adaptive), options));
    let mut plain = ("plain interrupts", server_on(&RTL8139, Some(Mode::Irq), options));
    plain.1.settings.push("moderation=0".into());
    // `8139too` cannot drive QEMU's card, so it meets our driver on our model.
    let mut modelled = ("adaptive (model)", adaptive.1.clone());
    modelled.1.hardware.suit_linux();
    let too = ("8139too (model)", server_on(&RTL8139, None, options));
    let e100 = ("e100", server_on(&I82559ER, None, options));

    let pairs = [
        (&plain, &plain),
        (&plain, &adaptive),
        (&adaptive, &plain),
        (&adaptive, &adaptive),
        (&e100, &e100),
        (&modelled, &modelled),
        (&too, &too),
    ];
    let pairs = pairs.map(|((from, transmitter), (to, receiver))| Contender {
        name: format!("{from} to {to}"),
        boots: ttcp_pair(transmitter, receiver, options.seconds),
    });
    let between = take_turns(options, &pairs, |[transmitter, receiver], network| {
        Ok([transfer(transmitter, receiver, network, options.seconds)? * 8e-6])
    })?;
    compare(findings, "ttcp between two guests", &pairs, &between, 0);

    // A pair's figure does not say which end holds it back.
    let alone = [plain, adaptive, e100, modelled, too]
        .map(|(name, server)| Contender { name: name.into(), boots: [server] });
    let length = options.seconds;
    let with_host = take_turns(options, &alone, |[server], network| {
        let _machine = network.boot(server)?;
        let received = Traffic::to_sink()?.rate(length)?;
        let sent = Traffic::from_source()?.rate(length)?;
        Ok([received * 8e-6, sent * 8e-6])
    })?;
    compare(findings, "TCP from the host", &alone, &with_host, 0);
    compare(findings, "TCP to the host", &alone, &with_host, 1);
    Ok(())
}

/// The last four contenders are two matches, each of ours in its default mode and then Linux.
fn compare<const BOOTS: usize, const N: usize>(
    findings: &mut Findings,
    title: &str,
    contenders: &[Contender<BOOTS>],
    figures: &[Figures<N>],
    index: usize,
) {
    let section = findings.section(&format!("{title}, Mbit/s"), 0);
    for (contender, figures) in contenders.iter().zip(figures) {
        section.row(&contender.name, &figures[index], None);
    }
    let [ours, e100, modelled, too] = figures.last_chunk().expect("all four take part");
    let section = findings.section(&format!("{title}, adaptive over Linux"), 2);
    for (name, ours, linux) in [("e100", ours, e100), ("8139too (model)", modelled, too)] {
        section.row(name, &ratios(&ours[index], &linux[index]), Some(TIMES_LINUX));
    }
}

fn ttcp_pair(
    transmitter: &crate::Options,
    receiver: &crate::Options,
    length: Duration,
) -> [crate::Options; 2] {
    let [mut transmitter, receiver] = [transmitter, receiver].map(|server| {
        let mut options = crate::Options { app: App::Ttcp, ..server.clone() };
        options.settings.push(BUFLEN.into());
        options
    });
    (transmitter.tap, transmitter.ip) = (Some(SECOND_TAP.into()), Ip::Static(TRANSMITTER));
    transmitter.settings.extend([
        "mac=02:00:00:00:00:03".into(),
        format!("transmit={}", PrivateNetwork::GUEST.address()),
        format!("seconds={}", length.as_secs_f64().ceil()),
    ]);
    [transmitter, receiver]
}

/// Bytes per second, by the receiver's report.
fn transfer(
    transmitter: &crate::Options,
    receiver: &crate::Options,
    network: &PrivateNetwork,
    length: Duration,
) -> Result<f64> {
    network.ip(&format!("tuntap add {SECOND_TAP} mode tap"))?;
    network.ip("link add switch up type bridge")?;
    for tap in [PrivateNetwork::TAP, SECOND_TAP] {
        network.ip(&format!("link set {tap} up master switch"))?;
    }
    let mut receiver = network.boot(receiver)?;
    let mut transmitter = Machine::start(transmitter)?;
    transmitter.wait_for_line("+++", length + PATIENCE)?;
    let summary = receiver.wait_for_line("+++", PATIENCE)?;
    rate_in(&summary).with_context(|| format!("cannot read ttcp's summary {summary:?}"))
}

fn rate_in(summary: &str) -> Option<f64> {
    let (kibibytes, _) = summary.split_once(" = ")?.1.split_once(" KB/sec")?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0)
}

pub(super) fn descriptors(options: &Options, findings: &mut Findings) -> Result<()> {
    let on = |name: &str, chip| {
        let boots = [blaster(&server_on(chip, Some(Mode::Adaptive), options))];
        Contender { name: name.into(), boots }
    };
    let contenders = [on("8139C+", &RTL8139CP), on("older 8139", &RTL8139)];
    let figures = take_turns(options, &contenders, |[blaster], network| {
        let _machine = network.boot(blaster)?;
        Ok([Traffic::Frames(network).rate(options.seconds)? * 1e-3])
    })?;
    let section = findings.section("60-byte frames sent, 1000/s", 0);
    for (contender, [rate]) in contenders.iter().zip(&figures) {
        section.row(&contender.name, rate, None);
    }
    let gain = ratios(&figures[0][0], &figures[1][0]);
    findings.section("With descriptors over without", 2).row("60-byte frames sent", &gain, None);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_gives_bytes_per_second() {
        let summary = "ttcp-r: 3072 bytes in 2.00 real seconds = 1.50 KB/sec +++";
        assert_eq!(rate_in(summary), Some(1536.0));
        assert_eq!(rate_in(&summary.replace("KB", "Mbit")), None);
    }
}
