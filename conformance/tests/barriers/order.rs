//! Checks of the order of a driver's calls, where no model would come to harm without it.

use std::time::Duration;

use barewire_conformance::frames::outbound;
use barewire_conformance::{Chip, Size};
use barewire_models::host::Access::{self, *};

use crate::trial::Test;

/// Each with its card, and the source file that it is aimed at.
pub(crate) const ORDERS: [(&str, &str, Test); 8] = [
    ("rtl8139cp", "realtek/src/eeprom.rs", a_pause_starts_once_its_write_has_landed),
    ("rtl8168b", "rtl8169/src/stop.rs", a_pause_starts_once_its_write_has_landed),
    ("rtl8168h", "rtl8169/src/stop.rs", a_pause_starts_once_its_write_has_landed),
    ("rtl8139cp", "realtek/src/bus.rs", touchy_writes_are_not_followed_at_once),
    ("rtl8139cp", "rtl8139cp/src/setup.rs", touchy_writes_are_not_followed_at_once),
    ("rtl8139d", "rtl8139cp/src/older/setup.rs", touchy_writes_are_not_followed_at_once),
    ("rtl8139d", "rtl8139cp/src/older/transmit.rs", touchy_writes_are_not_followed_at_once),
    ("tigon2", "tigon2/src/events.rs", events_are_read_before_their_slots_go_back),
];

/// The register accesses and delays of a start, a batch and a stop.
fn short_life(chip: &Chip, frames: usize) -> Vec<Access> {
    let bench = chip.setup().size(Size::Smallest).coherent().bench();
    let mut trace = bench.trace(|| {
        let mut nic = bench.start().unwrap();
        nic.batch(false, &mut |batch| (0..frames).for_each(|n| _ = batch.send(&outbound(n, 60))));
        nic.stop().unwrap();
    });
    trace.retain(|it| matches!(it, RegisterRead(_) | RegisterWrite(..) | Config | Delay(_)));
    trace
}

/// A posted write would shorten the pause, and the models need less of it than silicon may.
fn a_pause_starts_once_its_write_has_landed(chip: &Chip) {
    for pair in short_life(chip, 0).windows(2) {
        assert!(!matches!(pair, [RegisterWrite(..), Delay(_)]), "{pair:x?}");
    }
}

/// Other drivers report trouble with these on Realtek silicon, but not what it is.
fn touchy_writes_are_not_followed_at_once(chip: &Chip) {
    const STATION_ADDRESS: [usize; 2] = [0x00, 0x04];
    const SLOT_STATUSES: [usize; 4] = [0x10, 0x14, 0x18, 0x1c];
    const RESET: Access = RegisterWrite(0x37, 0x10);
    const UNLOCK: Access = RegisterWrite(0x50, 0xc0);
    const LOCK: Access = RegisterWrite(0x50, 0x00);
    let has_slots = chip.claims.exceptions.register_slots.is_some();
    let mut unlocked = false;
    for pair in short_life(chip, 3).windows(2) {
        let locks = pair[0] == LOCK && std::mem::take(&mut unlocked);
        unlocked |= pair[0] == UNLOCK;
        if let &[RegisterWrite(at, _), next @ RegisterWrite(..)] = pair {
            let sends = has_slots && SLOT_STATUSES.contains(&at);
            assert!(
                !(STATION_ADDRESS.contains(&at) || sends || locks || next == RESET),
                "{pair:x?}"
            );
        }
    }
}

/// A model cannot hold back a load whose value the driver has used.
fn events_are_read_before_their_slots_go_back(chip: &Chip) {
    const EVENT_CONSUMER: usize = 0x628;
    let mut rig = chip.setup().size(Size::Smallest).rig();
    rig.advance(Duration::from_secs(60));
    let trace = rig.bench.trace(|| {
        rig.nic.service(rig.bench.instant());
    });
    let given = trace.iter().position(|it| matches!(it, RegisterWrite(EVENT_CONSUMER, _)));
    let mut since_last_load = trace[..given.unwrap()].rsplit(|it| *it == DescriptorLoad);
    assert!(since_last_load.next().unwrap().contains(&WriteBarrier), "no barrier between");
}
