//! The driver that the families share: making one, and taking it apart.

mod control;
mod driver;
mod interrupts;
mod service;
mod watchdog;

use core::marker::PhantomData;

use barewire_common::memory::{Arena, Grant, Region};
use barewire_common::platform::pci::Function;
use barewire_common::platform::{Platform, Registers};
use barewire_common::receive::RxQueue;
use barewire_common::transmit::TxQueue;
use barewire_common::{
    Config, Counters, Driver, Error, Filter, Link, MacAddress, SetupError, State,
};

use crate::registers::{Events, TPPOLL_HPQ, TPPOLL_NPQ, WINDOW_SIZE};
use crate::storage::Sizes;
use crate::tally::TallyBlock;
use crate::{Bus, Family, Memory, Profile, ReceiveRing, Tally, TransmitRing, buffer_size};

/// The mapped regions: the descriptors', then the buffers'.
type Grants<M> = (Grant<M, 4>, Grant<M, 3>);

/// A running Realtek chip of the family `F`.
pub struct Nic<P: Platform, F: Family> {
    rx: RxQueue<ReceiveRing<P, F>>,
    tx: TxQueue<TransmitRing<P, F>>,
    bus: Bus<P>,
    chip: F,
    profile: Profile,
    config: Config,
    address: MacAddress,
    filter: Filter,
    loopback: bool,
    state: State,
    link: Option<Link>,
    /// The PHY is set as `config` says.
    phy_ready: bool,
    /// Acknowledged at the chip, and not yet acted on.
    events: Events,
    /// What the interrupt mask lets through.
    armed: Events,
    schedule: service::Schedule,
    watchdog: watchdog::Watchdog,
    counters: Counters,
    tally: TallyBlock<P::Dma>,
    grants: Option<Grants<P::Dma>>,
    sizes: Sizes,
}

impl<P: Platform, F: Family> Nic<P, F> {
    /// Identifies the chip, from its XID, and starts it.
    ///
    /// # Errors
    /// The cause, with the memory if it is safe to use again.
    pub fn new(
        platform: P,
        memory: Memory<F>,
        config: Config,
        identify: impl FnOnce(u16) -> Result<F, Error>,
    ) -> Result<Self, SetupError<Memory<F>>> {
        let (registers, dma, delay, pci) = platform.into_parts();
        let mut bus = Bus::<P> { registers, delay, pci: pci.map(Function::new) };
        let Memory { descriptors, buffers, sizes, .. } = memory;
        let refuse = |error, descriptors, buffers| {
            SetupError::new(error, Some(Self::memory(descriptors, buffers, sizes)))
        };

        let (chip, profile, address) = match Self::probe(&mut bus, &config, &sizes, identify) {
            Ok(found) => found,
            Err(error) => return Err(refuse(error, descriptors, buffers)),
        };

        let reach = if profile.wide_addresses { u64::MAX } else { u32::MAX.into() };
        let rx_buffer = buffer_size(config.mtu);
        let (rings, mut ring_blocks) =
            match Grant::new(&dma, descriptors, reach, &sizes.descriptor_parts()) {
                Ok(granted) => granted,
                Err((error, descriptors)) => return Err(refuse(error, descriptors, buffers)),
            };
        let (frames, [pool, arena, urgent_arena]) =
            match Grant::new(&dma, buffers, reach, &sizes.buffer_parts(rx_buffer)) {
                Ok(granted) => granted,
                Err((error, buffers)) => {
                    let memory = rings.release(ring_blocks.each_mut());
                    return Err(SetupError::new(
                        error,
                        memory.map(|rings| Self::memory(rings, buffers, sizes)),
                    ));
                }
            };

        let [tally, rx_ring, tx_ring, urgent_ring] = ring_blocks;
        let window = || bus.registers.clone();
        let rx = ReceiveRing::new(
            window(),
            [rx_ring, pool],
            sizes.rx,
            rx_buffer,
            profile.habits,
            config.checksum_offload,
        );
        let lanes = [
            (
                TransmitRing::new(window(), tx_ring, sizes.tx, TPPOLL_NPQ, &profile),
                Arena::new(arena),
            ),
            (
                TransmitRing::new(window(), urgent_ring, sizes.priority, TPPOLL_HPQ, &profile),
                Arena::new(urgent_arena),
            ),
        ];
        let mut nic = Self {
            rx: RxQueue::new(rx, &config),
            tx: TxQueue::new(lanes, profile.offloads, &config, sizes.rx),
            bus,
            chip,
            profile,
            config,
            address,
            filter: Filter::new(),
            loopback: false,
            state: State::Stopped,
            link: None,
            phy_ready: false,
            events: Events::empty(),
            armed: Events::empty(),
            schedule: service::Schedule::default(),
            watchdog: watchdog::Watchdog::default(),
            counters: Counters::new(),
            tally: TallyBlock::new(tally),
            grants: Some((rings, frames)),
            sizes,
        };
        match nic.start() {
            Ok(()) => Ok(nic),
            Err(error) => Err(SetupError::new(error, nic.give_back().ok())),
        }
    }

