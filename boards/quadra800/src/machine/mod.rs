//! From the module's entry point to the app.

mod card;
mod clock;
mod cpu;
mod dma;
mod serial;
mod via;

use core::fmt;

use barewire_apps::Board;
use barewire_common::Instant;
use barewire_common::interrupt::{Handle, Line};
use barewire_runtime::SETTINGS_LEN;

use clock::Clock;

barewire_runtime::console!(write: serial::write, exit: via::exit);

/// No timestamp. On other boards defmt's linker script says so.
#[cfg(feature = "defmt")]
#[unsafe(no_mangle)]
fn _defmt_timestamp(_: defmt::Formatter<'_>) {}

/// The machine, as the apps see it.
struct Quadra(Clock);

impl Board for Quadra {
    const NAME: &'static str = "quadra800";
    const SPLITS_WRITES: bool = true;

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
        via::ticks().into()
    }
}

/// The C side calls this once, with interrupts masked.
#[unsafe(no_mangle)]
extern "C" fn start() -> ! {
    serial::init();
    via::init();
    let text: [u8; SETTINGS_LEN] = core::array::from_fn(|index| cpu::settings_byte(index as u8));
    let settings = barewire_runtime::settings([&text[..]]);
    // SAFETY: this is the only call.
    let driver = unsafe { card::start(settings.driver) };
    barewire_runtime::run_app(&mut Quadra(Clock::new()), driver, &settings)
}
