//! A board with a chip, and how to boot it.

use std::ops::RangeInclusive;

use anyhow::Result;
use xtask::lab::{Audit, PATIENCE, station_address};
use xtask::{Attachment, Image, Ip, Machine, Options, PrivateNetwork};

use super::Guest;

/// A row of the table: what to boot, and what to expect of it.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) board: &'static str,
    chip: &'static str,
    /// What the driver calls the chip.
    pub(crate) chip_name: &'static str,
    /// The frames that the board's receive ring holds.
    pub(crate) ring: usize,
    /// The bytes of one bulk transfer. Floods and crowds scale with it.
    pub(crate) volume: usize,
    /// The largest MTU at which there is large send, or 0.
    pub(crate) large_send_mtu: usize,
}

impl Target {
    /// `board` and `chip` are as on the command line.
    pub(crate) const fn new(
        board: &'static str,
        chip: &'static str,
        chip_name: &'static str,
    ) -> Self {
        Self { board, chip, chip_name, ring: 16, volume: 0, large_send_mtu: 0 }.kib(2048)
    }

    pub(crate) const fn ring(self, frames: usize) -> Self {
        Self { ring: frames, ..self }
    }

    /// Sets the size of a bulk transfer, which a slow target lowers.
    pub(crate) const fn kib(self, volume: usize) -> Self {
        Self { volume: volume * 1024, ..self }
    }

    /// Expects long TCP writes to be handed to the driver whole, up to this MTU.
    pub(crate) const fn large_send(self, mtu: usize) -> Self {
        Self { large_send_mtu: mtu, ..self }
    }

    pub(crate) fn mtus(&self) -> Result<RangeInclusive<u16>> {
        Ok(self.options("")?.hardware.chip().mtu.clone())
    }

    pub(crate) fn is_bridged(&self) -> Result<bool> {
        Ok(matches!(self.options("")?.hardware.chip().attachment, Attachment::Model))
    }

    /// Boots with further `options`, and runs `work` once the guest is ready.
    pub(crate) fn boot(
        &self,
        options: &str,
        work: impl FnOnce(&mut Guest) -> Result<()> + Send,
    ) -> Result<()> {
        self.start(options, Ip::Static(PrivateNetwork::GUEST), |guest| {
            guest.machine.wait_until_ready()?;
            work(guest)
        })
    }

    /// Runs `work` while the guest asks for a lease.
    pub(crate) fn boot_without_address(
        &self,
        work: impl FnOnce(&mut Guest) -> Result<()> + Send,
    ) -> Result<()> {
        self.start("", Ip::Dhcp, |guest| guest.check(work))
    }

    fn options(&self, more: &str) -> Result<Options> {
        Options::from_words(&format!("--board {} --chip {} {more}", self.board, self.chip))
    }

    /// Whatever `work` checks, every frame that the guest sends is audited too.
    fn start(
        &self,
        options: &str,
        ip: Ip,
        work: impl FnOnce(&mut Guest) -> Result<()> + Send,
    ) -> Result<()> {
        let options = self.options(options)?;
        // Nothing can be fetched from inside the private network.
        Image::build(&options)?;
        PrivateNetwork::run(|network| {
            let mut options = network.attach(&options);
            options.ip = ip;
            let mtu = options.hardware.mtu as usize;
            network.ip(&format!("link set {} mtu {mtu}", PrivateNetwork::TAP))?;
            let audit = Audit::start(network, mtu)?;
            let mut machine = Machine::start(&options)?;
            let banner = machine.wait_for_line("barewire on ", PATIENCE)?;
            network.wait_for_carrier()?;

            let mac = station_address(&banner)?;
            let ipv4 = PrivateNetwork::GUEST.address();
            let mut guest = Guest { target: *self, network, machine, mac, ipv4, mtu };
            let outcome = work(&mut guest);
            // A bad frame is the likelier cause of a check that failed.
            audit.finish().and(outcome)
        })
    }
}
