//! smoltcp's tokens. Each lends the DMA buffer itself.

use smoltcp::phy;

use crate::receive::{RxFrame, RxQueue};
use crate::{Driver, Transmitter};

/// A received frame whose checks have passed. Dropped unused, it is offered again.
pub struct RxToken<'a, D: Driver>(RxFrame<'a, D>);

impl<'a, D: Driver> RxToken<'a, D> {
    pub(super) const fn new(queue: &'a mut RxQueue<D::RxRing>) -> Self {
        Self(RxFrame { queue })
    }
}

impl<D: Driver> phy::RxToken for RxToken<'_, D> {
    fn consume<T, F: FnOnce(&[u8]) -> T>(self, read: F) -> T {
        self.0.consume(|frame| read(frame))
    }
}

/// Room for the longest frame that was advertised. Dropped unused, it costs nothing.
///
/// A longer request is never sent, is counted as [`TxRefused`](crate::Counter::TxRefused), and
/// may be lent fewer bytes than it asked for.
pub struct TxToken<'a, D: Driver> {
    transmitter: Transmitter<'a, D>,
    large_limit: usize,
    segment_size: Option<u16>,
}

impl<'a, D: Driver> TxToken<'a, D> {
    pub(super) const fn new(transmitter: Transmitter<'a, D>, large_limit: usize) -> Self {
        Self { transmitter, large_limit, segment_size: None }
    }
}

impl<D: Driver> phy::TxToken for TxToken<'_, D> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(mut self, len: usize, fill: F) -> R {
        let result = fill(self.transmitter.lend(len));
        self.transmitter.send_lent(len, self.segment_size, self.large_limit);
        result
    }

    #[cfg(feature = "large-send")]
    fn set_meta(&mut self, meta: phy::PacketMeta) {
        self.segment_size = meta.segmentation_offload_size.map(core::num::NonZero::get);
    }
}
