//! Hands smoltcp a frame that the server has already looked at, without a copy.

use smoltcp::phy::{Device, DeviceCapabilities, RxToken, TxToken};
use smoltcp::time::Instant;

/// A device with one received frame and the token for its reply.
pub(super) struct OneFrame<'a, Tx> {
    tokens: Option<(Lent<'a>, Tx)>,
    capabilities: &'a DeviceCapabilities,
}

impl<'a, Tx> OneFrame<'a, Tx> {
    pub(super) const fn new(frame: &'a [u8], reply: Tx, like: &'a DeviceCapabilities) -> Self {
        Self { tokens: Some((Lent(frame), reply)), capabilities: like }
    }
}

impl<Tx: TxToken> Device for OneFrame<'_, Tx> {
    type RxToken<'t>
        = Lent<'t>
    where
        Self: 't;
    type TxToken<'t>
        = Tx
    where
        Self: 't;

    fn receive(&mut self, _: Instant) -> Option<(Lent<'_>, Tx)> {
        self.tokens.take()
    }

    fn transmit(&mut self, _: Instant) -> Option<Tx> {
        None
    }

    fn capabilities(&self) -> DeviceCapabilities {
        self.capabilities.clone()
    }
}

pub(super) struct Lent<'a>(&'a [u8]);

impl RxToken for Lent<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}
