//! The models' clock.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

/// An instant of virtual time, counted in nanoseconds from power-on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    /// Power-on.
    pub const ZERO: Self = Self(0);

    /// The instant `nanos` after power-on.
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since power-on.
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// Whole microseconds since power-on.
    pub const fn as_micros(self) -> u64 {
        self.0 / 1000
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(u64::try_from(span.as_nanos()).unwrap_or(u64::MAX)))
    }
}

/// The span between two instants, or zero if they are the wrong way round.
impl Sub for Time {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:09} s", self.0 / 1_000_000_000, self.0 % 1_000_000_000)
    }
}

/// The first of some deadlines.
// Every step of every model comes through here, and debug builds do not inline iterators.
#[inline(always)]
pub(crate) fn earliest<const N: usize>(deadlines: [Option<Time>; N]) -> Option<Time> {
    let (mut first, mut rest) = (None::<Time>, &deadlines[..]);
    while let [deadline, others @ ..] = rest {
        first = match (first, *deadline) {
            (Some(a), Some(b)) => Some(if b.0 < a.0 { b } else { a }),
            (None, only) | (only, None) => only,
        };
        rest = others;
    }
    first
}

/// Clears `deadline` and returns true if it has come.
pub(crate) fn expire(deadline: &mut Option<Time>, now: Time) -> bool {
    deadline.take_if(|due| *due <= now).is_some()
}
