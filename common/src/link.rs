//! Link state and how it is chosen.

use core::fmt;

/// A line rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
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
    /// The rate in megabits per second.
    pub const fn mbps(self) -> u32 {
        match self {
            Self::Mbps10 => 10,
            Self::Mbps100 => 100,
            Self::Mbps1000 => 1000,
        }
    }
}

/// Whether both ends may send at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(clippy::exhaustive_enums, reason = "Ethernet has no third")]
pub enum Duplex {
    /// One at a time.
    Half,
    /// Both at once.
    Full,
}

/// A link that is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Link {
    /// The line rate.
    pub speed: Speed,
    /// The duplex.
    pub duplex: Duplex,
    /// Whether pause frames are in use, in either direction.
    pub pause: bool,
}

/// A link at `speed` and `duplex`, with or without pause frames.
pub const fn new_link(speed: Speed, duplex: Duplex, pause: bool) -> Link {
    Link { speed, duplex, pause }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let duplex = match self.duplex {
            Duplex::Half => "half",
            Duplex::Full => "full",
        };
        let pause = if self.pause { ", pause frames" } else { "" };
        write!(f, "{} Mb/s {duplex} duplex{pause}", self.speed.mbps())
    }
}

/// How speed and duplex are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum LinkMode {
    /// Negotiate the best that both ends can do.
    #[default]
    Negotiate,
    /// Do not negotiate. A partner that does negotiate will assume half duplex.
    Forced(Speed, Duplex),
}
