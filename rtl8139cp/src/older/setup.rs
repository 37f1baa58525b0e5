//! The older chips' own steps in starting and stopping.

use barewire_common::internal::{Fault, Register, check_config};
use barewire_common::platform::{PciId, Platform};
use barewire_common::{Config, Error, Link, MacAddress, Offloads};
use barewire_realtek::internal::registers::{CONFIG1, CR, MULINT, WINDOW_SIZE};
use barewire_realtek::internal::{Bus, Family, Habits, Profile, mii};

use super::registers::{CONFIG1_LOW_POWER, HLTCLK, HLTCLK_RUN, RCR_VALUE};
use super::rings::RingAndSlots;
use super::storage::MAX_MTU;
use crate::link;
use crate::registers::{TCR_LOOPBACK, TCR_VALUE};
use crate::revision::{Age, CHIPS, OLDER_PCI_IDS, XID_MASK};
use crate::setup::{self, CPlus};

/// One of the chips that work without descriptors.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Older {
    name: &'static str,
    age: Age,
}

impl Older {
    pub(super) fn identify(xid: u16) -> Result<Self, Error> {
        let chip = CHIPS.iter().find(|chip| chip.0 == xid & XID_MASK);
        chip.map(|&(_, name, age)| Self { name, age }).ok_or(Error::UnknownChip(xid.into()))
    }
}

impl Family for Older {
    const PCI_IDS: &'static [PciId] = OLDER_PCI_IDS;
    const WINDOW_SIZE: usize = 128;
    const TIMER_INT: Register<u32> = CPlus::TIMER_INT;
    const SURE_HABITS: Habits = Habits::REPORTS_BUS_ERRORS;
    const POSSIBLE_HABITS: Habits = Self::SURE_HABITS;
    type Rings = RingAndSlots;

    fn profile(&self, config: &Config) -> Result<Profile, Error> {
        check_config(config, MAX_MTU)?;
        mii::control(config.link_mode)?;
        Ok(Profile {
            name: self.name,
            wide_addresses: false,
            offloads: Offloads::default(),
            habits: Habits::empty(),
            cpcr: 0,
            rcr: RCR_VALUE,
            tcr: TCR_VALUE,
            tcr_loopback: TCR_LOOPBACK,
        })
    }

    /// Drivers of the first chips have a flash register where TimerInt is.
    fn has_timer(&self) -> bool {
        self.age != Age::BeforeB
    }

    /// Linux leaves the clock halted when it closes a card.
    fn take_over<P: Platform>(&self, bus: &mut Bus<P>) {
        bus.write(HLTCLK, HLTCLK_RUN);
        if self.age == Age::BeforeB {
            bus.unlocked(|bus| bus.modify(CONFIG1, CONFIG1_LOW_POWER, 0));
        }
    }

    fn drain<P: Platform>(&self, bus: &mut Bus<P>) {
        if self.age == Age::CPlus && bus.window_size() >= WINDOW_SIZE {
            return CPlus.drain(bus);
        }
        bus.write(CR, 0);
        bus.flush();
    }

    fn factory_address<P: Platform>(&self, bus: &mut Bus<P>) -> MacAddress {
        CPlus.factory_address(bus)
    }

    fn configure<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault> {
        if self.age != Age::BeforeB {
            setup::set_timer_and_stop_waking(bus, config, bus.window_size() >= WINDOW_SIZE);
        }
        bus.write(MULINT, 0);
        Ok(())
    }

    fn start_link<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault> {
        link::start(bus, config)
    }

    fn link<P: Platform>(&self, bus: &Bus<P>) -> Option<Link> {
        link::read(bus)
    }
}
