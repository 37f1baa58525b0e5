//! What our guest is meant to reach.

use super::Measure::{self, Frames, RoundTrip, StartUp, TcpReceive, TcpSend};
use crate::Chip;
use crate::chip::{RTL8139, RTL8139CP, RTL8168, RTL8169, SONIC, TIGON2};

/// Our whole guest's instructions for each frame that `blast` sends.
pub(super) const FRAME_INSTRUCTIONS: Target = Target::AtMost(100.0);

/// How many times better than its rival our guest is meant to be.
type Ratios = &'static [(Measure, f64)];

const GIGABIT: Ratios = &[(TcpReceive, 2.5), (TcpSend, 2.5), (Frames, 5.0)];
const AGAINST_PC: Ratios = &[(TcpReceive, 0.5), (TcpSend, 0.5)];
static AGAINST_LINUX: [(&Chip, Ratios); 6] = [
    (
        &RTL8139CP,
        &[(TcpReceive, 4.0), (TcpSend, 2.7), (Frames, 7.0), (RoundTrip, 3.0), (StartUp, 10.0)],
    ),
    (&RTL8139, &[(TcpReceive, 1.5), (TcpSend, 1.5)]),
    (&RTL8169, GIGABIT),
    (&RTL8168, GIGABIT),
    (&TIGON2, GIGABIT),
    (&SONIC, &[(TcpReceive, 2.0), (TcpSend, 2.0)]),
];

#[derive(Clone, Copy)]
pub(super) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    pub(super) fn against_linux(chip: &Chip, measure: Measure) -> Option<Self> {
        let (_, ratios) = AGAINST_LINUX.iter().find(|(listed, _)| listed.name == chip.name)?;
        Self::among(ratios, measure)
    }

    pub(super) fn against_pc(measure: Measure) -> Option<Self> {
        Self::among(AGAINST_PC, measure)
    }

    fn among(ratios: Ratios, measure: Measure) -> Option<Self> {
        ratios.iter().find(|(listed, _)| *listed == measure).map(|&(_, ratio)| Self::AtLeast(ratio))
    }

    /// A figure that could not be taken meets no target.
    pub(super) fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::AtLeast(limit) => value >= limit,
            Self::AtMost(limit) => value <= limit,
        }
    }

    pub(super) fn words(self) -> (&'static str, f64) {
        match self {
            Self::AtLeast(limit) => ("at least", limit),
            Self::AtMost(limit) => ("at most", limit),
        }
    }

    pub(super) fn verdict(self, value: f64) -> String {
        let (bound, limit) = self.words();
        format!("{bound} {limit}: {}", if self.is_met_by(value) { "met" } else { "MISSED" })
    }
}

#[cfg(test)]
mod tests {
    use super::Target::{AtLeast, AtMost};

    #[test]
    fn a_target_includes_its_limit_and_no_missing_figure() {
        let met = |target: super::Target| [1.0, 2.0, 3.0, f64::NAN].map(|at| target.is_met_by(at));
        assert_eq!(met(AtLeast(2.0)), [false, true, true, false]);
        assert_eq!(met(AtMost(2.0)), [true, true, false, false]);
    }
}
