//! The common interface. Settings made while the chip is stopped take effect when it starts.

use barewire_common::internal::{DriverParts, Fault, Lifecycle, RxRing, new_limits};
use barewire_common::interrupt::{Handle, Signal};
use barewire_common::platform::Platform;
use barewire_common::{
    Counters, Driver, Error, Filter, Halves, Inspection, Instant, Limits, Link, LinkMode,
    MacAddress, State, Vlan,
};

use super::{Core, InterruptLine, Rx, Tx};
use crate::{Family, Intake, mii};

impl<P: Platform, F: Family> DriverParts for Core<P, F> {
    type RxRing = Rx<P, F>;
    type TxRing = Tx<P, F>;
    type Line = InterruptLine<P::Registers>;
}

impl<P: Platform, F: Family> Driver for Core<P, F> {
    type Memory = F::Memory;

    fn split(&mut self) -> Halves<'_, Self> {
        self.split_as()
    }

    fn chip(&self) -> &'static str {
        self.profile.name
    }

    fn limits(&self) -> Limits {
        let ring = self.rx.ring();
        let mut limits = new_limits(self.config.mtu, ring.capacity(), self.tx.max_large_send());
        limits.rx_short_frames = ring.shortest_frames();
        limits
    }

    fn state(&self) -> State {
        self.state.to_state()
    }

    fn service(&mut self, now: Instant) -> Instant {
        self.do_due_work(now)
    }

    fn mac_address(&self) -> MacAddress {
        self.address
    }

    fn set_mac_address(&mut self, address: MacAddress) -> Result<(), Error> {
        self.address = address.for_station()?;
        let mut written = Ok(());
        if self.is_running() {
            written = self.bus.unlocked(|bus| {
                bus.write_station_address(address);
                self.chip.address_changed(bus, address)
            });
        }
        self.outcome(written)
    }

    fn link(&mut self) -> Result<Option<Link>, Error> {
        self.refresh_link(false)?;
        Ok(self.link)
    }

    fn set_link_mode(&mut self, mode: LinkMode) -> Result<(), Error> {
        let mut result = mii::control(mode).map(drop);
        if result.is_ok() {
            (self.config.link_mode, self.phy_ready) = (mode, false);
            if self.is_running() {
                result = self.start_link();
            }
        }
        self.outcome(result)
    }

    fn filter(&self) -> &Filter {
        &self.filter
    }

    fn set_filter(&mut self, filter: Filter) -> Result<(), Error> {
        self.filter = filter;
        self.write_filter();
        self.outcome(Ok(()))
    }

    fn set_vlan(&mut self, vlan: Option<Vlan>) -> Result<(), Error> {
        self.config.vlan = vlan;
        self.rx.set_vlan(vlan);
        self.tx.set_vlan(vlan);
        self.write_vlan();
        self.outcome(Ok(()))
    }

    fn set_loopback(&mut self, on: bool) -> Result<(), Error> {
        self.loopback = on;
        self.write_loopback();
        self.outcome(Ok(()))
    }

    fn counters(&mut self) -> Counters {
        if self.is_running() {
            self.count_losses();
            self.tx.reclaim();
        }
        self.tx.counters().plus(self.rx.counters())
    }

    fn interrupt_handle(&mut self, signal: &'static Signal) -> Handle<Self> {
        self.interrupt_handle_as(signal)
    }

    fn arm_interrupts(&mut self) -> bool {
        self.arm()
    }

    fn disarm_interrupts(&mut self) -> bool {
        self.disarm()
    }

    fn stop(&mut self) -> Result<(), Error> {
        let result = self.finish_and_halt();
        self.outcome(result)
    }

    fn release(mut self) -> Result<F::Memory, Error> {
        if self.is_listening() {
            self.halt()?;
        }
        self.give_back().ok_or(match self.state {
            super::Status::Failed(&cause) => cause,
            _ => Error::Stopped,
        })
    }

    fn inspection(&mut self) -> Result<Inspection, Error> {
        self.stop()?;
        self.inspect_stopped()
    }

    fn restart(&mut self) -> Result<(), Error> {
        let result = self.reset_and_start();
        self.outcome(result)
    }
}

impl<P: Platform, F: Family> Core<P, F> {
    /// [`Driver::split`], for the type that wraps this.
    pub const fn split_as<D>(&mut self) -> Halves<'_, D>
    where
        D: Driver<RxRing = Rx<P, F>, TxRing = Tx<P, F>>,
    {
        (self.rx.receiver(), self.tx.transmitter())
    }

    /// [`Driver::interrupt_handle`], for the type that wraps this.
    pub fn interrupt_handle_as<D>(&mut self, signal: &'static Signal) -> Handle<D>
    where
        D: Driver<Line = InterruptLine<P::Registers>>,
    {
        self.disarm();
        self.gate.handle(InterruptLine(self.bus.registers.clone()), signal)
    }

    /// Writes to a card that has gone seem to succeed, so look. The setting is kept all the same.
    #[inline(never)]
    fn outcome(&self, result: Result<(), Fault>) -> Result<(), Error> {
        result?;
        if self.is_running() {
            self.bus.xid()?;
        }
        Ok(())
    }
}
