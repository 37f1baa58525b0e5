//! The caller's time.

use core::ops::Add;
use core::time::Duration;

/// Microseconds since a moment of the caller's choosing, such as boot.
///
/// smoltcp has an `Instant` of its own, and `into()` converts either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Instant(u64);

impl Instant {
    /// The start of time. As a deadline it means "at once".
    pub const ZERO: Self = Self(0);

    /// The end of time. As a deadline it means "none".
    pub const NEVER: Self = Self(u64::MAX);

    /// The moment `micros` microseconds after the start.
    pub const fn from_micros(micros: u64) -> Self {
        Self(micros)
    }

    /// The moment `millis` milliseconds after the start.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1000))
    }

    /// The moment `secs` seconds after the start.
    pub const fn from_secs(secs: u64) -> Self {
        Self(secs.saturating_mul(1_000_000))
    }

    /// Microseconds since the start.
    pub const fn micros(self) -> u64 {
        self.0
    }

    /// Microseconds since `earlier`. If that is in fact later, the result is huge, so that a
    /// clock that jumps back makes work due rather than putting it off.
    pub const fn micros_since(self, earlier: Self) -> u64 {
        self.0.wrapping_sub(earlier.0)
    }

    /// The moment `micros` microseconds later.
    #[must_use]
    pub const fn plus_micros(self, micros: u64) -> Self {
        Self(self.0.saturating_add(micros))
    }
}

/// It goes no further than [`NEVER`](Instant::NEVER).
impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        self.plus_micros(span.as_micros().try_into().unwrap_or(u64::MAX))
    }
}
