//! The settings that every driver takes.

use barewire_common::{Config, Duplex, LinkMode, MacAddress, Priority, Speed, Vlan};

use crate::Input;

pub fn config(input: &mut Input) -> Config {
    let mut config = Config::new();
    config.large_send = input.pick(&[None, Some(true), Some(true), Some(false)]);
    for _ in 0..input.below(4) {
        match input.below(9) {
            0 => config.mtu = input.pick(&[576, 1280, 1501, 1770, 4074, 4096, 7146, 9000, 9194]),
            1 => config.mtu = input.bits() as usize,
            2 => config.mac_address = Some(address(input)),
            3 => config.vlan = vlan(input),
            4 => config.link_mode = link_mode(input),
            5 => config.pause = false,
            6 => config.checksum_offload = false,
            7 => config.wide_addresses = true,
            _ => config.moderation_us = input.bits() as u16,
        }
    }
    config
}

/// One of few, so that the same one comes again.
pub(crate) fn address(input: &mut Input) -> MacAddress {
    MacAddress([input.pick(&[2, 1, 0]), 0, 0, 0, 0, input.byte()])
}

/// Often the same one, so that frames match their interface.
pub fn tag(input: &mut Input) -> Vlan {
    let priority = input.byte() >> 5;
    let usual = Vlan::new(input.pick(&[7, 7, 0, 4095]), priority);
    usual.unwrap_or_else(|_| Vlan::from_tci(input.any()))
}

pub fn vlan(input: &mut Input) -> Option<Vlan> {
    input.any::<bool>().then(|| tag(input))
}

pub(crate) fn link_mode(input: &mut Input) -> LinkMode {
    match input.pick(&[None, Some(Speed::Mbps10), Some(Speed::Mbps100), Some(Speed::Mbps1000)]) {
        Some(speed) => LinkMode::Forced(speed, input.pick(&[Duplex::Full, Duplex::Half])),
        None => LinkMode::Negotiate,
    }
}

pub fn priority(input: &mut Input) -> Priority {
    match input.below(4) {
        0 => Priority::Never,
        1 => Priority::VlanAtLeast(input.byte() >> 5),
        2 => Priority::DscpAtLeast(input.byte() >> 2),
        _ => Priority::When(|frame| frame.len() % 2 == 0),
    }
}
