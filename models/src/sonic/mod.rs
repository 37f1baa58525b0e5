//! National Semiconductor's SONIC: the DP83932, DP83934 and DP83916.
//!
//! Written from what other drivers, emulators and excerpts of the data sheets say. No silicon was
//! measured. The chip is no PCI device, so it has a register window and no configuration space.
//! The wire has no collisions of its own: they are [injected](Mishap).
//!
//! ```
//! use barewire_common::platform::Registers;
//! use barewire_models::Harness;
//! use barewire_models::sonic::{ByteOrder, Revision, Sonic};
//!
//! let quadra = Sonic::builder(Revision::Dp83932C, ByteOrder::Big).registers(4, 2).build();
//! let harness = Harness::new(quadra);
//! assert_eq!(harness.registers().read16(0x28 * 4 + 2), 6); // The silicon revision.
//! ```

mod access;
mod behaviour;
mod builder;
mod cam;
mod commands;
mod dma;
mod fifo;
mod firmware;
mod handover;
mod map;
mod receive;
mod resources;
mod transmit;

pub use behaviour::{Activity, Assumptions, Damage, Faults, Garbage, Junk, Mishap, Timing};
pub use builder::{Builder, ByteOrder, Revision};
pub use fifo::Bus;

use self::map::{CE, CR, IMR, ISR, RRP, RegisterFile, cr, isr};
use crate::ethernet::Address;
use crate::pci::config::ConfigSpace;
use crate::{Abilities, Context, Handover, Link, Memory, Model, Report, Speed, Time, Width};

/// A SONIC on its board.
pub struct Sonic {
    /// The faults that it has at the moment.
    pub faults: Faults,
    /// Its bus, which may change at any time.
    #[doc(hidden)]
    pub bus: Bus,
    revision: Revision,
    wiring: builder::Wiring,
    junk: Junk,
    timing: Timing,
    assumptions: Assumptions,
    noise: fastrand::Rng,
    /// Apart from `noise`, so that a driver's register reads do not change the bus's latencies.
    chance: fastrand::Rng,
    config: ConfigSpace,
    registers: RegisterFile,
    /// A bit for each register that has been written since power-on.
    written: u64,
    cam: [Address; cam::ENTRIES],
    cam_load_ends: Option<Time>,
    resources: resources::Resources,
    receiver: receive::Receiver,
    transmitter: transmit::Transmitter,
    /// While the timer runs: the time for which WT0 and WT1 are right.
    timer_ticked: Option<Time>,
    locked_up: bool,
    firmware: Option<firmware::FirmwareMemory>,
    link: Option<Link>,
    activity: Activity,
}

