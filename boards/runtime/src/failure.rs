//! An image's last line.

use core::fmt;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::{Outcome, exit, print};

/// Prints `error` and ends the run.
pub fn fail(error: impl fmt::Display) -> ! {
    print(format_args!("error: {error}"));
    exit(Outcome::Failure)
}

/// Prints why the program cannot go on, unless printing is what failed, and ends the run.
pub fn crash(cause: fmt::Arguments<'_>) -> ! {
    static CRASHED: AtomicBool = AtomicBool::new(false);
    if !CRASHED.swap(true, Ordering::Relaxed) {
        print(format_args!("panic: {cause}"));
    }
    exit(Outcome::Failure)
}

#[cfg(target_os = "none")]
#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    match info.location() {
        Some(location) => crash(format_args!("{} at {location}", info.message())),
        None => crash(format_args!("{}", info.message())),
    }
}
