//! The timers whose rate is known, to measure the others against.

use x86_64::instructions::port::Port;

const PIT_CHANNEL_0: u16 = 0x40;
const PIT_COMMAND: u16 = 0x43;
/// Channel 0, low byte then high byte, output rises at zero.
const ONE_SHOT: u8 = 0x30;
/// Latches the status and the count of channel 0.
const READ_BACK: u8 = 0xc2;
const STATUS_EXPIRED: u8 = 0x80;
const STATUS_NOT_LOADED: u8 = 0x40;

#[derive(Clone, Copy)]
pub(super) enum Reference {
    /// ACPI's power management timer, at this port.
    Acpi(u16),
    /// Channel 0 of the 8254, which many recent PCs leave without a clock.
    Pit,
}

impl Reference {
    /// Readings wrap here.
    pub(super) const MASK: u32 = 0xff_ffff;

    pub(super) fn hz(self) -> u32 {
        match self {
            Self::Acpi(_) => 3_579_545,
            Self::Pit => 1_193_182,
        }
    }

    pub(super) fn start(self) {
        if let Self::Pit = self {
            // SAFETY: these ports are the timer's, which touches no memory.
            unsafe {
                Port::new(PIT_COMMAND).write(ONE_SHOT);
                [u8::MAX; 2].into_iter().for_each(|half| Port::new(PIT_CHANNEL_0).write(half));
            }
        }
    }

    /// A count that rises. The 8254 gives one for only 55 ms after its start.
    pub(super) fn read(self) -> Option<u32> {
        match self {
            // SAFETY: firmware says that the port is the timer's.
            Self::Acpi(port) => Some(unsafe { Port::new(port).read() }),
            Self::Pit => {
                // SAFETY: as in `start`.
                let [status, low, high]: [u8; 3] = unsafe {
                    Port::new(PIT_COMMAND).write(READ_BACK);
                    core::array::from_fn(|_| Port::new(PIT_CHANNEL_0).read())
                };
                let is_running = status & (STATUS_EXPIRED | STATUS_NOT_LOADED) == 0;
                is_running.then_some((!u16::from_le_bytes([low, high])).into())
            }
        }
    }
}
