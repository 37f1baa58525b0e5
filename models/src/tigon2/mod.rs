//! The Alteon Tigon 2, with the host interface of firmware 12.4.11.
//!
//! **The model does not execute firmware.** It checks that an image was loaded and started in the
//! right way, and then plays that firmware's part itself, whatever the image held. It is written
//! from what drivers and that firmware's code show. No silicon was measured.

mod access;
mod behaviour;
mod boot;
mod builder;
mod commands;
mod dma;
mod eeprom;
mod events;
mod filter;
mod indices;
mod info;
mod link;
mod offload;
mod posted;
mod receive;
mod sram;
mod statistics;
mod transmit;

use std::ops::Range;
use std::time::Duration;

pub use behaviour::{Errata, Faults, Medium, Revision, Sram, Timing};
pub use builder::Builder;
pub use statistics::Statistics;

use self::boot::Cpu;
use crate::pci::bus::BusClock;
use crate::pci::config::ConfigSpace;
use crate::time::earliest;
use crate::{Abilities, Context, Handover, Link, Memory, Model, Time, Width};

/// An AceNIC or one of its relatives.
///
/// Its statistics timer never rests, so [`settle`](crate::host::Handle::settle) does not return
/// if a driver sets that to 3 ms or less.
pub struct Tigon2 {
    /// The faults that it has at the moment.
    pub faults: Faults,
    board: Builder,
    noise: fastrand::Rng,
    config: ConfigSpace,
    registers: access::Registers,
    sram: sram::Contents,
    eeprom: eeprom::Eeprom,
    cpu_a: Cpu,
    cpu_b_runs: bool,
    /// No firmware starts before the next hard reset.
    wedged: bool,
    entry_point: Option<u32>,
    interrupt: bool,
    bus_clock: BusClock,
    partner: Option<Abilities>,
    firmware: Firmware,
}

/// All that begins afresh when firmware starts.
#[derive(Default)]
struct Firmware {
    started: Time,
    info: info::Info,
    dma: dma::Channels,
    commands: commands::CommandRing,
    events: events::EventRing,
    returned: indices::Index,
    sent: indices::Index,
    filter: filter::Filter,
    link: link::Negotiation,
    rings: [posted::Posted; 3],
    receiver: receive::Receiver,
    transmitter: transmit::Transmitter,
    statistics: Statistics,
    statistics_due: Option<Time>,
    statistics_owed: bool,
}

impl Tigon2 {
    /// The station address of a card that was given no other.
    pub const DEFAULT_ADDRESS: [u8; 6] = [0x52, 0x54, 0x00, 0x12, 0x34, 0x56];

    /// A fibre card with 1 MiB of SRAM, on a bus that takes no time.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts choosing a card.
    pub fn builder() -> Builder {
        Builder::new()
    }

    /// Which chip it is.
    pub fn revision(&self) -> Revision {
        self.board.revision
    }

    /// Its counters, without waiting for it to write them.
    #[doc(hidden)]
    pub fn statistics(&self) -> Statistics {
        self.firmware.statistics.clone()
    }

    /// The words of SRAM at these byte addresses, to check a loaded image by.
    #[doc(hidden)]
    pub fn sram(&self, addresses: Range<u32>) -> Vec<u32> {
        addresses.step_by(4).map(|address| self.sram.load(address)).collect()
    }

    /// The address at which firmware was last started.
    #[doc(hidden)]
    pub fn entry_point(&self) -> Option<u32> {
        self.entry_point
    }

    /// How long its DMA has held the bus since power-on.
    #[doc(hidden)]
    pub fn bus_time(&self) -> Duration {
        self.bus_clock.busy
    }

    /// Whether it could still start or finish a DMA transfer without being told to.
    pub fn is_running(&self) -> bool {
        let working = matches!(self.cpu_a, Cpu::Starting(_) | Cpu::Firmware) || self.cpu_b_runs;
        working && self.config.masters_bus() && !self.faults.gone
    }

    fn runs_firmware(&self) -> bool {
        self.cpu_a == Cpu::Firmware
    }

