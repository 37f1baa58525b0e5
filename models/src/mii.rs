//! A copper PHY's standard registers (IEEE 802.3 clause 22) and its negotiation.

use std::time::Duration;

use crate::time::{earliest, expire};
use crate::{Abilities, Link, Speed, Time};

pub(crate) const CONTROL: u8 = 0;
pub(crate) const STATUS: u8 = 1;
const ID_HIGH: u8 = 2;
const ID_LOW: u8 = 3;
pub(crate) const ADVERTISE: u8 = 4;
pub(crate) const PARTNER: u8 = 5;
pub(crate) const EXPANSION: u8 = 6;
const GIGABIT_CONTROL: u8 = 9;
const GIGABIT_STATUS: u8 = 10;
const EXTENDED_STATUS: u8 = 15;

const RESET: u16 = 1 << 15;
const SPEED_100: u16 = 1 << 13;
const NEGOTIATE: u16 = 1 << 12;
const POWER_DOWN: u16 = 1 << 11;
const ISOLATE: u16 = 1 << 10;
const RESTART: u16 = 1 << 9;
const FULL_DUPLEX: u16 = 1 << 8;
const SPEED_1000: u16 = 1 << 6;

/// [`Abilities`] has the bits of registers 4 and 5 five places lower, and those of 9 in place.
const BASE_PAGE: u16 = 0x6f;
const GIGABIT_MODES: u16 = 0x300;
const DEFAULT_ADVERTISEMENT: u16 = 0x01e1;

/// What tells one PHY from another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PhyTraits {
    pub(crate) id: u32,
    pub(crate) gigabit: bool,
    pub(crate) advertises_gigabit: bool,
    pub(crate) starts_powered_down: bool,
    pub(crate) reset_time: Duration,
    pub(crate) negotiation_time: Duration,
}

#[derive(Debug)]
pub(crate) struct Phy {
    traits: PhyTraits,
    control: u16,
    advertise: u16,
    gigabit_control: u16,
    partner: Option<Abilities>,
    /// What was in the registers when negotiation last began. Later writes wait for a restart.
    offered: Option<Abilities>,
    link: Option<Link>,
    link_was_down: bool,
    link_changed: bool,
    reset_ends: Option<Time>,
    silence_ends: Option<Time>,
    negotiation_ends: Option<Time>,
    pub(crate) reset_stuck: bool,
}

impl Phy {
    pub(crate) fn new(traits: PhyTraits) -> Self {
        let mut phy = Self {
            traits,
            control: 0,
            advertise: 0,
            gigabit_control: 0,
            partner: None,
            offered: None,
            link: None,
            link_was_down: true,
            link_changed: false,
            reset_ends: None,
            silence_ends: None,
            negotiation_ends: None,
            reset_stuck: false,
        };
        phy.load_defaults();
        if traits.starts_powered_down {
            phy.control |= POWER_DOWN;
        }
        phy.restart(Time::ZERO);
        phy
    }

    fn load_defaults(&mut self) {
        let gigabit = self.traits.gigabit;
        self.control = NEGOTIATE | FULL_DUPLEX | if gigabit { SPEED_1000 } else { SPEED_100 };
        self.advertise = DEFAULT_ADVERTISEMENT;
        self.gigabit_control =
            if gigabit && self.traits.advertises_gigabit { GIGABIT_MODES } else { 0 };
    }

    pub(crate) fn read(&mut self, register: u8) -> u16 {
        let if_gigabit = |bits| if self.traits.gigabit { bits } else { 0 };
        let negotiating = self.control & NEGOTIATE != 0;
        let heard = self
            .partner
            .filter(|p| negotiating && self.link.is_some() && !p.contains(Abilities::FORCED));
        match register {
            CONTROL => self.control,
            STATUS => {
                let up = self.link.is_some();
                let latched_up = !std::mem::replace(&mut self.link_was_down, !up) && up;
                0x7849
                    | if_gigabit(0x100)
                    | u16::from(up && negotiating) << 5
                    | u16::from(latched_up) << 2
            }
            ID_HIGH => (self.traits.id >> 16) as u16,
            ID_LOW => self.traits.id as u16,
            ADVERTISE => self.advertise,
            PARTNER => match (heard, self.link) {
                (Some(partner), _) => 0x4001 | (partner.bits() & BASE_PAGE) << 5,
                (None, Some(link)) if negotiating => {
                    (Abilities::forced(link.speed, false).bits() & BASE_PAGE) << 5
                }
                _ => 0,
            },
            EXPANSION => heard.is_some().into(),
            GIGABIT_CONTROL => self.gigabit_control,
            GIGABIT_STATUS => {
                if_gigabit(heard.map_or(0, |p| 0x3000 | (p.bits() & GIGABIT_MODES) << 2))
            }
            EXTENDED_STATUS => if_gigabit(0x3000),
            _ => 0,
        }
    }

