//! From settings to a running app.

use barewire_apps::{Board, FULL_MEMORY, Settings};
use barewire_common::{Driver, Error};
use static_cell::ConstStaticCell;

use crate::{Outcome, exit, fail};

/// The size of an image's `.settings` section.
pub const SETTINGS_LEN: usize = 256;

/// The text of the `.settings` section, padded with NULs. Tools overwrite it in the image file.
#[cfg(not(target_family = "wasm"))]
pub fn built_in_settings() -> [u8; SETTINGS_LEN] {
    #[cfg_attr(target_os = "none", unsafe(link_section = ".settings"))]
    static SETTINGS: [u8; SETTINGS_LEN] = [0; _];
    // SAFETY: a static is valid to read. Volatile, or the compiler would use the zeros above.
    unsafe { (&raw const SETTINGS).read_volatile() }
}

/// Reads `texts`, of which later ones override earlier ones. A bad word ends the run.
pub fn settings<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Settings {
    Settings::parse(texts).unwrap_or_else(|error| fail(error))
}

/// Runs the app that `settings` name, with the full socket memory, and ends the run.
pub fn run_app(
    board: &mut impl Board,
    driver: Result<impl Driver, Error>,
    settings: &Settings,
) -> ! {
    static SOCKET_MEMORY: ConstStaticCell<[u8; FULL_MEMORY]> = ConstStaticCell::new([0; _]);

    run_app_in(board, driver, settings, SOCKET_MEMORY.take())
}

/// The same with socket memory of the board's own.
pub fn run_app_in(
    board: &mut impl Board,
    driver: Result<impl Driver, Error>,
    settings: &Settings,
    memory: &mut [u8],
) -> ! {
    let mut driver = driver.unwrap_or_else(|error| fail(error));
    let outcome = barewire_apps::run(board, &mut driver, settings, memory);
    // The machine halts, and must not leave the card writing to memory.
    drop(driver);
    match outcome {
        Ok(()) => exit(Outcome::Success),
        Err(error) => fail(error),
    }
}
