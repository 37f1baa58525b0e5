//! What an idle guest costs the host.

use anyhow::Result;

use super::table::Findings;
use super::{Contender, server, take_turns};
use crate::bench::target::Target;
use crate::bench::{Options, probe};
use crate::{BOARDS, Board, Hardware, Mode, PrivateNetwork};

const PERCENT_OF_A_CORE: Target = Target::AtMost(5.0);

pub(super) fn study(options: &Options, findings: &mut Findings) -> Result<()> {
    let on = |&board: &&'static Board| {
        let hardware = Hardware { board, ..options.hardware.clone() };
        Contender { name: board.name.into(), boots: [server(&hardware, Some(Mode::Adaptive))] }
    };
    let contenders: Vec<_> = BOARDS.iter().map(on).collect();
    let figures = take_turns(options, &contenders, |[server], network| {
        let mut machine = network.boot(server)?;
        let cores = probe::cores_used_by(machine.id(), options.seconds)?;
        // A guest that has hung is cheap too.
        probe::check_echo(PrivateNetwork::GUEST.address())?;
        Ok([cores * 100.0])
    })?;
    let section = findings.section("QEMU with an idle guest, % of a core", 1);
    for (contender, [percent]) in contenders.iter().zip(&figures) {
        section.row(&contender.name, percent, Some(PERCENT_OF_A_CORE));
    }
    Ok(())
}
