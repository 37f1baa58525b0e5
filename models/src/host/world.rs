//! One or two machines on one virtual clock.

use std::cell::RefCell;
use std::panic::Location;
use std::rc::Rc;
use std::time::Duration;

use super::hazards::Dice;
use super::machine::Machine;
use super::{Access, Hazards, Options};
use crate::{Context, Model, Time, Violation};

/// Longer than any of a chip's own short waits, and shorter than negotiation or a pause.
const QUIET: Duration = Duration::from_millis(3);
/// The longest that jitter holds a driver up. The slowest chip sends a full ring in less.
const LONGEST_STALL: Duration = Duration::from_millis(100);

pub(super) type Hook = Box<dyn FnMut(Access)>;
pub(super) type Omissions = Rc<dyn Fn(Access, &'static Location<'static>) -> bool>;

pub(super) struct World {
    pub(super) now: Time,
    pub(super) machines: Vec<Machine>,
    pub(super) hooks: [Option<Hook>; 2],
    pub(super) omissions: [Option<Omissions>; 2],
    /// A hook is running, and what it does sets off no other.
    pub(super) in_hook: bool,
    pub(super) options: Options,
    pub(super) plugged: bool,
    /// Cached, since most accesses end before anything is due.
    pub(super) next_event: Option<Time>,
    /// With dice, the card gets ahead of one access in this many.
    jitter: Option<(Dice, u32)>,
}

impl World {
    pub(super) fn new(cards: Vec<Box<dyn Model>>, options: Options) -> Rc<RefCell<Self>> {
        let machines = cards
            .into_iter()
            .zip(0..)
            .map(|(card, number)| Machine::new(card, number, &options))
            .collect();
        let jitter = Dice::of(Hazards::JITTER, options.hazards, options.seed).map(|mut dice| {
            // A card that is often ahead meets more races, and one that seldom is, fuller rings.
            let odds = 4 << (2 * dice.0.u32(..4));
            (dice, odds)
        });
        let mut world = Self {
            now: Time::ZERO,
            machines,
            hooks: [None, None],
            omissions: [None, None],
            in_hook: false,
            options,
            plugged: true,
            next_event: None,
            jitter,
        };
        world.step();
        Rc::new(RefCell::new(world))
    }

    /// Does everything that is due now. Call it after any change from outside.
    pub(super) fn step(&mut self) {
        let (now, joined) = (self.now, self.machines.len() == 2);
        for index in 0..self.machines.len() {
            self.machines[index].run(now);
            while let Some(frame) = self.machines[index].from_card.take_arrived(now) {
                if joined {
                    self.machines[1 - index].receive(now, &frame);
                } else {
                    self.machines[index].collect(frame);
                }
            }
        }
        for index in 0..self.machines.len() {
            let offered = if joined {
                self.machines[1 - index].card.advertised()
            } else {
                self.options.partner
            };
            let (machine, partner) = (&mut self.machines[index], offered.filter(|_| self.plugged));
            if std::mem::replace(&mut machine.partner, partner) != partner {
                machine.with_card(now, |card, cx| card.set_partner(cx, partner));
            }
        }
        self.next_event = self.machines.iter().filter_map(Machine::next_event).min();
    }

    pub(super) fn advance_to(&mut self, end: Time) {
        while let Some(due) = self.next_event.filter(|&due| due <= end) {
            self.now = self.now.max(due);
            self.step();
        }
        self.now = self.now.max(end);
    }

    pub(super) fn advance(&mut self, span: Duration) {
        self.advance_to(self.now + span);
    }

    /// The next event, unless no frame is in flight and nothing is due soon.
    fn next_work(&self) -> Option<Time> {
        self.next_event.filter(|&due| {
            due <= self.now + QUIET || self.machines.iter().any(|it| it.next_on_wire().is_some())
        })
    }

    /// Runs until there is no work, for `limit` at most. Returns whether there is none.
    pub(super) fn finish_work(&mut self, limit: Duration) -> bool {
        let end = self.now + limit;
        while let Some(due) = self.next_work().filter(|&due| due <= end) {
            self.advance_to(due);
        }
        self.next_work().is_none()
    }

    /// May let the card do its next step, or all its work.
    pub(super) fn jitter(&mut self) {
        let Some((Dice(rng), odds)) = &mut self.jitter else { return };
        match rng.u32(..8 * *odds) {
            0 => drop(self.finish_work(LONGEST_STALL)),
            1..8 => {
                let due = self.next_work().filter(|&due| due <= self.now + LONGEST_STALL);
                self.advance_to(due.unwrap_or(self.now));
            }
            _ => {}
        }
    }

    /// Lands every register write that is on its way, as a read that follows them does.
    pub(super) fn flush_posted(&mut self, index: usize) {
        while let Some(write) = self.machines[index].posted.pop() {
            self.with_card(index, |card, cx| write.land(card, cx));
        }
    }

    /// Acts on a card from outside, and lets it respond.
    pub(super) fn with_card<T>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut dyn Model, &mut Context<'_>) -> T,
    ) -> T {
        let result = self.machines[index].with_card(self.now, act);
        self.step();
        result
    }

    pub(super) fn memory_changed(&mut self, index: usize) {
        if self.machines[index].card.watches_memory() {
            self.step();
        }
    }
}

/// Violations that came after the harness had gone, from a driver that outlived it.
impl Drop for World {
    fn drop(&mut self) {
        fail_on(self.machines.iter_mut().flat_map(|machine| machine.violations.take()).collect());
    }
}

#[track_caller]
pub(super) fn fail_on(violations: Vec<Violation>) {
    if violations.is_empty() {
        return;
    }
    let lines: Vec<_> = violations.iter().map(Violation::to_string).collect();
    let report = format!("the driver broke the chip's rules:\n  {}", lines.join("\n  "));
    assert!(std::thread::panicking(), "{report}");
    // A second panic would abort, yet these are the likely cause of the first.
    eprintln!("{report}");
}
