//! The steps that need no loopback.

use barewire_common::{Counter, Counters, Inspection};

use super::card::How;
use super::frames;
use super::report::{Finding, Outcome, finding};
use super::rig::{LINK_PATIENCE_US, PATIENCE_US, Rig};

pub(super) fn identity(rig: &mut Rig<'_>) -> Outcome {
    let id = rig.inspection.insert(rig.card.inspection()?).id;
    Ok(finding!(Pass, "{}, id {id:#x}", rig.card.chip()))
}

fn inspection(rig: &Rig<'_>) -> Result<Inspection, Finding> {
    rig.inspection.ok_or_else(|| finding!(Untested, "the chip was not identified"))
}

pub(super) fn registers(rig: &mut Rig<'_>) -> Outcome {
    Ok(match inspection(rig)?.bad_register {
        Some(register) => finding!(Fail, "{register}"),
        None => finding!(Pass, "a one and a zero in each bit of two registers"),
    })
}

pub(super) fn eeprom(rig: &mut Rig<'_>) -> Outcome {
    let stored = inspection(rig)?.eeprom;
    let address =
        stored.ok_or_else(|| finding!(Absent, "the driver reads none on this chip"))??;
    if rig.settings.driver.mac_address.is_none() && address != rig.own {
        return Err(finding!(Fail, "it holds {address} now, and {} before", rig.own));
    }
    Ok(finding!(Pass, "it holds {}", address.for_station()?))
}

/// Sends the one frame of the test that reaches the cable.
pub(super) fn link(rig: &mut Rig<'_>) -> Outcome {
    rig.card.restart()?;
    let mut link = Ok(None);
    rig.until(LINK_PATIENCE_US, &mut |card| {
        link = card.link();
        link != Ok(None)
    })?;
    let seconds = LINK_PATIENCE_US / 1_000_000;
    let link = link?.ok_or_else(|| finding!(Fail, "none after {seconds} s: is a cable in?"))?;

    let before = rig.card.counters();
    rig.card.send(&frames::probe(rig.own), How::Plain, 1)?;
    if !rig.until(PATIENCE_US, &mut |card| card.is_idle())? {
        return Err(finding!(Fail, "{link}, but a frame does not leave"));
    }
    if let Some(cause) = send_error(&before, &rig.card.counters()) {
        return Err(finding!(Fail, "a frame for the cable counted as {}", cause.name()));
    }
    Ok(match inspection(rig)?.senses_link {
        true => finding!(Pass, "{link}"),
        false => finding!(Absent, "the chip cannot sense it; a frame left without error"),
    })
}

fn send_error(before: &Counters, after: &Counters) -> Option<Counter> {
    use Counter::{TxCarrierLost, TxCollision, TxError, TxUnderrun};
    let causes = [TxCarrierLost, TxCollision, TxUnderrun, TxError];
    causes.into_iter().find(|&cause| after[cause] != before[cause])
}
