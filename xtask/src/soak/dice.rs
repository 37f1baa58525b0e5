//! The seeded choices of one client, or of the disturbances.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use fastrand::Rng;

use crate::lab::noise;

/// Every payload is a piece of this, and so costs nothing to make or to keep.
static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| noise(0, 4 << 20));

pub(super) struct Dice(pub(super) Rng);

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub(super) fn fork(&mut self) -> Self {
        Self(self.0.fork())
    }

    /// A length up to `most`. Those that need padding, and those of one frame, get their share.
    pub(super) fn len(&mut self, most: usize) -> usize {
        let limit = [32, 1500, most, most][self.0.usize(..4)];
        self.0.usize(..=limit.min(most))
    }

    pub(super) fn payload(&mut self, most: usize) -> &'static [u8] {
        let len = self.len(most);
        &NOISE[self.0.usize(..NOISE.len() - len)..][..len]
    }

    pub(super) fn millis(&mut self, range: Range<u64>) -> Duration {
        Duration::from_millis(self.0.u64(range))
    }
}
