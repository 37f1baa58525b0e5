use core::fmt;

use crate::port;

/// QEMU's first serial port, which needs no set-up and is never busy.
pub struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: this port is the UART's.
        text.bytes().for_each(|byte| unsafe { port::write8(0x3f8, byte) });
        Ok(())
    }
}

/// Prints a line on the [`Console`].
#[macro_export]
macro_rules! println {
    ($($text:tt)*) => {{
        use core::fmt::Write;
        let _ = writeln!($crate::Console, $($text)*);
    }};
}
