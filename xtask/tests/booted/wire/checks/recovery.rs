//! Reception resumes by itself after the card has run out of room.

use anyhow::Result;
use serde_json::json;
use xtask::PrivateNetwork;
use xtask::lab::{noise, wait_until};

use super::tcp::echo_is_alive;
use crate::wire::lab::{Guest, Station};

/// How many times over a burst would fill the ring.
const RINGS: usize = 8;
/// Some faults show only once the rings have been emptied at another place.
const ROUNDS: usize = 3;

/// Queues pings of `len` bytes while the machine stands still, so that they all come at once.
/// Returns how many.
fn burst(guest: &mut Guest, len: usize) -> Result<usize> {
    let frames = RINGS * guest.target.ring;
    // The host must drop none of them itself.
    guest.network.ip(&format!("link set {} txqueuelen {}", PrivateNetwork::TAP, 2 * frames))?;
    let station = Station::new(guest)?;
    let ping = station.ipv4.ping(&noise(len, len - 28));
    guest.machine.qmp("stop", json!({}))?;
    (0..frames).try_for_each(|_| station.send(&ping))?;
    guest.machine.qmp("cont", json!({}))?;
    Ok(frames)
}

pub(crate) fn reception_resumes_after_an_exhausted_ring(guest: &mut Guest) -> Result<()> {
    for _ in 0..ROUNDS {
        wait_until("a burst that the guest cannot keep up with", || {
            let before = guest.count(&["rx_frames"])?;
            let sent = burst(guest, guest.mtu)?;
            Ok(guest.count(&["rx_frames"])? - before < sent)
        })?;
        echo_is_alive(guest)?;
    }
    Ok(())
}

pub(crate) fn reception_resumes_after_a_flood_of_oversize_frames(guest: &mut Guest) -> Result<()> {
    let (network, mtu) = (guest.network, guest.mtu);
    let set_mtu = |mtu| network.ip(&format!("link set {} mtu {mtu}", PrivateNetwork::TAP));
    for _ in 0..ROUNDS {
        let before = guest.count(&["rx_oversize"])?;
        set_mtu(2 * mtu)?;
        burst(guest, 2 * mtu)?;
        set_mtu(mtu)?;
        echo_is_alive(guest)?;
        wait_until("the flood to be counted", || Ok(guest.count(&["rx_oversize"])? > before))?;
    }
    Ok(())
}
