//! One or two machines on one virtual clock.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::machine::Machine;
use super::{Access, Options};
use crate::time::earliest;
use crate::{Card, Context, Time, Violation};

pub(super) type Hook = Box<dyn FnMut(Access)>;

pub(super) struct World {
    pub(super) now: Time,
    pub(super) machines: Vec<Machine>,
    pub(super) hooks: [Option<Hook>; 2],
    /// A hook is running, and what it does sets off no other.
    pub(super) in_hook: bool,
    pub(super) options: Options,
    pub(super) plugged: bool,
    /// Cached, since most accesses end before anything is due.
    pub(super) next_event: Option<Time>,
}

impl World {
    pub(super) fn new(cards: Vec<Box<dyn Card>>, options: Options) -> Rc<RefCell<Self>> {
        let machines = cards
            .into_iter()
            .zip(0..)
            .map(|(card, number)| Machine::new(card, number, &options))
            .collect();
        let mut world = Self {
            now: Time::ZERO,
            machines,
            hooks: [None, None],
            in_hook: false,
            options,
            plugged: true,
            next_event: None,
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
        self.next_event = earliest(self.machines.iter().map(Machine::next_event));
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

    /// Acts on a card from outside, and lets it respond.
    pub(super) fn with_card<T>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut dyn Card, &mut Context<'_>) -> T,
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
