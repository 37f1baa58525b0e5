//! The 93C46 or 93C56 serial EEPROM, through its four pins.
//!
//! Only for the 8139C+. Gigabit chips on a mainboard often have none, and some reboot the
//! machine when it is read.

use barewire_common::MacAddress;
use barewire_common::platform::{DelayNs, Platform};

use crate::Bus;
use crate::registers::{CR9346, CR9346_LOCKED};

const PINS: u8 = 0x80;
const SELECT: u8 = 1 << 3;
const CLOCK: u8 = 1 << 2;
const DATA_IN: u8 = 1 << 1;
const DATA_OUT: u8 = 1 << 0;
/// Half a clock period at 250 kHz, which the slowest parts can do.
const EDGE_US: u32 = 2;

/// The start bit and the read command.
const READ: u32 = 0b110;
const ADDRESS_BITS_93C56: u32 = 8;
const ADDRESS_BITS_93C46: u32 = 6;

const SIGNATURE_WORD: u32 = 0;
const SIGNATURE: u16 = 0x8129;
const FIRST_ADDRESS_WORD: u32 = 7;

/// The station address in the EEPROM, if one is fitted and programmed.
pub fn station_address<P: Platform>(bus: &mut Bus<P>) -> Option<MacAddress> {
    // The wider part is tried first: a 93C46 then answers two bits early, which cannot pass for
    // the signature.
    let width = match read(bus, ADDRESS_BITS_93C56, SIGNATURE_WORD) {
        SIGNATURE => ADDRESS_BITS_93C56,
        _ => ADDRESS_BITS_93C46,
    };
    let mut address = MacAddress([0; 6]);
    for (pair, word) in address.0.as_chunks_mut().0.iter_mut().zip(FIRST_ADDRESS_WORD..) {
        *pair = read(bus, width, word).to_le_bytes();
    }
    (read(bus, width, SIGNATURE_WORD) == SIGNATURE && address.suits_a_station()).then_some(address)
}

fn read<P: Platform>(bus: &mut Bus<P>, address_bits: u32, word: u32) -> u16 {
    set_pins(bus, 0);
    set_pins(bus, SELECT);
    // Sixteen more clocks bring the data out. What comes out before that is shifted away.
    let request = (READ << address_bits | word) << 16;
    let mut value = 0u16;
    for place in (0..3 + address_bits + 16).rev() {
        let data = if request >> place & 1 != 0 { DATA_IN } else { 0 };
        set_pins(bus, SELECT | data);
        set_pins(bus, SELECT | data | CLOCK);
        value = value << 1 | u16::from(bus.read(CR9346) & DATA_OUT);
    }
    // Some cards hold the select line high in normal mode, so it must drop while we have the pins.
    set_pins(bus, 0);
    bus.write(CR9346, CR9346_LOCKED);
    value
}

/// The read keeps a posted write from shortening the clock.
#[inline(never)]
fn set_pins<P: Platform>(bus: &mut Bus<P>, pins: u8) {
    bus.write(CR9346, PINS | pins);
    bus.read(CR9346);
    bus.delay.delay_us(EDGE_US);
}
