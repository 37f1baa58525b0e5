//! The registers that all of Realtek's chips share. Most keep what is written.

use crate::{Bound, Input, frames};

/// The longest is a gigabit PHY that answers each of 600 polls as late as it may.
pub const BOUND: Bound = Bound { accesses: 200_000, delay_ms: 4_000 };

pub const CR: usize = 0x37;
pub const CR_RESET: u32 = 0x10;
const CR_RECEIVING: u32 = 0x08;
const ISR: usize = 0x3e;
const TCR: usize = 0x40;
const TCR_EMPTY: u32 = 1 << 11;
const XID_BITS: u32 = 0xfcf0_0000;
const EEPROM: usize = 0x50;

pub struct RegisterFile {
    bytes: [u8; 256],
    eeprom: Option<Eeprom>,
}

/// A 93C56 with a signature and an address.
#[derive(Default)]
struct Eeprom {
    clocks: u32,
    request: u32,
}

impl Eeprom {
    /// Returns its output.
    fn drive(&mut self, pins: u32) -> u32 {
        if pins & 0x08 == 0 {
            *self = Self::default();
        } else if pins & 0x04 != 0 {
            self.clocks += 1;
            if self.clocks <= 11 {
                self.request = self.request << 1 | pins >> 1 & 1;
            }
        }
        let word: u32 = if self.request & 0xff == 0 { 0x8129 } else { 0x0202 };
        word.unbounded_shr(27u32.wrapping_sub(self.clocks)) & 1
    }
}

impl RegisterFile {
    pub fn new(xid: u16, input: &mut Input) -> Self {
        let mut file = Self { bytes: [0; _], eeprom: input.maybe(|_| Eeprom::default()) };
        file.bytes[..6].copy_from_slice(&frames::STATION);
        file.set(TCR, 4, u32::from(xid) << 20 & XID_BITS | TCR_EMPTY);
        file
    }

    pub fn get(&self, offset: usize, bytes: usize) -> u32 {
        self.bytes[offset..][..bytes].iter().rfold(0, |value, &byte| value << 8 | u32::from(byte))
    }

    pub fn set(&mut self, offset: usize, bytes: usize, value: u32) {
        self.bytes[offset..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
    }

    pub fn write(&mut self, offset: usize, bytes: usize, value: u32) {
        let old = self.get(offset, bytes);
        let value = match offset {
            CR if value & CR_RESET != 0 => 0,
            ISR => old & !value,
            TCR => old & XID_BITS | value & !XID_BITS | TCR_EMPTY,
            EEPROM => value | self.eeprom.as_mut().map_or(0, |eeprom| eeprom.drive(value)),
            _ => value,
        };
        self.set(offset, bytes, value);
    }

    pub fn is_receiving(&self) -> bool {
        self.get(CR, 1) & CR_RECEIVING != 0
    }

    pub fn raise(&mut self, events: u32) {
        self.set(ISR, 2, self.get(ISR, 2) | events);
    }

    /// Any event, a change of the link that the register at `link` shows, or a reset by another.
    pub fn report(&mut self, link: usize, input: &mut Input) {
        match input.below(8) {
            0..5 => self.raise(1 << input.below(16)),
            5 | 6 => {
                self.set(link, 1, input.byte().into());
                self.raise(1 << 5);
            }
            _ => self.set(CR, 1, 0),
        }
    }
}
