//! Starting and stopping the chip, and writing its settings.

use core::mem::replace;

use barewire_common::internal::{Fault, Lifecycle, RxRing, Wait};
use barewire_common::platform::{DelayNs, Dma, Platform, Registers};
use barewire_common::{Counter, Error};

use super::{Nic, Status};
use crate::bus::Bus;
use crate::registers::{
    CE, CR, CR_HTX, CR_LCAM, CR_RRRA, CR_RST, CR_RXDIS, CR_RXEN, CR_STP, CR_TXP, DCR, DCR2, Events,
    IMR, ISR, ISR_ALL, RCR,
};
use crate::resources::was_reset;
use crate::storage::SPARE_BUFFERS;
use crate::{Board, Loopback, board, cam, link};

const STOP: Wait = Wait::new("the chip to stop", 50, 20_000);
const FIRST_BUFFER: Wait = Wait::new("the first receive buffer to be fetched", 10, 20_000);
const CAM_LOAD: Wait = Wait::new("the CAM to load", 10, 20_000);
/// A full list of long frames takes 78 ms, and longer on a cable that others use.
const LAST_FRAMES: Wait = Wait::new("the last frames to leave", 100, 500_000);

/// The commands that do DMA.
const BUSY: u16 = CR_RXEN | CR_TXP | CR_RRRA | CR_LCAM;

/// Brings a chip in any state to a halt, and leaves it in reset. Returns whether a bus retry was
/// pending.
pub(super) fn reset(
    bus: &Bus<impl Registers, impl Board>,
    delay: &mut impl DelayNs,
) -> Result<bool, Fault> {
    let sending = bus.commands()? & CR_TXP != 0;
    let retry = Events::BUS_RETRY.bits();
    let was_retrying = bus.read_checked(ISR)? & retry != 0;
    bus.write(IMR, 0);
    // QEMU's receiver runs on through a reset. The first write may only end one.
    bus.write(CR, CR_RXDIS);
    bus.write(CR, if sending { CR_RXDIS | CR_HTX } else { CR_RXDIS });
    // A bus retry outlasts a reset, and until it is cleared not even the receiver stops.
    bus.write(ISR, retry);
    // This lets the frames under way end. A command that is stuck is ended by the reset.
    let _ = bus.wait_for(delay, &STOP, BUSY, 0);
    bus.write(CR, CR_RST);
    bus.write(ISR, retry);
    bus.wait_for(delay, &STOP, BUSY | CR_RST, CR_RST).map(|()| was_retrying)
}

/// The key of [`Lifecycle`].
pub(super) struct Private;

impl<P: Platform, B: Board> Lifecycle<Private> for Nic<P, B> {
    fn status(&self) -> Status {
        self.state
    }

    fn start(&mut self) -> Result<(), Fault> {
        // If the platform panics half-way, a command may be running.
        self.state = Status::Failed(&Error::Stopped);
        self.try_start().inspect_err(|&error| self.state = Status::Failed(error))?;
        (self.state, self.events) = (Status::Running, Events::empty());
        self.watchdog.forget();
        self.tx_ring().running = true;
        self.rx.ring_mut().running = true;
        self.rx.start();
        self.tx.start(self.rx.ring().capacity());
        Ok(())
    }

    fn let_frames_leave(&mut self) {
        let (bus, tx) = (&self.bus, &mut self.tx);
        let _ = LAST_FRAMES.until(&mut self.delay, || {
            tx.reclaim();
            tx.ring_again();
            bus.commands().map_or(true, |commands| commands & CR_TXP == 0 && !tx.is_busy())
        });
    }

    fn halt(&mut self) -> Result<(), Fault> {
        self.disarm();
        let result = reset(&self.bus, &mut self.delay);
        let noted = replace(&mut self.events, Events::empty()).contains(Events::BUS_RETRY);
        self.tx.count(Counter::BusErrors, (noted || result == Ok(true)).into());
        if self.is_running() {
            // They survive a reset, and count until then.
            let _ = self.tallies.update(&self.bus);
        }
        let result = result.map(drop);
        self.leave_running(Status::after_reset(result));
        result
    }

    fn count_restart(&mut self) {
        self.tx.count(Counter::Restarts, 1);
    }
}

impl<P: Platform, B: Board> Nic<P, B> {
    fn try_start(&mut self) -> Result<(), Fault> {
        self.bus.write(DCR, self.dcr.register(board::is_wide::<B>()));
        self.bus.write(DCR2, B::DCR2);
        self.bus.write(CE, 0);
        self.rx.ring_mut().fill();
        self.tx_ring().fill();
        // Clearing a leftover RBE fetches a resource, so the ring is in place before and is
        // rewound after.
        self.bus.write(ISR, ISR_ALL);
        self.bus.write(CR, 0);
        // The chip may leave reset with its timer running.
        self.bus.write(CR, CR_RXDIS | CR_STP);
        self.rx.ring().resources.rewind(&self.bus);
        self.command(CR_RRRA, &FIRST_BUFFER)?;
        self.write_filter()?;
        self.tallies.read(&self.bus)?;
        self.bus.write(CR, CR_RXEN);
        Ok(())
    }

    fn command(&mut self, command: u16, wait: &'static Wait) -> Result<(), Fault> {
        self.bus.write(CR, command);
        self.bus.wait_for(&mut self.delay, wait, command, 0)
    }

    /// The transmitter must be idle.
    fn write_filter(&mut self) -> Result<(), Fault> {
        cam::prepare(&self.bus, &self.cam, self.station_entry, self.address, &self.filter);
        self.command(CR_LCAM, &CAM_LOAD)?;
        self.tx_ring().looped = matches!(self.loopback, Some(Loopback::Mac | Loopback::Endec));
        self.bus.write(RCR, cam::accept(&self.filter) | link::loopback_bits(self.loopback));
        Ok(())
    }

    /// Applies the address, the filter and loopback to a running chip, between two frames sent.
    #[inline(never)]
    pub(super) fn update_filter(&mut self) -> Result<(), Fault> {
        if !self.is_running() {
            return Ok(());
        }
        self.let_frames_leave();
        if self.bus.commands()? & CR_TXP != 0 {
            // A load now would lock the chip up, and only a reset frees the transmitter.
            self.tx.count(Counter::TxTimeouts, 1);
            return self.reset_and_start();
        }
        // So would sending a frame while the load is unfinished, as after a bus retry. And the
        // command would wake a chip that was reset behind our back.
        if was_reset(&self.bus) || self.write_filter().is_err() {
            return self.reset_and_start();
        }
        Ok(())
    }

    pub(super) fn leave_running(&mut self, state: Status) {
        self.disarm();
        (self.state, self.timer_running, self.holding_off) = (state, false, false);
        self.tx_ring().running = false;
        // The last look at the lists must see all that the chip wrote before it stopped.
        self.rx.ring().descriptors.dma().read_barrier();
        self.tx.stop();
        self.tx.clear();
        let was_running = core::mem::take(&mut self.rx.ring_mut().running);
        self.rx.stop();
        // The spare buffers can hold frames too.
        for _ in 0..SPARE_BUFFERS {
            if was_running && self.rx.ring_mut().oldest().is_some() {
                self.rx.ring_mut().recycle(0);
                self.tx.count(Counter::RxAbandoned, 1);
            }
        }
        if was_running {
            let _ = self.rx.ring_mut().count_last_losses();
        }
    }
}
