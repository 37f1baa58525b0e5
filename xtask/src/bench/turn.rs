//! Which guests boot on a card, and what is measured in each.

use anyhow::Result;
use clap::ValueEnum;

use super::report::{Report, Side};
use super::{Measure, Options, download, guest};
use crate::board::PC;
use crate::options::name_of;
use crate::{App, Guest, Hardware, Image, Machine, PrivateNetwork};

/// One boot, and what is measured in it.
pub(super) struct Turn {
    pub(super) side: Side,
    guest: crate::Options,
    pub(super) measures: Vec<Measure>,
}

/// A guest that is ready, and the server that it may be asking for a file.
pub(super) struct Booted {
    pub(super) machine: Machine,
    pub(super) server: download::Server,
}

impl Turn {
    pub(super) fn build(&self) -> Result<Image> {
        if self.side == Side::Ipxe { download::ipxe() } else { Image::build(&self.guest) }
    }

    fn boot(&self, network: &PrivateNetwork) -> Result<Booted> {
        let server = download::Server::listen()?;
        let mut machine = match self.side {
            Side::Ipxe => Machine::start_image(&network.attach(&self.guest), self.build()?)?,
            _ => network.boot(&self.guest)?,
        };
        machine.wait_until_ready()?;
        Ok(Booted { machine, server })
    }

    /// A guest that has failed one measure is booted afresh for the next.
    pub(super) fn run(
        &self,
        network: &PrivateNetwork,
        report: &mut Report,
        take: impl Fn(Measure, &mut Booted, &mut Report) -> Result<()>,
    ) {
        let (mut healthy, name) = (None, self.side.name());
        for &measure in &self.measures {
            let mut booted = match healthy.take().map_or_else(|| self.boot(network), Ok) {
                Ok(booted) => booted,
                Err(error) => return report.fail(&format!("{name}, booting"), &error),
            };
            match take(measure, &mut booted, report) {
                Ok(()) => healthy = Some(booted),
                Err(error) => report.fail(&format!("{name}, {}", name_of(measure)), &error),
            }
        }
    }
}

/// Like measures stand side by side, so that little time passes between the figures of a ratio.
pub(super) fn turns(options: &Options, hardware: &Hardware, is_counted: bool) -> Vec<Turn> {
    let mut turns = Vec::new();
    for app in [App::Blast, App::Server] {
        let mut measures = Measure::value_variants().to_vec();
        measures.retain(|&measure| options.wants(measure, hardware));
        measures.retain(|measure| measure.app() == Some(app) && measure.is_counted() == is_counted);
        // A guest starts its download as soon as it is ready.
        measures.sort_by_key(|&measure| measure != Measure::Download);
        let Some(&first) = measures.first() else { continue };

        let mut ours = guest(hardware, app);
        if first == Measure::Download {
            ours.settings.push(format!("download={}", download::url()));
        }
        ours.counts_instructions = is_counted;
        let (side, mut rival) = (Side::rival_on(hardware), ours.clone());
        match side {
            Side::Pc => rival.hardware.board = &PC,
            _ => (rival.guest, rival.hardware.mode) = (Guest::Linux, None),
        }
        turns.push(Turn { side, guest: rival, measures: measures.clone() });
        turns.push(Turn { side: Side::Ours, guest: ours.clone(), measures });
        if first == Measure::Download && download::ipxe_drives(hardware) {
            turns.push(Turn { side: Side::Ipxe, guest: ours, measures: vec![first] });
        }
    }
    turns
}
