//! What drivers do with PCI configuration space.

use embedded_hal::delay::DelayNs;

use super::{PciConfig, PciId};
use crate::Error;

const ID: u16 = 0x00;
const COMMAND: u16 = 0x04;
const COMMAND_IO: u32 = 1 << 0;
const COMMAND_MEMORY: u32 = 1 << 1;
const COMMAND_MASTER: u32 = 1 << 2;
const COMMAND_INTX_OFF: u32 = 1 << 10;
const STATUS_HAS_CAPABILITIES: u32 = 1 << 20;
/// Cache line size, latency timer, header type and self-test.
const TIMING: u16 = 0x0c;
const MIN_LATENCY_CLOCKS: u32 = 64;
const FIRST_BAR: u16 = 0x10;
/// From the cache line size to the interrupt line. What lies between is read-only, or wanted.
const RESTORED_HEADER_WORDS: u16 = 13;
const BAR_IS_IO: u32 = 1;
const CAPABILITIES: u16 = 0x34;
/// As many as fit, so that a list that loops still ends.
const MAX_CAPABILITIES: usize = 48;

const POWER_CAPABILITY: u8 = 0x01;
const POWER_CONTROL: u16 = 4;
const POWER_STATE: u32 = 0b11;
const POWER_D3_HOT: u32 = 0b11;
const PME_ENABLE: u32 = 1 << 8;
const PME_STATUS: u32 = 1 << 15;
const D3_RECOVERY_MS: u32 = 10;

const EXPRESS_CAPABILITY: u8 = 0x10;
const DEVICE_CONTROL: u16 = 0x08;
const READ_REQUEST_SHIFT: u32 = 12;
const LINK_CONTROL: u16 = 0x10;
const LINK_ASPM_AND_CLKREQ: u32 = 0x0103;

/// One PCI function, as a driver works on it.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Function<C>(C);

impl<C: PciConfig> Function<C> {
    /// Wraps a function's configuration space.
    pub const fn new(config: C) -> Self {
        Self(config)
    }

    /// Checks that the function is one of `ids`, and writes nothing.
    ///
    /// # Errors
    /// [`Error::Gone`] for an empty slot, [`Error::WrongCard`] for any other card.
    pub fn identify(&mut self, ids: &[PciId]) -> Result<PciId, Error> {
        let word = self.0.read(ID);
        let id = PciId::new(word as u16, (word >> 16) as u16);
        match word {
            u32::MAX => Err(Error::Gone),
            _ if ids.contains(&id) => Ok(id),
            _ => Err(Error::WrongCard(id)),
        }
    }

    /// Makes the registers answer: full power, decoding on, link power saving off.
    ///
    /// Bus mastering stays as it is, since the chip may still hold another driver's rings.
    pub fn wake(&mut self, delay: &mut impl DelayNs) {
        let express = self.capability(EXPRESS_CAPABILITY);
        if let Some(power) = self.capability(POWER_CAPABILITY) {
            let asleep = self.0.read(power + POWER_CONTROL) & POWER_STATE != 0;
            // Leaving D3 may reset the function, and with it what firmware set: addresses, and the
            // payload size and clock that have to match the other end of the link.
            let saved: [u32; RESTORED_HEADER_WORDS as usize + 2] =
                core::array::from_fn(|word| self.0.read(restored(word as u16, express)));
            self.modify16(power + POWER_CONTROL, POWER_STATE | PME_ENABLE, PME_STATUS);
            if asleep {
                delay.delay_ms(D3_RECOVERY_MS);
                for (word, &value) in (0..).zip(&saved) {
                    self.0.write(restored(word, express), value);
                }
            }
        }
        if let Some(express) = express {
            self.modify16(express + LINK_CONTROL, LINK_ASPM_AND_CLKREQ, 0);
        }
        // An I/O BAR that nobody assigned would decode the ports from 0 on.
        let first_bar = self.0.read(FIRST_BAR);
        let has_ports = first_bar & BAR_IS_IO != 0 && first_bar > 0b11;
        let io = if has_ports { COMMAND_IO } else { 0 };
        self.modify16(COMMAND, 0, COMMAND_MEMORY | io);
    }

    /// Lets the card master the bus, in bursts of useful length, and use its interrupt pin.
    pub fn enable_dma(&mut self) {
        let latency = (self.0.read(TIMING) >> 8) & 0xff;
        if latency < MIN_LATENCY_CLOCKS {
            self.modify16(TIMING, 0xff00, MIN_LATENCY_CLOCKS << 8);
        }
        self.modify16(COMMAND, COMMAND_INTX_OFF, COMMAND_MASTER);
    }

    /// Takes bus mastering away.
    pub fn disable_dma(&mut self) {
        self.modify16(COMMAND, COMMAND_MASTER, 0);
    }

    /// Sets the longest PCI Express read request: a power of two from 128 to 4096 bytes.
    pub fn set_read_request_size(&mut self, bytes: u16) {
        if let Some(express) = self.capability(EXPRESS_CAPABILITY) {
            let code = (bytes.clamp(128, 4096) / 128).ilog2();
            let field = 0b111 << READ_REQUEST_SHIFT;
            self.modify16(express + DEVICE_CONTROL, field, code << READ_REQUEST_SHIFT);
        }
    }

    /// Whether the function has power management.
    pub fn can_sleep(&mut self) -> bool {
        self.capability(POWER_CAPABILITY).is_some()
    }

    /// Puts the function into D3hot, able to wake the machine.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if it has no power management.
    pub fn sleep_until_woken(&mut self) -> Result<(), Error> {
        let power = self.capability(POWER_CAPABILITY);
        let power = power.ok_or(Error::Unsupported("PCI power management"))?;
        self.modify16(power + POWER_CONTROL, 0, POWER_D3_HOT | PME_ENABLE | PME_STATUS);
        Ok(())
    }

    /// The upper half is written as zeros: wherever this is used it is read-only or cleared by
    /// writing ones.
    fn modify16(&mut self, offset: u16, clear: u32, set: u32) {
        let value = (self.0.read(offset) & 0xffff & !clear) | set;
        self.0.write(offset, value);
    }

    fn capability(&mut self, wanted: u8) -> Option<u16> {
        if self.0.read(COMMAND) & STATUS_HAS_CAPABILITIES == 0 {
            return None;
        }
        let mut offset = self.0.read(CAPABILITIES) as u16 & 0xfc;
        for _ in 0..MAX_CAPABILITIES {
            if offset < 0x40 {
                break;
            }
            let header = self.0.read(offset);
            if header as u8 == wanted {
                let last = if wanted == POWER_CAPABILITY { POWER_CONTROL } else { LINK_CONTROL };
                return (offset + last < 0x100).then_some(offset);
            }
            offset = (header >> 8) as u16 & 0xfc;
        }
        None
    }
}

/// The header's words, and then the two of PCI Express. Without that, they fall on the header.
#[inline(never)]
fn restored(word: u16, express: Option<u16>) -> u16 {
    match word.checked_sub(RESTORED_HEADER_WORDS) {
        None => TIMING + 4 * word,
        Some(more) => {
            express.unwrap_or(0) + DEVICE_CONTROL + more * (LINK_CONTROL - DEVICE_CONTROL)
        }
    }
}
