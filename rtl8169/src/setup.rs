//! How each chip is set, and the family's own steps in starting.

use barewire_common::internal::{Fault, Mark, Register, check_config, large_send_limits};
use barewire_common::platform::{PciId, Platform};
use barewire_common::{Config, Error, Link, MacAddress, Offloads, Speed};
use barewire_realtek::buffer_size;
use barewire_realtek::internal::registers::{CPCR, CPCR_MULTIPLE, ETTHR, MULINT};
use barewire_realtek::internal::{
    Bus, DescriptorFamily, DescriptorRings, Family, Habits, Profile, mii,
};

use crate::indirect::write_extended;
use crate::moderation::write_moderation;
use crate::registers::{
    CONFIG2, CONFIG2_BUS_CLOCK, CONFIG2_CLKREQ, CONFIG2_MSI, CONFIG3, CONFIG3_JUMBO,
    CONFIG3_READY_FOR_L23, CONFIG4, CONFIG5, CONFIG5_ASPM, CPCR_ANALOGUE_PLL, CPCR_NORMAL_MODE,
    MISC, MISC_RX_GATE, PCI_PHY_CONTROL, RMS, SC_TIMING, TCR_AUTO_FIFO, TCR_LOOPBACK, TCR_VALUE,
    TPPOLL,
};
use crate::revision::{CARD_10_100, Era, Generation, Jumbo, PCI_IDS};
use crate::storage::MAX_TX_RING;
use crate::{Quirk, Revision, link, stop, wake};

/// One chip of the gigabit family.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Gigabit {
    pub(crate) revision: Revision,
    /// CPCR as it was found.
    command: u16,
}

impl Gigabit {
    pub(crate) fn identify<P: Platform>(
        bus: &mut Bus<P>,
        xid: u16,
        unknown: Option<Revision>,
    ) -> Result<Self, Error> {
        let mut revision = match (Revision::from_xid(xid), unknown) {
            (Err(Error::UnknownChip(_)), Some(assumed)) => assumed,
            (found, _) => found?,
        };
        if bus.pci.as_mut().is_some_and(|pci| pci.identify(&[CARD_10_100]).is_ok()) {
            revision = revision.on_a_10_100_card();
        }
        Ok(Self { revision, command: bus.read(CPCR) })
    }

    fn offloads(&self, config: &Config) -> Result<Offloads, Error> {
        let chip = self.revision;
        let second = chip.traits().generation == Generation::Second;
        let checksums =
            config.checksum_offload && !(config.mtu > 1500 && chip.has(Quirk::NoOffloadWithJumbo));
        if config.large_send == Some(true) && chip.has(Quirk::BrokenLargeSend) {
            return Err(Error::Unsupported("large send"));
        }
        let mut offloads = Offloads::default();
        offloads.ipv4_checksum = checksums;
        offloads.ipv6_checksum = checksums && second;
        if checksums && config.large_send.unwrap_or(!chip.has(Quirk::DoubtfulLargeSend)) {
            let (bytes, segments) = if second { (64_000, 64) } else { (32_000, 24) };
            offloads.large_send = Some(large_send_limits(bytes, segments, 2047));
        }
        Ok(offloads)
    }

    fn habits(&self) -> Habits {
        let chip = self.revision;
        let era = chip.traits().era;
        let mut habits = Habits::empty();
        habits.set(Habits::REVERSED_HASH | Habits::DROPS_LONG_FRAMES, era >= Era::Express);
        habits.set(Habits::SECOND_GENERATION, chip.traits().generation == Generation::Second);
        habits.set(Habits::IGNORE_HASH, chip.has(Quirk::BrokenHashFilter));
        habits.set(Habits::ALWAYS_STRIP, chip.has(Quirk::StripOrStall));
        habits.set(Habits::REPEAT_DOORBELL, chip.has(Quirk::LostDoorbell));
        habits.set(Habits::RESTART_ON_OVERFLOW, chip.has(Quirk::StallOnOverflow));
        habits.set(Habits::REPORTS_BUS_ERRORS, !chip.has(Quirk::SpuriousBusError));
        habits.set(
            Habits::CONFIGURE_TWICE,
            !chip.has(Quirk::EarlyConfigurationLost) || chip.has(Quirk::TruncationAfterSleep),
        );
        habits
    }

    fn configure_pci<P: Platform>(&self, bus: &Bus<P>) {
        bus.write(MULINT, 0);
        // Another system may have left the interrupt pin switched off.
        bus.modify(CONFIG2, CONFIG2_MSI, 0);
        bus.write(PCI_PHY_CONTROL, 1);
        let timing = match self.revision {
            Revision::Rtl8169ScD => 0x000f_ff00,
            Revision::Rtl8169ScE => 0x00ff_ff00,
            _ => return,
        };
        let fast_bus = bus.read(CONFIG2) & CONFIG2_BUS_CLOCK != 0;
        bus.write(SC_TIMING, timing | if fast_bus { 0xff } else { 0 });
    }

