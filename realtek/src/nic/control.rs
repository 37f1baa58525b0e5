//! Starting and stopping the chip, and writing its settings.

use barewire_common::Counter;
use barewire_common::internal::{Fault, Lifecycle, RxRing, Wait};
use barewire_common::platform::{Dma, Platform};

use super::{Core, Status};
use crate::registers::{
    Accept, CPCR, CPCR_RX_CHECKSUM, CPCR_RX_VLAN, CR, CR_RE, CR_RST, CR_TE, Events, IMR, ISR, MAR,
    RCR, TCR,
};
use crate::{Bus, Family, Habits, Intake, Rings, hash};

const RESET: Wait = Wait::new("the chip to reset", 10, 100_000);
/// A full ring of 64 long frames takes 8 ms at 100 Mb/s.
const LAST_FRAMES: Wait = Wait::new("the last frames to leave", 100, 20_000);

/// Brings a chip in any state to a halt. Only a reset is sure to end DMA and rewind the rings.
pub(super) fn reset<P: Platform>(bus: &mut Bus<P>, chip: &impl Family) -> Result<(), Fault> {
    bus.xid()?;
    bus.write(IMR, 0);
    bus.write(ISR, u16::MAX);
    bus.modify(RCR, Accept::all().bits(), 0);
    chip.drain(bus);
    bus.write(CR, CR_RST);
    bus.wait_for(&RESET, CR, CR_RST.into(), 0).map(drop)
}

/// The key of [`Lifecycle`].
pub(super) struct Private;

impl<P: Platform, F: Family> Lifecycle<Private> for Core<P, F> {
    fn status(&self) -> Status {
        self.state
    }

    fn start(&mut self) -> Result<(), Fault> {
        let result = self.try_start();
        match result {
            Ok(()) => {
                self.rx.start();
                self.tx.start(self.rx.ring().capacity());
            }
            Err(error) => self.state = Status::Failed(error),
        }
        result
    }

    fn let_frames_leave(&mut self) {
        let tx = &mut self.tx;
        let _ = LAST_FRAMES.until(&mut self.bus.delay, || {
            tx.reclaim();
            tx.ring_again();
            !tx.is_busy()
        });
    }

    fn halt(&mut self) -> Result<(), Fault> {
        self.disarm();
        // Whatever we believe, the machine may have slept since.
        if let Some(pci) = &mut self.bus.pci {
            pci.wake(&mut self.bus.delay);
        }
        if self.is_running() {
            if self.habits().contains(Habits::DROPS_LONG_FRAMES) {
                // The last tally must cover every frame that is left in the ring.
                self.bus.modify(RCR, Accept::all().bits(), 0);
            }
            self.count_losses();
            self.rx.ring_mut().prepare_to_stop();
        }
        if !F::Rings::DESCRIPTORS {
            // Only registers say which frames have left, and a reset clears them.
            self.tx.reclaim();
        }
        let result = reset(&mut self.bus, &self.chip);
        self.leave_running(Status::after_reset(result));
        if let Some(pci) = &mut self.bus.pci {
            pci.disable_dma();
        }
        result
    }

    fn count_restart(&mut self) {
        self.tx.count(Counter::Restarts, 1);
    }
}

impl<P: Platform, F: Family> Core<P, F> {
    fn try_start(&mut self) -> Result<(), Fault> {
        // A restart keeps a working link, since negotiating again takes seconds.
        if !self.phy_ready || self.chip.link(&self.bus).is_none() {
            self.start_link()?;
        }
        self.rx.ring_mut().fill();
        self.tx.clear();
        if let Some(pci) = &mut self.bus.pci {
            pci.enable_dma();
        }

        let command = self.command();
        let [(normal, _), (urgent, _)] = self.tx.lanes();
        let rx = self.rx.ring();
        self.bus.unlocked(|bus| {
            // First, because enabling descriptor mode destroys the 8139C+'s ring addresses.
            if F::Rings::DESCRIPTORS {
                bus.write(CPCR, command);
            }
            bus.write_station_address(self.address);
            self.chip.address_changed(bus, self.address)?;
            self.chip.configure(bus, &self.config)?;
            F::Rings::write_addresses(bus, rx, [normal, urgent]);
            Ok::<(), Fault>(())
        })?;

        if self.habits().contains(Habits::CONFIGURE_TWICE) {
            self.bus.write(TCR, self.profile.tcr);
            self.bus.write(RCR, self.profile.rcr);
        }
        // Older chips lose writes to TCR and RCR until they are enabled.
        self.bus.write(CR, CR_RE | CR_TE);
        self.state = Status::Running;
        self.bus.write(ISR, u16::MAX);
        (self.events, self.holding_off) = (Events::empty(), false);
        self.watchdog.forget();
        self.start_counting_losses()?;
        self.write_loopback();
        self.write_filter();
        // The reset has undone whatever was done for a link that is still up.
        self.refresh_link(true)
    }

    pub(super) fn start_link(&mut self) -> Result<(), Fault> {
        self.chip.start_link(&mut self.bus, &self.config)?;
        self.phy_ready = true;
        Ok(())
    }

    pub(super) fn leave_running(&mut self, state: Status) {
        self.disarm();
        (self.state, self.listening) = (state, false);
        // The last look at the rings must see all that the chip wrote before it stopped.
        self.tally.dma().read_barrier();
        self.tx.stop();
        self.tx.clear();
        self.tx.count(Counter::RxAbandoned, self.rx.ring_mut().abandon());
        self.rx.stop();
        self.count_long_frames();
    }

    /// CPCR, written whole: another driver may have left tag stripping on.
    #[inline(never)]
    fn command(&mut self) -> u16 {
        let strip = self.config.vlan.is_some_and(|vlan| vlan.id() != 0)
            || self.habits().contains(Habits::ALWAYS_STRIP);
        self.rx.ring_mut().set_stripping(strip);
        let vlan = if strip { CPCR_RX_VLAN } else { 0 };
        let checksum = if self.config.checksum_offload { CPCR_RX_CHECKSUM } else { 0 };
        self.profile.cpcr | vlan | checksum
    }

    pub(super) fn write_vlan(&mut self) {
        if F::Rings::DESCRIPTORS && self.is_running() {
            let command = self.command();
            self.bus.write(CPCR, command);
        }
    }

    pub(super) fn write_loopback(&self) {
        if self.is_running() {
            let loopback = if self.loopback { self.profile.tcr_loopback } else { 0 };
            self.bus.write(TCR, self.profile.tcr | loopback);
        }
    }

    /// RCR is written whole, since some of its bits power up as noise or outlive another driver.
    pub(super) fn write_filter(&mut self) {
        if !self.is_running() {
            return;
        }
        let hash = hash::registers(&self.filter, self.habits());
        self.bus.write(MAR[1], hash[1]);
        self.bus.write(MAR[0], hash[0]);
        // Damaged frames are taken too, so that each can be counted under its cause.
        let mut accept = Accept::all();
        accept.set(Accept::ALL_UNICAST, self.filter.is_promiscuous());
        let lost = F::Rings::write_rcr(&self.bus, &mut self.rx, self.profile.rcr | accept.bits());
        self.tx.count(Counter::RxAbandoned, lost);
    }
}
