//! The common interface. Settings made while the chip is stopped take effect when it starts.

use barewire_common::platform::Platform;
use barewire_common::receive::RxRing;
use barewire_common::{
    Counters, Driver, Error, Filter, Halves, Instant, Limits, Link, LinkMode, MacAddress, State,
    Vlan,
};

use super::Nic;
use crate::{Family, ReceiveRing, TransmitRing, mii};

impl<P: Platform, F: Family> Driver for Nic<P, F> {
    type RxRing = ReceiveRing<P, F>;
    type TxRing = TransmitRing<P, F>;

    #[inline]
    fn split(&mut self) -> Halves<'_, Self> {
        (self.rx.receiver(), self.tx.transmitter())
    }

    fn chip(&self) -> &'static str {
        self.profile.name
    }

    #[inline]
    fn limits(&self) -> Limits {
        Limits::new(self.config.mtu, self.rx.ring().capacity(), self.tx.max_large_send())
    }

    fn state(&self) -> State {
        self.state
    }

    #[inline]
    fn service(&mut self, now: Instant) -> Instant {
        self.do_due_work(now)
    }

    fn mac_address(&self) -> MacAddress {
        self.address
    }

    fn set_mac_address(&mut self, address: MacAddress) -> Result<(), Error> {
        self.address = address.for_station()?;
        if self.state != State::Running {
            return Ok(());
        }
        self.bus.unlocked(|bus| {
            bus.write_station_address(address);
            self.chip.address_changed(bus, address)
        })?;
        self.check_present()
    }

    fn link(&mut self) -> Result<Option<Link>, Error> {
        self.refresh_link(false)
    }

    fn set_link_mode(&mut self, mode: LinkMode) -> Result<(), Error> {
        mii::control(mode)?;
        self.config.link_mode = mode;
        self.phy_ready = false;
        if self.state == State::Running {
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
        if self.state == State::Running {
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
            State::Stopped => return Ok(()),
            State::Running => self.let_frames_leave(),
            _ => {}
        }
        self.halt()
    }

    fn restart(&mut self) -> Result<(), Error> {
        self.reset_and_start()
    }
}

impl<P: Platform, F: Family> Nic<P, F> {
    /// A setting that was written to a card that has gone is kept, but has not taken effect.
    fn check_present(&self) -> Result<(), Error> {
        match self.state {
            State::Running => self.bus.xid().map(drop),
            _ => Ok(()),
        }
    }
}
