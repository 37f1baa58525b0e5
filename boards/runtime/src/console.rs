//! Lines on the board's serial port, as text or as defmt frames.

use core::fmt;

use barewire_apps::Line;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The app has finished.
    Success,
    /// An `error:` or `panic:` line has been printed.
    Failure,
}

/// Names the board's `fn(&[u8])` that writes to its serial port, and its `fn(Outcome) -> !` that
/// ends the run; and, if it has a screen, its `fn(&str)` that shows a line. An image uses this once.
/// A panic may call any of them at any moment.
#[macro_export]
macro_rules! console {
    (write: $write:path, $(show: $show:path,)? exit: $exit:path) => {
        #[unsafe(no_mangle)]
        fn barewire_board_show(_line: &str) {
            $($show(_line))?
        }

        #[unsafe(no_mangle)]
        fn barewire_board_write(bytes: &[u8]) {
            $write(bytes)
        }

        #[unsafe(no_mangle)]
        fn barewire_board_exit(outcome: $crate::Outcome) -> ! {
            $exit(outcome)
        }
    };
}

// SAFETY: `console!` defines them, with these signatures.
unsafe extern "Rust" {
    #[link_name = "barewire_board_write"]
    pub(crate) safe fn write(bytes: &[u8]);

    #[link_name = "barewire_board_show"]
    safe fn show(line: &str);

    /// Ends the run.
    #[link_name = "barewire_board_exit"]
    pub safe fn exit(outcome: Outcome) -> !;
}

/// Prints one line.
pub fn print(text: fmt::Arguments<'_>) {
    let line = Line::new(text);
    show(line.as_str());
    #[cfg(feature = "defmt")]
    defmt::info!("{=str}", line.as_str());
    #[cfg(not(feature = "defmt"))]
    {
        write(line.as_str().as_bytes());
        write(b"\r\n");
    }
}
