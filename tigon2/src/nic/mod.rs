//! The driver: making one, and taking it apart.

mod control;
mod driver;
mod inspection;
mod interrupts;
mod moderation;
mod monitor;
mod service;

use barewire_common::internal::{
    Block, Function, Gate, Grant, Lifecycle, RxQueue, Status, Table, Ticker, TxQueue, Watchdog,
    check_config, setup_error,
};
use barewire_common::platform::{Platform, Registers};
use barewire_common::{Config, Driver, Error, Filter, Link, MacAddress, Offloads, SetupError};
pub use service::Incidents;

use interrupts::InterruptLine;

use crate::bus::Bus;
use crate::commands::Commands;
use crate::descriptors::SEND_BYTES;
use crate::events::Events;
use crate::information::Information;
use crate::link::Medium;
use crate::receive::ReceiveRing;
use crate::registers::WINDOW_SIZE;
use crate::storage::{PARTS, STANDARD_MTU, Sizes};
use crate::transmit::TransmitRing;
use crate::{
    Coalescing, Eeprom, Firmware, MAX_MTU, Memory, PCI_IDS, Slot, Tuning, buffer_size, setup,
};

/// The driver. Most of its methods are those of [`Driver`].
pub struct Nic<P: Platform> {
    rx: RxQueue<ReceiveRing<P>>,
    tx: TxQueue<TransmitRing<P>>,
    events: Events<P::Dma>,
    commands: Commands,
    information: Information<P::Dma>,
    bus: Bus<P>,
    firmware: Firmware<'static>,
    config: Config,
    tuning: Tuning,
    medium: Medium,
    slot: Slot,
    address: MacAddress,
    filter: Filter,
    /// The groups in the card's list, which can be neither read nor cleared.
    listed: Filter,
    loopback: bool,
    state: Status,
    link: Option<Link>,
    armed: bool,
    gate: Gate,
    moderation: moderation::Moderation,
    ticker: Ticker,
    schedule: service::Schedule,
    monitor: monitor::Monitor,
    watchdog: Watchdog,
    incidents: Incidents,
    grant: Option<Grant<P::Dma>>,
    sizes: &'static Sizes,
}

impl<P: Platform> Nic<P> {
    /// Resets the chip, loads the firmware and starts it. The link comes up later.
    ///
    /// # Errors
    /// No card, a Tigon 1, an MTU above 9000 or above what the storage holds, memory that the card
    /// cannot use, or a timeout that names the step. The memory comes back with the error.
    pub fn new(
        platform: P,
        memory: Memory,
        config: Config,
        firmware: Firmware<'static>,
    ) -> Result<Self, SetupError<Memory>> {
        Self::tuned(platform, memory, config, firmware, Tuning::new())
    }

    /// Like [`new`](Self::new), with settings for the bus, coalescing and more.
    ///
    /// # Errors
    /// Also [`Error::Unsupported`], which names a setting that the card does not take.
    pub fn tuned(
        platform: P,
        memory: Memory,
        config: Config,
        firmware: Firmware<'static>,
        tuning: Tuning,
    ) -> Result<Self, SetupError<Memory>> {
        let (registers, dma, delay, pci) = platform.into_parts();
        let mut bus = Bus::<P> { registers, delay, pci: pci.map(Function::new) };
        let sizes = memory.sizes;
        let (tuning, medium, address) = match Self::probe(&mut bus, &config, tuning, sizes) {
            Ok(found) => found,
            Err(error) => return Err(setup_error(error, Some(memory))),
        };

        let rx = ReceiveRing::new(bus.registers.clone(), &dma, sizes, &config, &tuning);
        let tx = |slots| TransmitRing::new(bus.registers.clone(), &dma, slots, sizes.arena);
        let mut offloads = Offloads::default();
        offloads.ipv4_checksum = tuning.tx_checksums;
        let mut nic = Self {
            rx: RxQueue::new(rx, &config),
            tx: TxQueue::new(tx(sizes.tx), tx(0), &dma, offloads, &config),
            events: Events::new(&dma),
            commands: Commands::default(),
            information: Information(Table::new(dma.clone())),
            bus,
            firmware,
            config,
            tuning,
            medium,
            slot: Slot::default(),
            address,
            filter: Filter::new(),
            listed: Filter::new(),
            loopback: false,
            state: Status::Stopped,
            link: None,
            armed: false,
            gate: Gate::default(),
            moderation: moderation::Moderation::default(),
            ticker: Ticker::default(),
            schedule: service::Schedule::default(),
            monitor: monitor::Monitor::new(),
            watchdog: Watchdog::default(),
            incidents: Incidents::default(),
            grant: None,
            sizes,
        };
        match nic.map_and_start(Grant::new(dma, memory.regions)) {
            Ok(()) => Ok(nic),
            Err(error) => Err(setup_error(error, nic.give_back().ok())),
        }
    }

