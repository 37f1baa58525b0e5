//! Studies: measurements with contenders of their own, which `bench` takes only when asked.

mod idle;
mod load;
mod modes;
mod older;
mod plot;
mod table;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::conditions::conditions;
use super::{Options, guest};
use crate::board::PC;
use crate::options::name_of;
use crate::{App, Chip, Guest, Hardware, Image, Mode, PrivateNetwork, private_network};
use table::Findings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Study {
    /// The older 8139 beside Linux's 8139too and e100, between two guests and with the host.
    Ttcp,
    /// Frames sent by the 8139C+ and by the older 8139.
    Descriptors,
    /// Delivered against offered load, for each mode and Linux.
    Load,
    /// Adaptive polling beside the other modes, and interrupts for each frame.
    Modes,
    /// What an idle guest costs the host, on every board.
    Idle,
}

impl Study {
    /// Refuses options that the study would have to ignore.
    pub(super) fn check(self, options: &Options) -> Result<()> {
        let Hardware { board, chip, model, mtu, .. } = &options.hardware;
        ensure!(
            options.plot.is_none() || self == Self::Load,
            "of the studies, only --study load has a --plot"
        );
        match self {
            Self::Load => ensure!(board.name == PC.name, "--study load takes only --board pc"),
            Self::Modes => {}
            Self::Ttcp | Self::Descriptors | Self::Idle => ensure!(
                board.name == PC.name && chip.is_none() && model.is_none() && *mtu == 1500,
                "--study {} chooses its own hardware; leave out --board, --chip, --model and --mtu",
                name_of(self)
            ),
        }
        Ok(())
    }

    pub(super) fn run(self, options: &Options) -> Result<Findings> {
        let mut findings = Findings::new(self, options);
        findings.conditions =
            conditions(&options.hardware, matches!(self, Self::Ttcp | Self::Load))?;
        findings.conditions.retain(|(name, _)| match *name {
            "mode" => false,
            "board" => self != Self::Idle,
            "chip" => matches!(self, Self::Load | Self::Modes),
            _ => true,
        });
        match self {
            Self::Ttcp => older::ttcp(options, &mut findings),
            Self::Descriptors => older::descriptors(options, &mut findings),
            Self::Load => load::study(options, &mut findings),
            Self::Modes => modes::study(options, &mut findings),
            Self::Idle => idle::study(options, &mut findings),
        }?;
        Ok(findings)
    }
}

/// Someone who gets a turn in each round.
struct Contender<const BOOTS: usize> {
    name: String,
    boots: [crate::Options; BOOTS],
}

/// Each round's value of each of `N` figures.
type Figures<const N: usize> = [Vec<f64>; N];

/// Our server in `mode`, or else Linux's.
fn server(hardware: &Hardware, mode: Option<Mode>) -> crate::Options {
    let mut options = guest(&Hardware { mode, ..hardware.clone() }, App::Server);
    options.guest = if mode.is_some() { Guest::Barewire } else { Guest::Linux };
    options.with_a_card_for_the_guest()
}

fn server_on(chip: &'static Chip, mode: Option<Mode>, options: &Options) -> crate::Options {
    server(&Hardware { chip: Some(chip), ..options.hardware.clone() }, mode)
}

/// `blast` on the hardware of our `server`.
fn blaster(server: &crate::Options) -> crate::Options {
    guest(&server.hardware, App::Blast)
}

/// Gives each contender a fresh network in each round, and returns what `take` measured there.
fn take_turns<const BOOTS: usize, const N: usize>(
    options: &Options,
    contenders: &[Contender<BOOTS>],
    take: impl Fn(&[crate::Options; BOOTS], &PrivateNetwork) -> Result<[f64; N]> + Sync,
) -> Result<Vec<Figures<N>>> {
    // Nothing can be installed once this process has a user namespace.
    for boot in contenders.iter().flat_map(|contender| &contender.boots) {
        boot.hardware.board.qemu.path()?;
        Image::build(boot)?;
    }
    private_network::gain_privilege()?;
    let mut figures = vec![[const { Vec::new() }; N]; contenders.len()];
    let mut turns: Vec<_> = contenders.iter().zip(&mut figures).collect();
    for round in 1..=options.rounds {
        for (Contender { name, boots }, figures) in &mut turns {
            eprintln!("Round {round} of {}: {name}", options.rounds);
            let values = PrivateNetwork::run(|network| take(boots, network))
                .with_context(|| format!("cannot measure {name}"))?;
            figures.iter_mut().zip(values).for_each(|(rounds, value)| rounds.push(value));
        }
        // A drift in the host's speed then favours nobody.
        turns.reverse();
    }
    Ok(figures)
}

/// Taken within each round, since the host's speed drifts.
fn ratios(one: &[f64], other: &[f64]) -> Vec<f64> {
    one.iter().zip(other).map(|(one, other)| one / other).collect()
}
