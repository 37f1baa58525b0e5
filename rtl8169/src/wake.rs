//! Wake-on-LAN by magic packet.

use barewire_common::Error;
use barewire_common::internal::{Fault, Function};
use barewire_common::platform::{PciConfig, Platform};
use barewire_realtek::internal::Bus;
use barewire_realtek::internal::registers::{
    Accept, CONFIG1, CONFIG1_PM_ENABLE, CONFIG3_LINK_UP, CONFIG3_MAGIC, CONFIG5_LANWAKE,
    CONFIG5_WAKE_FRAMES, CR, CR_RE, RCR,
};

use crate::indirect::{ERI_FILTER, ERI_FILTER_MAGIC, modify_extended};
use crate::registers::{CONFIG2, CONFIG2_PME_SIGNAL, CONFIG3, CONFIG5, MISC, MISC_RX_GATE};
use crate::revision::Era;
use crate::{Quirk, Revision, link};

/// These listen only with the receiver on, and so could write to a ring that is no longer theirs.
pub(crate) const fn needs_receiver(chip: Revision) -> bool {
    matches!(chip, Revision::Rtl8168BEarly | Revision::Rtl8168B)
}

/// Whether the card can be left listening. This changes nothing.
pub(crate) fn check(
    chip: Revision,
    pci: Option<&mut Function<impl PciConfig>>,
) -> Result<(), Error> {
    match pci.map(Function::can_sleep) {
        Some(false) => Err(Error::Unsupported("PCI power management")),
        None if needs_receiver(chip) => {
            Err(Error::Unsupported("wake-on-LAN without configuration space"))
        }
        _ => Ok(()),
    }
}

/// The chip has been stopped, and its bus mastering turned off if we can reach that.
pub(crate) fn arm<P: Platform>(chip: Revision, bus: &mut Bus<P>) -> Result<(), Error> {
    link::slow_down(chip, bus)?;
    bus.unlocked(|bus| {
        bus.modify(CONFIG1, 0, CONFIG1_PM_ENABLE);
        switch(chip, bus, true)
    })?;
    if needs_receiver(chip) {
        bus.write(CR, CR_RE);
    }
    let accept = Accept::OWN | Accept::MULTICAST | Accept::BROADCAST;
    bus.write(RCR, u32::from(chip.traits().rcr) | accept.bits());
    if chip.has(Quirk::ReceiveGate) {
        bus.modify(MISC, MISC_RX_GATE, 0);
    }
    bus.xid()?;
    bus.pci.as_mut().map_or(Ok(()), |pci| pci.sleep_until_woken())
}

/// Turns waking by magic packet on or off, and every other kind off, since they disturb the
/// address filter. The chip is unlocked.
pub(crate) fn switch<P: Platform>(chip: Revision, bus: &mut Bus<P>, on: bool) -> Result<(), Fault> {
    let when_on = |bit: u8| if on { bit } else { 0 };
    bus.modify(CONFIG3, CONFIG3_MAGIC | CONFIG3_LINK_UP, when_on(CONFIG3_MAGIC));
    bus.modify(CONFIG5, CONFIG5_WAKE_FRAMES | CONFIG5_LANWAKE, when_on(CONFIG5_LANWAKE));
    let era = chip.traits().era;
    if era == Era::Gated
        || matches!(chip, Revision::Rtl8168EVl | Revision::Rtl8402 | Revision::Rtl8106E)
    {
        bus.modify(CONFIG2, CONFIG2_PME_SIGNAL, when_on(CONFIG2_PME_SIGNAL));
    }
    // Linux has the switch here on the later chips and the BSDs have it in Config3, so set both.
    if era >= Era::Extended {
        modify_extended(bus, ERI_FILTER, ERI_FILTER_MAGIC, if on { ERI_FILTER_MAGIC } else { 0 })?;
    }
    Ok(())
}
