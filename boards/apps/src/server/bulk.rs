//! Filler for the TCP senders of ttcp and iperf3.

use smoltcp::socket::tcp::Socket;

use crate::ttcp::fill;

/// Writes the whole of an empty send buffer, so that [`queue`] need not write again.
pub(super) fn prepare(socket: &mut Socket<'_>) {
    let _ = socket.send(|free| (0, fill(free)));
}

/// Queues up to `most` bytes of a prepared buffer, and says how many.
pub(super) fn queue(socket: &mut Socket<'_>, most: usize) -> usize {
    let mut queued = 0;
    while queued < most {
        let offer = |free: &mut [u8]| {
            let len = free.len().min(most - queued);
            (len, len)
        };
        let Ok(len @ 1..) = socket.send(offer) else { break };
        queued += len;
    }
    queued
}

/// The bytes that may be added to the queue, which is to stay within `limit`.
pub(super) fn room(socket: &Socket<'_>, limit: Option<usize>) -> usize {
    limit.unwrap_or(0).min(socket.send_capacity()).saturating_sub(socket.send_queue())
}
