//! How frames get between a chip and memory: by descriptors, or in the older 8139's way.

use barewire_common::Config;
use barewire_common::internal::{Block, RxQueue, RxRing, TxQueue, TxRing};
use barewire_common::platform::Platform;

use crate::receive::ReceiveRing;
use crate::registers::{RCR, RDSAR, THPDS, TNPDS, TPPOLL_HPQ, TPPOLL_NPQ};
use crate::transmit::TransmitRing;
use crate::{Bus, DescriptorFamily, Profile, Sizes};

/// The rings of the family `F`, as set-up code sees them.
pub trait Rings<F> {
    /// Whether the chip has descriptors, and with them CPCR and the tally.
    const DESCRIPTORS: bool;
    /// The receive ring.
    type Rx<P: Platform>: Intake;
    /// A transmit ring.
    type Tx<P: Platform>: TxRing<Dma = P::Dma>;

    /// The receive ring, and the normal and the high-priority transmit ring, without memory.
    fn make<P: Platform>(
        registers: &P::Registers,
        dma: &P::Dma,
        sizes: &Sizes,
        profile: &Profile,
        config: &Config,
    ) -> (Self::Rx<P>, Self::Tx<P>, Self::Tx<P>);

    /// The blocks to map, in the order of the parts of [`Sizes`].
    fn blocks<'a, P: Platform>(
        tally: &'a mut Block<P::Dma>,
        rx: &'a mut Self::Rx<P>,
        tx: &'a mut TxQueue<Self::Tx<P>>,
    ) -> impl AsMut<[&'a mut Block<P::Dma>]>;

    /// Tells an unlocked chip where the rings are.
    fn write_addresses<P: Platform>(bus: &Bus<P>, rx: &Self::Rx<P>, tx: [&Self::Tx<P>; 2]);

    /// Whether the transmitter has given a frame up, and sends no more until it is reset.
    fn has_aborted<P: Platform>(tx: &Self::Tx<P>) -> bool {
        let _ = tx;
        false
    }

    /// Writes RCR to a running chip. Returns how many unread frames that cost.
    fn write_rcr<P: Platform>(bus: &Bus<P>, rx: &mut RxQueue<Self::Rx<P>>, rcr: u32) -> u64;
}

/// What housekeeping needs of a receive ring.
pub trait Intake: RxRing {
    /// Readies it for a chip that has just been reset.
    fn fill(&mut self);

    /// How many of the shortest frames it holds.
    fn shortest_frames(&self) -> usize {
        self.capacity()
    }

    /// Whether every frame that the chip has stored is known to have been dealt with.
    fn is_empty(&self) -> bool {
        false
    }

    /// Whether the ring may have filled since this was last cleared.
    fn may_have_overflowed(&mut self) -> &mut bool;

    /// Notes whether the chip takes VLAN tags out.
    fn set_stripping(&mut self, on: bool) {
        let _ = on;
    }

    /// Its share of a tick that reads registers. Returns whether it has fallen out of step with the
    /// chip, as after a lost report, so that only a restart helps.
    fn inspect(&mut self) -> bool;

    /// Its last chance to ask a chip that is about to be stopped.
    fn prepare_to_stop(&mut self) {}

    /// The chip is no longer running. Returns the unread frames that the ring will not offer.
    fn abandon(&mut self) -> u64 {
        0
    }
}

/// The rings of the 8139C+ and of everything after it.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum DescriptorRings {}

impl<F: DescriptorFamily> Rings<F> for DescriptorRings {
    const DESCRIPTORS: bool = true;
    type Rx<P: Platform> = ReceiveRing<P, F>;
    type Tx<P: Platform> = TransmitRing<P, F>;

    #[inline(always)]
    fn make<P: Platform>(
        registers: &P::Registers,
        dma: &P::Dma,
        sizes: &Sizes,
        profile: &Profile,
        config: &Config,
    ) -> (Self::Rx<P>, Self::Tx<P>, Self::Tx<P>) {
        let rx = ReceiveRing::new(registers.clone(), dma, sizes.rx, profile, config);
        let tx =
            |slots, doorbell| TransmitRing::new(registers.clone(), dma, slots, doorbell, profile);
        (rx, tx(sizes.tx, TPPOLL_NPQ), tx(sizes.priority, TPPOLL_HPQ))
    }

    #[inline(always)]
    fn blocks<'a, P: Platform>(
        tally: &'a mut Block<P::Dma>,
        rx: &'a mut Self::Rx<P>,
        tx: &'a mut TxQueue<Self::Tx<P>>,
    ) -> impl AsMut<[&'a mut Block<P::Dma>]> {
        let [(tx, arena), (urgent, urgent_arena)] = tx.lanes();
        [
            tally,
            rx.descriptors.block(),
            tx.descriptors.block(),
            urgent.descriptors.block(),
            rx.pool.block(),
            arena.block(),
            urgent_arena.block(),
        ]
    }

    fn write_addresses<P: Platform>(bus: &Bus<P>, rx: &Self::Rx<P>, tx: [&Self::Tx<P>; 2]) {
        let [normal, urgent] = tx;
        THPDS.write(&bus.registers, urgent.bus_address());
        TNPDS.write(&bus.registers, normal.bus_address());
        RDSAR.write(&bus.registers, rx.descriptors.bus_address());
    }

    fn write_rcr<P: Platform>(bus: &Bus<P>, _: &mut RxQueue<Self::Rx<P>>, rcr: u32) -> u64 {
        bus.write(RCR, rcr);
        0
    }
}
