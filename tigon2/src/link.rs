//! The link. The firmware runs the PHY or the SerDes, and takes one request for each port.

use barewire_common::internal::{Fault, new_link};
use barewire_common::platform::{PciId, Platform};
use barewire_common::{Duplex, Error, Link, LinkMode, Speed};

use crate::Tuning;
use crate::bus::Bus;
use crate::registers::{GIGABIT_REQUEST, GIGABIT_STATE, PCI_ID, SLOW_REQUEST, SLOW_STATE};
use crate::revision::COPPER_CARDS;

// The bits of a request, and of a state.
const LOOPBACK: u32 = 1 << 14;
const PREFERRED: u32 = 1 << 15;
const MBPS_10: u32 = 1 << 16;
const MBPS_100: u32 = 1 << 17;
const MBPS_1000: u32 = 1 << 18;
const FULL_DUPLEX: u32 = 1 << 19;
const HALF_DUPLEX: u32 = 1 << 20;
const SEND_PAUSE: u32 = 1 << 21;
const OBEY_PAUSE: u32 = 1 << 23;
const NEGOTIATE_PAUSE: u32 = 1 << 28;
const NEGOTIATE: u32 = 1 << 29;
const ENABLE: u32 = 1 << 30;
const UP: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Port {
    Gigabit,
    /// 10 and 100 Mb/s, which only copper cards have.
    Slow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Medium {
    Fibre,
    Copper,
}

impl Medium {
    pub(crate) fn of<P: Platform>(bus: &Bus<P>) -> Self {
        let word = bus.read(PCI_ID);
        let id = PciId::new(word as u16, (word >> 16) as u16);
        if COPPER_CARDS.contains(&id) { Self::Copper } else { Self::Fibre }
    }

    pub(crate) const fn check(self, mode: LinkMode) -> Result<(), Fault> {
        match (self, mode) {
            (_, LinkMode::Negotiate)
            | (Self::Fibre, LinkMode::Forced(Speed::Mbps1000, Duplex::Full))
            | (Self::Copper, LinkMode::Forced(Speed::Mbps10 | Speed::Mbps100, _)) => Ok(()),
            (Self::Fibre, _) => {
                Err(&Error::Unsupported("fibre at other than 1000 Mb/s full duplex"))
            }
            (Self::Copper, _) => Err(&Error::Unsupported("a forced speed above 100 Mb/s")),
        }
    }
}

/// Writes the requests, and returns the one port that they enable, unless it is both.
pub(crate) fn request<P: Platform>(
    bus: &Bus<P>,
    mode: LinkMode,
    loopback: bool,
    tuning: &Tuning,
) -> Option<Port> {
    const GIGABIT: u32 = ENABLE | PREFERRED | MBPS_1000 | FULL_DUPLEX;
    const SLOW: u32 = ENABLE | MBPS_10 | MBPS_100 | FULL_DUPLEX | HALF_DUPLEX;

    let bit = |on, bit| if on { bit } else { 0 };
    let pause = bit(tuning.send_pause, SEND_PAUSE) | bit(tuning.obey_pause, OBEY_PAUSE);
    let (requests, port) = match mode {
        _ if loopback => ([GIGABIT | LOOPBACK, 0], Some(Port::Gigabit)),
        LinkMode::Forced(Speed::Mbps1000, _) => ([GIGABIT | pause, 0], Some(Port::Gigabit)),
        LinkMode::Forced(speed, duplex) => {
            let speed = if speed == Speed::Mbps10 { MBPS_10 } else { MBPS_100 };
            let duplex = if duplex == Duplex::Full { FULL_DUPLEX | pause } else { HALF_DUPLEX };
            ([0, ENABLE | PREFERRED | speed | duplex], Some(Port::Slow))
        }
        _ => {
            let offer = NEGOTIATE | pause | bit(pause != 0, NEGOTIATE_PAUSE);
            ([GIGABIT | offer, SLOW | offer], None)
        }
    };
    bus.write_pair([GIGABIT_REQUEST, SLOW_REQUEST], requests);
    port
}

/// The link of a port that an event has reported up. The state outlives the link, so only events
/// say whether there is one.
pub(crate) fn read<P: Platform>(bus: &Bus<P>, port: Port) -> Link {
    let state = bus.read(if port == Port::Gigabit { GIGABIT_STATE } else { SLOW_STATE });
    let speed = match port {
        Port::Gigabit => Speed::Mbps1000,
        Port::Slow if state & MBPS_100 != 0 => Speed::Mbps100,
        Port::Slow => Speed::Mbps10,
    };
    let full = state & FULL_DUPLEX != 0;
    let duplex = if full { Duplex::Full } else { Duplex::Half };
    new_link(speed, duplex, full && state & (SEND_PAUSE | OBEY_PAUSE) != 0)
}

/// The gigabit link, by its state alone. The other port's state cannot tell.
pub(crate) fn read_gigabit<P: Platform>(bus: &Bus<P>) -> Option<Link> {
    (bus.read(GIGABIT_STATE) & UP != 0).then(|| read(bus, Port::Gigabit))
}
