//! The driver: making one, and taking it apart.

mod control;
mod driver;
mod inspection;
mod interrupts;
mod service;
mod timer;

use barewire_common::internal::{
    Block, Fault, Gate, Grant, Lifecycle, Part, RxQueue, RxRing, Staging, Status, TxQueue,
    Watchdog, check_config, fit_moderation, setup_error,
};
use barewire_common::platform::{Dma, Platform};
use barewire_common::{Config, Error, Filter, MacAddress, Offloads, SetupError, Speed};

use interrupts::InterruptLine;

use crate::bus::Bus;
use crate::receive::ReceiveRing;
use crate::registers::{Events, SR};
use crate::storage::{PARTS, Sizes};
use crate::tally::Tallies;
use crate::transmit::TransmitRing;
use crate::{Board, Dcr, Loopback, MAX_MTU, Memory, Station, Tally, board, cam, link};

/// The driver, for a chip on the board `B`. Most of its methods are those of [`Driver`](crate::Driver).
// In this order, the small fields are within reach of short instructions.
#[repr(C)]
pub struct Nic<P: Platform, B: Board> {
    bus: Bus<P::Registers, B>,
    delay: P::Delay,
    address: MacAddress,
    /// The address goes back to the CAM entry that it came from, which may be its only copy.
    station_entry: u8,
    loopback: Option<Loopback>,
    dcr: Dcr,
    revision: u16,
    state: Status,
    /// Acknowledged at the chip, and not yet acted on.
    events: Events,
    /// What the interrupt mask lets through.
    armed: Events,
    /// The frames' events that the sleeper wants, whether or not they are being held back.
    wanted: Events,
    gate: Gate,
    /// The timer is the user's.
    timer_running: bool,
    /// The timer is moderating interrupts.
    holding_off: bool,
    moderation_us: u16,
    mtu: usize,
    schedule: service::Schedule,
    watchdog: Watchdog,
    tallies: Tallies,
    cam: cam::Records<P::Dma, B::Layout>,
    grant: Option<Grant<P::Dma>>,
    sizes: &'static Sizes,
    filter: Filter,
    rx: RxQueue<ReceiveRing<P, B>>,
    tx: TxQueue<TransmitRing<P, B>>,
}

impl<P: Platform, B: Board> Nic<P, B> {
    /// Resets the chip and starts it, with the board's bus settings and the
    /// [default thresholds](Dcr::with_default_thresholds).
    ///
    /// # Errors
    /// No chip, an MTU above 1500, no fit station address, memory that the chip cannot reach or
    /// whose descriptors cross a 64 KiB page, or a timeout that names the step. The memory comes
    /// back with the error.
    pub fn new(
        platform: P,
        memory: Memory,
        config: Config,
        station: Station,
    ) -> Result<Self, SetupError<Memory>> {
        Self::tuned(platform, memory, config, station, B::DCR.with_default_thresholds())
    }

