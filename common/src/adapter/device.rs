//! smoltcp's `Device`, for a driver and for its batch.

use smoltcp::phy::{Checksum, Device, DeviceCapabilities, Medium};

use super::{RxToken, TxToken};
use crate::transmit::{Need, Route};
use crate::{Batch, Driver, Halves};

/// Implements `smoltcp::phy::Device` for a [`Driver`], which a blanket impl may not do.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_device {
    ([$($generics:tt)*] $driver:ty) => {
        const _: () = {
            use $crate::{internal, smoltcp};

            impl<$($generics)*> smoltcp::phy::Device for $driver {
                type RxToken<'a>
                    = $crate::adapter::RxToken<'a, Self>
                where
                    Self: 'a;
                type TxToken<'a>
                    = $crate::adapter::TxToken<'a, Self>
                where
                    Self: 'a;

                fn receive(
                    &mut self,
                    now: smoltcp::time::Instant,
                ) -> Option<(Self::RxToken<'_>, Self::TxToken<'_>)> {
                    internal::receive(self, now, false)
                }

                fn transmit(&mut self, now: smoltcp::time::Instant) -> Option<Self::TxToken<'_>> {
                    internal::transmit(self, now, false)
                }

                fn capabilities(&self) -> smoltcp::phy::DeviceCapabilities {
                    internal::capabilities(self)
                }
            }
        };
    };
}

impl<D: Driver> Device for Batch<'_, D> {
    type RxToken<'a>
        = RxToken<'a, D>
    where
        Self: 'a;
    type TxToken<'a>
        = TxToken<'a, D>
    where
        Self: 'a;

    fn receive(&mut self, now: smoltcp::time::Instant) -> Option<Tokens<'_, D>> {
        receive(self.driver, now, true)
    }

    fn transmit(&mut self, now: smoltcp::time::Instant) -> Option<Self::TxToken<'_>> {
        transmit(self.driver, now, true)
    }

    fn capabilities(&self) -> DeviceCapabilities {
        capabilities(self.driver)
    }
}

type Tokens<'a, D> = (RxToken<'a, D>, TxToken<'a, D>);

fn serviced<D: Driver>(
    driver: &mut D,
    now: smoltcp::time::Instant,
    batched: bool,
) -> Halves<'_, D> {
    driver.service(now.into());
    let (receiver, mut transmitter) = driver.split();
    transmitter.batched = batched;
    (receiver, transmitter)
}

/// `Device::receive`.
pub fn receive<D: Driver>(
    driver: &mut D,
    now: smoltcp::time::Instant,
    batched: bool,
) -> Option<Tokens<'_, D>> {
    let (receiver, transmitter) = serviced(driver, now, batched);
    let (rx, tx) = (receiver.queue, &mut *transmitter.queue);
    rx.blocked = false;
    if !rx.advance(true) {
        return None;
    }
    // smoltcp answers a frame with one frame at most, and never with a large send.
    if !tx.reserve(Route::Normal, Need::frame(tx.max_frame)) {
        rx.blocked = true;
        return None;
    }
    tx.windows.observe(rx.tcp_segment());
    Some((RxToken::new(rx), TxToken::new(transmitter, 0)))
}

/// `Device::transmit`.
pub fn transmit<D: Driver>(
    driver: &mut D,
    now: smoltcp::time::Instant,
    batched: bool,
) -> Option<TxToken<'_, D>> {
    let (_, transmitter) = serviced(driver, now, batched);
    let tx = &mut *transmitter.queue;
    let large_limit = tx.max_large_send().unwrap_or(0);
    tx.reserve(Route::Normal, tx.largest_need()).then(|| TxToken::new(transmitter, large_limit))
}

/// `Device::capabilities`.
pub fn capabilities(driver: &impl Driver) -> DeviceCapabilities {
    let limits = driver.limits();
    let mut capabilities = DeviceCapabilities::default();
    capabilities.medium = Medium::Ethernet;
    capabilities.max_transmission_unit = limits.max_frame();
    capabilities.max_burst_size = Some(limits.burst());
    // These name what smoltcp itself has to do.
    capabilities.checksum.ipv4 = Checksum::Tx;
    capabilities.checksum.tcp = Checksum::None;
    // Never `tcpv6`: smoltcp 0.14 drops such writes itself, as too long for the MTU.
    #[cfg(feature = "large-send")]
    {
        capabilities.segmentation.tcpv4 = limits.large_send.and_then(core::num::NonZero::new);
    }
    capabilities
}
