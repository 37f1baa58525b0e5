//! What the drivers need from a PCI board.

use core::fmt;

use barewire_apps::{Board, Settings};
use barewire_common::platform::{DelayNs, Dma};
use barewire_common::{Driver, Error};
use pci_types::ConfigRegionAccess;

use crate::{Card, Window};

/// What a PCI board supplies, besides what every board does.
///
/// # Safety
/// [`map`](Self::map) must keep its word.
pub unsafe trait Machine: Board + Sized + 'static {
    /// Its configuration space.
    type Access: ConfigRegionAccess + Copy + 'static;
    /// How cards reach the image's statics.
    type Dma: Dma + 'static;
    /// Its delay.
    type Delay: DelayNs + 'static;

    /// Makes a [`Self::Dma`].
    fn dma(&self) -> Self::Dma;

    /// Makes a [`Self::Delay`].
    fn delay(&self) -> Self::Delay;

    /// Maps all of `window` as device memory, for good.
    fn map(&mut self, window: Window) -> Option<*mut u8>;

    /// Makes the card's interrupt end a sleep, and returns how, if it will.
    fn route_interrupt(&mut self, card: &Card<Self::Access>, msi_is_safe: bool) -> Option<Route>;

    /// Runs the app and ends the run.
    fn run_app(&mut self, driver: Result<impl Driver + 'static, Error>, settings: &Settings) -> ! {
        barewire_runtime::run_app(self, driver, settings)
    }
}

/// How a card's interrupt reaches the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// By MSI.
    Message,
    /// By its pin, on this line of the board's controller.
    Line(u32),
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message => f.write_str("MSI"),
            Self::Line(line) => write!(f, "interrupt line {line}"),
        }
    }
}
