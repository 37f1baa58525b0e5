//! The registers behind windows: the PHY's, the extended ones and the MAC's on-chip ones.
//!
//! A command with its top bit set is a write, and is done when that bit falls. One without is a
//! read, and is done when it rises.

use barewire_common::internal::{Fault, Register, Wait};
use barewire_common::platform::{DelayNs, Platform};
use barewire_realtek::internal::Bus;

use crate::registers::{ERIAR, ERIDR, MAC_OCP, PHY_OCP, PHYAR};
use crate::revision::Era;

const WRITE: u32 = 1 << 31;

const PHY_ACCESS: Wait = Wait::new("the PHY to answer", 25, 2_000);
/// The PHY loses a command that follows the last one sooner than this.
const PHY_REST_US: u32 = 20;
/// Where the standard registers lie among the PHY's on-chip ones.
const PHY_OCP_STANDARD: u32 = 0xa400;
const OCP_ADDRESS_SHIFT: u32 = 15;

const ERI_ACCESS: Wait = Wait::new("an extended register", 100, 10_000);
const ERI_ALL_BYTES: u32 = 0xf << 12;

fn command<P: Platform>(
    bus: &mut Bus<P>,
    wait: &'static Wait,
    window: Register<u32>,
    command: u32,
) -> Result<u32, Fault> {
    bus.write(window, command);
    bus.wait_for(wait, window, WRITE, !command & WRITE)
}

/// The PHY's registers, by their standard numbers.
pub(crate) struct Phy<'a, P: Platform> {
    pub(crate) bus: &'a mut Bus<P>,
    pub(crate) era: Era,
}

impl<P: Platform> Phy<'_, P> {
    pub(crate) fn read(&mut self, register: u8) -> Result<u16, Fault> {
        self.access(register, 0)
    }

    pub(crate) fn write(&mut self, register: u8, value: u16) -> Result<(), Fault> {
        self.access(register, WRITE | u32::from(value)).map(drop)
    }

    fn access(&mut self, register: u8, request: u32) -> Result<u16, Fault> {
        let (window, address) = match self.era {
            Era::Gated => {
                (PHY_OCP, (PHY_OCP_STANDARD + 2 * u32::from(register)) << OCP_ADDRESS_SHIFT)
            }
            _ => (PHYAR, u32::from(register) << 16),
        };
        let answer = command(self.bus, &PHY_ACCESS, window, address | request)?;
        self.bus.delay.delay_us(PHY_REST_US);
        Ok(answer as u16)
    }
}

pub(crate) fn write_extended<P: Platform>(
    bus: &mut Bus<P>,
    address: u16,
    value: u32,
) -> Result<(), Fault> {
    bus.write(ERIDR, value);
    command(bus, &ERI_ACCESS, ERIAR, WRITE | ERI_ALL_BYTES | u32::from(address)).map(drop)
}

pub(crate) fn modify_extended<P: Platform>(
    bus: &mut Bus<P>,
    address: u16,
    clear: u32,
    set: u32,
) -> Result<(), Fault> {
    command(bus, &ERI_ACCESS, ERIAR, ERI_ALL_BYTES | u32::from(address))?;
    write_extended(bus, address, (bus.read(ERIDR) & !clear) | set)
}

/// These answer at once.
pub(crate) fn modify_on_chip<P: Platform>(bus: &Bus<P>, address: u16, clear: u16, set: u16) {
    let address = u32::from(address) << OCP_ADDRESS_SHIFT;
    bus.write(MAC_OCP, address);
    let value = (bus.read(MAC_OCP) as u16 & !clear) | set;
    bus.write(MAC_OCP, WRITE | address | u32::from(value));
}

/// The extended register that holds the address filter's reset and the magic-packet switch.
pub(crate) const ERI_FILTER: u16 = 0xdc;
/// Pulsed low to reset the address filter.
pub(crate) const ERI_FILTER_RUN: u32 = 1 << 0;
pub(crate) const ERI_FILTER_MAGIC: u32 = 1 << 16;
