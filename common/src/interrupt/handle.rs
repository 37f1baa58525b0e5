//! The interrupt handler's end of a [`Signal`], and the driver's.

use core::fmt;

use super::Signal;
use crate::Driver;

/// The part of a chip that an interrupt handler touches. It holds only the register window.
pub trait Line {
    /// Whether the card is interrupting. One that has gone says yes, so that its driver finds out.
    fn is_raised(&self) -> bool;

    /// Makes the card drop its line and keep it low, and returns once it has.
    fn mask(&self);
}

/// What an interrupt handler holds while the main loop owns the driver `D`.
///
/// It touches a register only while its driver is armed, so it may outlive the driver. Only one
/// handler at a time may use it, and nothing that interrupts that handler may call the driver.
pub struct Handle<D: Driver> {
    line: D::Line,
    signal: &'static Signal,
    ticket: u32,
}

impl<D: Driver> Handle<D> {
    /// For a level-triggered line, which may be shared: was it this card? If so, the card is
    /// silenced and the signal raised.
    ///
    /// If no handler on the line says yes, call [`Signal::nobody_claimed`].
    #[must_use = "a line that nobody claims has to be watched"]
    pub fn on_level(&self) -> bool {
        self.serve(|| self.line.is_raised())
    }

    /// For an edge or a message (MSI) that is this card's alone. It spares reading the status.
    pub fn on_edge(&self) {
        self.serve(|| true);
    }

    /// The signal that this raises.
    pub const fn signal(&self) -> &'static Signal {
        self.signal
    }

    fn serve(&self, is_ours: impl FnOnce() -> bool) -> bool {
        let signal = self.signal;
        let outcome =
            signal.latch.enter(self.ticket, || is_ours().then(|| self.line.mask()).is_some());
        match outcome {
            None => signal.unarmed.raise(),
            Some(false) => signal.shared.raise(),
            Some(true) => {
                signal.unclaimed_in_a_row.set(0);
                #[cfg(feature = "embassy")]
                signal.waker.wake();
                signal.claimed.raise()
            }
        };
        outcome == Some(true)
    }
}

impl<D: Driver> fmt::Debug for Handle<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.signal.counts()).finish()
    }
}

#[cfg(feature = "defmt")]
impl<D: Driver> defmt::Format for Handle<D> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Handle({})", self.signal);
    }
}

/// A driver's say over its [`Handle`]. Until one has been made, it does nothing.
#[derive(Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Gate {
    signal: Option<&'static Signal>,
    ticket: u32,
}

impl Gate {
    /// Makes a handle, and any earlier one useless. The gate is closed.
    pub fn handle<D: Driver>(&mut self, line: D::Line, signal: &'static Signal) -> Handle<D> {
        // Odd, and so never the closed latch's.
        let ticket = signal.tickets.raise() << 1 | 1;
        *self = Self { signal: Some(signal), ticket };
        Handle { line, signal, ticket }
    }

    /// Forgets the last interrupt, which would otherwise end the next sleep at once. Call it first
    /// when arming, with the gate closed, even if the card is not running.
    pub fn forget(&self) {
        if let Some(signal) = self.signal {
            signal.latch.forget();
        }
    }

    /// Lets the handle at the registers. Call it before unmasking the card.
    pub fn open(&self) {
        if let Some(signal) = self.signal {
            signal.latch.open(self.ticket);
        }
    }

    /// Whether the handle has masked the card since the gate last [forgot](Self::forget).
    pub fn has_fired(&self) -> bool {
        self.signal.is_some_and(Signal::has_fired)
    }

    /// Keeps the handle from the registers, waiting for a handler on another core to finish. Call
    /// it once the card is masked and that write has landed.
    pub fn close(&self) {
        if let Some(signal) = self.signal {
            signal.latch.close();
        }
    }
}
