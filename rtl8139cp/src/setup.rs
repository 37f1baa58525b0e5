//! What the 8139C+ is, and its own steps in starting and stopping.

use barewire_common::internal::{Fault, Mark, Register, check_config, large_send_limits};
use barewire_common::platform::{PciId, Platform};
use barewire_common::{Config, Error, Link, MacAddress, Offloads};
use barewire_realtek::internal::registers::{
    CONFIG3_LINK_UP, CONFIG3_MAGIC, CONFIG5_LANWAKE, CONFIG5_WAKE_FRAMES, CPCR, CPCR_DAC,
    CPCR_MULTIPLE, CR, ETTHR, INTR_MITIGATE, MULINT,
};
use barewire_realtek::internal::{
    Bus, DescriptorFamily, DescriptorRings, Family, Habits, Profile, eeprom_address, mii,
};

use crate::link;
use crate::registers::{
    CONFIG3, CONFIG5, CPCR_DESCRIPTOR_MODE, ETTHR_VALUE, RCR_VALUE, TCR_LOOPBACK, TCR_VALUE,
    TIMER_INT, TPPOLL,
};
use crate::revision::{C_PLUS_XID, MAX_MTU, PCI_IDS, XID_MASK, XIDS};
use crate::storage::MAX_RING;

/// The timer counts bus clocks.
const PCI_MHZ: u32 = 33;

/// The RTL8139C+, as a family of one.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct CPlus;

impl CPlus {
    pub(crate) fn identify(xid: u16) -> Result<Self, Error> {
        match xid & XID_MASK {
            C_PLUS_XID => Ok(Self),
            kind if XIDS.contains(&kind) => Err(Error::RefusedChip(
                "an older RTL8139 with no descriptor mode: use rtl8139cp::older",
            )),
            _ => Err(Error::UnknownChip(xid.into())),
        }
    }
}

impl DescriptorFamily for CPlus {
    const TPPOLL: Register<u8> = TPPOLL;
    const RX_STATUS_SHIFT: u32 = 0;
    type Marks = [Mark; MAX_RING];

    fn marks() -> Self::Marks {
        [Mark::default(); MAX_RING]
    }
}

impl Family for CPlus {
    const PCI_IDS: &'static [PciId] = PCI_IDS;
    const TIMER_INT: Register<u32> = TIMER_INT;
    // The lag was seen in QEMU's card, which writes word 0 first.
    const SURE_HABITS: Habits =
        Habits::REPORTS_BUS_ERRORS.union(Habits::REPORTS_TX_ERRORS).union(Habits::TAG_CAN_LAG);
    const POSSIBLE_HABITS: Habits = Self::SURE_HABITS;
    type Rings = DescriptorRings;

    fn profile(&self, config: &Config) -> Result<Profile, Error> {
        check_config(config, MAX_MTU)?;
        mii::control(config.link_mode)?;
        let mut offloads = Offloads::default();
        offloads.ipv4_checksum = config.checksum_offload;
        offloads.large_send = (config.checksum_offload && config.large_send != Some(false))
            .then_some(large_send_limits(32_000, 24, 2047));
        let wide = if config.wide_addresses { CPCR_DAC } else { 0 };
        Ok(Profile {
            name: "RTL8139C+",
            wide_addresses: config.wide_addresses,
            offloads,
            habits: Habits::empty(),
            cpcr: CPCR_MULTIPLE | CPCR_DESCRIPTOR_MODE | wide,
            rcr: RCR_VALUE,
            tcr: TCR_VALUE,
            tcr_loopback: TCR_LOOPBACK,
        })
    }

    fn drain<P: Platform>(&self, bus: &mut Bus<P>) {
        bus.write(CR, 0);
        bus.write(CPCR, 0);
        bus.flush();
    }

    /// The EEPROM comes first, because an earlier driver may have changed the registers.
    fn factory_address<P: Platform>(&self, bus: &mut Bus<P>) -> MacAddress {
        eeprom_address(bus).unwrap_or_else(|| bus.station_address())
    }

    fn configure<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault> {
        bus.write(ETTHR, ETTHR_VALUE);
        bus.write(INTR_MITIGATE, 0);
        bus.write(MULINT, 0);
        set_timer_and_stop_waking(bus, config, true);
        Ok(())
    }

    fn start_link<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault> {
        link::start(bus, config)
    }

    fn link<P: Platform>(&self, bus: &Bus<P>) -> Option<Link> {
        link::read(bus)
    }
}

/// The chip must be unlocked.
#[inline(always)]
pub(crate) fn set_timer_and_stop_waking<P: Platform>(
    bus: &Bus<P>,
    config: &Config,
    has_config5: bool,
) {
    bus.write(TIMER_INT, u32::from(config.moderation_us) * PCI_MHZ);
    // Wake settings that were left on disturb the address filter.
    bus.modify(CONFIG3, CONFIG3_MAGIC | CONFIG3_LINK_UP, 0);
    if has_config5 {
        bus.modify(CONFIG5, CONFIG5_WAKE_FRAMES | CONFIG5_LANWAKE, 0);
    }
}
