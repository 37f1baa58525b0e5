//! Embassy's tokens. Each lends the DMA buffer itself.

use core::cell::{Cell, RefMut};

use super::shared::Doorbell;
use crate::Driver;
use crate::receive::{RxFrame, RxQueue};
use crate::transmit::{Transmitter, TxQueue};

/// A received frame whose checks have passed. Dropped unused, it is offered again.
pub struct RxToken<'a, D: Driver>(pub(super) RefMut<'a, RxQueue<D::RxRing>>);

impl<D: Driver> embassy_net_driver::RxToken for RxToken<'_, D> {
    fn consume<T, F: FnOnce(&mut [u8]) -> T>(mut self, read: F) -> T {
        RxFrame::<D> { queue: &mut self.0 }.consume(read)
    }
}

/// Room for the longest frame that was advertised. Dropped unused, it costs nothing.
///
/// A longer request is never sent, is counted as [`TxRefused`](crate::Counter::TxRefused), and
/// may be lent fewer bytes than it asked for.
pub struct TxToken<'a, D: Driver> {
    pub(super) queue: RefMut<'a, TxQueue<D::TxRing>>,
    pub(super) doorbell: &'a Cell<Doorbell>,
}

impl<D: Driver> embassy_net_driver::TxToken for TxToken<'_, D> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(mut self, len: usize, fill: F) -> R {
        let mut transmitter = Transmitter::<D> { queue: &mut self.queue, batched: false };
        let result = fill(transmitter.lend(len));
        match self.doorbell.get() {
            Doorbell::Always => {}
            Doorbell::Once => self.doorbell.set(Doorbell::Held),
            Doorbell::Held => transmitter.batched = true,
        }
        transmitter.send_lent(len, None, 0);
        result
    }
}
