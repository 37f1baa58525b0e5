//! Counting the lost frames that no descriptor tells of.
//!
//! All of it is by differences, since reading and then clearing would lose the frames in between.

use barewire_common::Counter;
use barewire_common::internal::Fault;
use barewire_common::platform::Platform;

use super::Core;
use crate::registers::{CR, CR_RE, MPC};
use crate::{Family, Habits, Intake, Tally};

/// The highest of the count's 24 bits.
const MPC_SIGN: u32 = 1 << 23;
/// More damaged frames than can have been waiting, in the tally and not yet in our counts.
const WAITING: u32 = 4096;

/// The chip's counts when they were last read.
#[derive(Default)]
pub(super) struct Losses {
    missed: u32,
    /// Receive errors, less the damaged frames that have been counted.
    undamaged: u32,
    /// Receive errors, less the missed frames.
    errors: u32,
    /// How many of those were not damaged, and so too long, as far as that has been counted.
    long: u32,
    tx_errors: u32,
    underruns: u16,
    aborted: u16,
}

impl<P: Platform, F: Family> Core<P, F> {
    /// Whether a reset clears the tally depends on the chip, so start from what it is.
    pub(super) fn start_counting_losses(&mut self) -> Result<(), Fault> {
        if self.habits().contains(Habits::LOSSES_IN_TALLY) {
            let tally = Tally::dump(&mut self.bus, &self.tally)?;
            self.remember(&tally);
            self.losses.long = self.losses.errors.wrapping_sub(self.damaged());
        } else {
            self.bus.write(MPC, 0);
            self.losses.missed = 0;
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn count_losses(&mut self) {
        // A chip that was reset behind our back has forgotten its counts.
        if self.bus.read(CR) & CR_RE == 0 {
            return;
        }
        if self.habits().contains(Habits::LOSSES_IN_TALLY) {
            if let Ok(tally) = Tally::dump(&mut self.bus, &self.tally) {
                self.count_from(&tally);
            }
            return;
        }
        let missed = self.bus.read(MPC);
        if self.bus.xid().is_ok() {
            let more = missed.wrapping_sub(core::mem::replace(&mut self.losses.missed, missed));
            // A count that has gone back was cleared, by a reset that came just now.
            if more & MPC_SIGN == 0 {
                self.tx.count(Counter::RxMissed, (more & (MPC_SIGN - 1)).into());
            }
        }
    }

    fn count_from(&mut self, tally: &Tally) {
        let old = &self.losses;
        // The count of missed frames has only 16 bits. That of all errors says how often it wrapped.
        let mut missed = u32::from(tally.rx_missed.wrapping_sub(old.missed as u16));
        let undamaged = tally.rx_errors.wrapping_sub(self.damaged());
        let more = undamaged.wrapping_sub(old.undamaged).cast_signed().max(0).cast_unsigned();
        missed += (more + WAITING).saturating_sub(missed) & !0xffff;
        let underruns = u32::from(tally.tx_underruns.wrapping_sub(old.underruns));
        let aborted = u32::from(tally.tx_aborted.wrapping_sub(old.aborted));
        let failed = (tally.tx_errors as u32).wrapping_sub(old.tx_errors);
        self.tx.count(Counter::RxMissed, missed.into());
        self.tx.count(Counter::TxUnderrun, underruns.into());
        self.tx.count(Counter::TxCollision, aborted.into());
        self.tx.count(Counter::TxError, failed.saturating_sub(underruns + aborted).into());
        self.remember(tally);

        // Damaged frames that are still in the ring would be taken for long ones.
        if self.rx.ring().is_empty() {
            self.count_long_frames();
        }
    }

    /// Every damaged frame of the last tally must have been counted.
    pub(super) fn count_long_frames(&mut self) {
        if self.habits().contains(Habits::DROPS_LONG_FRAMES) {
            let long = self.losses.errors.wrapping_sub(self.damaged());
            let more = long.wrapping_sub(core::mem::replace(&mut self.losses.long, long));
            self.tx.count(Counter::RxOversize, more.cast_signed().max(0).cast_unsigned().into());
        }
    }

    fn damaged(&self) -> u32 {
        let causes = [Counter::RxCrcError, Counter::RxFrameError, Counter::RxRunt];
        causes.into_iter().fold(0, |sum, cause| sum.wrapping_add(self.rx.counters()[cause] as u32))
    }

    fn remember(&mut self, tally: &Tally) {
        let missed = self.tx.counters()[Counter::RxMissed] as u32;
        self.losses = Losses {
            missed: tally.rx_missed.into(),
            undamaged: tally.rx_errors.wrapping_sub(self.damaged()),
            errors: tally.rx_errors.wrapping_sub(missed),
            long: self.losses.long,
            tx_errors: tally.tx_errors as u32,
            underruns: tally.tx_underruns,
            aborted: tally.tx_aborted,
        };
    }
}
