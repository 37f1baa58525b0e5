//! The common interface. Settings made while the chip is stopped take effect when it starts.

use barewire_common::internal::{DriverParts, Lifecycle, complete_driver, new_limits};
use barewire_common::interrupt::{Handle, Signal};
use barewire_common::platform::Platform;
use barewire_common::{
    Advice, Counters, Driver, Error, Filter, Halves, Inspection, Instant, Limits, Link, LinkMode,
    MacAddress, State, Vlan,
};

use super::{InterruptLine, Nic};
use crate::commands::Command;
use crate::receive::ReceiveRing;
use crate::transmit::TransmitRing;
use crate::{Firmware, Memory};

impl<P: Platform> DriverParts for Nic<P> {
    type RxRing = ReceiveRing<P>;
    type TxRing = TransmitRing<P>;
    type Line = InterruptLine<P::Registers>;
}

impl<P: Platform> Driver for Nic<P> {
    type Memory = Memory;

    fn split(&mut self) -> Halves<'_, Self> {
        (self.rx.receiver(), self.tx.transmitter())
    }

    fn chip(&self) -> &'static str {
        "Tigon 2"
    }

    fn limits(&self) -> Limits {
        new_limits(self.config.mtu, self.rx.ring().full_frames(), None)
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
        self.apply(|nic| {
            nic.bus.write_station_address(address);
            nic.command(Command::LoadStationAddress)
        })
    }

    fn link(&mut self) -> Result<Option<Link>, Error> {
        self.bus.status()?;
        if self.is_running() {
            self.catch_up()?;
        }
        Ok(self.link)
    }

    fn set_link_mode(&mut self, mode: LinkMode) -> Result<(), Error> {
        self.medium.check(mode)?;
        self.config.link_mode = mode;
        self.apply(Self::write_link)
    }

    fn filter(&self) -> &Filter {
        &self.filter
    }

    fn set_filter(&mut self, filter: Filter) -> Result<(), Error> {
        self.filter = filter;
        self.apply(Self::write_filter)
    }

    /// The card always takes tags out and puts them in, so it needs no telling.
    fn set_vlan(&mut self, vlan: Option<Vlan>) -> Result<(), Error> {
        self.rx.set_vlan(vlan);
        self.tx.set_vlan(vlan);
        self.apply(|_| Ok(()))
    }

    fn set_loopback(&mut self, on: bool) -> Result<(), Error> {
        self.loopback = on;
        self.apply(Self::write_link)
    }

    /// Only the statistics show what the card has dropped, so this waits a millisecond or two.
    fn counters(&mut self) -> Counters {
        // Without new statistics, the last ones stand.
        let _ = self.refresh_statistics();
        self.tx.counters().plus(self.rx.counters())
    }

    fn advice(&self) -> Option<Advice> {
        let mut advice = self.monitor.advice();
        advice.warning = self.firmware.is_placeholder().then_some(Firmware::PLACEHOLDER_WARNING);
        Some(advice)
    }

    fn interrupt_handle(&mut self, signal: &'static Signal) -> Handle<Self> {
        self.disarm();
        self.gate.handle(InterruptLine(self.bus.registers.clone()), signal)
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
        self.give_back()
    }

    fn inspection(&mut self) -> Result<Inspection, Error> {
        self.stop()?;
        self.inspect_stopped()
    }

    fn restart(&mut self) -> Result<(), Error> {
        Ok(self.reset_and_start()?)
    }
}

complete_driver!([P: Platform] Nic<P>);
