//! The driver that the families share: making one, and taking it apart.

mod control;
mod driver;
mod inspection;
mod interrupts;
mod losses;
mod service;

use barewire_common::internal::{
    Block, Function, Gate, Grant, Lifecycle, RxQueue, Status, Ticker, TxQueue, Watchdog,
    fit_moderation, setup_error,
};
use barewire_common::platform::Platform;
use barewire_common::{Config, Driver, Error, Filter, Link, MacAddress, SetupError};

use interrupts::InterruptLine;

use crate::registers::Events;
use crate::tally::TallyBlock;
use crate::{Bus, Family, Habits, Intake, Profile, Rings, Sizes, Tally, buffer_size};

type Rx<P, F> = <<F as Family>::Rings as Rings<F>>::Rx<P>;
type Tx<P, F> = <<F as Family>::Rings as Rings<F>>::Tx<P>;

/// A running Realtek chip of the family `F`.
// In this order, the small fields are within reach of short instructions.
#[repr(C)]
pub struct Core<P: Platform, F: Family> {
    bus: Bus<P>,
    chip: F,
    address: MacAddress,
    loopback: bool,
    state: Status,
    link: Option<Link>,
    /// The PHY is set as `config` says.
    phy_ready: bool,
    /// The family's own code may have turned the receiver on since the chip was last reset.
    listening: bool,
    /// Acknowledged at the chip, and not yet acted on.
    events: Events,
    /// What the interrupt mask lets through.
    armed: Events,
    /// The timer is running, and frames are not to interrupt.
    holding_off: bool,
    gate: Gate,
    ticker: Ticker,
    /// Ticks since one read the registers.
    ticks_unread: u8,
    losses: losses::Losses,
    profile: Profile,
    config: Config,
    watchdog: Watchdog,
    tally: TallyBlock<P::Dma>,
    grant: Option<Grant<P::Dma>>,
    sizes: &'static Sizes,
    filter: Filter,
    rx: RxQueue<Rx<P, F>>,
    tx: TxQueue<Tx<P, F>>,
}

impl<P: Platform, F: Family> Core<P, F> {
    /// Identifies the chip, from its XID, starts it, and lets `wrap` give it the family's own type.
    ///
    /// # Errors
    /// The cause, with the memory if it is safe to use again.
    pub fn bring_up<T>(
        platform: P,
        sizes: &'static Sizes,
        memory: F::Memory,
        config: Config,
        identify: impl FnOnce(&mut Bus<P>, u16) -> Result<F, Error>,
        wrap: impl FnOnce(Self) -> T,
    ) -> Result<T, SetupError<F::Memory>> {
        let (registers, dma, delay, pci) = platform.into_parts();
        let mut bus = Bus::<P> { registers, delay, pci: pci.map(Function::new) };
        let (chip, profile) = match Self::probe(&mut bus, &config, sizes, identify) {
            Ok(found) => found,
            Err(error) => return Err(setup_error(error, Some(memory))),
        };

        let (rx, normal, urgent) = F::Rings::make(&bus.registers, &dma, sizes, &profile, &config);
        let mut nic = Self {
            bus,
            chip,
            profile,
            config,
            address: MacAddress([0; 6]),
            filter: Filter::new(),
            loopback: false,
            state: Status::Stopped,
            link: None,
            phy_ready: false,
            listening: false,
            events: Events::empty(),
            armed: Events::empty(),
            holding_off: false,
            gate: Gate::default(),
            ticker: Ticker::default(),
            ticks_unread: 0,
            losses: losses::Losses::default(),
            watchdog: Watchdog::default(),
            tally: TallyBlock::new(dma.clone()),
            grant: None,
            sizes,
            rx: RxQueue::new(rx, &config),
            tx: TxQueue::new(normal, urgent, &dma, profile.offloads, &config),
        };
        match nic.map_and_start(Grant::new(dma, F::regions(memory))) {
            Ok(()) => Ok(wrap(nic)),
            Err(error) => Err(setup_error(error, nic.give_back())),
        }
    }

