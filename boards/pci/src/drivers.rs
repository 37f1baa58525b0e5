//! The table of drivers: chooses a card that has one, and runs the app on it.

use barewire_apps::{App, Mode, Settings};
use barewire_common::internal::Function;
use barewire_common::platform::{Mmio, PciId};
use barewire_common::{Driver, Error, SetupError};
use barewire_runtime::{fail, print};

use crate::refusal::Refusal;
use crate::{Card, Cards, Machine, firmware};

type CardOf<M> = Card<<M as Machine>::Access>;
type Platform<M, const WINDOW: usize = 256> =
    (Mmio<WINDOW>, <M as Machine>::Dma, <M as Machine>::Delay, CardOf<M>);
/// Makes a driver and runs the app on it, and so returns only if the card cannot be used.
type Start<M> = fn(&mut M, CardOf<M>, &mut Attempt<'_>) -> Refusal;
/// A driver, and whether its chip is safe with MSI.
type Started<D> = Result<(D, bool), Refusal>;

/// The settings, and each driver's memory once a card that failed has given it back.
struct Attempt<'a> {
    settings: &'a Settings,
    rtl8139: Option<rtl8139cp::Memory>,
    older_rtl8139: Option<rtl8139cp::older::Memory>,
    rtl8169: Option<rtl8169::Memory>,
    tigon2: Option<tigon2::Memory>,
}

fn driver_for<M: Machine>(id: PciId) -> Option<Start<M>> {
    let drivers: [(&[PciId], Start<M>); _] = [
        (rtl8139cp::older::PCI_IDS, |machine, card, attempt| {
            let has_descriptors = rtl8139cp::has_descriptors(card.id, card.revision());
            match attempt.settings.descriptors && has_descriptors {
                true => start(machine, card, attempt, rtl8139::<M>),
                false => start(machine, card, attempt, older_rtl8139::<M>),
            }
        }),
        (rtl8169::PCI_IDS, |machine, card, attempt| start(machine, card, attempt, rtl8169::<M>)),
        (tigon2::PCI_IDS, |machine, card, attempt| start(machine, card, attempt, tigon2::<M>)),
    ];
    drivers.into_iter().find(|(ids, _)| ids.contains(&id)).map(|(_, start)| start)
}

/// Calls `new` with the `spare` memory, or else with what `take` gives. A failure leaves it spare.
fn with_memory<Memory, D>(
    spare: &mut Option<Memory>,
    take: impl FnOnce() -> Result<Memory, Error>,
    new: impl FnOnce(Memory) -> Result<D, SetupError<Memory>>,
) -> Result<D, Error> {
    new(spare.take().map_or_else(take, Ok)?).map_err(|failure| {
        *spare = failure.memory;
        failure.error
    })
}

fn rtl8139<M: Machine>(
    platform: Platform<M>,
    attempt: &mut Attempt<'_>,
) -> Started<impl Driver + use<M>> {
    use rtl8139cp::{Storage, buffer_size};

    static STORAGE: Storage<64, 64, { 96 * 1024 }, { buffer_size(4096) }> = Storage::new();
    let new = |memory| rtl8139cp::Nic::new(platform, memory, attempt.settings.driver);
    Ok((with_memory(&mut attempt.rtl8139, || STORAGE.take(), new)?, false))
}

/// The first of these cards have only 128 bytes of registers.
fn older_rtl8139<M: Machine>(
    platform: Platform<M, 128>,
    attempt: &mut Attempt<'_>,
) -> Started<impl Driver + use<M>> {
    use rtl8139cp::older::Storage;

    static STORAGE: Storage = Storage::new();
    let new = |memory| rtl8139cp::older::Nic::new(platform, memory, attempt.settings.driver);
    Ok((with_memory(&mut attempt.older_rtl8139, || STORAGE.take(), new)?, false))
}

fn rtl8169<M: Machine>(
    platform: Platform<M>,
    attempt: &mut Attempt<'_>,
) -> Started<impl Driver + use<M>> {
    use rtl8169::{Revision, Storage, buffer_size};

    static STANDARD: Storage = Storage::new();
    static JUMBO: Storage<256, 256, { 1024 * 1024 }, { buffer_size(9194) }> = Storage::new();
    let Settings { like, driver: config, .. } = *attempt.settings;
    let like = like.map(|like| Revision::ALL.iter().find(|known| like.is(known.name())));
    let like = like.map(|known| known.ok_or(Refusal::LikeNothing)).transpose()?;
    let take = || if config.mtu <= 1500 { STANDARD.take() } else { JUMBO.take() };
    let new = |memory| match like {
        Some(&like) => rtl8169::Nic::new_treating_unknown_as(platform, memory, config, like),
        None => rtl8169::Nic::new(platform, memory, config),
    };
    let driver = with_memory(&mut attempt.rtl8169, take, new).map_err(|error| match error {
        Error::UnknownChip(_) => Refusal::UnknownRealtek(error),
        _ => error.into(),
    })?;
    let msi_is_safe = driver.revision().is_safe_with_msi();
    Ok((driver, msi_is_safe))
}

fn tigon2<M: Machine>(
    platform: Platform<M, 4096>,
    attempt: &mut Attempt<'_>,
) -> Started<impl Driver + use<M>> {
    use tigon2::{Firmware, Storage};

    static STORAGE: Storage<256, 512, { 1024 * 1024 }, 128> = Storage::new();
    let firmware = Firmware::require(firmware::built_in()).map_err(Refusal::Firmware)?;
    let new = |memory| tigon2::Nic::new(platform, memory, attempt.settings.driver, firmware);
    let driver = with_memory(&mut attempt.tigon2, || STORAGE.take(), new);
    if driver.is_err() && firmware.is_placeholder() {
        print(format_args!("warning: {}", Firmware::PLACEHOLDER_WARNING));
    }
    Ok((driver?, false))
}

/// Runs the app on the card that `settings` name, or the first that starts, and ends the run.
pub fn run<M: Machine>(machine: &mut M, cards: &Cards<M::Access>, settings: &Settings) -> ! {
    let is_wanted = |card: &&CardOf<M>| settings.card.is_none_or(|slot| slot == card.slot());
    let mut supported =
        cards.iter().filter(is_wanted).filter_map(|card| Some((*card, driver_for::<M>(card.id)?)));
    let mut attempt =
        Attempt { settings, rtl8139: None, older_rtl8139: None, rtl8169: None, tigon2: None };
    while let Some((card, start)) = supported.next() {
        for (other, _) in supported.clone() {
            print(format_args!("trying {card}; card= can choose {other}"));
        }
        let refusal = start(machine, card, &mut attempt);
        Function::new(card).disable_dma();
        if supported.clone().next().is_none() {
            fail(refusal);
        }
        print(format_args!("warning: cannot use {card}: {refusal}"));
    }
    let place = if settings.card.is_some() { " where card= says" } else { "" };
    fail(format_args!("no supported card{place}: {cards}"))
}

fn start<M: Machine, const WINDOW: usize, D: Driver + 'static>(
    machine: &mut M,
    card: CardOf<M>,
    attempt: &mut Attempt<'_>,
    new: fn(Platform<M, WINDOW>, &mut Attempt<'_>) -> Started<D>,
) -> Refusal {
    let mut settings = *attempt.settings;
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
    let (driver, msi_is_safe) =
        match new((registers, machine.dma(), machine.delay(), card), attempt) {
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
