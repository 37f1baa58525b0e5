//! Channel 0 of the 8254 timer, as a one-shot countdown that raises IRQ 0.

use x86_64::instructions::port::Port;

pub(super) const HZ: u64 = 1_193_182;

const CHANNEL_0: u16 = 0x40;
const COMMAND: u16 = 0x43;
/// Channel 0, low byte then high byte, output rises at zero.
const ONE_SHOT: u8 = 0x30;
/// Latches the status and the count of channel 0.
const READ_BACK: u8 = 0xc2;
const STATUS_EXPIRED: u8 = 0x80;
const STATUS_NOT_LOADED: u8 = 0x40;

pub(super) fn start(ticks: u16) {
    let [low, high] = ticks.to_le_bytes();
    // SAFETY: these ports are the timer's, which touches no memory.
    unsafe {
        Port::new(COMMAND).write(ONE_SHOT);
        Port::new(CHANNEL_0).write(low);
        Port::new(CHANNEL_0).write(high);
    }
}

/// The ticks that are left, while a countdown runs.
pub(super) fn remaining() -> Option<u16> {
    // SAFETY: as in `start`.
    let [status, low, high]: [u8; 3] = unsafe {
        Port::new(COMMAND).write(READ_BACK);
        core::array::from_fn(|_| Port::new(CHANNEL_0).read())
    };
    (status & (STATUS_EXPIRED | STATUS_NOT_LOADED) == 0).then_some(u16::from_le_bytes([low, high]))
}
