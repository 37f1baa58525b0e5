//! One stream's figures, and the header of its datagrams.

use smoltcp::time::Instant;

/// Seconds, microseconds and a number of 64 bits. By default the number has 32.
pub(super) const LONG_HEADER_LEN: usize = 16;
const TIME_LEN: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) bytes: u64,
    /// The highest number that a datagram has had. They count from 1.
    pub(super) packets: u64,
    pub(super) lost: u64,
}

#[derive(Default)]
pub(super) struct Stream {
    /// The client's port, over UDP.
    pub(super) port: Option<u16>,
    pub(super) total: Counts,
    /// The part of `total` that `--omit` leaves out.
    pub(super) omitted: Counts,
    /// In 256ths of a microsecond, so that the smoothing loses nothing that matters.
    jitter: u64,
    /// The last datagram's delay, by two clocks that need not agree.
    transit: Option<i64>,
}

impl Stream {
    pub(super) fn new(port: Option<u16>) -> Self {
        Self { port, ..Self::default() }
    }

    pub(super) const fn counted_bytes(&self) -> u64 {
        self.total.bytes - self.omitted.bytes
    }

    pub(super) const fn jitter_micros(&self) -> u64 {
        (self.jitter + 128) >> 8
    }

    pub(super) const fn omit_all_so_far(&mut self) {
        (self.omitted, self.jitter) = (self.total, 0);
    }

    /// Counts loss as iperf3 does: by gaps, less what comes late. Jitter is that of RFC 3550.
    pub(super) fn receive(&mut self, now: Instant, datagram: &[u8], long_counters: bool) {
        let Some(header) = datagram.first_chunk::<LONG_HEADER_LEN>() else { return };
        let word = |index: usize| u32::from_be_bytes(header.as_chunks().0[index]);
        let number = match long_counters {
            true => u64::from(word(2)) << 32 | u64::from(word(3)),
            false => word(2).into(),
        };
        let total = &mut self.total;
        total.bytes += datagram.len() as u64;
        if number > total.packets {
            total.lost += number - total.packets - 1;
            total.packets = number;
        } else {
            total.lost = total.lost.saturating_sub(1);
        }

        let transit = now.total_micros() - (i64::from(word(0)) * 1_000_000 + i64::from(word(1)));
        let change = transit.abs_diff(self.transit.replace(transit).unwrap_or(transit));
        self.jitter = self.jitter - self.jitter / 16 + change * (256 / 16);
    }

    /// Writes the header of the next datagram.
    pub(super) fn stamp(&self, now: Instant, datagram: &mut [u8], long_counters: bool) {
        let micros = now.total_micros();
        let time = [micros / 1_000_000, micros % 1_000_000].map(|part| (part as u32).to_be_bytes());
        let number = (self.total.packets + 1).to_be_bytes();
        let number = if long_counters { &number[..] } else { &number[4..] };
        datagram[..TIME_LEN].copy_from_slice(time.as_flattened());
        datagram[TIME_LEN..][..number.len()].copy_from_slice(number);
    }
}
