//! The PHY. The MAC follows its speed and duplex by itself.

use barewire_common::internal::{Fault, new_link};
use barewire_common::platform::{DelayNs, Platform};
use barewire_common::{Config, Duplex, Error, Link, Speed};
use barewire_realtek::internal::{Bus, mii};

use crate::indirect::{ERI_FILTER, ERI_FILTER_RUN, Phy, modify_extended, write_extended};
use crate::registers::{
    PHY_STATUS, PHY_STATUS_100, PHY_STATUS_1000, PHY_STATUS_FIBRE, PHY_STATUS_FULL_DUPLEX,
    PHY_STATUS_LINK, PHY_STATUS_PAUSE, PMCH, PMCH_PHY_CLOCK,
};
use crate::revision::Era;
use crate::{Quirk, Revision};

/// The interrupts of the 8168G's PHY controller, which Linux masks when it powers the PHY down.
const ERI_PHY_INTERRUPTS: u16 = 0x1a8;
const ERI_PHY_INTERRUPTS_ALL: u32 = 0xfc00_0000;

const BMCR: u8 = 0;
const ANAR: u8 = 4;
const GIGABIT_CONTROL: u8 = 9;
/// Advertise 1000 Mb/s, half and full duplex.
const ADVERTISE_1000: u16 = 0x0300;
/// Undocumented; see [`Quirk::PhyRegister11`].
const REGISTER_11: u8 = 0x0b;
/// From the 8169SB on, anything but zero here keeps the PHY asleep.
const POWER_SAVING: u8 = 0x0e;
const PAGE: u8 = 0x1f;

const RESET_LIMIT_MS: u32 = 600;

const ERI_SPEED_A: u16 = 0x1bc;
const ERI_SPEED_B: u16 = 0x1dc;

pub(crate) fn start<P: Platform>(
    chip: Revision,
    bus: &mut Bus<P>,
    config: &Config,
) -> Result<(), Fault> {
    let control = mii::control(config.link_mode)?;
    let traits = chip.traits();
    if traits.era == Era::Pci && bus.read(PHY_STATUS) & PHY_STATUS_FIBRE != 0 {
        bus.xid()?;
        return Err(&Error::Unsupported("driving a fibre port"));
    }
    if chip.has(Quirk::StoppedPhyClock) {
        bus.modify(PMCH, 0, PMCH_PHY_CLOCK);
    }
    if chip == Revision::Rtl8168G {
        modify_extended(bus, ERI_PHY_INTERRUPTS, 0, ERI_PHY_INTERRUPTS_ALL)?;
    }

    let mut phy = Phy { bus, era: traits.era };
    // The later chips' window addresses each page directly.
    if traits.era < Era::Gated {
        phy.write(PAGE, 0)?;
        if !matches!(chip, Revision::Rtl8169 | Revision::Rtl8169S | Revision::Rtl8110S) {
            phy.write(POWER_SAVING, 0)?;
        }
    }
    if chip.has(Quirk::PhyRegister11) {
        phy.write(REGISTER_11, 0)?;
    }
    reset(&mut phy)?;

    let pause = config.pause && !(config.mtu > 1500 && chip.has(Quirk::NoOffloadWithJumbo));
    let pause = if pause { mii::ABILITY_PAUSE | mii::ABILITY_ASYMMETRIC_PAUSE } else { 0 };
    phy.write(ANAR, mii::ABILITY_10_100 | pause)?;
    if traits.is_gigabit() {
        let gigabit = phy.read(GIGABIT_CONTROL)?;
        phy.write(GIGABIT_CONTROL, gigabit | ADVERTISE_1000)?;
    }
    phy.write(BMCR, control)
}

fn reset<P: Platform>(phy: &mut Phy<'_, P>) -> Result<(), Fault> {
    phy.write(BMCR, mii::BMCR_RESET)?;
    for _ in 0..RESET_LIMIT_MS {
        if phy.read(BMCR)? & mii::BMCR_RESET == 0 {
            return Ok(());
        }
        phy.bus.delay.delay_ms(1);
    }
    Err(&Error::Timeout("the PHY to reset"))
}

/// Gigabit draws more than a sleeping machine supplies.
pub(crate) fn slow_down<P: Platform>(chip: Revision, bus: &mut Bus<P>) -> Result<(), Fault> {
    let mut phy = Phy { bus, era: chip.traits().era };
    let control = phy.read(BMCR)?;
    if !chip.traits().is_gigabit() || control & mii::BMCR_NEGOTIATE == 0 {
        return Ok(());
    }
    let gigabit = phy.read(GIGABIT_CONTROL)?;
    phy.write(GIGABIT_CONTROL, gigabit & !ADVERTISE_1000)?;
    phy.write(BMCR, mii::BMCR_NEGOTIATE | mii::BMCR_RESTART)
}

pub(crate) fn read<P: Platform>(bus: &Bus<P>) -> Option<Link> {
    let status = bus.read(PHY_STATUS);
    let speed = match status {
        _ if status & PHY_STATUS_LINK == 0 => return None,
        _ if status & PHY_STATUS_1000 != 0 => Speed::Mbps1000,
        _ if status & PHY_STATUS_100 != 0 => Speed::Mbps100,
        _ => Speed::Mbps10,
    };
    let duplex = if status & PHY_STATUS_FULL_DUPLEX != 0 { Duplex::Full } else { Duplex::Half };
    Some(new_link(speed, duplex, status & PHY_STATUS_PAUSE != 0))
}

/// [`Quirk::SpeedTuning`]. What the values mean is undocumented.
pub(crate) fn tune_for<P: Platform>(
    chip: Revision,
    bus: &mut Bus<P>,
    speed: Speed,
) -> Result<(), Fault> {
    let is_f = matches!(chip, Revision::Rtl8168FEarly | Revision::Rtl8168F);
    let (first, second) = match speed {
        Speed::Mbps1000 => (0x11, 0x05),
        Speed::Mbps100 if !is_f => (0x1f, 0x05),
        _ => (0x1f, 0x3f),
    };
    write_extended(bus, ERI_SPEED_A, first)?;
    write_extended(bus, ERI_SPEED_B, second)?;
    if !is_f {
        modify_extended(bus, ERI_FILTER, ERI_FILTER_RUN, 0)?;
        modify_extended(bus, ERI_FILTER, 0, ERI_FILTER_RUN)?;
    }
    Ok(())
}
