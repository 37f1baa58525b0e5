//! Telling the chips apart.

use crate::Board;

/// The largest MTU.
pub const MAX_MTU: usize = 1500;

/// The name of the chip whose SR reads `revision`.
pub(crate) const fn name<B: Board>(revision: u16) -> &'static str {
    match revision {
        _ if B::SONIC_16 => "DP83916",
        4 => "DP83932B",
        6 => "DP83932C",
        5 | 0x100 | 0x101 => "DP83934",
        _ => "DP8393x",
    }
}
