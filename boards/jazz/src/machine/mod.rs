//! From the reset vector to the app.

mod card;
mod clock;
mod cpu;
mod devices;
mod dma;

use core::fmt;

use barewire_apps::Board;
use barewire_common::Instant;
use barewire_common::interrupt::{Handle, Line};

use clock::Clock;

barewire_runtime::console!(write: devices::write_serial, exit: devices::exit);

/// The machine, as the apps see it.
struct Jazz(Clock);

impl Board for Jazz {
    const NAME: &'static str = if cfg!(target_endian = "big") { "jazz-be" } else { "jazz" };

    #[inline]
    fn now(&mut self) -> Instant {
        self.0.now()
    }

    fn print(&mut self, line: fmt::Arguments<'_>) {
        barewire_runtime::print(line);
    }

    fn sleep_until(&mut self, deadline: Instant, card: &Handle<impl Line>) {
        // The vector only masks interrupts and comes back here, so this is the handler.
        if self.0.sleep_until(deadline, !card.signal().is_stuck()) {
            barewire_runtime::serve_card(card);
        }
    }

    fn seed(&mut self) -> u64 {
        cpu::count().into()
    }
}

/// The entry code calls this once, with interrupts off.
extern "C" fn start() -> ! {
    devices::init();
    let settings = barewire_runtime::settings([&barewire_runtime::built_in_settings()[..]]);
    // SAFETY: this is the only call.
    let driver = unsafe { card::start(settings.driver) };
    barewire_runtime::run_app(&mut Jazz(Clock::new()), driver, &settings)
}