    /// Everything that can be refused before the memory is touched. Until the settings are known
    /// to suit the chip, no register is written.
    fn probe(
        bus: &mut Bus<P>,
        config: &Config,
        tuning: Tuning,
        sizes: &Sizes,
    ) -> Result<(Tuning, Medium, MacAddress), Error> {
        if bus.registers.size() < WINDOW_SIZE {
            return Err(Error::WindowTooSmall(WINDOW_SIZE));
        }
        check_config(config, MAX_MTU)?;
        let tuning = tuning.under(config)?;
        let needed = buffer_size(config.mtu);
        if needed > sizes.longest {
            return Err(Error::BuffersTooSmall { needed, given: sizes.longest });
        }
        if config.mtu > STANDARD_MTU && sizes.jumbo == 0 {
            return Err(Error::Unsupported(
                "an MTU above 1500 without jumbo buffers in the storage",
            ));
        }
        if let Some(pci) = &mut bus.pci {
            pci.identify(PCI_IDS)?;
            pci.wake(&mut bus.delay);
        }

        // After a warm boot, the chip may still be writing to the very memory that we were given.
        setup::reset(bus)?;
        let medium = Medium::of(bus);
        medium.check(config.link_mode)?;
        let address = config.mac_address.map_or_else(|| Eeprom::new(bus).station_address(), Ok)?;
        Ok((tuning, medium, address.for_station()?))
    }

    fn map_and_start(&mut self, mut grant: Grant<P::Dma>) -> Result<(), Error> {
        let sizes = self.sizes;
        let mapped = grant.map(u64::MAX, &sizes.parts, &mut self.blocks());
        self.grant = Some(grant);
        mapped?;

        // A transfer across a multiple of 4 GiB halts the card's CPU.
        let [first, .., send, pool, _, _, arena] = self.blocks().map(|it| it.bus_address());
        for (bus_address, last, len) in
            [(first, send, sizes.tx * SEND_BYTES), (pool, arena, sizes.arena)]
        {
            let limit = bus_address | u64::from(u32::MAX);
            if last.saturating_add(len as u64 - 1) > limit {
                return Err(Error::OutOfReach { bus_address, limit });
            }
        }
        Ok(self.start()?)
    }

    /// In the order of the storage's parts.
    fn blocks(&mut self) -> [&mut Block<P::Dma>; PARTS] {
        let rx = self.rx.ring_mut();
        let [standard, jumbo, mini] = &mut rx.supplies;
        let [(tx, arena), _] = self.tx.lanes();
        [
            self.information.0.block(),
            self.events.producer.block(),
            rx.producer.block(),
            tx.consumer.block(),
            self.events.ring.block(),
            standard.descriptors.block(),
            jumbo.descriptors.block(),
            mini.descriptors.block(),
            rx.returns.block(),
            tx.descriptors.block(),
            standard.pool.block(),
            jumbo.pool.block(),
            mini.pool.block(),
            arena.block(),
        ]
    }

    /// Has one try only, so that dropping the driver afterwards does nothing more.
    fn give_back(&mut self) -> Result<Memory, Error> {
        let grant = self.grant.take().ok_or(Error::Stopped)?;
        self.stop()?;
        let regions = grant.release(&mut self.blocks()).ok_or(Error::Stopped)?;
        Ok(Memory::new(regions, self.sizes))
    }

    /// The firmware that is loaded.
    pub const fn firmware(&self) -> &Firmware<'static> {
        &self.firmware
    }

    /// The PCI slot that the card is in.
    pub const fn slot(&self) -> Slot {
        self.slot
    }

    /// The settings in force: pause and checksums are off here if the [`Config`] has them off.
    pub const fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// Changes coalescing while the card runs; `None` follows the load. The firmware reads the rest
    /// of the [`Tuning`] only when it starts, so changing that takes a new driver.
    ///
    /// # Errors
    /// [`Error::Unsupported`] for a batch without a timer, or [`Error::Gone`].
    pub fn set_coalescing(
        &mut self,
        receive: Option<Coalescing>,
        send: Option<Coalescing>,
    ) -> Result<(), Error> {
        [receive, send].into_iter().flatten().try_for_each(Coalescing::check)?;
        (self.tuning.rx_coalescing, self.tuning.tx_coalescing) = (receive, send);
        self.apply(|nic| {
            nic.write_coalescing();
            Ok(())
        })
    }

    /// Stops the chip and lends the bus that its EEPROM is on. [`Driver::restart`] carries on.
    ///
    /// # Errors
    /// As for [`Driver::stop`].
    pub fn eeprom(&mut self) -> Result<Eeprom<'_, P>, Error> {
        self.stop()?;
        Ok(Eeprom::new(&mut self.bus))
    }
}

impl<P: Platform> Drop for Nic<P> {
    fn drop(&mut self) {
        // If the chip will not stop, its memory stays mapped and nobody else ever gets it.
        let _ = self.give_back();
    }
}
