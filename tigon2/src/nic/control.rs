//! Starting and stopping the chip, and writing its settings.

use barewire_common::ethernet::{HEADER_LEN, TAG_LEN};
use barewire_common::internal::{Fault, Lifecycle, Wait};
use barewire_common::platform::{DelayNs, Dma, Platform};
use barewire_common::{Counter, Error, Filter};

use super::{Nic, Status};
use crate::bus::bus_words;
use crate::commands::{Command, Commands};
use crate::registers::{
    DMA_CONFIG, DMA_THRESHOLD_8_WORDS, HOST_CLEAR_INTERRUPT, HOST_WORD_SWAP, IN_HANDLER,
    INFORMATION_BLOCK, LARGEST_FRAME, MODE, MODE_BASE, MODE_BIG_ENDIAN, MODE_NO_JUMBO_SPILL,
    MODE_ONE_DMA, SEND_SHARE,
};
use crate::{PCI_IDS, link, setup};

const FIRMWARE: Wait = Wait::new("the firmware to start", 500, 3_000_000);
/// The firmware reports a bad configuration after it has reported that it runs.
const VERDICT_US: u32 = 1000;
/// A full arena of 256 KiB takes 21 ms at 100 Mb/s.
const LAST_FRAMES: Wait = Wait::new("the last frames to leave", 100, 30_000);
/// What the card holds for sending, on a board of 1 MiB, and how long we let that take at most.
const CARD_SEND_BITS: u32 = 8 * 300 * 1024;
const MAX_DRAIN_US: u32 = 30_000;

/// The key of [`Lifecycle`].
pub(super) struct Private;

impl<P: Platform> Lifecycle<Private> for Nic<P> {
    fn status(&self) -> Status {
        self.state
    }

    fn start(&mut self) -> Result<(), Fault> {
        // If the platform panics half-way, the firmware may be running.
        self.state = Status::Failed(&Error::Stopped);
        let result = self.try_start();
        match result {
            Ok(()) => {
                self.state = Status::Running;
                self.rx.start();
                self.tx.start(self.rx.ring().full_frames());
            }
            Err(error) => self.state = Status::Failed(error),
        }
        result
    }

    fn let_frames_leave(&mut self) {
        self.tx.stop();
        self.tx.ring_again();
        let tx = &mut self.tx;
        let _ = LAST_FRAMES.until(&mut self.bus.delay, || tx.is_idle());
        // The card reports a frame once it has a copy, and does not say when that has left.
        if let Some(link) = self.link
            && self.tx.counters()[Counter::TxFrames] != 0
        {
            let drain_us = CARD_SEND_BITS.checked_div(link.speed.mbps()).unwrap_or(0);
            self.bus.delay.delay_us(drain_us.min(MAX_DRAIN_US));
        }
    }

    /// Nothing less than a reset takes the standard and mini buffers back from the firmware.
    fn halt(&mut self) -> Result<(), Fault> {
        self.disarm();
        // Whatever we believe, the machine may have slept since.
        if let Some(pci) = &mut self.bus.pci
            && pci.identify(PCI_IDS).is_ok()
        {
            pci.wake(&mut self.bus.delay);
        }
        if self.is_running() {
            // For its last count of lost frames. Firmware that has died gives none.
            let _ = self.await_statistics();
        }
        let result = setup::reset(&mut self.bus);
        self.leave_running(Status::after_reset(result));
        if let Some(pci) = &mut self.bus.pci {
            pci.disable_dma();
        }
        result
    }

    fn count_restart(&mut self) {
        self.tx.count(Counter::Restarts, 1);
    }
}

impl<P: Platform> Nic<P> {
    fn try_start(&mut self) -> Result<(), Fault> {
        self.slot = setup::load(&self.bus, &self.firmware, &self.tuning);
        self.write_communications();
        self.start_moderation();
        self.fill_information();
        (self.commands, self.listed) = (Commands::default(), Filter::new());
        self.watchdog.forget();
        self.schedule.restart();
        self.monitor.restart(self.schedule.now);
        if let Some(pci) = &mut self.bus.pci {
            pci.enable_dma();
        }
        setup::write_bus_settings(&self.bus, &self.tuning)?;
        self.information.0.dma().write_barrier();
        setup::run(&self.bus, &self.firmware);

        self.await_event(&FIRMWARE, |nic| nic.schedule.firmware_runs)?;
        self.bus.delay.delay_us(VERDICT_US);
        self.handle_events()?;
        self.rx.ring_mut().announce();
        self.write_filter()?;
        self.command(Command::HostUp(true))?;
        self.write_link()?;
        self.commands.finish(&mut self.bus)?;
        // The first event interrupts whatever the mailbox says, so the pin was masked until now.
        self.bus.write(IN_HANDLER, 1);
        self.bus.write_host_control(HOST_WORD_SWAP | HOST_CLEAR_INTERRUPT);
        self.bus.status().map(drop)
    }

