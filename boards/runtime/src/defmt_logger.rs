//! defmt's frames, sent to the serial port.

use crate::console;

static mut ENCODER: defmt::Encoder = defmt::Encoder::new();

fn with_encoder(step: impl FnOnce(&mut defmt::Encoder)) {
    let encoder = &raw mut ENCODER;
    // SAFETY: one CPU runs, and no handler that returns ever logs. A crash may log in the middle
    // of a step, but that step then never goes on.
    step(unsafe { &mut *encoder });
}

#[defmt::global_logger]
struct Logger;

// SAFETY: frames cannot interleave, for the reasons given in `with_encoder`.
unsafe impl defmt::Logger for Logger {
    fn acquire() {
        with_encoder(|encoder| encoder.start_frame(console::write));
    }

    unsafe fn flush() {}

    unsafe fn release() {
        with_encoder(|encoder| encoder.end_frame(console::write));
    }

    unsafe fn write(bytes: &[u8]) {
        with_encoder(|encoder| encoder.write(bytes, console::write));
    }
}
