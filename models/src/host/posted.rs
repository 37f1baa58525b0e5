//! Register writes on their way to the card.

use std::collections::VecDeque;
use std::time::Duration;

use super::hazards::Dice;
use crate::{Context, Model, Time, Width};

const LONGEST_LAG: Duration = Duration::from_micros(10);

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) bar: usize,
    pub(super) offset: usize,
    pub(super) width: Width,
    pub(super) value: u32,
}

impl Write {
    pub(super) fn land(self, card: &mut dyn Model, cx: &mut Context<'_>) {
        card.write(cx, self.bar, self.offset, self.width, self.value);
    }
}

pub(super) struct Posted {
    dice: Option<Dice>,
    writes: VecDeque<(Write, Time)>,
}

impl Posted {
    /// Without dice, every write is due at once.
    pub(super) fn new(dice: Option<Dice>) -> Self {
        Self { dice, writes: VecDeque::new() }
    }

    pub(super) fn push(&mut self, now: Time, write: Write) {
        let lag = self.dice.as_mut().map_or(Duration::ZERO, |dice| dice.lag(LONGEST_LAG));
        self.writes.push_back((write, now + lag));
    }

    /// No write passes the one before it.
    pub(super) fn next_due(&self) -> Option<Time> {
        self.writes.front().map(|write| write.1)
    }

    pub(super) fn pop(&mut self) -> Option<Write> {
        self.writes.pop_front().map(|write| write.0)
    }
}
