//! One doorbell for many frames.

use core::ops::Deref;

use crate::receive::Receiver;
use crate::transmit::Transmitter;
use crate::{Driver, Halves};

/// A driver whose doorbell waits until this guard is dropped, or until the ring is full.
///
/// With the `smoltcp` feature it is a `Device` itself:
///
/// ```
/// # #[cfg(feature = "smoltcp")]
/// # fn poll(nic: &mut impl barewire_common::Driver, iface: &mut smoltcp::iface::Interface,
/// #         sockets: &mut smoltcp::iface::SocketSet, now: smoltcp::time::Instant) {
/// iface.poll(now, &mut nic.batch(), sockets);
/// # }
/// ```
#[must_use = "the batch ends when the guard is dropped"]
pub struct Batch<'a, D: Driver> {
    pub(crate) driver: &'a mut D,
}

impl<'a, D: Driver> Batch<'a, D> {
    pub(crate) const fn new(driver: &'a mut D) -> Self {
        Self { driver }
    }

    /// Both halves, for raw frames within the batch.
    pub fn split(&mut self) -> Halves<'_, D> {
        let (receiver, transmitter) = self.driver.split();
        (receiver, Transmitter { batched: true, ..transmitter })
    }

    /// The receive half.
    pub fn receiver(&mut self) -> Receiver<'_, D> {
        self.split().0
    }

    /// The transmit half.
    pub fn transmitter(&mut self) -> Transmitter<'_, D> {
        self.split().1
    }

    /// Rings the doorbell now, if any frame is waiting for it.
    pub fn flush(&mut self) {
        self.driver.transmitter().queue.flush();
    }
}

impl<D: Driver> Deref for Batch<'_, D> {
    type Target = D;

    fn deref(&self) -> &D {
        self.driver
    }
}

impl<D: Driver> Drop for Batch<'_, D> {
    fn drop(&mut self) {
        self.flush();
    }
}
