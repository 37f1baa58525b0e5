//! Running, stopped or failed.

use crate::Error;
use crate::error::Fault;

/// Whether a driver can move frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum State {
    /// It can, while the link is up.
    Running,
    /// The chip was stopped and does no DMA.
    Stopped,
    /// The chip has gone, or would not stop or start. Nothing flows until a restart succeeds.
    Failed(Error),
}

/// A [`State`] in one word, for a driver to keep.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(clippy::exhaustive_enums, reason = "a driver must deal with each")]
pub enum Status {
    /// [`State::Running`].
    Running,
    /// [`State::Stopped`].
    Stopped,
    /// [`State::Failed`].
    Failed(Fault),
}

impl Status {
    /// Where a reset with this `outcome` leaves a chip.
    #[inline]
    pub const fn after_reset(outcome: Result<(), Fault>) -> Self {
        match outcome {
            Ok(()) => Self::Stopped,
            Err(fault) => Self::Failed(fault),
        }
    }

    /// What users see.
    #[inline]
    pub const fn to_state(self) -> State {
        match self {
            Self::Running => State::Running,
            Self::Stopped => State::Stopped,
            Self::Failed(fault) => State::Failed(*fault),
        }
    }
}
