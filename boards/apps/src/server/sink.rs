//! The sink for ttcp and iperf 2, and its report.

use smoltcp::socket::tcp::Socket;
use smoltcp::time::Instant;
use smoltcp::wire::IpEndpoint;

use super::Console;
use crate::ttcp::{Format, Tally};

/// Throws away what has been received, and says how many bytes that was.
pub(super) fn discard(socket: &mut Socket<'_>) -> usize {
    let received = socket.recv_queue();
    while socket.can_recv() && socket.recv(|bytes| (bytes.len(), ())).is_ok() {}
    received
}

pub(super) struct Sink {
    client: IpEndpoint,
    started: Instant,
    bytes: u64,
    has_reported: bool,
}

impl Sink {
    pub(super) const fn new(client: IpEndpoint, started: Instant) -> Self {
        Self { client, started, bytes: 0, has_reported: false }
    }

    /// Returns whether anything came.
    pub(super) fn serve(
        &mut self,
        now: Instant,
        socket: &mut Socket<'_>,
        console: Console<'_>,
    ) -> bool {
        let received = discard(socket);
        self.bytes += received as u64;
        if !socket.may_recv() && !core::mem::replace(&mut self.has_reported, true) {
            let micros = (now - self.started).total_micros();
            let report = Tally { bytes: self.bytes, calls: 0, micros }.summary(Format::default());
            let ending = if socket.is_open() { "" } else { ", cut short" };
            console(format_args!("ttcp-r: {report} (from {}{ending})", self.client));
            socket.close();
        }
        received > 0
    }
}