    fn map_and_start(&mut self, grant: Grant<P::Dma>) -> Result<(), Error> {
        if !self.chip.has_timer() {
            self.config.moderation_us = 0;
        }
        fit_moderation(&mut self.config, self.rx.ring().shortest_frames(), F::SPEED);
        let reach = if self.profile.wide_addresses { u64::MAX } else { u32::MAX.into() };
        let blocks = Self::blocks(&mut self.tally, &mut self.rx, &mut self.tx);
        self.grant.insert(grant).map(reach, &self.sizes.parts, { blocks }.as_mut())?;
        self.address = match self.config.mac_address {
            Some(address) => address,
            None => self.chip.factory_address(&mut self.bus),
        };
        if !self.address.suits_a_station() {
            self.bus.xid()?;
            return Err(Error::BadStationAddress(self.address));
        }
        Ok(self.start()?)
    }

    #[inline(never)]
    fn blocks<'a>(
        tally: &'a mut TallyBlock<P::Dma>,
        rx: &'a mut RxQueue<Rx<P, F>>,
        tx: &'a mut TxQueue<Tx<P, F>>,
    ) -> impl AsMut<[&'a mut Block<P::Dma>]> {
        F::Rings::blocks(tally.block(), rx.ring_mut(), tx)
    }

    const fn habits(&self) -> Habits {
        self.profile.habits.of::<F>()
    }

    fn is_listening(&self) -> bool {
        self.chip.may_receive_while_stopped() && self.listening
    }

    /// Everything that can be refused before the memory is touched. Until the chip is known to be
    /// ours and the settings to suit it, no register is written.
    #[inline(never)]
    fn probe(
        bus: &mut Bus<P>,
        config: &Config,
        sizes: &Sizes,
        identify: impl FnOnce(&mut Bus<P>, u16) -> Result<F, Error>,
    ) -> Result<(F, Profile), Error> {
        if bus.window_size() < F::WINDOW_SIZE {
            return Err(Error::WindowTooSmall(F::WINDOW_SIZE));
        }
        if let Some(pci) = &mut bus.pci {
            pci.identify(F::PCI_IDS)?;
            pci.wake(&mut bus.delay);
        }
        let xid = bus.xid()?;
        let chip = identify(bus, xid)?;
        let profile = chip.profile(config)?;
        let needed = buffer_size(config.mtu);
        if needed > sizes.buffer {
            return Err(Error::BuffersTooSmall { needed, given: sizes.buffer });
        }

        // After a warm boot, the chip may still be writing to the very memory that we were given.
        chip.take_over(bus);
        control::reset(bus, &chip)?;
        Ok((chip, profile))
    }

    /// Has one try only, so that dropping the driver afterwards does nothing more.
    fn give_back(&mut self) -> Option<F::Memory> {
        let grant = self.grant.take()?;
        self.finish_and_halt().ok()?;
        let mut blocks = Self::blocks(&mut self.tally, &mut self.rx, &mut self.tx);
        Some(F::memory(grant.release(blocks.as_mut())?, self.sizes))
    }

    /// Asks the chip for its own counters.
    ///
    /// # Errors
    /// [`Error::Stopped`], [`Error::Gone`] or a timeout.
    pub fn tally(&mut self) -> Result<Tally, Error>
    where
        F: crate::DescriptorFamily,
    {
        let block = self.is_running().then_some(&self.tally).ok_or(&Error::Stopped);
        Ok(block.and_then(|block| Tally::dump(&mut self.bus, block))?)
    }

    /// The chip, as identified.
    pub const fn identity(&self) -> &F {
        &self.chip
    }

    /// The card's configuration space, if the platform has it.
    pub const fn pci(&mut self) -> Option<&mut Function<P::Pci>> {
        self.bus.pci.as_mut()
    }

    /// Stops the chip and lends it to the family's own code, which must start no DMA. The next
    /// restart sets the PHY up again.
    ///
    /// # Errors
    /// As for [`Driver::stop`].
    pub fn stop_and_lend(&mut self) -> Result<(&F, &mut Bus<P>), Error> {
        self.stop()?;
        (self.phy_ready, self.listening) = (false, true);
        // A reset may have brought back the card's own address.
        self.bus.unlocked(|bus| bus.write_station_address(self.address));
        Ok((&self.chip, &mut self.bus))
    }
}

impl<P: Platform, F: Family> Drop for Core<P, F> {
    fn drop(&mut self) {
        // If the chip listens on or will not stop, its memory stays mapped and nobody else gets it.
        if !self.is_listening() {
            self.give_back();
        }
    }
}
