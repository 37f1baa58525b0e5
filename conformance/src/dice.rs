//! Seeded choices.

use fastrand::Rng;

pub(crate) fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

/// From 1 to `most`, with each order of magnitude as likely as the next.
pub(crate) fn scattered(rng: &mut Rng, most: usize) -> usize {
    let limit = 1 << rng.u32(..=most.ilog2() + 1);
    rng.usize(1..=most.min(limit))
}
