//! What a ring remembers for the arenas.

use super::lane::Route;
use crate::memory::ARENA_ALIGN;

const URGENT_BITS: u32 = 14;

/// Where both arenas stood when a frame was queued. Nothing after that may be freed until the
/// chip is done with the frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mark(u32);

impl Mark {
    /// The most bytes of the normal and of the high-priority arena that a mark can describe:
    /// just under 2 MiB and 128 KiB.
    pub const MAX_ARENAS: [usize; 2] =
        [(u32::MAX >> URGENT_BITS) as usize * ARENA_ALIGN, ((1 << URGENT_BITS) - 1) * ARENA_ALIGN];

    pub(super) const fn new(normal: usize, urgent: usize) -> Self {
        // Both are multiples of the alignment.
        Self((normal * ((1 << URGENT_BITS) / ARENA_ALIGN) + urgent / ARENA_ALIGN) as u32)
    }

    /// Where the arena of `route` stood.
    pub(super) const fn start(self, route: Route) -> usize {
        let units = match route {
            Route::Normal => self.0 >> URGENT_BITS,
            Route::Urgent => self.0 % (1 << URGENT_BITS),
        };
        units as usize * ARENA_ALIGN
    }
}
