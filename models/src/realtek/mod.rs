//! The RTL8139, the 8139C+, the RTL8169 and their PCI Express descendants.
//!
//! Written from what other drivers and a few pages of one data sheet say. No silicon was measured.

mod access;
mod behaviour;
mod builder;
mod byte_ring;
mod eeprom;
mod filter;
mod flow;
mod interrupts;
mod map;
mod offload;
mod receive;
mod revision;
mod ring;
mod slots;
mod tally;
mod transmit;
mod verdict;
mod wake;
mod windows;

pub use behaviour::{Assumptions, Errata, Faults, Mishap, Timing};
pub use builder::Builder;
pub use eeprom::Eeprom;
pub use revision::{Revision, UnknownRevision};
pub use tally::Tally;

use self::map::{Register, RegisterFile, command, cplus, event, poll};
use self::revision::{Era, Traits};
use self::ring::{Queue, Ring};
use crate::mii::Phy;
use crate::pci::config::ConfigSpace;
use crate::time::{earliest, expire};
use crate::{Abilities, Context, Handover, Link, Memory, Model, Report, Time, Width};

/// A Realtek card of any [`Revision`].
pub struct Realtek {
    /// The faults that it has at the moment.
    pub faults: Faults,
    revision: Revision,
    traits: Traits,
    xid: u16,
    errata: Errata,
    errata_met: Errata,
    assumptions: Assumptions,
    timing: Timing,
    fifo_bytes: usize,
    noise: fastrand::Rng,
    config: ConfigSpace,
    registers: RegisterFile,
    eeprom: eeprom::EepromPins,
    phy: Phy,
    windows: windows::Windows,
    rings: [Ring; 3],
    transmitter: transmit::Transmitter,
    receiver: receive::Receiver,
    slots: slots::Slots,
    byte_ring: byte_ring::ByteRing,
    interrupts: interrupts::Interrupts,
    tally: Tally,
    tally_ends: Option<Time>,
    reset_ends: Option<Time>,
    /// A transfer failed, and no other is tried until a reset.
    halted: bool,
}

impl Realtek {
    /// The station address of a card that was given no other.
    pub const DEFAULT_ADDRESS: [u8; 6] = [0x52, 0x54, 0x00, 0x12, 0x34, 0x56];

    /// A card with the default choices.
    pub fn new(revision: Revision) -> Self {
        Self::builder(revision).build()
    }

    /// Starts choosing a card.
    pub fn builder(revision: Revision) -> Builder {
        Builder::new(revision)
    }

    /// Which chip it is.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// The errata that have done harm so far.
    pub fn errata_met(&self) -> Errata {
        self.errata_met
    }

    /// Its tally counters, without a dump.
    #[doc(hidden)]
    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// Whether it could still start or finish a DMA transfer without being told to.
    pub fn is_running(&self) -> bool {
        let enabled = self.registers.any(Register::Command, command::RECEIVE | command::TRANSMIT);
        let draining = self.transmitter.is_busy()
            || self.slots.is_busy()
            || self.receiver.is_busy()
            || self.tally_ends.is_some();
        self.can_master() && (enabled || draining)
    }

    /// Whether `erratum` strikes, in a situation where it would.
    fn meets(&mut self, erratum: Errata) -> bool {
        self.errata_met |= self.errata & erratum;
        self.errata.contains(erratum)
    }

    fn assumes(&self, assumption: Assumptions) -> bool {
        self.assumptions.contains(assumption)
    }

    fn can_master(&self) -> bool {
        self.config.masters_bus() && !self.halted && !self.faults.gone
    }

    /// Whether the engine behind `queue` may start on another frame.
    fn enabled(&self, queue: Queue) -> bool {
        let (engine, descriptor_mode) = match queue {
            Queue::Receive => (command::RECEIVE, cplus::RECEIVE_RING),
            _ => (command::TRANSMIT, cplus::TRANSMIT_RINGS),
        };
        self.registers[Register::Command] & (engine | command::STOP_REQUEST) == engine
            && match self.traits.era {
                Era::Older => !self.dozes(),
                Era::CPlus => self.registers.any(Register::CPlusCommand, descriptor_mode),
                _ => true,
            }
    }

    /// The older chips' own ways of saving power.
    fn dozes(&self) -> bool {
        (self.traits.halts_clock && self.registers[Register::HaltClock] == map::CLOCK_HALTED)
            || (self.revision == Revision::Rtl8139A
                && self.registers.any(Register::Config1, map::LOW_POWER))
    }

    fn halt(&mut self) {
        self.halted = true;
        self.raise(event::SYSTEM_ERROR);
    }

    /// Transfers that are under way go on until the reset ends.
    fn begin_reset(&mut self, now: Time) {
        self.registers[Register::Command] = command::RESET;
        self.reset_ends = Some(now + self.timing.reset);
    }

