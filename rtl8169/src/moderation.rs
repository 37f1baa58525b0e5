//! The two registers that moderate interrupts.

use barewire_common::platform::Platform;
use barewire_realtek::internal::Bus;
use barewire_realtek::internal::registers::INTR_MITIGATE;

use crate::registers::TIMER_INT;
use crate::revision::Era;

/// The most that FreeBSD dares on these chips: 65 µs on PCI Express.
const MAX_TICKS: u32 = 0x1fff;
/// Both of `IntrMitigate`'s fields for a direction have four bits.
const MAX_FIELD: u32 = 15;
/// In fours: a sender that waits for room is woken once 16 frames have left.
const SENT_FRAMES: u16 = 4;

/// The timer spaces interrupts out. `IntrMitigate` delays the first one, so it is set only for
/// sent frames, which interrupt only a sender whose ring is full.
pub(crate) fn write_moderation<P: Platform>(bus: &Bus<P>, era: Era, micros: u16) {
    // A 66 MHz bus halves the time, which does no harm. The unit is that of a gigabit link.
    let (timer_mhz, unit_ns) = if era == Era::Pci { (33, 320) } else { (125, 5000) };
    let ticks = (u32::from(micros) * timer_mhz).min(MAX_TICKS);
    bus.write(TIMER_INT, ticks);
    // Half as long, so that the status shows sent frames by the time that the timer runs out.
    let units = (ticks * 500 / timer_mhz / unit_ns).min(MAX_FIELD) as u16;
    bus.write(INTR_MITIGATE, if units == 0 { 0 } else { units << 12 | SENT_FRAMES << 8 });
}
