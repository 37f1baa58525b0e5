//! What a driver that can tell says about its card's limits.

use crate::Instant;

/// What last held a card's traffic back, and what to change, in words fit to show.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Advice {
    /// The limit's name, in lower case with underscores, such as `bus`; or `nothing`.
    pub limit: &'static str,
    /// What shows it, as a sentence.
    pub finding: &'static str,
    /// When it was last seen, if ever.
    pub at: Option<Instant>,
    remedies: [Option<&'static str>; 8],
}

impl Advice {
    /// Advice with the first eight of `remedies`.
    pub fn new(
        limit: &'static str,
        finding: &'static str,
        at: Option<Instant>,
        mut remedies: impl Iterator<Item = &'static str>,
    ) -> Self {
        Self { limit, finding, at, remedies: core::array::from_fn(|_| remedies.next()) }
    }

    /// What to change, as sentences. The most promising comes first.
    pub fn remedies(&self) -> impl Iterator<Item = &'static str> {
        self.remedies.iter().map_while(|remedy| *remedy)
    }
}
