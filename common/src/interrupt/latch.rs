//! The handshake between a driver and its interrupt handler. The loom test includes this file, and
//! supplies atomics of its own.

use super::{AtomicBool, AtomicU32, Ordering, fence, spin_loop};

/// No driver has this ticket.
const CLOSED: u32 = 0;
/// A handler makes four register accesses at most. Only one that is itself interrupted by the
/// driver's owner could stay for longer, and waiting would not help then.
const PATIENCE: u32 = 1 << 24;

#[derive(Debug, Default)]
pub(super) struct Latch {
    /// The ticket of the driver whose registers a handler may touch.
    pub(super) open_to: AtomicU32,
    /// The handler is looking at `open_to`, or at the registers.
    pub(super) entered: AtomicBool,
    /// The handler has silenced the card since the driver last forgot.
    pub(super) fired: AtomicBool,
}

impl Latch {
    /// The driver calls this while the latch is closed, ahead of each sleep.
    pub(super) fn forget(&self) {
        self.fired.store(false, Ordering::Relaxed);
    }

    /// The driver calls this before it unmasks the card.
    pub(super) fn open(&self, ticket: u32) {
        self.open_to.store(ticket, Ordering::Release);
        // An interrupt that found the latch closed would never be silenced.
        fence(Ordering::SeqCst);
    }

    /// The driver calls this once the card is masked. No handler touches a register afterwards.
    pub(super) fn close(&self) {
        self.open_to.store(CLOSED, Ordering::Relaxed);
        // With the fence in `enter`: the handler sees the latch closed, or we see it entered.
        fence(Ordering::SeqCst);
        for _ in 0..PATIENCE {
            if !self.entered.load(Ordering::Acquire) {
                break;
            }
            spin_loop();
        }
    }

    /// Runs `silence` if the card may be interrupting, and fires if that says that it was.
    pub(super) fn enter(&self, ticket: u32, silence: impl FnOnce() -> bool) -> Option<bool> {
        self.entered.store(true, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        let armed = self.open_to.load(Ordering::Acquire) == ticket && !self.has_fired();
        let outcome = armed.then(silence);
        // Before leaving, so that it cannot be mistaken for a later sleep's.
        if outcome == Some(true) {
            self.fired.store(true, Ordering::Release);
        }
        self.entered.store(false, Ordering::Release);
        outcome
    }

    pub(super) fn has_fired(&self) -> bool {
        self.fired.load(Ordering::Acquire)
    }
}
