//! Sleeping until the card has something to say.

use barewire_common::internal::{Lifecycle, Line};
use barewire_common::platform::{Dma, Platform, Registers};

use super::Nic;
use crate::registers::{HOST_CONTROL, HOST_INTERRUPTING, IN_HANDLER};

/// What an interrupt handler needs of a Tigon 2.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct InterruptLine<R>(pub(super) R);

impl<R: Registers> Line for InterruptLine<R> {
    fn is_raised(&self) -> bool {
        HOST_CONTROL.read(&self.0) & HOST_INTERRUPTING != 0
    }

    fn mask(&self) {
        IN_HANDLER.write(&self.0, 1);
        HOST_CONTROL.read(&self.0);
    }
}

impl<P: Platform> Nic<P> {
    /// Lets the card interrupt, and only then looks at the indices: the firmware never replays an
    /// interrupt that it has suppressed.
    pub(super) fn arm(&mut self) -> bool {
        self.disarm();
        self.gate.forget();
        if !self.is_running() {
            return true;
        }
        self.armed = true;
        self.moderation.note_sleep();
        self.gate.open();
        self.bus.write(IN_HANDLER, 0);
        // A posted write could otherwise land after the look, and wipe out a newer interrupt.
        if self.bus.status().is_err() {
            self.ticker.hurry();
            return false;
        }
        self.information.0.dma().read_barrier();
        !self.events.has_work() && !self.rx.has_work(self.tx.is_starved()) && !self.tx.has_work()
    }

    pub(super) fn disarm(&mut self) -> bool {
        if !core::mem::take(&mut self.armed) {
            return false;
        }
        let raised = self.bus.status().is_ok_and(|status| status & HOST_INTERRUPTING != 0);
        self.bus.write(IN_HANDLER, 1);
        if self.bus.status().is_err() {
            self.ticker.hurry();
        }
        self.gate.close();
        // The handler's write has already dropped the line.
        raised || self.gate.has_fired()
    }
}
