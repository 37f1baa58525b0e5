//! From the module's entry point to the app.

mod card;
mod clock;
mod cpu;
mod dma;
mod serial;
mod via;

use barewire_runtime::{Plain, SETTINGS_LEN};

use clock::Clock;

barewire_runtime::console!(write: serial::write, exit: via::exit);

/// No timestamp. On other boards defmt's linker script says so.
#[cfg(feature = "defmt")]
#[unsafe(no_mangle)]
fn _defmt_timestamp(_: defmt::Formatter<'_>) {}

/// The C side calls this once, with interrupts masked.
#[unsafe(no_mangle)]
extern "C" fn start() -> ! {
    serial::init();
    via::init();
    let text: [u8; SETTINGS_LEN] = core::array::from_fn(|index| cpu::settings_byte(index as u8));
    let settings = barewire_runtime::settings([&text[..]]);
    // SAFETY: this is the only call.
    let driver = unsafe { card::start(settings.driver) };
    barewire_runtime::run_app(&mut Plain(Clock::new()), driver, &settings)
}
