//! A poll of smoltcp that ends, whatever arrives.

use smoltcp::iface::{Interface, PollIngressSingleResult, PollResult, SocketSet};

use crate::{Driver, Instant};

/// The frames that one round receives, and the turns that each socket gets to send.
const BUDGET: usize = 32;

/// One bounded round of `Interface::poll`, with one doorbell. Returns when the next is due if no
/// frame comes and no socket is used before then.
///
/// `Interface::poll` itself goes on for as long as frames keep coming, so under a flood it sends
/// nothing, runs no timer and never returns.
pub fn poll_within_budget(
    iface: &mut Interface,
    now: Instant,
    driver: &mut impl Driver,
    sockets: &mut SocketSet<'_>,
) -> Instant {
    let (time, device) = (now.into(), &mut driver.batch());
    iface.poll_maintenance(time);
    let received = (0..BUDGET)
        .take_while(|_| {
            iface.poll_ingress_single(time, device, sockets) != PollIngressSingleResult::None
        })
        .count();
    let sent = (0..BUDGET)
        .take_while(|_| iface.poll_egress(time, device, sockets) != PollResult::None)
        .count();
    // The caller may answer what came, which only another round would see.
    if received + sent != 0 {
        return now;
    }
    match iface.poll_at(time, sockets).map(Instant::from) {
        // Sockets that wait for room are due at once, in smoltcp's view. The card will tell.
        Some(due) if due <= now && !device.transmitter().queue.takes_frames() => Instant::NEVER,
        due => due.unwrap_or(Instant::NEVER),
    }
}
