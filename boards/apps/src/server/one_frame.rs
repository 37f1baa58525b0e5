//! Hands smoltcp a frame that the server has already looked at, without a copy.

use smoltcp::phy::{Device, DeviceCapabilities, PacketMeta, RxToken, TxToken};
use smoltcp::time::Instant;
use smoltcp::wire::ETHERNET_HEADER_LEN;

/// A device with one received frame and the token for its reply.
pub(super) struct OneFrame<'a, Tx> {
    tokens: Option<(Lent<'a>, Tx)>,
    capabilities: &'a DeviceCapabilities,
    was_answered: bool,
}

impl<'a, Tx> OneFrame<'a, Tx> {
    pub(super) const fn new(frame: &'a [u8], reply: Tx, like: &'a DeviceCapabilities) -> Self {
        Self { tokens: Some((Lent(frame), reply)), capabilities: like, was_answered: false }
    }

    pub(super) const fn was_answered(&self) -> bool {
        self.was_answered
    }
}

impl<Tx: TxToken> Device for OneFrame<'_, Tx> {
    type RxToken<'t>
        = Lent<'t>
    where
        Self: 't;
    type TxToken<'t>
        = Reply<'t, Tx>
    where
        Self: 't;

    fn receive(&mut self, _: Instant) -> Option<(Lent<'_>, Reply<'_, Tx>)> {
        let (frame, token) = self.tokens.take()?;
        Some((frame, Reply { token, is_used: &mut self.was_answered }))
    }

    fn transmit(&mut self, _: Instant) -> Option<Reply<'_, Tx>> {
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

pub(super) struct Reply<'a, Tx> {
    token: Tx,
    is_used: &'a mut bool,
}

impl<Tx: TxToken> TxToken for Reply<'_, Tx> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        *self.is_used = true;
        self.token.consume(len, fill)
    }

    fn set_meta(&mut self, meta: PacketMeta) {
        self.token.set_meta(meta);
    }
}

/// A token whose frame goes nowhere. It suits only the answer to a TCP segment over IPv4, which is
/// a segment without data or an ARP request.
pub(super) struct Unheard;

impl TxToken for Unheard {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        const LONGEST_HEADER: usize = 60;
        fill(&mut [0; ETHERNET_HEADER_LEN + 2 * LONGEST_HEADER][..len])
    }
}
