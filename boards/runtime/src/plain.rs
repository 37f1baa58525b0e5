//! The [`Board`] of a machine that takes interrupts only to end a sleep.

use core::fmt;

use barewire_apps::Board;
use barewire_common::interrupt::Handle;
use barewire_common::{Driver, Instant};

use crate::{print, serve_card};

/// A clock to read and to sleep by, on a machine whose card has a line of its own.
pub trait AlarmClock {
    /// [`Board::name`].
    const BOARD: &'static str;
    /// [`Board::SPLITS_WRITES`].
    const SPLITS_WRITES: bool = false;

    /// [`Board::now`].
    fn now(&mut self) -> Instant;

    /// Sleeps until `deadline` at most, or with `for_card` until the card interrupts. Returns
    /// whether it did, with interrupts off.
    fn sleep_until(&mut self, deadline: Instant, for_card: bool) -> bool;

    /// [`Board::seed`].
    fn seed(&mut self) -> u64;
}

/// The board that such a clock makes.
pub struct Plain<C>(pub C);

impl<C: AlarmClock> Board for Plain<C> {
    const SPLITS_WRITES: bool = C::SPLITS_WRITES;

    fn name(&self) -> &'static str {
        C::BOARD
    }

    #[inline]
    fn now(&mut self) -> Instant {
        self.0.now()
    }

    fn print(&mut self, line: fmt::Arguments<'_>) {
        print(line);
    }

    fn sleep_until(&mut self, deadline: Instant, card: &Handle<impl Driver>) {
        // The vector only masks interrupts and comes back here, so this is the handler.
        if self.0.sleep_until(deadline, !card.signal().is_stuck()) {
            serve_card(card);
        }
    }

    fn seed(&mut self) -> u64 {
        self.0.seed()
    }
}