    /// Everything that can be refused before the memory is touched. Until the chip is known to be
    /// ours and the settings to suit it, no register is written.
    fn probe(
        bus: &mut Bus<P>,
        config: &Config,
        sizes: &Sizes,
        identify: impl FnOnce(u16) -> Result<F, Error>,
    ) -> Result<(F, Profile, MacAddress), Error> {
        if bus.registers.size() < WINDOW_SIZE {
            return Err(Error::WindowTooSmall(WINDOW_SIZE));
        }
        if let Some(pci) = &mut bus.pci {
            pci.identify(F::PCI_IDS)?;
            pci.wake(&mut bus.delay);
        }
        let chip = identify(bus.xid()?)?;
        let profile = chip.profile(config)?;
        let needed = buffer_size(config.mtu);
        if needed > sizes.buffer {
            return Err(Error::BuffersTooSmall { needed, given: sizes.buffer });
        }

        // After a warm boot, the chip may still be writing to the very memory that we were given.
        control::reset(bus, &chip)?;
        let address = config.mac_address.unwrap_or_else(|| chip.factory_address(bus));
        Ok((chip, profile, address.for_station()?))
    }

    const fn memory(descriptors: Region, buffers: Region, sizes: Sizes) -> Memory<F> {
        Memory { descriptors, buffers, sizes, family: PhantomData }
    }

    /// Stops the chip and gives its memory back.
    ///
    /// # Errors
    /// If the chip cannot be seen to stop. The memory is then never given back.
    pub fn release(mut self) -> Result<Memory<F>, Error> {
        self.give_back()
    }

    /// Has one try only, so that dropping the driver afterwards does nothing more.
    fn give_back(&mut self) -> Result<Memory<F>, Error> {
        let (rings, frames) = self.grants.take().ok_or(Error::Stopped)?;
        self.stop()?;
        let rx = self.rx.ring_mut();
        let [(tx, arena), (urgent, urgent_arena)] = self.tx.lanes();
        let descriptors = rings.release([
            self.tally.block(),
            rx.descriptors.block(),
            tx.descriptors.block(),
            urgent.descriptors.block(),
        ]);
        let buffers = frames.release([rx.pool.block(), arena.block(), urgent_arena.block()]);
        let (descriptors, buffers) = descriptors.zip(buffers).ok_or(Error::Stopped)?;
        Ok(Self::memory(descriptors, buffers, self.sizes))
    }

    /// Asks the chip for its own counters.
    ///
    /// # Errors
    /// [`Error::Stopped`], [`Error::Gone`] or a timeout.
    pub fn tally(&mut self) -> Result<Tally, Error> {
        if self.state != State::Running {
            return Err(Error::Stopped);
        }
        Tally::dump(&mut self.bus, &self.tally)
    }

    /// The chip, as identified.
    pub const fn identity(&self) -> &F {
        &self.chip
    }

    /// Stops the chip and lends it to the family's own code, which must start no DMA. The next
    /// restart sets the PHY up again.
    ///
    /// # Errors
    /// As for [`Driver::stop`].
    pub fn stop_and_lend(&mut self) -> Result<(&F, &mut Bus<P>), Error> {
        self.stop()?;
        self.phy_ready = false;
        Ok((&self.chip, &mut self.bus))
    }
}

impl<P: Platform, F: Family> Drop for Nic<P, F> {
    fn drop(&mut self) {
        // If the chip will not stop, its memory stays mapped and nobody else ever gets it.
        let _ = self.give_back();
    }
}
