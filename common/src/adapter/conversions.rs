//! Between our types and smoltcp's.

use crate::{Instant, MacAddress};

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
