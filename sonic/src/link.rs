//! The link, which the chip can neither sense nor change, and loopback.

use barewire_common::internal::{Fault, new_link};
use barewire_common::{Duplex, Error, Link, LinkMode, Speed};

use crate::registers::RCR_LOOPBACK_SHIFT;

pub(crate) const LINK: Link = new_link(Speed::Mbps10, Duplex::Half, false);

pub(crate) const fn check(mode: LinkMode) -> Result<(), Fault> {
    match mode {
        LinkMode::Negotiate | LinkMode::Forced(Speed::Mbps10, Duplex::Half) => Ok(()),
        _ => Err(&Error::Unsupported("a link other than 10 Mb/s half duplex")),
    }
}

/// Where sent frames turn round. They still have to pass the filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Loopback {
    /// In the MAC, cut off from the cable.
    Mac = 1,
    /// In the encoder and decoder, cut off from the cable.
    Endec = 2,
    /// At the transceiver. The frames also go out on the cable.
    Transceiver = 3,
}

/// Its bits of RCR.
pub(crate) fn loopback_bits(loopback: Option<Loopback>) -> u16 {
    loopback.map_or(0, |point| (point as u16) << RCR_LOOPBACK_SHIFT)
}