    /// Like [`new`](Self::new), with exactly these bus settings.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn tuned(
        platform: P,
        memory: Memory,
        mut config: Config,
        station: Station,
        dcr: Dcr,
    ) -> Result<Self, SetupError<Memory>> {
        let (registers, dma, mut delay, _) = platform.into_parts();
        let bus = Bus::new(registers);
        let station = config.mac_address.map_or(station, Station::Address);
        let address = match Self::probe(&bus, &mut delay, &memory, &config, station) {
            Ok(address) => address,
            Err(error) => return Err(setup_error(error, Some(memory))),
        };

        let (parts, sizes) = (memory.parts(), memory.sizes);
        let mut rx = ReceiveRing::new(bus.clone(), &dma, sizes.buffers);
        let [mut tx, no_priority] = [sizes.tx, 0].map(|n| TransmitRing::new(bus.clone(), &dma, n));
        if let Some(staging) = memory.staging {
            [rx.staging, tx.staging] = staging.map(Staging::new);
        }
        let rx_frames = rx.capacity();
        fit_moderation(&mut config, rx_frames, Speed::Mbps10);
        let mut nic = Self {
            rx: RxQueue::new(rx, &config),
            tx: TxQueue::new(tx, no_priority, &dma, Offloads::default(), &config),
            revision: bus.read(SR),
            bus,
            delay,
            address,
            station_entry: if station == Station::LeftByMacOs { cam::MAC_OS_ENTRY } else { 0 },
            loopback: None,
            dcr,
            state: Status::Stopped,
            events: Events::empty(),
            armed: Events::empty(),
            gate: Gate::default(),
            wanted: Events::empty(),
            timer_running: false,
            holding_off: false,
            moderation_us: config.moderation_us,
            mtu: config.mtu,
            schedule: service::Schedule::new(rx_frames),
            watchdog: Watchdog::default(),
            tallies: Tallies::default(),
            cam: cam::Records::new(dma.clone()),
            grant: None,
            sizes,
            filter: Filter::new(),
        };
        match nic.map_and_start(Grant::new(dma, memory.regions), &parts) {
            Ok(()) => Ok(nic),
            Err(error) => Err(setup_error(error, nic.give_back().ok())),
        }
    }

    /// Everything that can be refused before the memory is touched. Returns the station address.
    #[inline(never)]
    fn probe(
        bus: &Bus<P::Registers, B>,
        delay: &mut P::Delay,
        memory: &Memory,
        config: &Config,
        station: Station,
    ) -> Result<MacAddress, Error> {
        bus.check_window()?;
        check_config(config, MAX_MTU)?;
        link::check(config.link_mode)?;
        if P::Dma::COPYING && memory.staging.is_none() {
            return Err(Error::Unsupported("copying without staging memory"));
        }
        // Firmware may have left the chip writing to the very memory that we were given.
        control::reset(bus, delay)?;
        let address = match station {
            Station::Address(address) => address,
            Station::LeftByMacOs => cam::read(bus, cam::MAC_OS_ENTRY),
            Station::LeftByFirmware => cam::read(bus, 0),
        };
        bus.commands()?;
        address.for_station()
    }

    #[inline(never)]
    fn map_and_start(&mut self, mut grant: Grant<P::Dma>, parts: &[Part]) -> Result<(), Error> {
        let mapped = grant.map(board::reach::<B>(), parts, &mut self.blocks());
        self.grant = Some(grant);
        mapped?;
        let (rx, [(tx, _), _]) = (self.rx.ring(), self.tx.lanes());
        let resources = &rx.resources.entries;
        resources.check_page(resources.page(), rx.resources.len())?;
        self.cam.check_page(resources.page(), cam::RECORDS)?;
        rx.descriptors.check_page(rx.descriptors.page(), rx.slots())?;
        tx.descriptors.check_page(tx.descriptors.page(), tx.slots())?;
        Ok(self.start()?)
    }

    /// In the order of the storage's parts.
    #[inline(never)]
    fn blocks(&mut self) -> [&mut Block<P::Dma>; PARTS] {
        let (rx, [(tx, arena), (empty, _)]) = (self.rx.ring_mut(), self.tx.lanes());
        [
            empty.descriptors.block(),
            rx.resources.entries.block(),
            self.cam.block(),
            rx.descriptors.block(),
            tx.descriptors.block(),
            rx.resources.pool.block(),
            arena.block(),
        ]
    }

    const fn tx_ring(&mut self) -> &mut TransmitRing<P, B> {
        let [(ring, _), _] = self.tx.lanes();
        ring
    }

    fn check_running(&self) -> Result<(), Fault> {
        if self.is_running() { Ok(()) } else { Err(&Error::Stopped) }
    }

    /// Has one try only, so that dropping the driver afterwards does nothing more.
    #[inline(never)]
    fn give_back(&mut self) -> Result<Memory, Fault> {
        let grant = self.grant.take().ok_or(&Error::Stopped)?;
        self.finish_and_halt()?;
        let regions = grant.release(&mut self.blocks()).ok_or(&Error::Stopped)?;
        let staging = [self.rx.ring_mut().staging.take(), self.tx_ring().staging.take()];
        let staging = (!staging[0].is_empty()).then_some(staging);
        Ok(Memory { regions, sizes: self.sizes, staging })
    }

    /// Asks the chip for its own counters. [`counters`](crate::Driver::counters) has the driver's.
    ///
    /// # Errors
    /// [`Error::Stopped`] or [`Error::Gone`].
    pub fn tally(&mut self) -> Result<Tally, Error> {
        self.check_running()?;
        self.tallies.update(&self.bus)?;
        Ok(self.tallies.total)
    }

    /// Chooses where sent frames turn round, or ends loopback. [`set_loopback`](crate::Driver::set_loopback) chooses
    /// [`Loopback::Mac`].
    ///
    /// # Errors
    /// As for [`set_filter`](crate::Driver::set_filter).
    pub fn set_loopback_point(&mut self, point: Option<Loopback>) -> Result<(), Error> {
        self.loopback = point;
        Ok(self.update_filter()?)
    }

    /// The bus settings.
    pub const fn dcr(&self) -> Dcr {
        self.dcr
    }

    /// Changes the bus settings from the next [`restart`](crate::Driver::restart) on, since the chip
    /// takes them only in reset.
    pub const fn set_dcr(&mut self, dcr: Dcr) {
        self.dcr = dcr;
    }
}

impl<P: Platform, B: Board> Drop for Nic<P, B> {
    fn drop(&mut self) {
        // If the chip will not stop, its memory stays mapped and nobody else ever gets it.
        let _ = self.give_back();
    }
}
