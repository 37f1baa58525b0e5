//! The two 32-byte FIFOs, and the bus that has to serve them in time.
//!
//! A frame's passage is worked out in one go, in nanoseconds from its first byte. The two
//! directions do not compete for the bus, since a half-duplex wire never has both at once.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::Sonic;
use super::map::{DCR, dcr};

const DEPTH: u64 = 32;
const RECEIVE_THRESHOLDS: [u64; 4] = [4, 8, 16, 24];
const TRANSMIT_THRESHOLDS: [u64; 4] = [8, 16, 24, 28];
/// A byte at 10 Mb/s.
pub(super) const BYTE_NANOS: u64 = 800;
/// Taking the bus and giving it back.
const TENURE_CLOCKS: u64 = 2;
const TRANSFER_CLOCKS: u64 = 3;

/// The bus that the chip shares with the CPU. The figures are plausible; none was measured.
///
/// Each tenure begins after a latency and costs 2 clocks, and then 3 clocks and DCR's wait states
/// for each word. By default the clock is 25 MHz and the latency 0.2 to 1.2 µs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Bus {
    clock: u64,
    latency: (u64, u64),
    stall: u64,
    stall_one_in: u32,
}

impl Default for Bus {
    fn default() -> Self {
        Self { clock: 40, latency: (200, 1200), stall: 0, stall_one_in: 0 }
    }
}

/// Beyond a second every frame is lost anyway.
fn nanos(span: Duration) -> u64 {
    span.min(Duration::from_secs(1)).as_nanos() as u64
}

impl Bus {
    /// The length of a clock.
    pub fn clock(self, period: Duration) -> Self {
        Self { clock: nanos(period), ..self }
    }

    /// The wait for each tenure, drawn evenly from this range.
    ///
    /// # Panics
    /// If the range is empty.
    pub fn latency(self, range: RangeInclusive<Duration>) -> Self {
        assert!(!range.is_empty(), "the latency range {range:?} is empty");
        Self { latency: (nanos(*range.start()), nanos(*range.end())), ..self }
    }

    /// One tenure in `one_in`, by chance, waits up to `longest` more: another master has the bus.
    /// Zero is never.
    pub fn stalls(self, one_in: u32, longest: Duration) -> Self {
        Self { stall_one_in: one_in, stall: nanos(longest), ..self }
    }
}

impl Sonic {
    /// Counts a tenure, and returns the time from the request to its first transfer.
    fn take_bus(&mut self) -> u64 {
        let Bus { clock, latency, stall, stall_one_in } = self.bus;
        let stalled = stall_one_in != 0 && self.chance.u32(..stall_one_in) == 0;
        let stall = if stalled { self.chance.u64(..=stall) } else { 0 };
        self.activity.tenures += 1;
        self.activity.bus_time += Duration::from_nanos(TENURE_CLOCKS * clock);
        self.chance.u64(latency.0..=latency.1) + stall + TENURE_CLOCKS * clock
    }

    /// Counts transfers, and returns their time.
    fn transfer(&mut self, words: u64) -> u64 {
        let waits = self.registers.two_bits(DCR, dcr::WC_SHIFT) as u64;
        let time = words * (TRANSFER_CLOCKS + waits) * self.bus.clock;
        self.activity.transfers += words;
        self.activity.bus_time += Duration::from_nanos(time);
        time
    }

    /// A tenure for so many descriptor fields: the time from its request to its end.
    pub(super) fn tenure(&mut self, fields: usize) -> Duration {
        Duration::from_nanos(self.take_bus() + self.transfer(fields as u64))
    }

    /// The most that one tenure moves.
    fn burst(&self, threshold: u64) -> u64 {
        if self.registers.any(DCR, dcr::BMS) { threshold } else { u64::MAX }
    }

    /// Passes a frame to memory. The chip has other work on the bus until `busy` into it. Returns
    /// how long after its last byte it is all stored, or `None` for an overrun.
    pub(super) fn drain_fifo(&mut self, length: usize, busy: Duration) -> Option<Duration> {
        let (length, word) = (length as u64, self.slot() as u64);
        let threshold = RECEIVE_THRESHOLDS[self.registers.two_bits(DCR, dcr::RFT_SHIFT)];
        let arrived = |time: u64| (time / BYTE_NANOS).min(length);
        let (mut time, mut stored) = (nanos(busy), 0);
        while stored < length {
            time = time.max((stored + threshold).min(length) * BYTE_NANOS) + self.take_bus();
            let end = stored.saturating_add(self.burst(threshold)).min(length);
            while stored < end && arrived(time) >= (stored + word).min(length) {
                if arrived(time) - stored > DEPTH {
                    return None;
                }
                time += self.transfer(1);
                stored += word;
            }
        }
        Some(Duration::from_nanos(time.saturating_sub(length * BYTE_NANOS)))
    }

    /// Fills the FIFO before a frame starts, and returns the time for that.
    pub(super) fn prime_fifo(&mut self, length: usize) -> Duration {
        self.tenure(length.min(DEPTH as usize).div_ceil(self.slot()))
    }

    /// Passes the rest of a frame to the wire. Returns how many bytes had left at an underrun.
    pub(super) fn feed_fifo(&mut self, length: usize) -> Result<(), usize> {
        let (length, word) = (length as u64, self.slot() as u64);
        let threshold = TRANSMIT_THRESHOLDS[self.registers.two_bits(DCR, dcr::TFT_SHIFT)];
        let (mut time, mut fetched) = (0, DEPTH);
        while fetched < length {
            time = time.max((fetched - threshold) * BYTE_NANOS) + self.take_bus();
            let end = fetched.saturating_add(self.burst(threshold)).min(length);
            while fetched < end && fetched + word <= time / BYTE_NANOS + DEPTH {
                time += self.transfer(1);
                if time > fetched * BYTE_NANOS {
                    return Err(fetched as usize);
                }
                fetched += word;
            }
        }
        Ok(())
    }
}
