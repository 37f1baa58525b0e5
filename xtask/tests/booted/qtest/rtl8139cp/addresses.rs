//! The station address and the filters.

use anyhow::Result;
use barewire_common::platform::Registers;
use barewire_common::{Config, Driver, Error, MacAddress};

use super::{Card, FACTORY};
use crate::frames::{BROADCAST, Mac};
use crate::qtest::machine::Window;
use crate::qtest::pc::LOW_RAM;

const CHOSEN: Mac = [0x02, 0x11, 0x22, 0x33, 0x44, 0x55];
const COMMAND: usize = 0x37;
const RESET: u8 = 0x10;

/// A card whose address registers outlast a reset. QEMU's reloads them, which would hide a driver
/// that never reads the EEPROM.
#[derive(Clone)]
struct KeepsAddress(Window);

impl Registers for KeepsAddress {
    fn size(&self) -> usize {
        self.0.size()
    }

    fn read8(&self, offset: usize) -> u8 {
        self.0.read8(offset)
    }

    fn read16(&self, offset: usize) -> u16 {
        self.0.read16(offset)
    }

    fn read32(&self, offset: usize) -> u32 {
        self.0.read32(offset)
    }

    fn write8(&self, offset: usize, value: u8) {
        let address: Mac = std::array::from_fn(|offset| self.0.read8(offset));
        self.0.write8(offset, value);
        if offset == COMMAND && value & RESET != 0 {
            (0..).zip(address).for_each(|(offset, octet)| self.0.write8(offset, octet));
        }
    }

    fn write16(&self, offset: usize, value: u16) {
        self.0.write16(offset, value);
    }

    fn write32(&self, offset: usize, value: u32) {
        self.0.write32(offset, value);
    }
}

#[test]
fn the_address_comes_from_the_eeprom_whatever_an_earlier_driver_left() -> Result<()> {
    let (card, mut earlier) = Card::driven(Config::new().with_mac_address(CHOSEN.into()))?;
    assert!(card.passes(&mut earlier, CHOSEN));
    earlier.set_promiscuous(true)?;
    earlier.set_loopback(true)?;
    std::mem::forget(earlier);

    let (registers, dma, delay, slot) = card.platform(LOW_RAM);
    let platform = (KeepsAddress(registers), dma, delay, slot);
    let mut nic =
        rtl8139cp::Nic::new(platform, card.default_memory(LOW_RAM), Config::new()).unwrap();
    assert_eq!(nic.mac_address().0, FACTORY);
    assert!(!card.passes(&mut nic, CHOSEN));
    card.assert_traffic_flows(&mut nic);
    drop(nic);
    // The forgotten driver keeps the machine from being dropped.
    card.power_off();
    Ok(())
}

#[test]
fn a_new_address_takes_the_old_ones_place_and_outlasts_a_restart() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    let group = MacAddress([1, 0, 0, 0, 0, 1]);
    assert_eq!(nic.set_mac_address(group), Err(Error::BadStationAddress(group)));
    assert!(card.passes(&mut nic, FACTORY));
    nic.set_mac_address(CHOSEN.into())?;
    for _ in 0..2 {
        assert!(card.passes(&mut nic, CHOSEN) && !card.passes(&mut nic, FACTORY));
        nic.restart()?;
    }
    Ok(())
}

#[test]
fn every_octet_of_the_address_counts_unless_promiscuous() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    for promiscuous in [false, true, false] {
        nic.set_promiscuous(promiscuous)?;
        for octet in 0..6 {
            let mut other = FACTORY;
            other[octet] ^= 0x80;
            assert_eq!(card.passes(&mut nic, other), promiscuous, "{other:02x?}");
        }
        assert!(card.passes(&mut nic, FACTORY) && card.passes(&mut nic, BROADCAST));
    }
    Ok(())
}

/// The card itself shows which groups share a bit.
#[test]
fn leaving_one_of_two_groups_that_share_a_bit_keeps_the_other() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    let groups = (0..=255).map(|last| [0x01, 0x00, 0x5e, 0, 0, last]);
    let heard = |nic: &mut super::Nic| -> Vec<_> {
        groups.clone().filter(|&group| card.passes(nic, group)).collect()
    };
    assert_eq!(heard(&mut nic).len(), 256, "all multicast is the default");
    nic.set_all_multicast(false)?;
    assert!(heard(&mut nic).is_empty() && card.passes(&mut nic, BROADCAST));

    let joined = [0x01, 0x00, 0x5e, 0, 0, 0xfb];
    nic.join_multicast(joined.into())?;
    let sharers = heard(&mut nic);
    assert!(sharers.len() == 256 / 64 && sharers.contains(&joined), "{sharers:02x?}");
    let twin = *sharers.iter().find(|&&group| group != joined).unwrap();
    nic.join_multicast(twin.into())?;
    nic.leave_multicast(joined.into())?;
    nic.restart()?;
    assert_eq!(heard(&mut nic), sharers);
    nic.leave_multicast(twin.into())?;
    assert!(!card.passes(&mut nic, twin));
    Ok(())
}

#[test]
fn any_group_can_be_joined() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    nic.set_all_multicast(false)?;
    for last in 0..=255 {
        let group = [0x33, 0x33, 0xff, 0x12, 0x34, last];
        nic.join_multicast(group.into())?;
        assert!(card.passes(&mut nic, group), "{group:02x?}");
        nic.leave_multicast(group.into())?;
    }
    Ok(())
}