/// A piece of the chip's work. It gives `None` if it locked the chip up.
type Work = fn(&mut Sonic, &mut Context<'_>) -> Option<()>;

impl Sonic {
    /// A card with the default choices.
    pub fn new(revision: Revision, order: ByteOrder) -> Self {
        Self::builder(revision, order).build()
    }

    /// Starts choosing a card.
    pub fn builder(revision: Revision, order: ByteOrder) -> Builder {
        Builder::new(revision, order)
    }

    /// Which chip it is.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// What the register of this index holds, without a bus access.
    ///
    /// # Panics
    /// If `index` is above 63.
    #[doc(hidden)]
    pub fn peek(&self, index: usize) -> u16 {
        self.registers[index]
    }

    /// The enabled addresses of the CAM, by entry.
    #[doc(hidden)]
    pub fn cam(&self) -> [Option<[u8; 6]>; 16] {
        std::array::from_fn(|n| self.registers.any(CE, 1 << n).then_some(self.cam[n]))
    }

    /// What it has done since this was last [taken](Self::take_activity).
    pub fn activity(&self) -> Activity {
        self.activity
    }

    /// Like [`activity`](Self::activity), and counts from zero again.
    pub fn take_activity(&mut self) -> Activity {
        std::mem::take(&mut self.activity)
    }

    /// Whether it could still start or finish a DMA transfer without being told to.
    pub fn is_running(&self) -> bool {
        let busy = self.registers.any(CR, cr::ACTIVE) || self.resources.fetch_ends.is_some();
        busy && !self.in_reset() && !self.locked_up && !self.faults.gone
    }

    /// Whether a violation has stopped it until the next reset.
    #[doc(hidden)]
    pub fn is_locked_up(&self) -> bool {
        self.locked_up
    }

    fn assumes(&self, assumption: Assumptions) -> bool {
        self.assumptions.contains(assumption)
    }

    fn raise(&mut self, events: u16) {
        self.registers[ISR] |= events;
    }

    fn can_master(&self) -> bool {
        !self.locked_up && !self.registers.any(ISR, isr::BR)
    }

    fn next_work(&self) -> Option<(Time, Work)> {
        let plans: [(_, Work); 6] = [
            (self.receive_deadline(), Self::step_receiver),
            (self.fetch_deadline(), Self::finish_fetch),
            (self.resource_read_deadline(), Self::finish_resource_read),
            (self.cam_deadline(), Self::load_cam),
            (self.transmit_deadline(), Self::step_transmitter),
            (self.stop_deadline(), Self::stop_receiver),
        ];
        let planned = plans.into_iter().filter_map(|(due, work)| Some((due?, work)));
        planned.min_by_key(|plan| plan.0).filter(|_| self.can_master())
    }
}

impl Model for Sonic {
    fn config(&self) -> &ConfigSpace {
        &self.config
    }

    fn read_config(&self, _: usize, width: Width) -> u32 {
        width.all_ones()
    }

    fn write_config(&mut self, _: &mut Context<'_>, _: usize, _: Width, _: u32) {}

    fn address_bits(&self) -> u32 {
        if self.revision == Revision::Dp83916 { 24 } else { 32 }
    }

    fn read(&mut self, cx: &mut Context<'_>, _: usize, offset: usize, width: Width) -> u32 {
        if self.faults.gone { width.all_ones() } else { self.read_at(cx, offset, width) }
    }

    fn write(&mut self, cx: &mut Context<'_>, _: usize, offset: usize, width: Width, value: u32) {
        if !self.faults.gone {
            self.write_at(cx, offset, width, value);
        }
    }

    fn is_doorbell(&self, offset: usize, value: u32) -> bool {
        self.reaches_command_register(offset) && value & u32::from(cr::TXP) != 0
    }

    fn reports_at(&self, offset: usize) -> Option<Report> {
        match offset / self.wiring.stride {
            CR => Some(Report::Sent),
            ISR | RRP => Some(Report::Received),
            _ => None,
        }
    }

    fn reset(&mut self, _: &mut Context<'_>) {
        self.hardware_reset();
    }

    fn interrupt(&self) -> bool {
        !self.faults.gone && self.registers.any(ISR, self.registers[IMR])
    }

    fn run(&mut self, cx: &mut Context<'_>) {
        if self.faults.gone {
            return;
        }
        self.run_timer(cx.now);
        if std::mem::take(&mut self.faults.bus_retry) {
            self.raise(isr::BR);
        }
        while let Some((_, work)) = self.next_work().filter(|plan| plan.0 <= cx.now) {
            work(self, cx);
        }
    }

    fn next_event(&self) -> Option<Time> {
        let work = self.next_work().map(|plan| plan.0);
        crate::time::earliest([work, self.timer_deadline()]).filter(|_| !self.faults.gone)
    }

    fn watches_memory(&self) -> bool {
        false
    }

    fn awaited_descriptors(&self, memory: &mut dyn Memory) -> Vec<Handover> {
        let lists = [self.transmit_handovers(memory), self.receive_handovers(memory)];
        lists.into_iter().flatten().flatten().collect()
    }

    fn receive(&mut self, cx: &mut Context<'_>, frame: &[u8], intact: bool) {
        if !self.faults.gone && self.link.is_some() && self.uses_cable() {
            self.run(cx);
            self.admit(cx, frame, intact, 0);
        }
    }

    fn has_room(&self, _: usize) -> bool {
        self.receiver.step.is_none()
    }

    fn advertised(&self) -> Option<Abilities> {
        (!self.faults.gone).then(|| Abilities::forced(Speed::Mbps10, false))
    }

    fn set_partner(&mut self, _: &mut Context<'_>, partner: Option<Abilities>) {
        self.link = partner.and_then(|it| Abilities::forced(Speed::Mbps10, false).resolve(it));
    }

    fn link(&self) -> Option<Link> {
        self.link
    }
}
