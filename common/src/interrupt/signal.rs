//! What an interrupt handler and the main loop share.

use super::latch::Latch;
use super::{AtomicBool, AtomicU32, Ordering};

/// Interrupts that nobody claims, with none of the card's between them, that make a line stuck.
const STUCK_AFTER: u32 = 100;

/// A count that only one side raises, and so needs no atomic addition.
#[derive(Debug)]
pub(super) struct Count(AtomicU32);

impl Count {
    const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    pub(super) fn get(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }

    pub(super) fn set(&self, value: u32) {
        self.0.store(value, Ordering::Relaxed);
    }

    pub(super) fn raise(&self) -> u32 {
        let raised = self.get().wrapping_add(1);
        self.set(raised);
        raised
    }
}

macro_rules! signal {
    ($($(#[$doc:meta])* $count:ident,)*) => {
        /// What an interrupt handler and the main loop share. Each card needs its own, in a static.
        #[derive(Debug)]
        pub struct Signal {
            pub(super) latch: Latch,
            #[cfg(feature = "embassy")]
            pub(crate) waker: super::waker::SharedWaker,
            /// The last ticket that was given to a driver.
            pub(super) tickets: Count,
            pub(super) unclaimed_in_a_row: Count,
            $(pub(super) $count: Count,)*
        }

        /// What has happened to a card's interrupts. Each count wraps.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub struct Counts {
            $($(#[$doc])* pub $count: u32,)*
        }

        impl Counts {
            /// Every count's name and value.
            pub fn iter(&self) -> impl Iterator<Item = (&'static str, u32)> + use<> {
                [$((stringify!($count), self.$count)),*].into_iter()
            }
        }

        impl Signal {
            /// A signal that no driver has yet.
            pub const fn new() -> Self {
                Self {
                    latch: Latch {
                        open_to: AtomicU32::new(0),
                        entered: AtomicBool::new(false),
                        fired: AtomicBool::new(false),
                    },
                    #[cfg(feature = "embassy")]
                    waker: super::waker::SharedWaker::new(),
                    tickets: Count::new(),
                    unclaimed_in_a_row: Count::new(),
                    $($count: Count::new(),)*
                }
            }

            /// Everything counted so far.
            pub fn counts(&self) -> Counts {
                Counts { $($count: self.$count.get(),)* }
            }
        }
    };
}

signal! {
    /// The card's own interrupts.
    claimed,
    /// The card was asked and had not interrupted: its line is shared.
    shared,
    /// The card was not asked, since its driver was awake, stopping, resetting or gone.
    unarmed,
    /// No handler on the line claimed them.
    spurious,
    /// Times that the line was found stuck high.
    stuck,
    /// Sleeps that the timer ended although the card was interrupting. A frame that comes in the
    /// very moment of waking looks the same, so a rare one means nothing.
    lost,
}

impl Signal {
    /// Whether the card has interrupted since it was armed. Ask with the CPU's interrupts off, last
    /// thing before halting.
    pub fn has_fired(&self) -> bool {
        self.latch.has_fired()
    }

    /// Whether the line should stay masked at the interrupt controller. A [`Pacer`](super::Pacer)
    /// polls by the timer meanwhile, and ends this after a second to try the line again.
    pub fn is_stuck(&self) -> bool {
        self.unclaimed_in_a_row.get() >= STUCK_AFTER
    }

    /// Tells of an interrupt that no handler on the line claimed. Returns
    /// [`is_stuck`](Self::is_stuck): if so, mask the line.
    pub fn nobody_claimed(&self) -> bool {
        self.spurious.raise();
        if !self.is_stuck() && self.unclaimed_in_a_row.raise() == STUCK_AFTER {
            self.stuck.raise();
            #[cfg(feature = "embassy")]
            self.waker.wake();
        }
        self.is_stuck()
    }
}

impl Default for Signal {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Signal {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.counts().format(f);
    }
}
