//! From settings to an app that runs.

use barewire_common::Driver;

use crate::drill::Drill;
use crate::host::{Host, SIGNAL};
use crate::server::{Identity, Server, Tables};
use crate::splitter::{self, Held, Splitter};
use crate::{App, Board, Error, Settings, blast, selftest};

/// Runs the app that `settings` name. `server` ends only with an error.
///
/// The sockets' buffers come from `memory`: see [`LEAST_MEMORY`](crate::LEAST_MEMORY) and
/// [`FULL_MEMORY`](crate::FULL_MEMORY). smoltcp's tables and reassembly buffers are on the stack.
///
/// # Errors
/// If the memory is too small, or the card fails and cannot be restarted.
pub fn run<D: Driver, B: Board>(
    board: &mut B,
    driver: &mut D,
    settings: &Settings,
    memory: &mut [u8],
) -> Result<(), Error> {
    let (chip, mac, mtu) = (driver.chip(), driver.mac_address(), driver.mtu());
    let name = board.name();
    board.print(format_args!("barewire on {name}: {chip}, {mac}, MTU {mtu}"));
    if let Some(warning) = driver.advice().and_then(|advice| advice.warning) {
        board.print(format_args!("warning: {warning}"));
    }

    if settings.app == App::Selftest {
        return selftest::run(board, driver, settings, memory, &SIGNAL);
    }

    let (mode, seed) = (settings.mode, board.seed());
    let (ring_window, send_window) = (driver.receive_window(), driver.send_window());
    let identity = Identity { board: name, chip, mac, mtu, mode, ring_window, send_window, seed };
    let mut tables = Tables::new();
    let now = board.now().into();
    let buffer: &mut [u8] = if B::SPLITS_WRITES { &mut [0; splitter::BUFFER_LEN] } else { &mut [] };
    let mut held = Held::new(buffer);
    let server = if B::SPLITS_WRITES {
        let device = &mut Splitter::new(driver.batch(), &mut held);
        Server::new(now, device, identity, settings, &mut tables, memory)?
    } else {
        Server::new(now, &mut driver.batch(), identity, settings, &mut tables, memory)?
    };
    let mut host = Host::new(board, driver, server, held, settings.restart_every.map(Drill::new));
    host.serve(settings.app, mode)?;
    match host.server.ttcp_ending() {
        Some(ending) => ending.map_err(Error::Ttcp).and_then(|()| host.drain())?,
        None => blast::run(&mut host, settings.seconds)?,
    }
    Ok(host.driver.stop()?)
}
