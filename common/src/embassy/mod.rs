//! The embassy-net adapter, written once for every chip.
//!
//! An [`Adapter`] owns a driver, and splits into a [`Device`] for the stack, a [`Runner`] that has
//! to be polled beside it, and a [`Control`] for everything else. All stay on one executor.
//!
//! ```no_run
//! # use barewire_common::{Driver, interrupt::Handle};
//! # async fn serve<D: Driver>(mut nic: D, install: fn(Handle<D>), seed: u64) {
//! use barewire_common::embassy::Adapter;
//! use barewire_common::interrupt::{Mode, Pacer, Signal};
//!
//! static SIGNAL: Signal = Signal::new();
//! install(nic.interrupt_handle(&SIGNAL)); // The handler calls `on_level` or `on_edge`.
//! let mut adapter = Adapter::new(nic, Pacer::new(Mode::Adaptive, &SIGNAL));
//! let (device, mut card, _control) = adapter.split();
//!
//! let config = embassy_net::Config::dhcpv4(Default::default());
//! let mut resources = embassy_net::StackResources::<4>::new();
//! let (stack, mut net) = embassy_net::new(device, config, &mut resources, seed);
//! embassy_futures::join::join3(card.run(), net.run(), use_sockets(stack)).await;
//! # }
//! # async fn use_sockets(_: embassy_net::Stack<'_>) {}
//! ```
//!
//! Checksums, VLANs and the TCP window are treated as under smoltcp, by the same code. The program
//! needs an embassy time driver and a `critical-section` implementation, as embassy-net itself does.

mod device;
mod runner;
mod shared;
mod tokens;

use core::cell::{Cell, RefCell};

pub use device::Device;
pub use runner::Runner;
use shared::{Doorbell, Shared};
pub use tokens::{RxToken, TxToken};

use crate::Driver;
use crate::interrupt::Pacer;

/// A driver, and what the stack and the driver's task share of it.
pub struct Adapter<D> {
    shared: RefCell<Shared<D>>,
    /// Apart from the rest, since tokens have borrowed that.
    doorbell: Cell<Doorbell>,
}

impl<D: Driver> Adapter<D> {
    /// `pacer` decides when the [`Runner`] polls the card, and when it waits for an interrupt.
    pub fn new(driver: D, pacer: Pacer) -> Self {
        let shared = RefCell::new(Shared::new(driver, pacer));
        Self { shared, doorbell: Cell::new(Doorbell::Always) }
    }

    /// The three ways to the driver.
    pub fn split(&mut self) -> (Device<'_, D>, Runner<'_, D>, Control<'_, D>) {
        (Device(self), Runner(self), Control(self))
    }

    /// Gives the driver back.
    pub fn into_driver(self) -> D {
        self.shared.into_inner().driver
    }

    /// Rings for the frames that were held back, and lets the next one ring for itself.
    fn end_batch(&self, shared: &mut Shared<D>) {
        shared.driver.transmitter().queue.flush();
        if self.doorbell.get() == Doorbell::Held {
            self.doorbell.set(Doorbell::Once);
        }
    }
}

/// The driver's own interface, while a stack runs on it: counters, filters, stop and restart.
pub struct Control<'a, D>(&'a Adapter<D>);

impl<D: Driver> Control<'_, D> {
    /// Lends the driver. The stack and the [`Runner`] then take up whatever has changed.
    ///
    /// # Panics
    /// If one of the [`Device`]'s tokens exists, or inside another call. embassy-net keeps no token
    /// while other code runs.
    pub fn with<R>(&self, act: impl FnOnce(&mut D) -> R) -> R {
        let shared = &mut *self.0.shared.borrow_mut();
        // Some changes wait for the ring to empty.
        self.0.end_batch(shared);
        let address = shared.driver.mac_address();
        let result = act(&mut shared.driver);
        if shared.driver.mac_address() != address {
            shared.link_waiter.wake();
        }
        shared.link_read_at = None;
        shared.runner.wake();
        result
    }
}

impl<D> Clone for Control<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Control<'_, D> {}
