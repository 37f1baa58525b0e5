//! Adaptive polling beside the other modes.

use anyhow::{Context, Result};

use super::table::Findings;
use super::{Contender, blaster, ratios, server, take_turns};
use crate::bench::flood::{Flood, Work};
use crate::bench::target::Target;
use crate::bench::traffic::Traffic;
use crate::bench::{Options, probe};
use crate::options::name_of;
use crate::{Mode, PrivateNetwork};

const SHARE_OF_POLLING: Target = Target::AtLeast(0.9);
/// One interrupt in 32 frames.
const INTERRUPTS_PER_1000_FRAMES: Target = Target::AtMost(1000.0 / 32.0);
/// In frames per second: about what saturates a guest that polls.
const FLOOD: f64 = 256_000.0;
const MODES: [Mode; 3] = [Mode::Adaptive, Mode::Poll, Mode::Irq];
/// Each load and its unit. All but the last also have their interrupts counted.
const LOADS: [(&str, &str); 4] = [
    ("TCP receive", "Mbit/s"),
    ("TCP send", "Mbit/s"),
    ("60-byte frames received in a flood", "1000/s"),
    ("60-byte frames sent", "1000/s"),
];

pub(super) fn study(options: &Options, findings: &mut Findings) -> Result<()> {
    let contender = |mode| {
        let server = server(&options.hardware, Some(mode));
        Contender { name: name_of(mode), boots: [blaster(&server), server] }
    };
    let contenders = MODES.map(contender);
    let length = options.seconds;
    let figures = take_turns(options, &contenders, |[blaster, server], network| {
        let machine = network.boot(server)?;
        let receive = with_interrupts(|| Traffic::to_sink()?.rate(length))?;
        let send = with_interrupts(|| Traffic::from_source()?.rate(length))?;
        let flood = with_interrupts(|| {
            Ok(Flood::new(network, Work::Receive)?.warm(FLOOD, length)?.delivered)
        })?;
        drop(machine);
        let _machine = network.boot(blaster)?;
        let sent = Traffic::Frames(network).rate(length)?;
        Ok([
            receive.0 * 8e-6,
            send.0 * 8e-6,
            flood.0 * 1e-3,
            sent * 1e-3,
            receive.1,
            send.1,
            flood.1,
        ])
    })?;

    let (adaptive, poll, irq) = (&figures[0], &figures[1], &figures[2]);
    for (index, (load, unit)) in LOADS.into_iter().enumerate() {
        let section = findings.section(&format!("{load}, {unit}"), 0);
        for (contender, figures) in contenders.iter().zip(&figures) {
            section.row(&contender.name, &figures[index], None);
        }
    }
    let section = findings.section("Adaptive over poll", 2);
    for (index, (load, _)) in LOADS.into_iter().enumerate() {
        section.row(load, &ratios(&adaptive[index], &poll[index]), Some(SHARE_OF_POLLING));
    }
    for (mode, figures, target) in
        [("adaptive", adaptive, Some(INTERRUPTS_PER_1000_FRAMES)), ("irq", irq, None)]
    {
        let section = findings.section(&format!("Interrupts in 1000 frames, {mode}"), 2);
        for ((load, _), rounds) in LOADS.into_iter().zip(&figures[LOADS.len()..]) {
            section.row(load, rounds, target);
        }
    }
    Ok(())
}

/// What `load` returns, and the card's interrupts for each 1000 frames in or out meanwhile.
fn with_interrupts(load: impl FnOnce() -> Result<f64>) -> Result<(f64, f64)> {
    let counts = || {
        let stats = probe::stats(PrivateNetwork::GUEST.address())?;
        let count = |group: &str, name: &str| {
            stats[group][name].as_f64().with_context(|| format!("/stats.json has no {name}"))
        };
        let frames = count("counters", "rx_frames")? + count("counters", "tx_frames")?;
        anyhow::Ok((count("interrupts", "claimed")?, frames))
    };
    let (before, rate, after) = (counts()?, load()?, counts()?);
    Ok((rate, 1000.0 * (after.0 - before.0) / (after.1 - before.1)))
}
