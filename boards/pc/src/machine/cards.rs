//! Chooses a driver for the first card that has one, and runs the app on it.

use core::fmt;

use barewire_apps::{Mode, Settings};
use barewire_common::platform::{Coherent, Mmio, PciId};
use barewire_common::{Config, Driver, Error};
use barewire_runtime::{fail, print};

use super::Pc;
use super::clock::Clock;
use super::interrupts::Sleeper;
use super::pci::{self, Card};

type Platform<const WINDOW: usize = 256> = (Mmio<WINDOW>, Coherent, Clock, Card);
/// Makes a driver and runs the app on it.
type Start = fn(&mut Pc, Card, &Settings) -> !;

const DRIVERS: &[(&[PciId], Start)] = &[
    (rtl8139cp::older::PCI_IDS, |pc, card, settings| {
        match settings.descriptors && rtl8139cp::has_descriptors(card.id, card.revision()) {
            true => run_app(pc, card, settings, rtl8139),
            false => run_app(pc, card, settings, older_rtl8139),
        }
    }),
    (rtl8169::PCI_IDS, |pc, card, settings| run_app(pc, card, settings, rtl8169)),
    (tigon2::PCI_IDS, |pc, card, settings| run_app(pc, card, settings, tigon2)),
];

fn rtl8139(platform: Platform, config: Config) -> Result<impl Driver, Error> {
    use rtl8139cp::{Rtl8139, Storage, buffer_size};

    static STORAGE: Storage<64, 64, { 96 * 1024 }, { buffer_size(4096) }> = Storage::new();
    Ok(Rtl8139::new(platform, STORAGE.take()?, config)?)
}

/// The first of these cards have only 128 bytes of registers.
fn older_rtl8139(platform: Platform<128>, config: Config) -> Result<impl Driver, Error> {
    use rtl8139cp::older::{Rtl8139, Storage};

    static STORAGE: Storage = Storage::new();
    Ok(Rtl8139::new(platform, STORAGE.take()?, config)?)
}

fn rtl8169(platform: Platform, config: Config) -> Result<impl Driver, Error> {
    use rtl8169::{Rtl8169, Storage, buffer_size};

    static STANDARD: Storage = Storage::new();
    static JUMBO: Storage<256, 256, { 1024 * 1024 }, { buffer_size(9194) }> = Storage::new();
    let memory = if config.mtu <= 1500 { STANDARD.take() } else { JUMBO.take() };
    Ok(Rtl8169::new(platform, memory?, config)?)
}

fn tigon2(platform: Platform<4096>, config: Config) -> Result<impl Driver, Error> {
    use tigon2::{Firmware, Storage, Tigon2};

    static STORAGE: Storage<256, 512, { 1024 * 1024 }, 128> = Storage::new();
    let firmware = Firmware::require(super::boot::built_in_firmware())
        .unwrap_or_else(|error| fail(format_args!("{error}; build the image with --firmware")));
    Tigon2::new(platform, STORAGE.take()?, config, firmware).map_err(|failure| {
        if firmware.is_placeholder() {
            print(format_args!("warning: {}", Firmware::PLACEHOLDER_WARNING));
        }
        failure.error
    })
}

pub(super) fn run_first(clock: Clock, settings: &Settings) -> ! {
    let mut cards = pci::network_cards();
    let supported = cards.iter().enumerate().find_map(|(index, card)| {
        let (_, start) = DRIVERS.iter().find(|(ids, _)| ids.contains(&card.id))?;
        Some((index, start))
    });
    let Some((index, start)) = supported else { fail(Unsupported(&cards)) };
    let card = cards.swap_remove(index);

    let mut sleeper = Sleeper::new();
    if !sleeper.wake_on(card.interrupt_line()) && settings.mode != Mode::Poll {
        fail(format_args!("firmware gave card {card} no interrupt line: use mode=poll"));
    }
    start(&mut Pc { clock, sleeper }, card, settings)
}

fn platform<const WINDOW: usize>(pc: &Pc, mut card: Card) -> Platform<WINDOW> {
    // SAFETY: the window goes, with the card itself, to one driver.
    let Some(registers) = (unsafe { card.registers() }) else {
        fail(format_args!("firmware gave card {card} no usable memory address"))
    };
    // SAFETY: the image's addresses map to themselves, and a PC's DMA is coherent.
    let dma = unsafe { Coherent::identity() };
    (registers, dma, pc.clock, card)
}

fn run_app<const WINDOW: usize, D: Driver>(
    pc: &mut Pc,
    card: Card,
    settings: &Settings,
    start: fn(Platform<WINDOW>, Config) -> Result<D, Error>,
) -> ! {
    let driver = start(platform(pc, card), settings.driver);
    #[cfg(feature = "embassy")]
    barewire_embassy::run_app(pc, driver, settings);
    #[cfg(not(feature = "embassy"))]
    barewire_runtime::run_app(pc, driver, settings)
}

struct Unsupported<'a>(&'a [Card]);

impl fmt::Display for Unsupported<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, others)) = self.0.split_first() else {
            return f.write_str("no supported card: the PCI bus has no network card at all");
        };
        write!(f, "no supported card: the network cards are {first}")?;
        others.iter().try_for_each(|card| write!(f, ", {card}"))
    }
}