    /// Handles events until `done` says so.
    pub(super) fn await_event(
        &mut self,
        wait: &'static Wait,
        done: impl Fn(&Self) -> bool,
    ) -> Result<(), Fault> {
        // Each event starts the wait afresh, so their number is bounded too.
        for _ in 0..8 {
            let events = &self.events;
            let arrived = wait.until(&mut self.bus.delay, || events.has_work());
            self.bus.status()?;
            arrived?;
            self.handle_events()?;
            if done(self) {
                return Ok(());
            }
        }
        Err(&Error::Firmware("sends other events than the one that is due"))
    }

    fn write_communications(&self) {
        let (bus, tuning) = (&self.bus, &self.tuning);
        let order = if self.information.0.dma().is_big_endian() { MODE_BIG_ENDIAN } else { 0 };
        let channels = if tuning.one_dma { MODE_ONE_DMA } else { 0 };
        bus.write_station_address(self.address);
        bus.write_pair(INFORMATION_BLOCK, bus_words(self.information.0.bus_address()));
        bus.write(MODE, MODE_BASE | MODE_NO_JUMBO_SPILL | order | channels);
        bus.write_pair(DMA_CONFIG, [DMA_THRESHOLD_8_WORDS; 2]);
        bus.write(SEND_SHARE, tuning.tx_share.into());
        bus.write(LARGEST_FRAME, (self.config.mtu + HEADER_LEN + TAG_LEN) as u32);
        self.write_statistics_period(tuning.statistics_ms);
        link::request(bus, self.config.link_mode, self.loopback, tuning);
    }

    fn fill_information(&mut self) {
        self.tx.clear();
        let (rx, [(tx, _), _]) = (self.rx.ring_mut(), self.tx.lanes());
        let indices =
            [&self.events.producer, &rx.producer, &tx.consumer].map(|it| it.bus_address());
        let send = tx.rewind(self.tuning.tx_checksums);
        self.information.fill(self.events.rewind(), send, rx.fill(), indices);
    }

    pub(super) fn leave_running(&mut self, state: Status) {
        // Firmware that has failed may run on, and nobody would take its interrupts.
        self.disarm();
        self.state = state;
        self.note_link(None);
        // The last look at the rings must see all that the card wrote before it stopped.
        self.information.0.dma().read_barrier();
        self.tx.stop();
        self.tx.clear();
        self.rx.stop();
    }

    /// Has a running card take a setting. A stopped one takes it when it starts.
    pub(super) fn apply(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Error> {
        if self.is_running() {
            // Commands are answered by events, which must not pile up.
            self.catch_up()?;
            write(self)?;
            self.commands.finish(&mut self.bus)?;
        }
        Ok(())
    }

    pub(super) fn command(&mut self, command: Command) -> Result<(), Fault> {
        self.commands.send(&mut self.bus, command)
    }

    pub(super) fn write_link(&mut self) -> Result<(), Fault> {
        let port = link::request(&self.bus, self.config.link_mode, self.loopback, &self.tuning);
        self.command(Command::Negotiate(port))
    }

    /// Sends the differences, and keeps track of each, so that another try carries on from a
    /// command that found no room.
    pub(super) fn write_filter(&mut self) -> Result<(), Fault> {
        let missing = |from: &Filter, within: &Filter| {
            from.groups().iter().copied().find(|group| !within.groups().contains(group))
        };
        while let Some(group) = missing(&self.listed, &self.filter) {
            self.command(Command::Leave(group))?;
            self.listed.leave(group);
        }
        while let Some(group) = missing(&self.filter, &self.listed) {
            self.command(Command::Join(group))?;
            if self.listed.join(group).is_err() {
                break;
            }
        }
        self.command(Command::AllMulticast(self.filter.takes_all_multicast()))?;
        self.command(Command::Promiscuous(self.filter.is_promiscuous()))
    }
}
