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
mod conversions;
pub(crate) mod device;
mod tokens;

pub use budget::poll_within_budget;
pub use tokens::{RxToken, TxToken};
