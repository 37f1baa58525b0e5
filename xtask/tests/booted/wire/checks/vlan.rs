//! 802.1Q tags, as raw frames: the host's kernel may have no VLAN devices.

use anyhow::Result;
use xtask::lab::{chargen, compare, noise};

use crate::frames::{Route, padded, tagged};
use crate::wire::lab::{Connection, Guest, Station};

/// Its two bytes differ, so that a swap shows.
pub(crate) const OURS: u16 = 0x123;
const PRIORITY_5: u16 = 5 << 13;

/// Sends a request under each stack of `foreign` tags and then under `own`, which alone is answered.
fn only_answers(station: &Station, own: &[u16], foreign: &[&[u16]]) -> Result<()> {
    let send = |frame: Vec<u8>, tags: &[u16]| {
        station.tap.send(&tags.iter().rfold(padded(&frame), |frame, &tci| tagged(&frame, tci)))
    };
    for route in station.routes() {
        for request in [Route::udp, Route::ping] {
            foreign.iter().try_for_each(|tags| send(request(route, b"foreign"), tags))?;
            send(request(route, b"own"), own)?;
            station.expect_echo(b"own")?;
        }
    }
    Ok(())
}

pub(crate) fn tagged_frames_miss_an_untagged_guest(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    let foreign: [&[u16]; 4] = [&[1], &[OURS | PRIORITY_5], &[4095], &[0, OURS]];
    guest.expect_rise("rx_foreign_vlan", 4 * foreign.len(), || {
        only_answers(&station, &[], &foreign)?;
        // Id 0 gives a priority and no VLAN.
        only_answers(&station, &[PRIORITY_5], &[])
    })
}

/// The station insists on the tag of every frame that it is sent.
pub(crate) fn a_guest_on_a_vlan_tags_and_strips(guest: &mut Guest) -> Result<()> {
    let station = Station::on_vlan(guest, Some(OURS))?;
    let foreign: [&[u16]; 5] = [&[], &[0], &[OURS + 1], &[OURS.swap_bytes()], &[OURS, OURS]];
    only_answers(&station, &[OURS | PRIORITY_5], &foreign)?;

    for route in station.routes() {
        // The tag takes nothing from the MTU.
        let payload = noise(1, guest.mtu + 14 - route.transport() - 8);
        station.send(&route.udp(&payload))?;
        station.expect_echo(&payload)?;

        // Each segment of a large send needs the tag.
        let mut source = Connection::begin(&station, route, (5000, 19), 1400)?;
        let mut received = Vec::new();
        while received.len() < 30_000 {
            source.acknowledge()?;
            received.extend(source.receive()?);
        }
        source.reset()?;
        compare(&received, &chargen(received.len()))?;
    }
    Ok(())
}
