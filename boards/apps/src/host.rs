//! The main loop: a server on a driver and a board.

use barewire_common::interrupt::{Pacer, Signal};
use barewire_common::{Driver, Instant, Link, State};

use crate::drill::Drill;
use crate::server::{Identity, Server, Tables};
use crate::splitter::{self, Held, Splitter};
use crate::{App, Board, Error, Settings, blast, selftest};

/// Asking about the link reads a register, so it is not done in every round.
const LINK_CHECK_MICROS: u64 = 100_000;
const DRAIN_MICROS: u64 = 1_000_000;

static SIGNAL: Signal = Signal::new();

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
    let drill = settings.restart_every.map(Drill::new);
    let mut host =
        Host { board, driver, server, held, drill, link: None, next_link_check: Instant::ZERO };

    let (handle, mut pacer) = (host.driver.interrupt_handle(&SIGNAL), Pacer::new(mode, &SIGNAL));
    while !host.server.has_done_its_part(settings.app) {
        let now = host.poll()?;
        pacer.wait(host.driver, now, host.server.next_round().into(), |deadline| {
            host.board.sleep_until(deadline, &handle);
            host.board.now()
        });
    }
    host.driver.disarm_interrupts();
    match host.server.ttcp_ending() {
        Some(ending) => ending.map_err(Error::Ttcp).and_then(|()| host.drain())?,
        None => blast::run(&mut host, settings.seconds)?,
    }
    Ok(host.driver.stop()?)
}

pub(crate) struct Host<'a, 'sockets, D, B> {
    pub(crate) board: &'a mut B,
    pub(crate) driver: &'a mut D,
    server: Server<'sockets>,
    held: Held<'a>,
    drill: Option<Drill>,
    link: Option<Link>,
    next_link_check: Instant,
}

impl<D: Driver, B: Board> Host<'_, '_, D, B> {
    /// One round, and when it began. With nothing to do it reads the clock and one descriptor.
    #[inline]
    pub(crate) fn poll(&mut self) -> Result<Instant, Error> {
        let now = self.board.now();
        self.server.receive(now.into(), &mut self.driver.batch());
        if B::SPLITS_WRITES && !self.held.is_empty() {
            self.held.send(now.into(), &mut self.driver.batch());
        }
        if self.server.is_due(now.into()) {
            self.work(now)?;
        }
        Ok(now)
    }

    /// Waits until every frame has left, since stopping would abandon the rest.
    pub(crate) fn drain(&mut self) -> Result<(), Error> {
        let deadline = self.board.now().plus_micros(DRAIN_MICROS);
        while !self.driver.transmitter().is_idle() {
            if self.poll()? >= deadline {
                return Err(barewire_common::Error::Timeout("the last frames to leave").into());
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn work(&mut self, now: Instant) -> Result<(), Error> {
        if now >= self.next_link_check {
            self.check_card(now)?;
        }
        let report = &mut || (self.driver.counters(), SIGNAL.counts(), self.driver.advice());
        self.server.serve(now.into(), self.link, report, &mut |line| self.board.print(line));
        let drill = self.drill.as_mut().filter(|it| it.is_due && self.server.has_received());
        if B::SPLITS_WRITES {
            let device = self.driver.batch();
            self.server.transmit(now.into(), &mut Splitter::new(device, &mut self.held));
        } else {
            self.server.transmit(now.into(), &mut self.driver.batch());
        }
        // In a busy round, and with its answers just queued, so that frames are under way.
        if let Some(drill) = drill {
            drill.restart(self.driver, self.board)?;
        }
        Ok(())
    }

    #[cold]
    fn check_card(&mut self, now: Instant) -> Result<(), Error> {
        self.next_link_check = now.plus_micros(LINK_CHECK_MICROS);
        if let State::Failed(cause) = self.driver.state() {
            self.board.print(format_args!("restarting the card: {cause}"));
            self.driver.restart()?;
        }
        if let Some(drill) = &mut self.drill {
            drill.follow(&self.driver.counters());
        }
        // Frames that keep coming show that the link is up.
        if self.link.is_none() || !self.server.has_received() {
            self.link = self.driver.link()?;
        }
        Ok(())
    }
}
