//! The ring and the slots, as the shared set-up code sees them.

use barewire_common::Config;
use barewire_common::internal::{Block, RxQueue, TxQueue};
use barewire_common::platform::Platform;
use barewire_realtek::internal::{Bus, Intake, Profile, Rings, Sizes};

use super::receive::ByteRing;
use super::storage;
use super::transmit::{SLOTS, Slots};

/// One ring of bytes and four slots.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum RingAndSlots {}

impl<F> Rings<F> for RingAndSlots {
    const DESCRIPTORS: bool = false;
    type Rx<P: Platform> = ByteRing<P>;
    type Tx<P: Platform> = Slots<P>;

    fn make<P: Platform>(
        registers: &P::Registers,
        dma: &P::Dma,
        sizes: &Sizes,
        _: &Profile,
        config: &Config,
    ) -> (ByteRing<P>, Slots<P>, Slots<P>) {
        let spills = storage::spills(sizes);
        let rx = ByteRing::new(registers.clone(), dma.clone(), sizes.rx(), spills, config.mtu);
        let tx = |count| Slots::new(registers.clone(), dma.clone(), count);
        (rx, tx(SLOTS), tx(0))
    }

    fn blocks<'a, P: Platform>(
        _: &'a mut Block<P::Dma>,
        rx: &'a mut ByteRing<P>,
        tx: &'a mut TxQueue<Slots<P>>,
    ) -> impl AsMut<[&'a mut Block<P::Dma>]> {
        let [(_, arena), _] = tx.lanes();
        [rx.memory.block(), arena.block()]
    }

    fn write_addresses<P: Platform>(_: &Bus<P>, rx: &ByteRing<P>, _: [&Slots<P>; 2]) {
        rx.write_address();
    }

    fn has_aborted<P: Platform>(tx: &Slots<P>) -> bool {
        tx.has_aborted
    }

    /// QEMU's card rewinds its ring at any write to RCR, and silicon does not. Restarting
    /// reception brings both to the same place.
    fn write_rcr<P: Platform>(_: &Bus<P>, rx: &mut RxQueue<ByteRing<P>>, rcr: u32) -> u64 {
        let former = rx.ring().rcr();
        if former.is_some_and(|former| former == rcr || !rx.ring().is_receiving()) {
            return 0;
        }
        if former.is_some() {
            rx.ring_mut().prepare_to_stop();
        }
        rx.ring().close(rcr);
        let lost = rx.ring_mut().abandon();
        if former.is_some() {
            // The queue may be holding one of those frames.
            rx.stop();
            rx.start();
        }
        rx.ring_mut().open(rcr);
        lost
    }
}
