//! ttcp's report.

use core::fmt;

use super::Options;

/// The unit of the rate. As in ttcp, each prefix is a power of 1024, for bits too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    unit: &'static str,
    bytes: u32,
}

impl Default for Format {
    fn default() -> Self {
        Self { unit: "KB", bytes: 1 << 10 }
    }
}

impl Format {
    pub(super) fn named(letter: &str) -> Option<Self> {
        let (unit, bytes) = match letter {
            "k" => ("Kbit", 1 << 7),
            "K" => ("KB", 1 << 10),
            "m" => ("Mbit", 1 << 17),
            "M" => ("MB", 1 << 20),
            "g" => ("Gbit", 1 << 27),
            "G" => ("GB", 1 << 30),
            _ => return None,
        };
        Some(Self { unit, bytes })
    }
}

/// What a transfer has moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The bytes of data.
    pub bytes: u64,
    /// The reads or writes that moved them.
    pub calls: u64,
    /// The time that they took.
    pub micros: u64,
}

impl Tally {
    /// Counts one read or write.
    pub const fn count(&mut self, bytes: usize) {
        self.bytes += bytes as u64;
        self.calls += 1;
    }

    /// The summary line, without the name before it.
    pub fn summary(self, format: Format) -> impl fmt::Display {
        Summary(self, format)
    }

    /// Prints the report, a line at a time.
    pub fn report(self, options: &Options, print: &mut dyn FnMut(fmt::Arguments<'_>)) {
        let (name, calls, micros) = (options.name(), self.calls, u128::from(self.micros));
        print(format_args!("{name}: {}", self.summary(options.format)));
        let each = Ratio(micros, u128::from(calls) * 1000);
        let rate = Ratio(u128::from(calls) * 1_000_000, micros);
        print(format_args!("{name}: {calls} I/O calls, msec/call = {each}, calls/sec = {rate}"));
    }
}

struct Summary(Tally, Format);

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Tally { bytes, micros, .. }, Format { unit, bytes: unit_bytes }) = *self;
        let seconds = Ratio(micros.into(), 1_000_000);
        let rate =
            Ratio(u128::from(bytes) * 1_000_000, u128::from(unit_bytes) * u128::from(micros));
        write!(f, "{bytes} bytes in {seconds} real seconds = {rate} {unit}/sec +++")
    }
}

/// A quotient with two decimals, or 0 for want of a divisor. Some boards have no floating point.
struct Ratio(u128, u128);

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths = (self.0 * 100 + self.1 / 2).checked_div(self.1).unwrap_or(0);
        write!(f, "{}.{:02}", hundredths / 100, hundredths % 100)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(bytes: u64, micros: u64, letter: &str) -> String {
        Tally { bytes, calls: 0, micros }.summary(Format::named(letter).unwrap()).to_string()
    }

    #[test]
    fn the_report_reads_like_ttcps() {
        let mut lines = Vec::new();
        let tally = Tally { bytes: 16 << 20, calls: 2048, micros: 1_496_000 };
        tally.report(&Options::default(), &mut |line| lines.push(line.to_string()));
        let expected = [
            "ttcp-r: 16777216 bytes in 1.50 real seconds = 10951.87 KB/sec +++",
            "ttcp-r: 2048 I/O calls, msec/call = 0.73, calls/sec = 1368.98",
        ];
        assert_eq!(lines, expected);
        assert_eq!(summary(0, 0, "K"), "0 bytes in 0.00 real seconds = 0.00 KB/sec +++");
        assert!(summary(1 << 50, 1 << 40, "K").ends_with("= 1000000.00 KB/sec +++"));
    }

    #[test]
    fn each_format_has_its_unit() {
        let rates = ["8388608.00 Kbit", "8192.00 Mbit", "1024.00 MB", "8.00 Gbit", "1.00 GB"];
        for (letter, rate) in ["k", "m", "M", "g", "G"].into_iter().zip(rates) {
            assert!(summary(1 << 30, 1_000_000, letter).ends_with(&format!("= {rate}/sec +++")));
        }
    }
}
