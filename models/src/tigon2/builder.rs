//! Choosing a card, and the state in which it powers up.

use super::access::Registers;
use super::boot::Cpu;
use super::eeprom::Eeprom;
use super::sram::Contents;
use super::{Errata, Medium, Revision, Sram, Tigon2, Timing};
use crate::Time;
use crate::pci::Bus;
use crate::pci::config::{Bar, ConfigSpace};

const ALTEON: u16 = 0x12ae;

/// The choices for a [`Tigon2`] card.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(super) revision: Revision,
    pub(super) medium: Medium,
    pub(super) sram: Sram,
    pub(super) errata: Errata,
    pub(super) timing: Timing,
    pub(super) bus: Option<Bus>,
    id: Option<(u16, u16)>,
    address: [u8; 6],
    seed: u64,
}

impl Builder {
    pub(super) fn new() -> Self {
        Self {
            revision: Revision::Tigon2,
            medium: Medium::Fibre,
            sram: Sram::OneMebibyte,
            errata: Errata::empty(),
            timing: Timing::default(),
            bus: None,
            id: None,
            address: Tigon2::DEFAULT_ADDRESS,
            seed: 1,
        }
    }

    /// The generation that it reports.
    pub fn revision(self, revision: Revision) -> Self {
        Self { revision, ..self }
    }

    /// Fibre, the default, or copper.
    pub fn medium(self, medium: Medium) -> Self {
        Self { medium, ..self }
    }

    /// Its SRAM: 1 MiB by default.
    pub fn sram(self, sram: Sram) -> Self {
        Self { sram, ..self }
    }

    /// Another PCI id than Alteon's own for its medium.
    pub fn pci_id(self, vendor: u16, device: u16) -> Self {
        Self { id: Some((vendor, device)), ..self }
    }

    /// The station address in its EEPROM.
    pub fn address(self, address: [u8; 6]) -> Self {
        Self { address, ..self }
    }

    /// The seed of power-on noise and of all other garbage.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Adds errata.
    pub fn with_errata(self, errata: Errata) -> Self {
        Self { errata: self.errata | errata, ..self }
    }

    /// Takes errata away.
    pub fn without_errata(self, errata: Errata) -> Self {
        Self { errata: self.errata - errata, ..self }
    }

    /// How long its work takes.
    pub fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// Paces its DMA by this bus. Without one it reports a 64-bit, 66 MHz slot, and transfers
    /// take no bus time.
    pub fn bus(self, bus: Bus) -> Self {
        Self { bus: Some(bus), ..self }
    }

    /// Powers the card up.
    pub fn build(self) -> Tigon2 {
        let (vendor, device) =
            self.id.unwrap_or((ALTEON, if self.medium == Medium::Fibre { 1 } else { 2 }));
        let mut noise = fastrand::Rng::with_seed(self.seed);
        let mut card = Tigon2 {
            faults: Default::default(),
            config: ConfigSpace::new(vendor, device, 1).with_bar(0, Bar::Memory32(16 << 10)),
            registers: Registers::after_reset(&self),
            sram: Contents::new(self.sram as usize, &mut noise),
            eeprom: Eeprom::new(self.address),
            cpu_a: Cpu::BootRom(Time::ZERO + self.timing.boot_rom),
            cpu_b_runs: false,
            wedged: false,
            entry_point: None,
            interrupt: false,
            bus_clock: Default::default(),
            partner: None,
            firmware: Default::default(),
            noise,
            board: self,
        };
        if card.board.errata.contains(Errata::LEFT_BY_A_CRASH) {
            (card.cpu_a, card.wedged, card.interrupt) = (Cpu::Lost, true, true);
            card.registers.swap_bytes();
        }
        card
    }
}
