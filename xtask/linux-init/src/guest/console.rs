//! Lines on the serial port, and the end of the guest.

use core::fmt::{Arguments, Write};

use syscalls::Errno;

use super::system;

/// Formats a short text; what does not fit is left out.
macro_rules! text {
    ($($format:tt)*) => { $crate::guest::console::format(format_args!($($format)*)) };
}

/// Prints one line in one write, so that the lines of several processes do not mix.
macro_rules! say {
    ($($format:tt)*) => {{
        let line = text!("{}\n", format_args!($($format)*));
        let _ = $crate::guest::system::CONSOLE.write_all(line.as_bytes());
    }};
}

/// Prints an `error:` line and ends the guest.
macro_rules! fail {
    ($($format:tt)*) => {{
        say!("error: {}", format_args!($($format)*));
        $crate::guest::system::end_guest(false)
    }};
}

pub(super) type Text = heapless::String<256>;

pub(super) fn format(arguments: Arguments<'_>) -> Text {
    let mut text = Text::new();
    let _ = text.write_fmt(arguments);
    text
}

pub(super) trait OrFail<T> {
    /// Ends the guest on an error, saying what could not be done.
    fn or_fail(self, problem: &str) -> T;
}

impl<T> OrFail<T> for Result<T, Errno> {
    fn or_fail(self, problem: &str) -> T {
        self.unwrap_or_else(|cause| fail!("{problem}: {cause}"))
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    say!("panic: {}", info.message());
    system::end_guest(false)
}
