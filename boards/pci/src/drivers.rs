//! The table of drivers: each one's ids, memory and constructor.

use barewire_apps::Settings;
use barewire_common::platform::PciId;
use barewire_common::{Driver, Error, SetupError};
use barewire_runtime::print;

use crate::refusal::Refusal;
use crate::start::{CardOf, Platform, Started, start};
use crate::{Machine, firmware};

/// Makes a driver and runs the app on it, and so returns only if the card cannot be used.
type Start<M> = fn(&mut M, CardOf<M>, &Settings, &mut Spares) -> Refusal;

/// Each driver's memory, once a card that failed has given it back.
#[derive(Default)]
pub(crate) struct Spares {
    rtl8139: Option<rtl8139cp::Memory>,
    older_rtl8139: Option<rtl8139cp::older::Memory>,
    rtl8169: Option<rtl8169::Memory>,
    tigon2: Option<tigon2::Memory>,
}

pub(crate) fn driver_for<M: Machine>(card: &CardOf<M>, settings: &Settings) -> Option<Start<M>> {
    macro_rules! by {
        ($new:ident) => {
            |machine, card, settings, spares| {
                start(machine, card, settings, |it| $new::<M>(it, settings, &mut spares.$new))
            }
        };
    }
    let descriptors = settings.descriptors && rtl8139cp::has_descriptors(card.id, card.revision());
    let drivers: [(&[PciId], Start<M>); _] = [
        (rtl8139cp::older::PCI_IDS, if descriptors { by!(rtl8139) } else { by!(older_rtl8139) }),
        (rtl8169::PCI_IDS, by!(rtl8169)),
        (tigon2::PCI_IDS, by!(tigon2)),
    ];
    drivers.into_iter().find(|(ids, _)| ids.contains(&card.id)).map(|(_, start)| start)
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
    settings: &Settings,
    spare: &mut Option<rtl8139cp::Memory>,
) -> Started<impl Driver + use<M>> {
    use rtl8139cp::{JumboStorage, Storage};

    static STANDARD: Storage = Storage::new();
    static JUMBO: JumboStorage = Storage::new();
    let take = || if settings.driver.mtu <= 1500 { STANDARD.take() } else { JUMBO.take() };
    let new = |memory| rtl8139cp::Nic::new(platform, memory, settings.driver);
    Ok((with_memory(spare, take, new)?, false))
}

/// The first of these cards have only 128 bytes of registers.
fn older_rtl8139<M: Machine>(
    platform: Platform<M, 128>,
    settings: &Settings,
    spare: &mut Option<rtl8139cp::older::Memory>,
) -> Started<impl Driver + use<M>> {
    use rtl8139cp::older::Storage;

    static STORAGE: Storage = Storage::new();
    let new = |memory| rtl8139cp::older::Nic::new(platform, memory, settings.driver);
    Ok((with_memory(spare, || STORAGE.take(), new)?, false))
}

fn rtl8169<M: Machine>(
    platform: Platform<M>,
    settings: &Settings,
    spare: &mut Option<rtl8169::Memory>,
) -> Started<impl Driver + use<M>> {
    use rtl8169::{Revision, Storage, buffer_size};

    static STANDARD: Storage = Storage::new();
    static JUMBO: Storage<256, 256, { 1024 * 1024 }, { buffer_size(9194) }> = Storage::new();
    let Settings { like, driver: config, .. } = *settings;
    let like = like.map(|like| Revision::ALL.iter().find(|known| like.is(known.name())));
    let like = like.map(|known| known.ok_or(Refusal::LikeNothing)).transpose()?;
    let take = || if config.mtu <= 1500 { STANDARD.take() } else { JUMBO.take() };
    let new = |memory| match like {
        Some(&like) => rtl8169::Nic::new_treating_unknown_as(platform, memory, config, like),
        None => rtl8169::Nic::new(platform, memory, config),
    };
    let driver = with_memory(spare, take, new).map_err(|error| match error {
        Error::UnknownChip(_) => Refusal::UnknownRealtek(error),
        _ => error.into(),
    })?;
    let msi_is_safe = driver.revision().is_safe_with_msi();
    Ok((driver, msi_is_safe))
}

fn tigon2<M: Machine>(
    platform: Platform<M, 4096>,
    settings: &Settings,
    spare: &mut Option<tigon2::Memory>,
) -> Started<impl Driver + use<M>> {
    use tigon2::{Firmware, Storage};

    static STORAGE: Storage<256, 512, { 1024 * 1024 }, 128> = Storage::new();
    let firmware = Firmware::require(firmware::built_in()).map_err(Refusal::Firmware)?;
    let new = |memory| tigon2::Nic::new(platform, memory, settings.driver, firmware);
    let driver = with_memory(spare, || STORAGE.take(), new);
    if driver.is_err() && firmware.is_placeholder() {
        print(format_args!("warning: {}", Firmware::PLACEHOLDER_WARNING));
    }
    Ok((driver?, false))
}
