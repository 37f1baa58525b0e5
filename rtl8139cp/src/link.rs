//! The built-in PHY, whose registers lie in the chip's own window.

use barewire_common::internal::{Fault, new_link};
use barewire_common::platform::Platform;
use barewire_common::{Config, Duplex, Link, Speed};
use barewire_realtek::internal::{Bus, mii};

use crate::registers::{ANAR, ANLPAR, BMCR, MSR, MSR_10_MBPS, MSR_FLOW_CONTROL, MSR_LINK_DOWN};

pub(crate) fn start<P: Platform>(bus: &mut Bus<P>, config: &Config) -> Result<(), Fault> {
    let control = mii::control(config.link_mode)?;
    let (pause, flow_control) =
        if config.pause { (mii::ABILITY_PAUSE, MSR_FLOW_CONTROL) } else { (0, 0) };
    bus.unlocked(|bus| {
        bus.write(MSR, flow_control);
        bus.write(ANAR, mii::ABILITY_10_100 | pause);
        bus.write(BMCR, control);
    });
    Ok(())
}

/// The chip reports its speed but not its duplex, which follows from how the link was made.
pub(crate) fn read<P: Platform>(bus: &Bus<P>) -> Option<Link> {
    let media = bus.read(MSR);
    if media & MSR_LINK_DOWN != 0 {
        return None;
    }
    let (speed, full_ability) = match media & MSR_10_MBPS {
        0 => (Speed::Mbps100, mii::ABILITY_100_FULL),
        _ => (Speed::Mbps10, mii::ABILITY_10_FULL),
    };
    let control = bus.read(BMCR);
    let (full, pause) = if control & mii::BMCR_NEGOTIATE != 0 {
        let shared = bus.read(ANAR) & bus.read(ANLPAR);
        (shared & full_ability != 0, shared & mii::ABILITY_PAUSE != 0)
    } else {
        (control & mii::BMCR_FULL_DUPLEX != 0, false)
    };
    Some(new_link(speed, if full { Duplex::Full } else { Duplex::Half }, full && pause))
}
