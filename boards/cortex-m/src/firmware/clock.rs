//! Milliseconds from SysTick.

use core::cell::Cell;

use barewire_common::Instant;
use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;

pub(super) const CPU_MHZ: u32 = 64;

static MILLIS: Mutex<Cell<u64>> = Mutex::new(Cell::new(0));

pub(super) fn start(timer: &mut SYST) {
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CPU_MHZ * 1000 - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

pub(super) fn now() -> Instant {
    Instant::from_micros(interrupt::free(|section| MILLIS.borrow(section).get()) * 1000)
}

#[cortex_m_rt::exception]
fn SysTick() {
    interrupt::free(|section| MILLIS.borrow(section).update(|millis| millis + 1));
}
