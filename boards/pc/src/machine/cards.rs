//! Chooses a driver for the first card that has one, and runs the app on it.

use core::fmt;

use barewire_apps::{FULL_MEMORY, Mode, Settings};
use barewire_common::platform::{Coherent, Mmio, PciId};
use barewire_common::{Config, Driver, Error};
use static_cell::ConstStaticCell;

use super::clock::Clock;
use super::interrupts::Sleeper;
use super::pci::{self, Card};
use super::{Pc, fail};

type Platform = (Mmio<256>, Coherent, Clock, Card);
/// Makes a driver and runs the app on it.
type Start = fn(&mut Pc, Platform, &Settings);

const DRIVERS: &[(&[PciId], Start)] = &[
    (rtl8139cp::PCI_IDS, |pc, platform, settings| {
        run_app(pc, rtl8139(platform, settings.driver), settings);
    }),
    (rtl8169::PCI_IDS, |pc, platform, settings| {
        run_app(pc, rtl8169(platform, settings.driver), settings);
    }),
];

fn rtl8139(platform: Platform, config: Config) -> Result<impl Driver, Error> {
    use rtl8139cp::{Rtl8139, Storage, buffer_size};

    static STORAGE: Storage<64, 64, { 96 * 1024 }, { buffer_size(4096) }> = Storage::new();
    Ok(Rtl8139::new(platform, STORAGE.take()?, config)?)
}

fn rtl8169(platform: Platform, config: Config) -> Result<impl Driver, Error> {
    use rtl8169::{Rtl8169, Storage, buffer_size};

    static STANDARD: Storage = Storage::new();
    static JUMBO: Storage<256, 256, { 1024 * 1024 }, { buffer_size(9194) }> = Storage::new();
    let memory = if config.mtu <= 1500 { STANDARD.take() } else { JUMBO.take() };
    Ok(Rtl8169::new(platform, memory?, config)?)
}

/// Returns only if the app ends with success.
pub(super) fn run_first(clock: Clock, settings: &Settings) {
    let mut cards = pci::network_cards();
    let supported = cards.iter().enumerate().find_map(|(index, card)| {
        let (_, start) = DRIVERS.iter().find(|(ids, _)| ids.contains(&card.id))?;
        Some((index, start))
    });
    let Some((index, start)) = supported else { fail(Unsupported(&cards)) };
    let mut card = cards.swap_remove(index);

    let mut sleeper = Sleeper::new();
    if !sleeper.wake_on(card.interrupt_line()) && settings.mode == Mode::Irq {
        fail(format_args!("firmware gave card {card} no interrupt line: use mode=poll"));
    }
    // SAFETY: the window goes to the one driver that is started below.
    let Some(registers) = (unsafe { card.registers() }) else {
        fail(format_args!("firmware gave card {card} no usable memory address"))
    };
    // SAFETY: the image's addresses map to themselves, and a PC's DMA is coherent.
    let dma = unsafe { Coherent::identity() };
    start(&mut Pc { clock, sleeper }, (registers, dma, clock, card), settings);
}

fn run_app(pc: &mut Pc, driver: Result<impl Driver, Error>, settings: &Settings) {
    static SOCKET_MEMORY: ConstStaticCell<[u8; FULL_MEMORY]> = ConstStaticCell::new([0; _]);

    let mut driver = driver.unwrap_or_else(|error| fail(error));
    if let Err(error) = barewire_apps::run(pc, &mut driver, settings, SOCKET_MEMORY.take()) {
        // The machine halts, and must not leave the card writing to memory.
        drop(driver);
        fail(error);
    }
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
