//! What the two ends of a wire offer each other, and what they agree on.

use bitflags::bitflags;

/// A line rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Speed {
    /// 10 Mb/s.
    Mbps10,
    /// 100 Mb/s.
    Mbps100,
    /// 1000 Mb/s.
    Mbps1000,
}

impl Speed {
    /// The rate in bits per second.
    pub const fn bits_per_second(self) -> u64 {
        match self {
            Self::Mbps10 => 10_000_000,
            Self::Mbps100 => 100_000_000,
            Self::Mbps1000 => 1_000_000_000,
        }
    }
}

bitflags! {
    /// What one end of a wire offers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Abilities: u16 {
        /// 10 Mb/s, half duplex.
        const TEN_HALF = 1 << 0;
        /// 10 Mb/s, full duplex.
        const TEN_FULL = 1 << 1;
        /// 100 Mb/s, half duplex.
        const HUNDRED_HALF = 1 << 2;
        /// 100 Mb/s, full duplex.
        const HUNDRED_FULL = 1 << 3;
        /// Pause frames both ways.
        const PAUSE = 1 << 5;
        /// Pause frames one way.
        const ASYMMETRIC_PAUSE = 1 << 6;
        /// 1000 Mb/s, half duplex.
        const GIGABIT_HALF = 1 << 8;
        /// 1000 Mb/s, full duplex.
        const GIGABIT_FULL = 1 << 9;
        /// This end does not negotiate, and runs in the one mode that is set.
        const FORCED = 1 << 15;

        /// Every mode up to 100 Mb/s.
        const FAST = 0xf;
        /// Every mode up to 1000 Mb/s.
        const GIGABIT = 0x30f;
    }
}

/// Best first.
const MODES: [(Abilities, Speed, bool); 6] = [
    (Abilities::GIGABIT_FULL, Speed::Mbps1000, true),
    (Abilities::GIGABIT_HALF, Speed::Mbps1000, false),
    (Abilities::HUNDRED_FULL, Speed::Mbps100, true),
    (Abilities::HUNDRED_HALF, Speed::Mbps100, false),
    (Abilities::TEN_FULL, Speed::Mbps10, true),
    (Abilities::TEN_HALF, Speed::Mbps10, false),
];

impl Abilities {
    /// An end that is fixed to one mode.
    pub fn forced(speed: Speed, full_duplex: bool) -> Self {
        let modes = MODES.iter().filter(|mode| (mode.1, mode.2) == (speed, full_duplex));
        modes.fold(Self::FORCED, |all, mode| all | mode.0)
    }

    /// The link that this end gets with `partner`, by the rules of IEEE 802.3 clause 28.
    pub(crate) fn resolve(self, partner: Self) -> Option<Link> {
        let negotiated = !(self | partner).contains(Self::FORCED);
        let senses = |speed| MODES.iter().any(|mode| mode.1 == speed && partner.contains(mode.0));
        let (_, speed, full) = MODES.into_iter().find(|&(mode, speed, _)| {
            self.contains(mode) && if negotiated { partner.contains(mode) } else { senses(speed) }
        })?;
        // An end that gets no answer can sense the speed but has to assume half duplex.
        let full_duplex = full && (negotiated || self.contains(Self::FORCED));
        let both = self & partner;
        let honours = |end: Self| {
            negotiated
                && full_duplex
                && end.contains(Self::PAUSE)
                && both.intersects(Self::PAUSE | Self::ASYMMETRIC_PAUSE)
        };
        Some(Link { speed, full_duplex, obeys_pause: honours(self), sends_pause: honours(partner) })
    }
}

/// A link that is up, as one end sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The line rate.
    pub speed: Speed,
    /// The duplex that this end reports. The wire itself has no collisions.
    pub full_duplex: bool,
    /// This end stops for pause frames.
    pub obeys_pause: bool,
    /// This end may send pause frames.
    pub sends_pause: bool,
}
