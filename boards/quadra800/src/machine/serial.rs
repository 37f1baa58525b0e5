//! The modem port: channel A of the Z8530.

use super::cpu;

const CONTROL: usize = 0x50f0_c022;
const DATA: usize = 0x50f0_c026;
const TRANSMITTER_EMPTY: u8 = 1 << 2;

/// Registers and their values, for 57600 bit/s, 8 bits, no parity and no interrupts.
const SET_UP: [[u8; 2]; 7] = [
    [9, 0x80],  // Reset the channel.
    [4, 0x44],  // 16 clocks a bit, one stop bit.
    [11, 0x50], // The clocks come from the rate generator.
    [12, 0],    // It divides 3.6864 MHz by 4.
    [13, 0],
    [14, 0x01], // Start it.
    [5, 0x68],  // Transmit 8 bits.
];

pub(super) fn init() {
    for &byte in SET_UP.as_flattened() {
        // SAFETY: the register is there, and this chip cannot reach memory.
        unsafe { cpu::store8(CONTROL, byte) };
    }
}

pub(super) fn write(bytes: &[u8]) {
    for &byte in bytes {
        // SAFETY: as in `init`.
        unsafe {
            while cpu::load8(CONTROL) & TRANSMITTER_EMPTY == 0 {}
            cpu::store8(DATA, byte);
        }
    }
}
