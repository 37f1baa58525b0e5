//! The standard PHY registers' bits (IEEE 802.3 clause 22).

use barewire_common::internal::Fault;
use barewire_common::{Duplex, Error, LinkMode, Speed};

/// Control: reset. It clears itself.
pub const BMCR_RESET: u16 = 1 << 15;
/// Control: 100 Mb/s when forced.
pub const BMCR_100: u16 = 1 << 13;
/// Control: negotiate.
pub const BMCR_NEGOTIATE: u16 = 1 << 12;
/// Control: start negotiating again.
pub const BMCR_RESTART: u16 = 1 << 9;
/// Control: full duplex when forced.
pub const BMCR_FULL_DUPLEX: u16 = 1 << 8;

/// Abilities: IEEE 802.3 at 10 and 100 Mb/s, half and full duplex.
pub const ABILITY_10_100: u16 = 0x01e1;
/// Abilities: 10 Mb/s full duplex.
pub const ABILITY_10_FULL: u16 = 1 << 6;
/// Abilities: 100 Mb/s full duplex.
pub const ABILITY_100_FULL: u16 = 1 << 8;
/// Abilities: pause frames.
pub const ABILITY_PAUSE: u16 = 1 << 10;
/// Abilities: pause frames in one direction.
pub const ABILITY_ASYMMETRIC_PAUSE: u16 = 1 << 11;

/// The control register's value for `mode`. Power-down, isolation and loopback are off in it.
///
/// # Errors
/// [`Error::Unsupported`] for a forced 1000 Mb/s, which copper can only negotiate.
pub fn control(mode: LinkMode) -> Result<u16, Fault> {
    let LinkMode::Forced(speed, duplex) = mode else {
        return Ok(BMCR_NEGOTIATE | BMCR_RESTART);
    };
    let duplex = if duplex == Duplex::Full { BMCR_FULL_DUPLEX } else { 0 };
    match speed {
        Speed::Mbps10 => Ok(duplex),
        Speed::Mbps100 => Ok(duplex | BMCR_100),
        _ => Err(&Error::Unsupported("a forced speed above 100 Mb/s")),
    }
}