    /// The next tick after `now` of a timer that has run since the firmware started.
    fn next_tick(&self, now: Time, period: Duration) -> Option<Time> {
        let (started, period) = (self.firmware.started.as_nanos(), period.as_nanos() as u64);
        let ticks = now.as_nanos().saturating_sub(started).checked_div(period)? + 1;
        Some(Time::from_nanos(started + ticks * period))
    }

    /// One round of the firmware's main loop. Each part takes one small step, so that on a bus
    /// that takes no time the DMA queues never fill.
    fn step(&mut self, cx: &mut Context<'_>) -> bool {
        let before = self.firmware.dma.steps;
        self.run_dma(cx);
        if !self.runs_firmware() {
            return false;
        }
        let mut moved = self.run_command(cx);
        self.run_statistics_timer(cx.now);
        self.write_statistics(cx.now);
        self.post_events(cx.now);
        self.report_indices(cx.now);
        if self.firmware.info.valid {
            self.fetch_receive_descriptors(cx.now);
            moved |= self.run_receiver(cx);
            moved |= self.run_transmitter(cx);
        }
        moved || self.firmware.dma.steps != before
    }
}

impl Default for Tigon2 {
    fn default() -> Self {
        Self::new()
    }
}

impl Model for Tigon2 {
    fn config(&self) -> &ConfigSpace {
        &self.config
    }

    fn read_config(&self, offset: usize, width: Width) -> u32 {
        if self.faults.gone { width.all_ones() } else { self.config.read(offset, width) }
    }

    fn write_config(&mut self, cx: &mut Context<'_>, offset: usize, width: Width, value: u32) {
        if !self.faults.gone && self.config.write(offset, width, value) {
            self.hard_reset(cx.now);
        }
    }

    fn read(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width) -> u32 {
        if self.accepts(cx, bar, offset, width) {
            self.read_at(cx.now, offset)
        } else {
            width.all_ones()
        }
    }

    fn write(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width, value: u32) {
        if self.accepts(cx, bar, offset, width) {
            self.write_at(cx, offset, value);
        }
    }

    fn is_doorbell(&self, offset: usize, _: u32) -> bool {
        offset == sram::SEND_PRODUCER
    }

    fn reset(&mut self, cx: &mut Context<'_>) {
        self.config.reset();
        self.hard_reset(cx.now);
    }

    fn interrupt(&self) -> bool {
        self.interrupt && !self.faults.gone && !self.registers.masks_interrupt()
    }

    fn run(&mut self, cx: &mut Context<'_>) {
        if self.faults.gone {
            return;
        }
        self.run_boot(cx);
        self.run_link(cx.now);
        while self.step(cx) {}
        self.run_flow_control(cx);
    }

    fn next_event(&self) -> Option<Time> {
        let firmware = &self.firmware;
        let own = || {
            earliest([
                self.command_deadline(),
                self.transmit_deadline(),
                firmware.returned.tick,
                firmware.sent.tick,
                firmware.statistics_due,
                firmware.receiver.stalled_until,
                firmware.link.next_event(),
            ])
        };
        let own = self.runs_firmware().then(own).flatten();
        earliest([self.boot_deadline(), self.dma_deadline(), own]).filter(|_| !self.faults.gone)
    }

    fn watches_memory(&self) -> bool {
        false
    }

    /// Descriptors change hands through mailboxes, not through a bit in memory.
    fn awaited_descriptors(&self, _: &mut dyn Memory) -> Vec<Handover> {
        Vec::new()
    }

    fn receive(&mut self, cx: &mut Context<'_>, frame: &[u8], intact: bool) {
        let listens = self.link().is_some() && !self.firmware.link.loops_back;
        if listens && !self.faults.gone && !(intact && self.take_pause(cx.now, frame)) {
            self.admit(frame, intact);
            self.run(cx);
        }
    }

    fn has_room(&self, length: usize) -> bool {
        !self.runs_firmware() || self.has_receive_room(length)
    }

    fn advertised(&self) -> Option<Abilities> {
        self.firmware.link.offered.filter(|_| !self.faults.gone)
    }

    fn set_partner(&mut self, cx: &mut Context<'_>, partner: Option<Abilities>) {
        self.partner = partner;
        if !self.firmware.link.loops_back {
            self.restart_negotiation(cx.now);
            self.run(cx);
        }
    }

    fn link(&self) -> Option<Link> {
        self.firmware.link.up
    }
}
