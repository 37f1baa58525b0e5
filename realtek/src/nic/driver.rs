//! The common interface. Settings made while the chip is stopped take effect when it starts.

use barewire_common::platform::Platform;
use barewire_common::receive::RxRing;
use barewire_common::{
    Counters, Driver, Error, Filter, Halves, Instant, Limits, Link, LinkMode, MacAddress, State,
    Vlan,
};

use super::{Nic, Status};
use crate::{Family, ReceiveRing, TransmitRing, mii};

impl<P: Platform, F: Family> Driver for Nic<P, F> {
    type RxRing = ReceiveRing<P, F>;
    type TxRing = TransmitRing<P, F>;

    fn split(&mut self) -> Halves<'_, Self> {
        (self.rx.receiver(), self.tx.transmitter())
    }

    fn chip(&self) -> &'static str {
        self.profile.name
    }

    fn limits(&self) -> Limits {
        Limits::new(self.config.mtu, self.rx.ring().capacity(), self.tx.max_large_send())
    }

    fn state(&self) -> State {
        match self.state {
            Status::Running => State::Running,
            Status::Stopped => State::Stopped,
            Status::Failed(fault) => State::Failed(*fault),
        }
    }

    fn service(&mut self, now: Instant) -> Instant {
        self.do_due_work(now)
    }

    fn mac_address(&self) -> MacAddress {
        self.address
    }

    fn set_mac_address(&mut self, address: MacAddress) -> Result<(), Error> {
        self.address = address.for_station()?;
        if !self.is_running() {
            return Ok(());
        }
        self.bus.unlocked(|bus| {
            bus.write_station_address(address);
            self.chip.address_changed(bus, address)
        })?;
        self.check_present()
    }

    fn link(&mut self) -> Result<Option<Link>, Error> {
        Ok(self.refresh_link(false)?)
    }

    fn set_link_mode(&mut self, mode: LinkMode) -> Result<(), Error> {
        mii::control(mode)?;
        self.config.link_mode = mode;
        self.phy_ready = false;
        if self.is_running() {
            self.chip.start_link(&mut self.bus, &self.config)?;
            self.phy_ready = true;
        }
        self.check_present()
    }

    fn filter(&self) -> &Filter {
        &self.filter
    }

    fn set_filter(&mut self, filter: Filter) -> Result<(), Error> {
        self.filter = filter;
        self.write_filter();
        self.check_present()
    }

    fn set_vlan(&mut self, vlan: Option<Vlan>) -> Result<(), Error> {
        self.config.vlan = vlan;
        self.rx.set_vlan(vlan);
        self.tx.set_vlan(vlan);
        self.write_vlan();
        self.check_present()
    }

    fn set_loopback(&mut self, on: bool) -> Result<(), Error> {
        self.loopback = on;
        self.write_loopback();
        self.check_present()
    }

    fn counters(&mut self) -> Counters {
        if self.is_running() {
            self.count_missed();
            self.tx.reclaim();
        }
        let mut counters = self.counters.clone();
        counters.merge(self.rx.counters());
        counters.merge(self.tx.counters());
        counters
    }

    fn arm_interrupts(&mut self) -> bool {
        self.arm()
    }

    fn disarm_interrupts(&mut self) -> bool {
        self.disarm()
    }

    fn stop(&mut self) -> Result<(), Error> {
        match self.state {
            Status::Stopped => return Ok(()),
            Status::Running => self.let_frames_leave(),
            _ => {}
        }
        Ok(self.halt()?)
    }

    fn restart(&mut self) -> Result<(), Error> {
        Ok(self.reset_and_start()?)
    }
}

impl<P: Platform, F: Family> Nic<P, F> {
    /// A setting that was written to a card that has gone is kept, but has not taken effect.
    fn check_present(&self) -> Result<(), Error> {
        if self.is_running() {
            self.bus.xid()?;
        }
        Ok(())
    }
}
