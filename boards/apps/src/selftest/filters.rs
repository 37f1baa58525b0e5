//! Which destinations come through.

use barewire_common::ethernet::MIN_FRAME_LEN;
use barewire_common::{Filter, MacAddress};

use super::card::How;
use super::report::{Finding, Outcome, finding};
use super::rig::{Rig, compare};

const BROADCAST: MacAddress = MacAddress([0xff; 6]);
/// No two of them share a bit of a Realtek's hash.
const GROUPS: [MacAddress; 4] = [
    MacAddress([0x01, 0x00, 0x5e, 0x00, 0x00, 0x01]),
    MacAddress([0x33, 0x33, 0x00, 0x00, 0x00, 0x01]),
    MacAddress([0x01, 0x00, 0x5e, 0x7f, 0xff, 0xfa]),
    MacAddress([0x33, 0x33, 0xff, 0x12, 0x34, 0x56]),
];

pub(super) fn unicast(rig: &mut Rig<'_>) -> Outcome {
    let own = rig.own;
    // Each differs from the card's address in one bit.
    let strangers = [0, 1, 2, 3, 4, 5].map(|octet| {
        let mut stranger = own;
        stranger.0[octet] ^= 0x40;
        stranger
    });
    for stranger in strangers {
        check(rig, stranger, false)?;
    }
    check(rig, BROADCAST, true)?;

    let other = if strangers[5].suits_a_station() { strangers[5] } else { strangers[4] };
    rig.card.set_mac_address(other)?;
    check(rig, other, true)?;
    check(rig, own, false)?;

    let mut filter = Filter::new();
    filter.set_promiscuous(true);
    rig.card.set_filter(filter)?;
    check(rig, own, true).map_err(|finding| finding.of("promiscuous"))?;
    Ok(finding!(Pass, "strangers, broadcast, a new address, promiscuous"))
}

pub(super) fn groups(rig: &mut Rig<'_>) -> Outcome {
    for group in GROUPS {
        check(rig, group, true)?;
    }
    if rig.inspection.is_some_and(|chip| !chip.filters_groups) {
        return Ok(finding!(Absent, "this chip has to take every group, and does"));
    }
    for listed in GROUPS {
        let mut filter = Filter::new();
        filter.set_all_multicast(false);
        filter.join(listed)?;
        rig.card.set_filter(filter)?;
        for group in GROUPS {
            check(rig, group, group == listed)?;
        }
    }
    Ok(finding!(Pass, "all multicast, and each of {} groups alone", GROUPS.len()))
}

/// A broadcast follows the frame, so that its absence shows without a wait.
#[inline(never)]
fn check(rig: &mut Rig<'_>, destination: MacAddress, is_wanted: bool) -> Result<(), Finding> {
    const MARKER_LEN: usize = MIN_FRAME_LEN + 4;
    rig.prepare(destination, MIN_FRAME_LEN, 0);
    rig.send(MIN_FRAME_LEN, How::Plain)?;
    rig.prepare(BROADCAST, MARKER_LEN, 0);
    rig.send(MARKER_LEN, How::Plain)?;

    let mut came = false;
    let first = rig.next(&mut |frame, marker| {
        came = frame.len() == MIN_FRAME_LEN && frame.starts_with(&destination.0);
        if came { Ok(()) } else { compare(frame, &marker[..MARKER_LEN]) }
    });
    let marker = if came { rig.expect(MARKER_LEN) } else { first };
    marker.map_err(|finding| finding.of("a broadcast"))?;
    match (came, is_wanted) {
        (true, false) => Err(finding!(Fail, "a frame for {destination} came through")),
        (false, true) => Err(finding!(Fail, "a frame for {destination} was dropped")),
        _ => Ok(()),
    }
}
