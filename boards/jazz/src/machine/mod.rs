//! From the reset vector to the app.

mod card;
mod clock;
mod cpu;
mod devices;
mod dma;

use barewire_runtime::Plain;

use clock::Clock;

barewire_runtime::console!(write: devices::write_serial, exit: devices::exit);

/// The entry code calls this once, with interrupts off.
extern "C" fn start() -> ! {
    devices::init();
    let settings = barewire_runtime::settings([&barewire_runtime::built_in_settings()[..]]);
    // SAFETY: this is the only call.
    let driver = unsafe { card::start(settings.driver) };
    barewire_runtime::run_app(&mut Plain(Clock::new()), driver, &settings)
}
