//! The common interface. Settings made while the chip is stopped take effect when it starts.

use barewire_common::internal::{DriverParts, Lifecycle, RxRing, complete_driver, new_limits};
use barewire_common::interrupt::{Handle, Signal};
use barewire_common::platform::Platform;
use barewire_common::{
    Counter, Counters, Driver, Error, Filter, Halves, Inspection, Instant, Limits, Link, LinkMode,
    MacAddress, State, Vlan,
};

use super::{InterruptLine, Nic};
use crate::receive::ReceiveRing;
use crate::registers::Events;
use crate::transmit::TransmitRing;
use crate::{Board, Loopback, Memory, link, revision};

impl<P: Platform, B: Board> DriverParts for Nic<P, B> {
    type RxRing = ReceiveRing<P, B>;
    type TxRing = TransmitRing<P, B>;
    type Line = InterruptLine<P::Registers, B>;
}

impl<P: Platform, B: Board> Driver for Nic<P, B> {
    type Memory = Memory;

    fn split(&mut self) -> Halves<'_, Self> {
        (self.rx.receiver(), self.tx.transmitter())
    }

    fn chip(&self) -> &'static str {
        revision::name::<B>(self.revision)
    }

    fn limits(&self) -> Limits {
        new_limits(self.mtu, self.rx.ring().capacity(), None)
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
        Ok(self.update_filter()?)
    }

    /// Always up: the chip cannot tell.
    fn link(&mut self) -> Result<Option<Link>, Error> {
        self.bus.commands()?;
        Ok(Some(link::LINK))
    }

    fn set_link_mode(&mut self, mode: LinkMode) -> Result<(), Error> {
        link::check(mode)?;
        self.link().map(drop)
    }

    fn filter(&self) -> &Filter {
        &self.filter
    }

    /// This first waits for queued frames to leave. More than 15 groups mean all multicast.
    fn set_filter(&mut self, filter: Filter) -> Result<(), Error> {
        self.filter = filter;
        Ok(self.update_filter()?)
    }

    fn set_vlan(&mut self, vlan: Option<Vlan>) -> Result<(), Error> {
        self.rx.set_vlan(vlan);
        self.tx.set_vlan(vlan);
        self.link().map(drop)
    }

    fn set_loopback(&mut self, on: bool) -> Result<(), Error> {
        self.set_loopback_point(on.then_some(Loopback::Mac))
    }

    fn counters(&mut self) -> Counters {
        if self.is_running() && self.tallies.update(&self.bus).is_ok() {
            self.tx.reclaim();
            self.rx.ring_mut().suspect(Events::empty());
        }
        let mut counters = self.tx.counters().plus(self.rx.counters());
        counters.add(Counter::RxMissed, self.tallies.total.rx_missed);
        counters.add(Counter::RxOversize, self.rx.ring().oversize);
        counters
    }

    fn interrupt_handle(&mut self, signal: &'static Signal) -> Handle<Self> {
        self.disarm();
        self.gate.handle(InterruptLine(self.bus.clone()), signal)
    }

    fn arm_interrupts(&mut self) -> bool {
        self.arm()
    }

    fn disarm_interrupts(&mut self) -> bool {
        self.disarm()
    }

    fn stop(&mut self) -> Result<(), Error> {
        Ok(self.finish_and_halt()?)
    }

    fn release(mut self) -> Result<Memory, Error> {
        Ok(self.give_back()?)
    }

    fn inspection(&mut self) -> Result<Inspection, Error> {
        self.stop()?;
        self.inspect_stopped()
    }

    fn restart(&mut self) -> Result<(), Error> {
        Ok(self.reset_and_start()?)
    }
}

complete_driver!([P: Platform, B: Board] Nic<P, B>);
