//! The 9346CR register: the configuration lock and the EEPROM's pins.

use super::map::Register;
use super::revision::Era;
use super::{Assumptions, Errata, Realtek};
use crate::ethernet::Address;
use crate::microwire::Microwire;
use crate::{Context, Rule};

const MODE: u32 = 0xc0;
const RELOAD: u32 = 0x40;
const PINS: u32 = 0x80;
const UNLOCKED: u32 = 0xc0;
const SELECT: u32 = 1 << 3;
const CLOCK: u32 = 1 << 2;
const DATA_IN: u32 = 1 << 1;
const DATA_OUT: u32 = 1 << 0;

const SIGNATURE: u16 = 0x8129;
const ADDRESS_WORD: usize = 7;

/// The EEPROM on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Eeprom {
    /// None. An 8139C+ reads noise; on the other parts, driving the pins is a violation.
    None,
    /// A 93C46: 64 words.
    C46,
    /// A 93C56: 128 words.
    C56,
}

pub(super) struct EepromPins {
    pub(super) kind: Eeprom,
    part: Option<Microwire>,
    posted: Option<u32>,
}

impl EepromPins {
    pub(super) fn new(kind: Eeprom, vendor: u16, device: u16, address: Address) -> Self {
        let size = match kind {
            Eeprom::None => None,
            Eeprom::C46 => Some((64, 6)),
            Eeprom::C56 => Some((128, 8)),
        };
        let part = size.map(|(length, address_bits)| {
            let mut words = vec![0; length];
            words[..3].copy_from_slice(&[SIGNATURE, vendor, device]);
            for (word, octets) in words[ADDRESS_WORD..].iter_mut().zip(address.as_chunks().0) {
                *word = u16::from_le_bytes(*octets);
            }
            Microwire::new(words, address_bits)
        });
        Self { kind, part, posted: None }
    }

    /// Lets the last write reach the pins. Those before it were too brief for the part to see.
    pub(super) fn flush(&mut self) {
        if let (Some(pins), Some(part)) = (self.posted.take(), &mut self.part) {
            part.drive(pins & CLOCK != 0, pins & DATA_IN != 0);
        }
    }
}

impl Realtek {
    /// The EEPROM's words, to look at or to change. Empty if there is none.
    #[doc(hidden)]
    pub fn eeprom_words(&mut self) -> &mut [u16] {
        self.eeprom.part.as_mut().map_or(&mut [], |part| &mut part.words)
    }

    pub(super) fn unlocked(&self) -> bool {
        self.registers[Register::EepromCommand] & MODE == UNLOCKED
    }

    pub(super) fn read_eeprom_command(&mut self) -> u32 {
        let stored = self.registers[Register::EepromCommand];
        if stored & MODE != PINS {
            return stored;
        }
        let output = self.eeprom.part.as_ref().map_or_else(|| self.noise.bool(), Microwire::output);
        stored | u32::from(output)
    }

    pub(super) fn write_eeprom_command(&mut self, cx: &mut Context<'_>, value: u32) {
        let mode = value & MODE;
        self.registers[Register::EepromCommand] =
            if mode == RELOAD { 0 } else { value & !DATA_OUT };
        let Some(part) = &mut self.eeprom.part else {
            if mode == PINS && self.traits.era > Era::CPlus {
                cx.violate(
                    Rule::NoEeprom,
                    format_args!("{value:#04x} to 9346CR on a board without an EEPROM"),
                );
            }
            return;
        };
        if mode == PINS {
            part.select(value & SELECT != 0);
            self.eeprom.posted = Some(value);
            if !self.assumes(Assumptions::POSTS_EEPROM_WRITES) {
                self.eeprom.flush();
            }
            return;
        }
        if !self.errata.contains(Errata::EEPROM_HOLDS_SELECT) {
            part.select(false);
        }
        if mode == RELOAD {
            let address =
                std::array::from_fn(|n| part.words[ADDRESS_WORD + n / 2].to_le_bytes()[n % 2]);
            self.load_station_address(address);
        }
    }
}
