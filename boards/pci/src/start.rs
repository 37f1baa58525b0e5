//! From a card to the app that runs on it, whatever its driver.

use barewire_apps::{App, Mode, Settings};
use barewire_common::Driver;
use barewire_common::platform::Mmio;
use barewire_runtime::print;

use crate::refusal::Refusal;
use crate::{Card, Machine};

pub(crate) type CardOf<M> = Card<<M as Machine>::Access>;
pub(crate) type Platform<M, const WINDOW: usize = 256> =
    (Mmio<WINDOW>, <M as Machine>::Dma, <M as Machine>::Delay, CardOf<M>);
/// A driver, and whether its chip is safe with MSI.
pub(crate) type Started<D> = Result<(D, bool), Refusal>;

/// Takes `card` over, makes its driver and runs the app. It returns only if that cannot be.
pub(crate) fn start<M: Machine, const WINDOW: usize, D: Driver + 'static>(
    machine: &mut M,
    card: CardOf<M>,
    settings: &Settings,
    new: impl FnOnce(Platform<M, WINDOW>) -> Started<D>,
) -> Refusal {
    let mut settings = *settings;
    // A self-test's report has to say what was tested, even if that does not start.
    let is_reported = settings.app == App::Selftest;
    if is_reported {
        print(format_args!("card {card}, revision {:#04x}", card.revision()));
    }
    card.take_over(&mut machine.delay());
    let window = card.window().filter(|window| window.size >= WINDOW as u64);
    let Some(base) = window.and_then(|window| machine.map(window)) else {
        return Refusal::NoWindow;
    };
    // SAFETY: a BAR is aligned to its size, the machine vouches for the mapping, and the window
    // goes to this one driver.
    let registers = unsafe { Mmio::new(base) };
    let (driver, msi_is_safe) = match new((registers, machine.dma(), machine.delay(), card)) {
        Ok(started) => started,
        Err(refusal) => return refusal,
    };

    if settings.mode != Mode::Poll {
        match machine.route_interrupt(&card, msi_is_safe) {
            Some(route) if is_reported => print(format_args!("using {route}")),
            Some(_) => {}
            None => {
                print(format_args!("warning: card {card} has no usable interrupt, and is polled"));
                settings.mode = Mode::Poll;
            }
        }
    }
    machine.run_app(Ok(driver), &settings)
}