    pub(crate) fn write(&mut self, now: Time, register: u8, value: u16) {
        match register {
            _ if self.control & RESET != 0 => {}
            CONTROL if value & RESET != 0 => {
                self.control |= RESET;
                self.reset_ends = Some(now + self.traits.reset_time);
                self.restart(now);
            }
            CONTROL => {
                let forced_mode =
                    if value & NEGOTIATE == 0 { SPEED_100 | SPEED_1000 | FULL_DUPLEX } else { 0 };
                let changed =
                    (self.control ^ value) & (NEGOTIATE | POWER_DOWN | ISOLATE | forced_mode);
                self.control = value & !RESTART;
                if changed != 0 || value & (NEGOTIATE | RESTART) == NEGOTIATE | RESTART {
                    self.restart(now);
                }
            }
            ADVERTISE => self.advertise = value,
            GIGABIT_CONTROL if self.traits.gigabit => self.gigabit_control = value,
            _ => {}
        }
    }

    /// Falls silent for a while, which makes the partner start again too.
    fn restart(&mut self, now: Time) {
        self.drop_link();
        self.offered = None;
        let runs = self.control & (RESET | POWER_DOWN | ISOLATE) == 0;
        self.silence_ends = runs.then(|| now + self.traits.negotiation_time / 4);
    }

    fn drop_link(&mut self) {
        self.link_changed |= self.link.take().is_some();
        self.link_was_down = true;
        self.negotiation_ends = None;
    }

    fn negotiate(&mut self, now: Time) {
        let both_talk = self.offered.and(self.partner);
        self.negotiation_ends = both_talk.map(|_| now + self.traits.negotiation_time * 3 / 4);
    }

    fn abilities(&self) -> Abilities {
        if self.control & NEGOTIATE != 0 {
            return Abilities::from_bits_truncate(
                self.advertise >> 5 & BASE_PAGE | self.gigabit_control & GIGABIT_MODES,
            );
        }
        let speed = match self.control & (SPEED_100 | SPEED_1000) {
            SPEED_1000 if self.traits.gigabit => Speed::Mbps1000,
            0 | SPEED_1000 => Speed::Mbps10,
            _ => Speed::Mbps100,
        };
        Abilities::forced(speed, self.control & FULL_DUPLEX != 0)
    }

    pub(crate) fn set_partner(&mut self, now: Time, partner: Option<Abilities>) {
        if self.partner != partner {
            self.partner = partner;
            self.drop_link();
            self.negotiate(now);
        }
    }

    /// Returns true if the link went up or down since the last call.
    pub(crate) fn run(&mut self, now: Time) -> bool {
        if !self.reset_stuck && expire(&mut self.reset_ends, now) {
            self.load_defaults();
            self.restart(now);
        }
        if expire(&mut self.silence_ends, now) {
            self.offered = Some(self.abilities());
            self.negotiate(now);
        }
        if expire(&mut self.negotiation_ends, now) {
            self.link =
                self.offered.zip(self.partner).and_then(|(ours, theirs)| ours.resolve(theirs));
            self.link_changed |= self.link.is_some();
        }
        std::mem::take(&mut self.link_changed)
    }

    pub(crate) fn next_event(&self) -> Option<Time> {
        earliest([
            self.link_changed.then_some(Time::ZERO),
            self.reset_ends.filter(|_| !self.reset_stuck),
            self.silence_ends,
            self.negotiation_ends,
        ])
    }

    pub(crate) fn offered(&self) -> Option<Abilities> {
        self.offered
    }

    pub(crate) fn link(&self) -> Option<Link> {
        self.link
    }
}
