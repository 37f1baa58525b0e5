//! The sink for ttcp and iperf 2, and its report.

use core::fmt;

use smoltcp::socket::tcp::Socket;
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::IpEndpoint;

use super::Console;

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
            let report = Report { bytes: self.bytes, elapsed: now - self.started };
            let ending = if socket.is_open() { "" } else { ", cut short" };
            console(format_args!("{report} (from {}{ending})", self.client));
            socket.close();
        }
        received > 0
    }
}

/// ttcp's summary line. Its KB is 1024 bytes.
struct Report {
    bytes: u64,
    elapsed: Duration,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = u128::from(self.elapsed.total_micros());
        let seconds = Hundredths((micros + 5000) / 10_000);
        let rate = Hundredths(u128::from(self.bytes) * 100_000_000 / (1024 * micros.max(1)));
        write!(f, "ttcp-r: {} bytes in {seconds} real seconds = {rate} KB/sec +++", self.bytes)
    }
}

struct Hundredths(u128);

impl fmt::Display for Hundredths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.0 / 100, self.0 % 100)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_report_reads_like_ttcps() {
        let report = |bytes, micros| Report { bytes, elapsed: Duration::from_micros(micros) };
        assert_eq!(
            report(16 << 20, 1_496_000).to_string(),
            "ttcp-r: 16777216 bytes in 1.50 real seconds = 10951.87 KB/sec +++"
        );
        assert_eq!(
            report(0, 0).to_string(),
            "ttcp-r: 0 bytes in 0.00 real seconds = 0.00 KB/sec +++"
        );
        assert!(report(1 << 50, 1 << 40).to_string().ends_with("= 1000000.00 KB/sec +++"));
    }
}