    fn finish_reset(&mut self) {
        use Register::*;
        for register in [Command, Poll, Mask, Status] {
            self.registers[register] = 0;
        }
        self.registers[TransmitConfig] &= !(map::LOOPBACK | map::OMIT_FCS);
        self.registers[TallyLow] &= !tally::COMMANDS;
        if self.traits.era <= Era::CPlus {
            // Linux reports this count without ever having cleared it.
            self.registers[Missed] = 0;
            self.registers[CPlusCommand] &= !(cplus::TRANSMIT_RINGS | cplus::RECEIVE_RING);
        }
        self.rings.iter_mut().for_each(Ring::rewind);
        self.transmitter = Default::default();
        self.receiver = Default::default();
        (self.slots, self.byte_ring) = Default::default();
        self.interrupts.reset();
        (self.reset_ends, self.tally_ends) = (None, None);
        (self.halted, self.faults.transmitter_hung) = (false, false);
    }

    fn reset_deadline(&self) -> Option<Time> {
        self.reset_ends.filter(|_| !self.faults.reset_stuck && !self.faults.will_not_stop)
    }

    fn answers(&self, bar: usize) -> bool {
        !self.faults.gone && self.config.decodes(bar)
    }
}

impl Model for Realtek {
    fn config(&self) -> &ConfigSpace {
        &self.config
    }

    fn read_config(&self, offset: usize, width: Width) -> u32 {
        if self.faults.gone { width.all_ones() } else { self.config.read(offset, width) }
    }

    fn write_config(&mut self, _: &mut Context<'_>, offset: usize, width: Width, value: u32) {
        if !self.faults.gone && self.config.write(offset, width, value) {
            self.finish_reset();
        }
    }

    fn read(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width) -> u32 {
        self.answers(bar)
            .then(|| self.read_at(cx, offset, width))
            .flatten()
            .unwrap_or(width.all_ones())
    }

    fn write(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width, value: u32) {
        if self.answers(bar) {
            self.write_at(cx, offset, width, value & width.all_ones());
        }
    }

    fn is_doorbell(&self, offset: usize, value: u32) -> bool {
        if self.traits.era == Era::Older {
            return Register::SLOT_STATUSES
                .iter()
                .any(|slot| slot.place(Era::Older) == Some((offset, Width::Dword)));
        }
        Register::Poll.place(self.traits.era).is_some_and(|(at, _)| at == offset)
            && poll::RINGS.iter().any(|bit| value & bit != 0)
    }

    fn reports_at(&self, offset: usize) -> Option<Report> {
        let rings =
            [(Register::WritePointer, Report::Received), (Register::SlotSummary, Report::Sent)];
        let holds =
            |register: Register| register.place(Era::Older).is_some_and(|it| it.0 == offset);
        let found = rings.into_iter().find(|ring| self.traits.era == Era::Older && holds(ring.0));
        found.map(|ring| ring.1)
    }

    fn reset(&mut self, _: &mut Context<'_>) {
        self.config.reset();
        self.finish_reset();
    }

    fn interrupt(&self) -> bool {
        !self.faults.gone && self.interrupt_pending()
    }

    fn run(&mut self, cx: &mut Context<'_>) {
        if self.faults.gone {
            return;
        }
        if std::mem::take(&mut self.faults.bus_error) {
            self.halt();
        }
        self.run_windows(cx.now);
        self.phy.reset_stuck = self.faults.phy_reset_stuck;
        if self.phy.run(cx.now) {
            self.raise(event::LINK_CHANGE);
            self.registers[Register::LinkCheck] = map::LINK_CHANGED;
        }
        self.run_transmitter(cx);
        self.run_slots(cx);
        self.run_receiver(cx);
        self.run_flow_control(cx);
        self.run_tally(cx);
        self.run_timers(cx.now);
        if expire(&mut self.reset_deadline(), cx.now) {
            self.finish_reset();
        }
    }

    fn next_event(&self) -> Option<Time> {
        if self.faults.gone {
            return None;
        }
        earliest([
            self.windows_deadline(),
            self.phy.next_event(),
            self.transmit_deadline(),
            self.slots_deadline(),
            self.receive_deadline(),
            self.receiver.pause_renewal,
            self.tally_deadline(),
            self.interrupts.next_event(),
            self.reset_deadline(),
        ])
    }

    fn watches_memory(&self) -> bool {
        self.revision.has_descriptors() && self.receiver.starved && self.can_store_frames()
    }

    fn awaited_descriptors(&self, memory: &mut dyn Memory) -> Vec<Handover> {
        let queues = [Queue::Priority, Queue::Normal, Queue::Receive].into_iter();
        queues
            .filter(|&queue| self.enabled(queue))
            .filter_map(|queue| self.first_unowned(queue, memory))
            .collect()
    }

    fn receive(&mut self, cx: &mut Context<'_>, frame: &[u8], intact: bool) {
        if self.faults.gone || self.phy.link().is_none() || self.loops_back() {
            return;
        }
        if !(intact && self.obey_pause(cx.now, frame)) {
            if intact {
                self.watch_for_wake(frame);
            }
            self.admit(cx.now, frame, intact);
        }
    }

    fn has_room(&self, length: usize) -> bool {
        self.receiver.fits(length, self.fifo_bytes)
    }

    fn advertised(&self) -> Option<Abilities> {
        self.phy.offered().filter(|_| !self.faults.gone)
    }

    fn set_partner(&mut self, cx: &mut Context<'_>, partner: Option<Abilities>) {
        self.phy.set_partner(cx.now, partner);
    }

    fn link(&self) -> Option<Link> {
        self.phy.link()
    }
}
