//! Which of the older chips this is, and their own steps in starting and stopping.

use barewire_common::platform::{PciId, Platform, Register};
use barewire_common::transmit::Offloads;
use barewire_common::{Config, Error, Fault, Link, MacAddress};
use barewire_realtek::registers::{CONFIG1, CR, MULINT, WINDOW_SIZE};
use barewire_realtek::{Bus, Family, Habits, Profile, mii};

use super::registers::{CONFIG1_LOW_POWER, HLTCLK, HLTCLK_RUN, RCR_VALUE};
use super::rings::RingAndSlots;
use crate::link;
use crate::registers::{TCR_LOOPBACK, TCR_VALUE};
use crate::setup::{self, CPlus, XID_MASK};

/// With header, tag and FCS, that is the 1792 bytes that a slot can send.
pub(super) const MAX_MTU: usize = 1770;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum Age {
    /// No power management, and perhaps only 128 bytes of registers.
    BeforeB,
    FromB,
    CPlus,
}

/// One of the chips that work without descriptors.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Older {
    name: &'static str,
    age: Age,
}

const CHIPS: [(u16, &str, Age); 11] = [
    (0x400, "RTL8139", Age::BeforeB),
    (0x600, "RTL8139K", Age::BeforeB),
    (0x700, "RTL8139A", Age::BeforeB),
    (0x708, "RTL8139AG", Age::BeforeB),
    (0x780, "RTL8139B", Age::FromB),
    (0x7c0, "RTL8130", Age::FromB),
    (0x740, "RTL8139C", Age::FromB),
    (0x788, "RTL8100", Age::FromB),
    (0x744, "RTL8139D/8100B", Age::FromB),
    (0x74c, "RTL8101", Age::FromB),
    (0x748, "RTL8139C+ without descriptors", Age::CPlus),
];

impl Older {
    /// Apart from the names, so that the 8139C+'s driver can refuse these without carrying them.
    pub(crate) const XIDS: [u16; CHIPS.len()] = {
        let (mut xids, mut index) = ([0; _], 0);
        while index < CHIPS.len() {
            xids[index] = CHIPS[index].0;
            index += 1;
        }
        xids
    };

    pub(super) fn identify(xid: u16) -> Result<Self, Error> {
        let chip = CHIPS.iter().find(|chip| chip.0 == xid & XID_MASK);
        chip.map(|&(_, name, age)| Self { name, age }).ok_or(Error::UnknownChip(xid.into()))
    }
}

impl Family for Older {
    const PCI_IDS: &'static [PciId] = &[
        CPlus::PCI_IDS[0],
        CPlus::PCI_IDS[1],
        PciId::new(0x018a, 0x0106),
        PciId::new(0x021b, 0x8139),
        PciId::new(0x02ac, 0x1012),
        PciId::new(0x10ec, 0x8138),
        PciId::new(0x1113, 0x1211),
        PciId::new(0x1186, 0x1300),
        PciId::new(0x1186, 0x1340),
        PciId::new(0x11db, 0x1234),
        PciId::new(0x1259, 0xa117),
        PciId::new(0x1259, 0xa11e),
        PciId::new(0x126c, 0x1211),
        PciId::new(0x13d1, 0xab06),
        PciId::new(0x1432, 0x9130),
        PciId::new(0x14ea, 0xab06),
        PciId::new(0x14ea, 0xab07),
        PciId::new(0x1500, 0x1360),
        PciId::new(0x1743, 0x8139),
        PciId::new(0x4033, 0x1360),
    ];
    const WINDOW_SIZE: usize = 128;
    const TIMER_INT: Register<u32> = CPlus::TIMER_INT;
    const SURE_HABITS: Habits = Habits::REPORTS_BUS_ERRORS;
    const POSSIBLE_HABITS: Habits = Self::SURE_HABITS;
    type Rings = RingAndSlots;

    fn profile(&self, config: &Config) -> Result<Profile, Error> {
        config.check(MAX_MTU)?;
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

    fn configure<P: Platform>(
        &self,
        bus: &mut Bus<P>,
        config: &Config,
        _: usize,
    ) -> Result<(), Fault> {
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
