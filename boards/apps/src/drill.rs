//! `restart-every=`: restarts of a healthy card, under traffic.

use core::num::NonZeroU32;

use barewire_common::{Counter, Counters, Driver, Error};

use crate::Board;

/// It counts frames and not time, so that it never revives a card that has hung.
pub(crate) struct Drill {
    every: NonZeroU32,
    /// The count of sent frames when a restart last became due.
    last: u64,
    stops_first: bool,
    pub(crate) is_due: bool,
}

impl Drill {
    pub(crate) const fn new(every: NonZeroU32) -> Self {
        Self { every, last: 0, stops_first: false, is_due: false }
    }

    pub(crate) fn follow(&mut self, counters: &Counters) {
        let sent = counters[Counter::TxFrames];
        if sent.wrapping_sub(self.last) >= self.every.get().into() {
            (self.last, self.is_due) = (sent, true);
        }
    }

    /// Every second time, the card is stopped first.
    #[cold]
    pub(crate) fn restart(
        &mut self,
        driver: &mut impl Driver,
        board: &mut impl Board,
    ) -> Result<(), Error> {
        if self.stops_first {
            driver.stop()?;
        }
        driver.restart()?;
        (self.is_due, self.stops_first) = (false, !self.stops_first);
        board.print(format_args!("restarted the card, as restart-every= asks"));
        Ok(())
    }
}
