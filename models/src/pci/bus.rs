//! How long DMA takes on a parallel PCI bus.

use std::time::Duration;

use crate::Time;

/// A PCI bus and the host bridge behind it.
///
/// A transfer is cut into bursts. Each burst costs some clocks to start, and then one clock per
/// bus word, stretched by the bridge's efficiency if it is a write. The card is the only master,
/// so its latency timer never ends a burst, and the host's own accesses take no bus time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Bus {
    word: u64,
    hertz: u64,
    longest_burst: u64,
    start_clocks: u32,
    read_latency_clocks: u32,
    cache_line: u64,
    write_efficiency: f64,
    invalidate_efficiency: f64,
}

impl Bus {
    /// The clock of "33 MHz" PCI: 30 ns.
    pub const MHZ_33: u64 = 33_333_333;
    /// The clock of "66 MHz" PCI: 15 ns.
    pub const MHZ_66: u64 = 66_666_667;

    /// A bus whose bridge has 32-byte cache lines, ends bursts at 512 bytes and takes writes at
    /// full speed. A burst takes 4 clocks to start, and a read waits 8 more for its first word.
    ///
    /// # Panics
    /// If `bits` is neither 32 nor 64, or `hertz` is zero.
    pub fn new(bits: u32, hertz: u64) -> Self {
        assert!(matches!(bits, 32 | 64), "a PCI bus has 32 or 64 bits, not {bits}");
        assert!(hertz > 0, "a bus's frequency must be above zero");
        Self {
            word: u64::from(bits / 8),
            hertz,
            longest_burst: 512,
            start_clocks: 4,
            read_latency_clocks: 8,
            cache_line: 32,
            write_efficiency: 1.0,
            invalidate_efficiency: 1.0,
        }
    }

    /// The bridge ends every burst at a multiple of this many bytes.
    ///
    /// # Panics
    /// If that is not a power of two.
    pub fn longest_burst(self, bytes: usize) -> Self {
        Self { longest_burst: power_of_two("burst", bytes), ..self }
    }

    /// The clocks that every burst spends on arbitration, its address and turning the bus round,
    /// and those that a read also waits for its first word.
    pub fn burst_start(self, clocks: u32, read_latency_clocks: u32) -> Self {
        Self { start_clocks: clocks, read_latency_clocks, ..self }
    }

    /// The host's cache line.
    ///
    /// # Panics
    /// If that is not a power of two.
    pub fn cache_line(self, bytes: usize) -> Self {
        Self { cache_line: power_of_two("cache line", bytes), ..self }
    }

    /// The share of a write burst's data clocks in which the bridge takes a word: for Memory
    /// Write, and for Memory Write and Invalidate.
    ///
    /// # Panics
    /// Unless both are above 0 and at most 1.
    pub fn write_efficiency(self, plain: f64, invalidate: f64) -> Self {
        for share in [plain, invalidate] {
            assert!(share > 0.0 && share <= 1.0, "an efficiency of {share} is not within (0, 1]");
        }
        Self { write_efficiency: plain, invalidate_efficiency: invalidate, ..self }
    }

    pub(crate) fn bits(&self) -> u32 {
        self.word as u32 * 8
    }

    pub(crate) fn hertz(&self) -> u64 {
        self.hertz
    }

    /// How long `master` holds the bus to read `length` bytes of host memory.
    #[doc(hidden)]
    pub fn read_time(&self, master: Master, address: u64, length: usize) -> Duration {
        // Without Memory Read Multiple the bridge fetches one line and disconnects.
        let boundary = if master.read_multiple { self.longest_burst } else { self.cache_line };
        let (bursts, words) = self.cut(master, address, length as u64, boundary, master.read_limit);
        self.time(bursts * f64::from(self.start_clocks + self.read_latency_clocks) + words)
    }

    /// How long `master` holds the bus to write `length` bytes of host memory.
    #[doc(hidden)]
    pub fn write_time(&self, master: Master, address: u64, length: usize) -> Duration {
        let clocks = |address, length, efficiency: f64| {
            let (bursts, words) =
                self.cut(master, address, length, self.longest_burst, master.write_limit);
            bursts * f64::from(self.start_clocks) + words / efficiency
        };
        let length = length as u64;
        let line = master.invalidate_line.map(|line| line as u64).filter(|&line| {
            line.is_power_of_two() && master.write_limit.is_none_or(|limit| limit as u64 >= line)
        });
        // Only whole lines may be invalidated: the odd ends go in plain bursts of their own.
        let (head, whole) = line.map_or((0, 0), |line| {
            let head = address.wrapping_neg() % line;
            (head, length.saturating_sub(head) / line * line)
        });
        if whole == 0 {
            return self.time(clocks(address, length, self.write_efficiency));
        }
        let covers_host_lines = line.is_some_and(|line| line >= self.cache_line);
        let efficiency =
            if covers_host_lines { self.invalidate_efficiency } else { self.write_efficiency };
        self.time(
            clocks(address, head, self.write_efficiency)
                + clocks(address.wrapping_add(head), whole, efficiency)
                + clocks(0, length - head - whole, self.write_efficiency),
        )
    }

    /// The bursts and the bus words of a transfer.
    fn cut(
        &self,
        master: Master,
        address: u64,
        length: u64,
        boundary: u64,
        limit: Option<usize>,
    ) -> (f64, f64) {
        let pieces = |size: u64| match length {
            0 => 0.0,
            _ => (address % size + length).div_ceil(size) as f64,
        };
        let burst = limit.map_or(boundary, |limit| boundary.min(limit.max(1) as u64));
        let word = if master.narrow { 4 } else { self.word };
        (pieces(burst), pieces(word.min(burst)))
    }

    fn time(&self, clocks: f64) -> Duration {
        Duration::from_nanos((clocks * 1e9 / self.hertz as f64).round() as u64)
    }
}

fn power_of_two(what: &str, bytes: usize) -> u64 {
    assert!(bytes.is_power_of_two(), "a {what} of {bytes} bytes is not a power of two");
    bytes as u64
}

/// How a card has been told to use the bus. The default has no limits and only plain commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Master {
    /// It ends read bursts at multiples of this many bytes.
    pub read_limit: Option<usize>,
    /// It ends write bursts at multiples of this many bytes.
    pub write_limit: Option<usize>,
    /// It uses Memory Read Multiple.
    pub read_multiple: bool,
    /// It uses Memory Write and Invalidate, and takes a cache line to be this many bytes.
    pub invalidate_line: Option<usize>,
    /// It drives 32 bits whatever the slot has.
    pub narrow: bool,
}

/// Gives one transfer at a time the bus, in the order of asking.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BusClock {
    pub(crate) free_at: Time,
    pub(crate) busy: Duration,
}

impl BusClock {
    /// Returns when the transfer ends.
    pub(crate) fn reserve(&mut self, ready: Time, span: Duration) -> Time {
        self.free_at = ready.max(self.free_at) + span;
        self.busy += span;
        self.free_at
    }
}
