//! The liberties that a real machine takes with a driver, and the dice that decide on each.

use std::time::Duration;

use bitflags::bitflags;
use fastrand::Rng;

bitflags! {
    /// What a machine may do within the contracts of [`Dma`](barewire_common::platform::Dma) and
    /// [`Registers`](barewire_common::platform::Registers). A seed decides when it does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Hazards: u32 {
        /// The card sees the CPU's stores late and in any order, until a write barrier. That
        /// covers descriptors, the frames named to `sync_for_device`, and lines written back.
        const LATE_STORES = 1 << 0;
        /// The CPU sees the card's stores late and in any order, until a read barrier.
        ///
        /// A store may overtake a load as well, so writing over a frame that the card has read
        /// since the last barrier is a [`MissingBarrier`](crate::Rule::MissingBarrier).
        const STALE_LOADS = 1 << 1;
        /// Register writes reach the card in order but up to 10 µs late, until a register read or
        /// a configuration access.
        const POSTED_WRITES = 1 << 2;
        /// A cache writes dirty lines back and refills clean ones of its own accord.
        const EVICTION = 1 << 3;
        /// Before any access the card may do its next step, or all the work that it has.
        const JITTER = 1 << 4;
    }
}

/// The choices of one hazard. Each has dice of its own, so that adding another changes little.
#[derive(Clone, Debug)]
pub(super) struct Dice(pub(super) Rng);

impl Dice {
    /// `None` unless `hazard` is among `hazards`.
    pub(super) fn of(hazard: Hazards, hazards: Hazards, seed: u64) -> Option<Self> {
        let seed = Rng::with_seed(seed).u64(..) ^ u64::from(hazard.bits());
        hazards.contains(hazard).then(|| Self(Rng::with_seed(seed).fork()))
    }

    /// Mostly one of the extremes, since it takes a quick access to overtake a slow one.
    pub(super) fn lag(&mut self, longest: Duration) -> Duration {
        match self.0.u8(..4) {
            0 => Duration::ZERO,
            1 => Duration::from_nanos(self.0.u64(..=longest.as_nanos() as u64)),
            _ => longest,
        }
    }
}

/// Throws a coin, if there are dice.
pub(super) fn heads(dice: &mut Option<Dice>) -> bool {
    dice.as_mut().is_some_and(|dice| dice.0.bool())
}
