//! The table of drivers: chooses a card that has one, and runs the app on it.

use barewire_apps::{Board, Mode, Settings};
use barewire_common::platform::{DelayNs, Dma, Mmio, PciId};
use barewire_common::{Config, Driver, Error};
use barewire_runtime::{fail, print};
use pci_types::ConfigRegionAccess;

use crate::{Card, Cards, Window, firmware};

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

    /// Makes the card's interrupt end a sleep, and returns whether it will.
    fn route_interrupt(&mut self, card: &Card<Self::Access>, msi_is_safe: bool) -> bool;

    /// Runs the app and ends the run.
    fn run_app(&mut self, driver: Result<impl Driver + 'static, Error>, settings: &Settings) -> ! {
        barewire_runtime::run_app(self, driver, settings)
    }
}

type CardOf<M> = Card<<M as Machine>::Access>;
type Platform<M, const WINDOW: usize = 256> =
    (Mmio<WINDOW>, <M as Machine>::Dma, <M as Machine>::Delay, CardOf<M>);
/// Makes a driver and runs the app on it.
type Start<M> = fn(&mut M, CardOf<M>, &Settings) -> !;
/// A driver, and whether its chip is safe with MSI.
type Started<D> = Result<(D, bool), Error>;

fn driver_for<M: Machine>(id: PciId) -> Option<Start<M>> {
    let drivers: [(&[PciId], Start<M>); _] = [
        (rtl8139cp::older::PCI_IDS, |machine, card, settings| {
            match settings.descriptors && rtl8139cp::has_descriptors(card.id, card.revision()) {
                true => start(machine, card, settings, rtl8139::<M>),
                false => start(machine, card, settings, older_rtl8139::<M>),
            }
        }),
        (rtl8169::PCI_IDS, |machine, card, settings| start(machine, card, settings, rtl8169::<M>)),
        (tigon2::PCI_IDS, |machine, card, settings| start(machine, card, settings, tigon2::<M>)),
    ];
    drivers.into_iter().find(|(ids, _)| ids.contains(&id)).map(|(_, start)| start)
}

fn rtl8139<M: Machine>(platform: Platform<M>, config: Config) -> Started<impl Driver + use<M>> {
    use rtl8139cp::{Rtl8139, Storage, buffer_size};

    static STORAGE: Storage<64, 64, { 96 * 1024 }, { buffer_size(4096) }> = Storage::new();
    Ok((Rtl8139::new(platform, STORAGE.take()?, config)?, false))
}

/// The first of these cards have only 128 bytes of registers.
fn older_rtl8139<M: Machine>(
    platform: Platform<M, 128>,
    config: Config,
) -> Started<impl Driver + use<M>> {
    use rtl8139cp::older::{Rtl8139, Storage};

    static STORAGE: Storage = Storage::new();
    Ok((Rtl8139::new(platform, STORAGE.take()?, config)?, false))
}

fn rtl8169<M: Machine>(platform: Platform<M>, config: Config) -> Started<impl Driver + use<M>> {
    use rtl8169::{Rtl8169, Storage, buffer_size};

    static STANDARD: Storage = Storage::new();
    static JUMBO: Storage<256, 256, { 1024 * 1024 }, { buffer_size(9194) }> = Storage::new();
    let memory = if config.mtu <= 1500 { STANDARD.take() } else { JUMBO.take() };
    let driver = Rtl8169::new(platform, memory?, config)?;
    let msi_is_safe = driver.revision().is_safe_with_msi();
    Ok((driver, msi_is_safe))
}

fn tigon2<M: Machine>(
    platform: Platform<M, 4096>,
    config: Config,
) -> Started<impl Driver + use<M>> {
    use tigon2::{Firmware, Storage, Tigon2};

    static STORAGE: Storage<256, 512, { 1024 * 1024 }, 128> = Storage::new();
    let firmware = Firmware::require(firmware::built_in())
        .unwrap_or_else(|error| fail(format_args!("{error}; build the image with --firmware")));
    let driver = Tigon2::new(platform, STORAGE.take()?, config, firmware).map_err(|failure| {
        if firmware.is_placeholder() {
            print(format_args!("warning: {}", Firmware::PLACEHOLDER_WARNING));
        }
        failure.error
    })?;
    Ok((driver, false))
}

/// Runs the app on the card that `settings` name, or the first that has a driver, and ends the run.
pub fn run<M: Machine>(machine: &mut M, cards: &Cards<M::Access>, settings: &Settings) -> ! {
    let is_wanted = |card: &&CardOf<M>| settings.card.is_none_or(|slot| slot == card.slot());
    let mut supported =
        cards.iter().filter(is_wanted).filter_map(|card| Some((*card, driver_for::<M>(card.id)?)));
    let Some((card, start)) = supported.next() else {
        let place = if settings.card.is_some() { " where card= says" } else { "" };
        fail(format_args!("no supported card{place}: {cards}"))
    };
    for (other, _) in supported {
        print(format_args!("using {card}; card= can choose {other}"));
    }
    start(machine, card, settings)
}

fn start<M: Machine, const WINDOW: usize, D: Driver + 'static>(
    machine: &mut M,
    card: CardOf<M>,
    settings: &Settings,
    new: fn(Platform<M, WINDOW>, Config) -> Started<D>,
) -> ! {
    card.take_over(&mut machine.delay());
    let window = card.window().filter(|window| window.size >= WINDOW as u64);
    let Some(base) = window.and_then(|window| machine.map(window)) else {
        fail(format_args!("firmware gave card {card} no usable memory address"))
    };
    // SAFETY: a BAR is aligned to its size, the machine vouches for the mapping, and the window
    // goes to this one driver.
    let registers = unsafe { Mmio::new(base) };
    let started = new((registers, machine.dma(), machine.delay(), card), settings.driver);

    let mut settings = *settings;
    if let Ok((_, msi_is_safe)) = started
        && settings.mode != Mode::Poll
        && !machine.route_interrupt(&card, msi_is_safe)
    {
        print(format_args!("warning: card {card} has no usable interrupt, and is polled"));
        settings.mode = Mode::Poll;
    }
    machine.run_app(started.map(|(driver, _)| driver), &settings)
}
