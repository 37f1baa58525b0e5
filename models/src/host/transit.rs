//! Stores that one side has made and the other cannot see yet.

use std::ops::Range;
use std::time::Duration;

use super::grant::Grant;
use super::hazards::{Dice, heads};
use crate::Time;

/// As on real machines, a full buffer lets one go.
const CAPACITY: usize = 64;

/// Some bytes of one grant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) grant: usize,
    pub(super) range: Range<usize>,
}

impl Span {
    pub(super) fn overlap(&self, other: &Self) -> Option<Range<usize>> {
        let shared = self.range.start.max(other.range.start)..self.range.end.min(other.range.end);
        (self.grant == other.grant && !shared.is_empty()).then_some(shared)
    }
}

/// The stores on their way in one direction. Each is only a span in which the two views differ.
pub(super) struct Transit {
    dice: Option<Dice>,
    longest_lag: Duration,
    land: fn(&mut Grant, Range<usize>),
    stores: Vec<(Span, Time)>,
    pub(super) next_due: Option<Time>,
}

impl Transit {
    /// Without dice, every store lands at once.
    pub(super) fn new(
        dice: Option<Dice>,
        longest_lag: Duration,
        land: fn(&mut Grant, Range<usize>),
    ) -> Self {
        Self { dice, longest_lag, land, stores: Vec::new(), next_due: None }
    }

    pub(super) fn is_slow(&self) -> bool {
        self.dice.is_some()
    }

    pub(super) fn push(&mut self, grants: &mut [Grant], now: Time, mut span: Span) {
        if let Some(dice) = &mut self.dice
            && let due = now + dice.lag(self.longest_lag)
            && due > now
        {
            self.stores.push((span, due));
            self.next_due = Some(self.next_due.map_or(due, |next| next.min(due)));
            if self.stores.len() <= CAPACITY {
                return;
            }
            span = self.stores.swap_remove(dice.0.u8(..CAPACITY as u8).into()).0;
        }
        (self.land)(&mut grants[span.grant], span.range);
    }

    /// The parts of `span` that have a store on its way.
    pub(super) fn within(&self, span: &Span) -> impl Iterator<Item = Range<usize>> {
        self.stores.iter().filter_map(|(store, _)| store.overlap(span))
    }

    /// Lets a load of `span` see its newest value, or not.
    pub(super) fn maybe_land_part(&mut self, grants: &mut [Grant], span: Span) {
        if self.within(&span).next().is_some() && heads(&mut self.dice) {
            for part in self.within(&span) {
                (self.land)(&mut grants[span.grant], part);
            }
        }
    }

    pub(super) fn land_due(&mut self, grants: &mut [Grant], now: Time) {
        if self.next_due.is_some_and(|due| due <= now) {
            self.land_if(grants, |_, due| due <= now);
        }
    }

    pub(super) fn land_touching(&mut self, grants: &mut [Grant], span: &Span) {
        if self.within(span).next().is_some() {
            self.land_if(grants, |store, _| store.overlap(span).is_some());
        }
    }

    pub(super) fn land_all(&mut self, grants: &mut [Grant]) {
        self.land_if(grants, |_, _| true);
    }

    fn land_if(&mut self, grants: &mut [Grant], lands: impl Fn(&Span, Time) -> bool) {
        for (span, _) in self.stores.extract_if(.., |(span, due)| lands(span, *due)) {
            (self.land)(&mut grants[span.grant], span.range);
        }
        self.next_due = self.stores.iter().map(|store| store.1).min();
    }
}