    fn configure_express<P: Platform>(&self, bus: &mut Bus<P>, jumbo: bool) {
        let traits = self.revision.traits();
        let (config3, config4) = match traits.jumbo {
            Jumbo::Plain => (0, 0),
            Jumbo::LikeB => (0, 1 << 0),
            Jumbo::LikeC => (CONFIG3_JUMBO, 1 << 1),
            Jumbo::LikeE => (CONFIG3_JUMBO, 1 << 0),
        };
        bus.modify(CONFIG3, config3, if jumbo { config3 } else { 0 });
        bus.modify(CONFIG4, config4, if jumbo { config4 } else { 0 });
        if let Some(pci) = &mut bus.pci {
            pci.set_read_request_size(if jumbo && traits.jumbo != Jumbo::Plain {
                512
            } else {
                4096
            });
        }
        // These chips have switches for link power saving of their own, besides Link Control's.
        if traits.era >= Era::Extended {
            bus.modify(CONFIG2, CONFIG2_CLKREQ, 0);
            bus.modify(CONFIG5, CONFIG5_ASPM, 0);
            bus.modify(CONFIG3, CONFIG3_READY_FOR_L23, 0);
        }
    }
}

impl DescriptorFamily for Gigabit {
    const TPPOLL: Register<u8> = TPPOLL;
    const RX_STATUS_SHIFT: u32 = 1;
    type Marks = [Mark; MAX_TX_RING];

    fn marks() -> Self::Marks {
        [Mark::default(); MAX_TX_RING]
    }
}

impl Family for Gigabit {
    const PCI_IDS: &'static [PciId] = PCI_IDS;
    const READS_EEPROM: bool = false;
    const TIMER_INT: Register<u32> = crate::registers::TIMER_INT;
    const SURE_HABITS: Habits = Habits::LOSSES_IN_TALLY;
    const SPEED: Speed = Speed::Mbps1000;
    const POSSIBLE_HABITS: Habits =
        Habits::REPORTS_TX_ERRORS.union(Habits::TAG_CAN_LAG).complement();
    type Rings = DescriptorRings;

    fn profile(&self, config: &Config) -> Result<Profile, Error> {
        let (chip, traits) = (self.revision, self.revision.traits());
        check_config(config, chip.max_mtu())?;
        mii::control(config.link_mode)?;
        Ok(Profile {
            name: chip.name(),
            wide_addresses: !chip.has(Quirk::BrokenWideAddresses)
                && (config.wide_addresses || !chip.has(Quirk::DoubtfulWideAddresses)),
            offloads: self.offloads(config)?,
            habits: self.habits(),
            cpcr: match chip {
                Revision::Rtl8169S | Revision::Rtl8110S => CPCR_MULTIPLE | CPCR_ANALOGUE_PLL,
                _ if traits.era == Era::Pci => CPCR_MULTIPLE,
                _ => self.command & CPCR_NORMAL_MODE,
            },
            rcr: traits.rcr.into(),
            tcr: TCR_VALUE | if traits.era >= Era::Extended { TCR_AUTO_FIFO } else { 0 },
            tcr_loopback: TCR_LOOPBACK,
        })
    }

    fn may_receive_while_stopped(&self) -> bool {
        wake::needs_receiver(self.revision)
    }

    fn take_over<P: Platform>(&self, bus: &mut Bus<P>) {
        if self.revision.traits().era == Era::Gated {
            stop::leave_out_of_band_mode(bus);
        }
    }

    fn drain<P: Platform>(&self, bus: &mut Bus<P>) {
        stop::drain(self.revision.traits().era, bus);
    }

    /// Never the EEPROM: see [`Quirk::MissingEeprom`].
    fn factory_address<P: Platform>(&self, bus: &mut Bus<P>) -> MacAddress {
        bus.station_address()
    }

    fn configure<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault> {
        let (chip, traits) = (self.revision, self.revision.traits());
        let jumbo = config.mtu > 1500;
        bus.write(
            ETTHR,
            match traits.era {
                Era::Extended | Era::Gated => 0x27,
                _ if jumbo && traits.jumbo == Jumbo::LikeE => 0x24,
                _ => 0x3f,
            },
        );
        write_moderation(bus, traits.era, config.moderation_us);
        bus.write(RMS, buffer_size(config.mtu) as u16);
        match traits.era {
            Era::Pci => self.configure_pci(bus),
            _ => self.configure_express(bus, jumbo),
        }
        if chip.has(Quirk::ReceiveGate) {
            bus.modify(MISC, MISC_RX_GATE, 0);
        }
        wake::switch(chip, bus, false)
    }

    fn start_link<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault> {
        link::start(self.revision, bus, config)
    }

    fn link<P: Platform>(&self, bus: &Bus<P>) -> Option<Link> {
        link::read(bus)
    }

    fn link_came_up<P: Platform>(&self, bus: &mut Bus<P>, link: Link) -> Result<(), Fault> {
        match self.revision.has(Quirk::SpeedTuning) {
            true => link::tune_for(self.revision, bus, link.speed),
            false => Ok(()),
        }
    }

    /// The 8168E-VL filters by two more copies of the address, among its extended registers.
    fn address_changed<P: Platform>(
        &self,
        bus: &mut Bus<P>,
        address: MacAddress,
    ) -> Result<(), Fault> {
        if self.revision != Revision::Rtl8168EVl {
            return Ok(());
        }
        let MacAddress([a, b, c, d, e, f]) = address;
        [(0xe0, [a, b, c, d]), (0xe4, [e, f, 0, 0]), (0xf0, [0, 0, a, b]), (0xf4, [c, d, e, f])]
            .into_iter()
            .try_for_each(|(register, octets)| {
                write_extended(bus, register, u32::from_le_bytes(octets))
            })
    }
}
