//! The smoltcp adapter, written once for every chip.
//!
//! smoltcp has one checksum switch per protocol, for both IP versions and for fragments, so each
//! is set to what holds for every frame:
//!
//! | Checksum | Sent | Received |
//! |---|---|---|
//! | IPv4 header | smoltcp, which also quotes headers inside ICMP errors | the chip or the adapter |
//! | TCP | the chip or the adapter | the chip or the adapter, fragments included |
//! | UDP, ICMP | smoltcp, which alone sees a datagram before it is fragmented | the chip or the adapter, to count it; smoltcp too, for what it reassembles |
//!
//! The adapter also keeps the TCP window that smoltcp advertises within the receive ring,
//! whatever the size of the socket's buffer.

mod budget;
mod tokens;
mod windows;

pub use budget::poll_within_budget;
use smoltcp::phy::{Checksum, Device, DeviceCapabilities, Medium};
pub use tokens::{RxToken, TxToken};
pub(crate) use windows::Windows;

use crate::transmit::{Need, Route};
use crate::{Batch, Driver, Halves, Instant, MacAddress};

/// What [`impl_device!`](crate::impl_device) expands to.
#[doc(hidden)]
pub mod __private {
    pub use smoltcp;

    pub use super::{capabilities, receive, transmit};
}

/// Implements `smoltcp::phy::Device` for a [`Driver`], which a blanket impl may not do.
///
/// `impl_device!([P: Platform] MyChip<P>);`
#[macro_export]
macro_rules! impl_device {
    ([$($generics:tt)*] $driver:ty) => {
        const _: () = {
            use $crate::adapter::__private::{self as adapter, smoltcp};

            impl<$($generics)*> smoltcp::phy::Device for $driver {
                type RxToken<'a>
                    = $crate::adapter::RxToken<'a, <Self as $crate::Driver>::RxRing>
                where
                    Self: 'a;
                type TxToken<'a>
                    = $crate::adapter::TxToken<'a, <Self as $crate::Driver>::TxRing>
                where
                    Self: 'a;

                fn receive(
                    &mut self,
                    now: smoltcp::time::Instant,
                ) -> Option<(Self::RxToken<'_>, Self::TxToken<'_>)> {
                    adapter::receive(self, now, false)
                }

                fn transmit(&mut self, now: smoltcp::time::Instant) -> Option<Self::TxToken<'_>> {
                    adapter::transmit(self, now, false)
                }

                fn capabilities(&self) -> smoltcp::phy::DeviceCapabilities {
                    adapter::capabilities(self)
                }
            }
        };
    };
}

impl<D: Driver> Device for Batch<'_, D> {
    type RxToken<'a>
        = RxToken<'a, D::RxRing>
    where
        Self: 'a;
    type TxToken<'a>
        = TxToken<'a, D::TxRing>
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

type Tokens<'a, D> = (RxToken<'a, <D as Driver>::RxRing>, TxToken<'a, <D as Driver>::TxRing>);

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

#[doc(hidden)]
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

#[doc(hidden)]
pub fn transmit<D: Driver>(
    driver: &mut D,
    now: smoltcp::time::Instant,
    batched: bool,
) -> Option<TxToken<'_, D::TxRing>> {
    let (_, transmitter) = serviced(driver, now, batched);
    let tx = &mut *transmitter.queue;
    let large_limit = tx.max_large_send().unwrap_or(0);
    tx.reserve(Route::Normal, tx.largest_need()).then(|| TxToken::new(transmitter, large_limit))
}

#[doc(hidden)]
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

/// Times before smoltcp's zero count as zero.
impl From<smoltcp::time::Instant> for Instant {
    fn from(instant: smoltcp::time::Instant) -> Self {
        Self::from_micros(instant.total_micros().max(0).cast_unsigned())
    }
}

impl From<Instant> for smoltcp::time::Instant {
    fn from(instant: Instant) -> Self {
        Self::from_micros(i64::try_from(instant.micros()).unwrap_or(i64::MAX))
    }
}

impl From<MacAddress> for smoltcp::wire::EthernetAddress {
    fn from(address: MacAddress) -> Self {
        Self(address.0)
    }
}

impl From<MacAddress> for smoltcp::wire::HardwareAddress {
    fn from(address: MacAddress) -> Self {
        Self::Ethernet(address.into())
    }
}
