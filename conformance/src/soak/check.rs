//! The checks, and what is reported when one breaks.

use std::any::Any;
use std::fmt;

use super::plan::Plan;

/// What a soak holds a driver to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// Nothing panics.
    Panic,
    /// Neither the chip nor the driver goes outside granted memory.
    Memory,
    /// Every call ends, within a bound on its accesses and its delays.
    Bounded,
    /// The driver keeps the chip's other rules.
    Rules,
    /// The chip leaves a buffer alone while it is lent.
    Loan,
    /// Every frame that is lent or reaches the wire is one that was sent, byte for byte.
    Content,
    /// Frames come in order, and once.
    Order,
    /// Each frame is delivered or counted.
    Counts,
    /// A chip that has been stopped does no DMA.
    Stop,
    /// After a fault the rings have their full capacity again, and no mapping is left over.
    Recovery,
}

pub(super) struct Broken(pub(super) Check, pub(super) String);

/// Ends the episode. It unwinds, so that it also works inside a call that would never return.
macro_rules! broken {
    ($check:ident, $($detail:tt)+) => {
        std::panic::resume_unwind(Box::new($crate::soak::check::Broken(
            $crate::soak::Check::$check,
            format!($($detail)+),
        )))
    };
}

macro_rules! ensure {
    ($holds:expr, $check:ident, $($detail:tt)+) => {
        if !$holds {
            $crate::soak::check::broken!($check, $($detail)+)
        }
    };
}

pub(super) use {broken, ensure};

/// A broken check. Its `Display` ends with the command that replays it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// Which.
    pub check: Check,
    /// How.
    pub detail: String,
    /// The round, its faults and the virtual time.
    pub scene: String,
    /// The card, the storage, the settings and the machine.
    pub setting: String,
    /// The chip's family.
    pub family: &'static str,
    /// The episode's seed.
    pub episode: u64,
}

impl Failure {
    pub(super) fn new(
        plan: &Plan,
        scene: String,
        otherwise: Check,
        panic: Box<dyn Any + Send>,
    ) -> Self {
        let Broken(check, detail) = panic.downcast().map_or_else(
            |panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                Broken(otherwise, text.unwrap_or("a panic without a message").into())
            },
            |broken| *broken,
        );
        let (family, episode) = (plan.variant.family, plan.seed);
        Self { check, detail, scene, setting: plan.to_string(), family, episode }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { check, detail, scene, setting, family, episode } = self;
        writeln!(f, "the {check:?} check broke: {detail}\n  in {scene}\n  on {setting}")?;
        write!(f, "replay: cargo xtask soak --chip {family} --episode {episode}")
    }
}

impl std::error::Error for Failure {}
