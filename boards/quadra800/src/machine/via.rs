//! The two 6522 interface adapters: timers, the routing of interrupts, and the power switch.

use barewire_runtime::Outcome;

use super::cpu;

pub(super) const TIMER_HZ: u32 = 783_360;

const STRIDE: usize = 0x200;
const PORT_B: usize = 0;
const DIRECTION_B: usize = 2;
const TIMER1_LOW: usize = 4;
const TIMER1_HIGH: usize = 5;
const TIMER2_LOW: usize = 8;
const TIMER2_HIGH: usize = 9;
const AUXILIARY_CONTROL: usize = 11;
const INTERRUPT_FLAGS: usize = 13;
const INTERRUPT_ENABLE: usize = 14;

const TIMER1_FREE_RUNNING: u8 = 0x40;
const TIMER2_INTERRUPT: u8 = 0x20;
const DISABLE_ALL: u8 = 0x7f;
const ENABLE: u8 = 0x80;
/// Low on VIA 1, the SONIC has level 3 to itself and VIA 1 has level 6.
const MAC_OS_ROUTING: u8 = 0x40;
/// Low on VIA 2, the machine switches off.
const POWER: u8 = 0x04;

struct Via(usize);

const VIA1: Via = Via(0x50f0_0000);
const VIA2: Via = Via(0x50f0_2000);

impl Via {
    fn read(&self, register: usize) -> u8 {
        // SAFETY: the register is there, and a VIA cannot reach memory.
        unsafe { cpu::load8(self.0 + register * STRIDE) }
    }

    fn write(&self, register: usize, value: u8) {
        // SAFETY: as for `read`.
        unsafe { cpu::store8(self.0 + register * STRIDE, value) }
    }

    fn drive_low(&self, pin: u8) {
        self.write(PORT_B, self.read(PORT_B) | pin);
        self.write(DIRECTION_B, self.read(DIRECTION_B) | pin);
        self.write(PORT_B, self.read(PORT_B) & !pin);
    }
}

pub(super) fn init() {
    VIA1.write(INTERRUPT_ENABLE, DISABLE_ALL);
    VIA2.write(INTERRUPT_ENABLE, DISABLE_ALL);
    VIA1.drive_low(MAC_OS_ROUTING);
    VIA1.write(AUXILIARY_CONTROL, TIMER1_FREE_RUNNING);
    // The period is two ticks more than the latch, so this makes it 2^16.
    VIA1.write(TIMER1_LOW, 0xfe);
    VIA1.write(TIMER1_HIGH, 0xff);
    VIA1.write(INTERRUPT_ENABLE, ENABLE | TIMER2_INTERRUPT);
}

/// Counts up, and wraps every 84 ms.
pub(super) fn ticks() -> u16 {
    loop {
        let (high, low) = (VIA1.read(TIMER1_HIGH), VIA1.read(TIMER1_LOW));
        if VIA1.read(TIMER1_HIGH) == high {
            return !u16::from_be_bytes([high, low]);
        }
    }
}

pub(super) fn forget_alarm() {
    VIA1.write(INTERRUPT_FLAGS, TIMER2_INTERRUPT);
}

/// Forgets the last alarm, and interrupts after `ticks`.
pub(super) fn set_alarm(ticks: u16) {
    let [high, low] = ticks.to_be_bytes();
    forget_alarm();
    VIA1.write(TIMER2_LOW, low);
    VIA1.write(TIMER2_HIGH, high);
}

/// Only success switches off, since QEMU's exit status is all that can tell the two apart.
pub(super) fn exit(outcome: Outcome) -> ! {
    VIA1.write(INTERRUPT_ENABLE, DISABLE_ALL);
    if outcome == Outcome::Success {
        VIA2.drive_low(POWER);
    }
    cpu::halt()
}
