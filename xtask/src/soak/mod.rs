//! `cargo xtask soak --booted`: guests side by side, under mixed traffic and disturbances.

mod clients;
mod datagrams;
mod dice;
mod report;
mod run;
#[cfg(test)]
mod tests;
mod traffic;

use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use crate::chip::TIGON2;
use crate::setup::{self, IPROUTE2};
use crate::{Image, Options, PrivateNetwork, private_network};
use report::Survived;
use run::Run;

/// The frames that a guest sends between restarts of its card.
const RESTART_EVERY: u64 = 3000;
/// A Tigon's restart clears its SRAM word by word, which takes seconds through the bridge.
const RESTART_TIGON_EVERY: u64 = 10_000;

pub(crate) fn booted(guests: &[Options], seconds: u64, seed: u64) -> Result<()> {
    let tools = guests.iter().flat_map(|guest| guest.hardware.board.tools());
    setup::require(&tools.chain([&IPROUTE2]).collect::<Vec<_>>())?;
    let mut guests = guests.to_vec();
    for guest in &mut guests {
        let frames = if is_tigon(guest) { RESTART_TIGON_EVERY } else { RESTART_EVERY };
        guest.settings.push(format!("restart-every={frames}"));
        // Nothing can be fetched from inside a private network.
        Image::build(guest)?;
    }
    private_network::gain_privilege()?;

    // On a busy host a Tigon's restart takes so long that TCP's timers back off past our limit.
    let (alone, together): (Vec<_>, Vec<_>) = guests.into_iter().partition(is_tigon);
    let turns = [together, alone].into_iter().filter(|guests| !guests.is_empty());
    let outcomes: Vec<_> = turns.flat_map(|guests| side_by_side(&guests, seconds, seed)).collect();
    print!("{}", report::table(&outcomes));
    let failed = outcomes.iter().filter(|(_, outcome)| outcome.is_err());
    let failed: Vec<_> = failed.map(|(name, _)| name.as_str()).collect();
    ensure!(failed.is_empty(), "with seed {seed}, these did not survive: {}", failed.join(", "));
    Ok(())
}

fn is_tigon(guest: &Options) -> bool {
    guest.hardware.chip().name == TIGON2.name
}

fn side_by_side(guests: &[Options], seconds: u64, seed: u64) -> Vec<(String, Result<Survived>)> {
    let name = |guest: &Options| {
        format!("{} on {}", guest.hardware.chip().name, guest.hardware.board.name)
    };
    let names: Vec<_> = guests.iter().map(name).collect();
    eprintln!("Soaking for {seconds} s with seed {seed}: {}", names.join(", "));
    let soak = |guest| {
        let length = Duration::from_secs(seconds);
        PrivateNetwork::run(|network| Run::soak(network, guest, length, seed))
            .inspect_err(|error| eprintln!("{} failed: {error:#}", name(guest)))
    };
    thread::scope(|scope| {
        let runs: Vec<_> = guests.iter().map(|guest| scope.spawn(|| soak(guest))).collect();
        let outcomes = runs.into_iter().map(|run| run.join().map_err(|_| anyhow!("a panic"))?);
        names.into_iter().zip(outcomes).collect()
    })
}
