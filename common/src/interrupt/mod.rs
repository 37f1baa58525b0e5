//! Sleeping until a card interrupts, the same for every chip.
//!
//! The main loop owns the driver and does all the work. The interrupt handler holds a [`Handle`],
//! which only asks "was it mine?", silences the card and raises a [`Signal`]. A [`Pacer`] decides
//! when the loop polls and when it sleeps.
//!
//! ```no_run
//! # #[cfg(feature = "smoltcp")]
//! # fn serve<D: barewire_common::Driver>(
//! #     nic: &mut D, iface: &mut smoltcp::iface::Interface, sockets: &mut smoltcp::iface::SocketSet,
//! #     now: fn() -> barewire_common::Instant,
//! #     install: fn(barewire_common::interrupt::Handle<D>),
//! #     halt_unless: fn(&dyn Fn() -> bool, barewire_common::Instant),
//! # ) {
//! use barewire_common::adapter::poll_within_budget;
//! use barewire_common::interrupt::{Mode, Pacer, Signal};
//!
//! static SIGNAL: Signal = Signal::new();
//! install(nic.interrupt_handle(&SIGNAL)); // The handler calls `on_level` or `on_edge`.
//! let mut pacer = Pacer::new(Mode::Adaptive, &SIGNAL);
//! loop {
//!     let due = poll_within_budget(iface, now(), nic, sockets);
//!     // ... use the sockets ...
//!     pacer.wait(nic, now(), due, |deadline| {
//!         halt_unless(&|| SIGNAL.has_fired(), deadline); // Test and halt with interrupts off.
//!         now()
//!     });
//! }
//! # }
//! ```
//!
//! Only loads, stores and fences are used, so this works on cores without compare-and-swap.

pub(crate) mod handle;
mod latch;
mod pacer;
mod signal;
#[cfg(feature = "embassy")]
mod waker;

use core::hint::spin_loop;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering, fence};

pub use handle::Handle;
pub use pacer::{Mode, Pacer};
pub use signal::{Counts, Signal};
