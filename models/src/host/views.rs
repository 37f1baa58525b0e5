//! What joins the CPU's view of memory to the card's: barriers, cache upkeep and time.
//!
//! A cache may evict or refill a line at any step, but that shows only when the card or an upkeep
//! call next touches the line. So the dice are thrown then, and no step walks all of memory.

use barewire_common::platform::Direction;

use super::Options;
use super::grant::Grant;
use super::hazards::{Dice, Hazards, heads};
use super::transit::{Span, Transit};
use crate::{Content, DmaFault, Rule, Time};

/// More frames than any ring holds.
const READS_KEPT: usize = 1024;

/// A rule that a call broke, and how.
pub(super) type Breach = (Rule, &'static str);

pub(super) struct Views {
    pub(super) grants: Vec<Grant>,
    now: Time,
    to_card: Transit,
    to_cpu: Transit,
    eviction: Option<Dice>,
    /// The frames that the card has read since the last barrier.
    unfenced_reads: Vec<Span>,
}

impl Views {
    pub(super) fn new(options: &Options, seed: u64) -> Self {
        let dice = |hazard| Dice::of(hazard, options.hazards, seed);
        Self {
            grants: Vec::new(),
            now: Time::ZERO,
            to_card: Transit::new(dice(Hazards::LATE_STORES), options.lag, Grant::show_card),
            to_cpu: Transit::new(dice(Hazards::STALE_LOADS), options.lag, Grant::show_cpu),
            eviction: dice(Hazards::EVICTION),
            unfenced_reads: Vec::new(),
        }
    }

    pub(super) fn reorders(&self) -> bool {
        self.to_card.is_slow() || self.to_cpu.is_slow()
    }

    /// Call it before either side acts.
    pub(super) fn catch_up(&mut self, now: Time) {
        self.now = now;
        self.to_card.land_due(&mut self.grants, now);
        self.to_cpu.land_due(&mut self.grants, now);
    }

    /// When the card may next see a store of the CPU's.
    pub(super) fn next_store(&self) -> Option<Time> {
        self.to_card.next_due
    }

    pub(super) fn show_cpu_everything(&mut self) {
        self.to_cpu.land_all(&mut self.grants);
    }
}

/// The CPU's side.
impl Views {
    pub(super) fn write_barrier(&mut self) {
        self.unfenced_reads.clear();
        self.to_card.land_all(&mut self.grants);
    }

    pub(super) fn read_barrier(&mut self) {
        self.unfenced_reads.clear();
        self.show_cpu_everything();
    }

    pub(super) fn before_load(&mut self, field: Span) {
        self.to_cpu.maybe_land_part(&mut self.grants, field);
    }

    /// `store` writes `field` in the CPU's view.
    pub(super) fn store(&mut self, field: Span, store: impl FnOnce()) {
        if self.grants[field.grant].cache_line.is_some() {
            return store();
        }
        // Stores to one place keep their order.
        self.to_cpu.land_touching(&mut self.grants, &field);
        if self.to_card.within(&field).next().is_none() {
            self.grants[field.grant].show_card(field.range.clone());
        }
        store();
        self.to_card.push(&mut self.grants, self.now, field);
    }

    /// The CPU's plain stores cannot be watched. This call is where we learn of them.
    pub(super) fn sync_for_device(&mut self, span: Span, direction: Direction) -> Option<Breach> {
        let overtakes = self.unfenced_reads.iter().any(|read| read.overlap(&span).is_some());
        let mut breach = overtakes.then_some((
            Rule::MissingBarrier,
            "follows stores that can overtake the load which showed the card done with those bytes",
        ));
        if self.grants[span.grant].cache_line.is_some() {
            breach = breach.or(self.shared_line(&span, direction));
            // Where only the card's bytes matter, a platform may just as well drop the lines.
            match direction == Direction::FromDevice && heads(&mut self.eviction) {
                true => self.invalidate(&span),
                false => self.clean(&span),
            }
        } else if self.reorders() {
            self.to_cpu.land_touching(&mut self.grants, &span);
            self.to_card.push(&mut self.grants, self.now, span);
        }
        breach
    }

    pub(super) fn sync_for_cpu(&mut self, span: Span, direction: Direction) -> Option<Breach> {
        if direction == Direction::FromDevice {
            self.invalidate(&span);
        }
        self.shared_line(&span, direction)
    }

    fn shared_line(&self, span: &Span, direction: Direction) -> Option<Breach> {
        (direction == Direction::FromDevice && self.grants[span.grant].shares_a_line(&span.range))
            .then_some((Rule::SharedCacheLine, "may drop a line that holds other memory too"))
    }

    fn clean(&mut self, span: &Span) {
        let mut lines = self.grants[span.grant].lines(&span.range);
        let is_dirty = |grants: &[Grant], line: &_| grants[span.grant].is_dirty(line);
        while let Some(mut run) = lines.find(|line| is_dirty(&self.grants, line)) {
            let rest = lines.by_ref().take_while(|line| is_dirty(&self.grants, line));
            run.end = rest.last().map_or(run.end, |last| last.end);
            self.grants[span.grant].mark_clean(run.clone());
            self.to_card.push(&mut self.grants, self.now, Span { range: run, ..*span });
        }
    }

    /// The CPU fetches each line again at once, which is the worst time.
    fn invalidate(&mut self, span: &Span) {
        for line in self.grants[span.grant].lines(&span.range) {
            self.to_card.land_touching(&mut self.grants, &Span { range: line.clone(), ..*span });
            let grant = &mut self.grants[span.grant];
            if heads(&mut self.eviction) {
                grant.evict(line.clone());
            }
            grant.show_cpu(line);
        }
    }
}

/// The card's side.
impl Views {
    pub(super) fn read(&mut self, span: Span, into: &mut [u8], content: Content) {
        let grant = &mut self.grants[span.grant];
        if grant.cache_line.is_some() {
            for line in grant.lines(&span.range).filter(|_| heads(&mut self.eviction)) {
                grant.evict(line);
            }
            into.copy_from_slice(&grant.ram[span.range.clone()]);
        } else {
            into.copy_from_slice(grant.cpu(span.range.clone()));
            for part in self.to_card.within(&span).chain(self.to_cpu.within(&span)) {
                into[part.start - span.range.start..][..part.len()]
                    .copy_from_slice(&grant.ram[part]);
            }
        }
        if content == Content::Frame
            && self.to_cpu.is_slow()
            && self.unfenced_reads.len() < READS_KEPT
        {
            self.unfenced_reads.push(span);
        }
    }

    pub(super) fn write(&mut self, span: Span, from: &[u8]) -> Result<(), DmaFault> {
        let grant = &mut self.grants[span.grant];
        if grant.ram.is_empty() {
            grant.write_cpu(span.range.start, from);
            return Ok(());
        }
        // An eviction could come at any later time, so this is not left to the dice.
        let mut lines = grant.lines(&span.range);
        if lines.any(|line| grant.is_dirty(&line)) || grant.shares_a_line(&span.range) {
            return Err(DmaFault::DirtyLine);
        }
        grant.ram[span.range.clone()].copy_from_slice(from);
        if grant.cache_line.is_none() {
            // A store of the CPU's that is still on its way lands on top.
            self.to_card.land_touching(&mut self.grants, &span);
            self.to_cpu.push(&mut self.grants, self.now, span);
            return Ok(());
        }
        for line in grant.lines(&span.range).filter(|_| heads(&mut self.eviction)) {
            // A line on its way out is not fetched again before it has arrived.
            if self.to_card.within(&Span { range: line.clone(), ..span }).next().is_none() {
                grant.show_cpu(line);
            }
        }
        Ok(())
    }
}
