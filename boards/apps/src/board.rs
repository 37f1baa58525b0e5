//! What an app needs from a machine, besides a driver and memory.

use core::fmt;

use barewire_common::interrupt::Handle;
use barewire_common::{Driver, Instant};

/// A machine's clock, console and sleep.
pub trait Board {
    /// Whether the app cuts long TCP writes into segments itself. That pays where the CPU is slow
    /// and the card has no large send, and takes 46 KiB of stack.
    const SPLITS_WRITES: bool = false;

    /// The board's name, as `--board` spells it.
    fn name(&self) -> &'static str;

    /// The time since start-up. It is read once per poll, so it should be cheap.
    fn now(&mut self) -> Instant;

    /// Prints one line. [`Line`](crate::Line) keeps it to one.
    fn print(&mut self, line: fmt::Arguments<'_>);

    /// Sleeps until the card interrupts or `deadline` comes. Returning early is harmless.
    ///
    /// `card` is for the handler of the card's line.
    fn sleep_until(&mut self, deadline: Instant, card: &Handle<impl Driver>);

    /// The same, but what can wait until a frame has been answered is left to [`Self::get_up`].
    fn doze_until(&mut self, deadline: Instant, card: &Handle<impl Driver>) {
        self.sleep_until(deadline, card);
    }

    /// Follows each doze, one round later.
    fn get_up(&mut self, _card: &Handle<impl Driver>) {}

    /// A number that differs from boot to boot, for TCP's sequence numbers and DHCP's ids.
    fn seed(&mut self) -> u64;
}
