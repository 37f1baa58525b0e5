//! Choosing a card, and the state in which it powers up.

use super::eeprom::EepromPins;
use super::map::{CLOCK_HALTED, LOW_POWER, RX_GATE, Register, RegisterFile};
use super::revision::Era;
use super::windows::Windows;
use super::{Assumptions, Eeprom, Errata, Realtek, Revision, Timing};
use crate::mii::{Phy, PhyTraits};
use crate::pci::config::{Bar, ConfigSpace};

const VENDOR: u16 = 0x10ec;

/// The choices for a [`Realtek`] card.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    revision: Revision,
    xid: u16,
    address: [u8; 6],
    eeprom: Eeprom,
    seed: u64,
    errata: Errata,
    assumptions: Assumptions,
    timing: Timing,
    fifo_bytes: usize,
}

impl Builder {
    pub(super) fn new(revision: Revision) -> Self {
        let traits = revision.traits();
        let (eeprom, fifo_kib) = match traits.era {
            Era::Older | Era::CPlus => (Eeprom::C46, 2),
            Era::Pci => (Eeprom::None, 64),
            _ => (Eeprom::None, 32),
        };
        Self {
            revision,
            xid: traits.xid,
            address: Realtek::DEFAULT_ADDRESS,
            eeprom,
            seed: 1,
            errata: traits.errata,
            assumptions: Assumptions::default(),
            timing: Timing::default(),
            fifo_bytes: fifo_kib << 10,
        }
    }

    /// The station address that it was made with.
    pub fn address(self, address: [u8; 6]) -> Self {
        Self { address, ..self }
    }

    /// Reports another XID in TCR, and behaves as before.
    pub fn xid(self, xid: u16) -> Self {
        Self { xid, ..self }
    }

    /// The EEPROM. By default the 8139s have a 93C46, and the others have none.
    pub fn eeprom(self, eeprom: Eeprom) -> Self {
        Self { eeprom, ..self }
    }

    /// The seed of power-on noise and of all other garbage.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Adds errata to those of the revision.
    pub fn with_errata(self, errata: Errata) -> Self {
        Self { errata: self.errata | errata, ..self }
    }

    /// Takes errata away.
    pub fn without_errata(self, errata: Errata) -> Self {
        Self { errata: self.errata - errata, ..self }
    }

    /// Switches assumptions on or off.
    #[doc(hidden)]
    pub fn assume(mut self, assumptions: Assumptions, holds: bool) -> Self {
        self.assumptions.set(assumptions, holds);
        self
    }

    /// How long its work takes.
    pub fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// The size of the receive FIFO. An empty one takes a frame of any length.
    pub fn receive_fifo(self, bytes: usize) -> Self {
        Self { fifo_bytes: bytes, ..self }
    }

    /// Powers the card up.
    pub fn build(self) -> Realtek {
        let traits = self.revision.traits();
        let window = if traits.era == Era::Older && traits.registers <= 128 { 128 } else { 256 };
        let config = ConfigSpace::new(VENDOR, traits.pci_device, traits.pci_revision)
            .with_bar(0, Bar::Io(window));
        let config = if traits.era >= Era::B {
            config.with_bar(2, Bar::Memory64(4096)).with_express()
        } else {
            config.with_bar(1, Bar::Memory32(window))
        };
        let phy = Phy::new(PhyTraits {
            id: traits.phy_id,
            gigabit: traits.gigabit,
            advertises_gigabit: !self.errata.contains(Errata::GIGABIT_NOT_ADVERTISED),
            starts_powered_down: self.errata.contains(Errata::PHY_POWERED_DOWN),
            reset_time: self.timing.phy_reset,
            negotiation_time: self.timing.negotiation,
        });
        let mut card = Realtek {
            revision: self.revision,
            traits,
            xid: self.xid,
            errata: self.errata,
            errata_met: Errata::empty(),
            assumptions: self.assumptions,
            timing: self.timing,
            fifo_bytes: self.fifo_bytes,
            faults: Default::default(),
            noise: fastrand::Rng::with_seed(self.seed),
            config,
            registers: RegisterFile::new(traits.era),
            eeprom: EepromPins::new(self.eeprom, VENDOR, traits.pci_device, self.address),
            phy,
            windows: Windows::new(self.address, self.errata.contains(Errata::PHY_ON_OTHER_PAGE)),
            rings: Default::default(),
            transmitter: Default::default(),
            receiver: Default::default(),
            slots: Default::default(),
            byte_ring: Default::default(),
            interrupts: Default::default(),
            tally: Default::default(),
            tally_ends: None,
            reset_ends: None,
            halted: false,
        };
        card.load_station_address(self.address);
        card.fill_with_noise();
        card
    }
}

impl Realtek {
    /// What firmware or another system may have left behind.
    fn fill_with_noise(&mut self) {
        use Register::*;
        let era = self.traits.era;
        let express_only = |bits| if era >= Era::B { bits } else { 0 };
        let older_only = |bits| if era == Era::Older { bits } else { 0 };
        let noisy_bits = [
            (HashLow, !0),
            (HashHigh, !0),
            (TallyLow, !0x3f),
            (TallyHigh, !0),
            (NormalLow, !0),
            (NormalHigh, !0),
            (PriorityLow, !0),
            (PriorityHigh, !0),
            (ReceiveLow, !0),
            (ReceiveHigh, !0),
            (Status, 0xff),
            (TransmitConfig, 0x0300_0700),
            (ReceiveConfig, 0xe73f | express_only(1 << 24) | older_only(0x1880)),
            (Missed, if era < Era::B { 0xff_ffff } else { 0 }),
            (Config3, 0x30 | express_only(0x04)),
            (Config4, express_only(0x03)),
            (Config5, 0x72),
            (EarlyInterrupts, 0xfff),
            (MaxReceive, 0x3fff),
            (CPlusCommand, if era <= Era::CPlus { 0x78 } else { 0x7b }),
            (Mitigation, 0xffff),
            (TransmitThreshold, 0x3f),
            (RingStart, !0),
            (SlotAddress0, !0),
            (SlotAddress1, !0),
            (SlotAddress2, !0),
            (SlotAddress3, !0),
        ];
        for (register, bits) in noisy_bits {
            if register.place(era).is_some() {
                self.registers[register] = self.noise.u32(..) & bits;
            }
        }
        // Both register windows are mapped; the newest parts wake up out of band.
        self.registers[Config1] = 0x0c;
        if era == Era::Older {
            // As Linux leaves a card that it has closed.
            self.registers[HaltClock] = CLOCK_HALTED;
            if self.revision == Revision::Rtl8139A {
                self.registers[Config1] |= self.noise.u32(..) & LOW_POWER;
            }
        }
        self.registers[Mcu] = if era >= Era::G { 0x80 } else { 0 };
        if self.errata.contains(Errata::RX_GATE_CLOSED) && era >= Era::G {
            self.registers[Misc] = RX_GATE;
        }
    }
}
