//! The main loop: a server on a driver and a board.

use barewire_common::interrupt::{Pacer, Signal};
use barewire_common::{Driver, Instant, Link, State};

use crate::drill::Drill;
use crate::server::Server;
use crate::splitter::{Held, Splitter};
use crate::{App, Board, Error, Mode};

/// Asking about the link reads a register, so it is not done in every round.
const LINK_CHECK_MICROS: u64 = 100_000;
const DRAIN_MICROS: u64 = 1_000_000;

pub(crate) static SIGNAL: Signal = Signal::new();

pub(crate) struct Host<'a, 'sockets, D, B> {
    pub(crate) board: &'a mut B,
    pub(crate) driver: &'a mut D,
    pub(crate) server: Server<'sockets>,
    held: Held<'a>,
    drill: Option<Drill>,
    link: Option<Link>,
    next_link_check: Instant,
}

impl<'a, 'sockets, D: Driver, B: Board> Host<'a, 'sockets, D, B> {
    #[inline]
    pub(crate) fn new(
        board: &'a mut B,
        driver: &'a mut D,
        server: Server<'sockets>,
        held: Held<'a>,
        drill: Option<Drill>,
    ) -> Self {
        Self { board, driver, server, held, drill, link: None, next_link_check: Instant::ZERO }
    }

    /// Polls and sleeps until the server has done its part of `app`.
    pub(crate) fn serve(&mut self, app: App, mode: Mode) -> Result<(), Error> {
        let (handle, mut pacer) =
            (self.driver.interrupt_handle(&SIGNAL), Pacer::new(mode, &SIGNAL));
        let mut has_dozed = false;
        loop {
            let now = self.poll()?;
            if core::mem::take(&mut has_dozed) {
                self.board.get_up(&handle);
            }
            if self.server.has_done_its_part(app) {
                break;
            }
            pacer.wait(self.driver, now, self.server.next_round().into(), |deadline| {
                self.board.doze_until(deadline, &handle);
                has_dozed = true;
                self.board.now()
            });
        }
        self.driver.disarm_interrupts();
        Ok(())
    }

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
