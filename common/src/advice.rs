//! What a driver that can tell says about its card's limits.

use crate::Instant;

/// What last held a card's traffic back, and what to change, in words fit to show. They are the
/// driver's own, and hold no quotation mark or backslash.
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
    /// What anyone who judges the card by this run should know, as a sentence.
    pub warning: Option<&'static str>,
    remedies: [Option<&'static str>; 8],
}

impl Advice {
    /// What to change, as sentences. The most promising comes first.
    pub fn remedies(&self) -> impl Iterator<Item = &'static str> {
        self.remedies.iter().map_while(|remedy| *remedy)
    }
}

/// Advice with the first eight of `remedies`, and no warning.
pub fn new_advice(
    limit: &'static str,
    finding: &'static str,
    at: Option<Instant>,
    mut remedies: impl Iterator<Item = &'static str>,
) -> Advice {
    let remedies = core::array::from_fn(|_| remedies.next());
    Advice { limit, finding, at, warning: None, remedies }
}
