//! How the Tigon 2 driver joins the suite.

use std::ptr::NonNull;

use barewire_common::platform::{Direction, Dma, Field, MapError, Mapping};
use barewire_common::{Config, Duplex, Speed};
use barewire_models::host::{HostDelay, HostPci, HostRegisters};
use barewire_models::tigon2::{Builder, Faults, Medium, Tigon2 as Model};
use tigon2::{Firmware, JumboStorage, Nic, Storage, Tuning};

use crate::{
    Allocator, Bench, Chip, Claims, Fault, ForgetfulDma, Platform, Reach, Refusal, Rig, Size,
    Subject,
};

/// The driver as [`Tigon`] starts it.
pub type Driver = Nic<(HostRegisters, Cpu, HostDelay, HostPci)>;

/// The driver on a card.
#[derive(Clone)]
pub struct Tigon {
    board: Builder,
    medium: Medium,
    tuning: Tuning,
    big_endian: bool,
    /// The image to load.
    pub firmware: &'static [u8],
    /// The jumbo storage is a small one with all three rings.
    pub mini_ring: bool,
    /// The smallest and the jumbo storage are the least that compiles.
    pub least: bool,
}

impl Tigon {
    /// A card for fibre.
    pub fn fibre() -> Self {
        Self {
            board: Model::builder(),
            medium: Medium::Fibre,
            tuning: Tuning::new(),
            big_endian: false,
            firmware: Firmware::PLACEHOLDER,
            mini_ring: false,
            least: false,
        }
    }

    /// A card for copper.
    pub fn copper() -> Self {
        Self { medium: Medium::Copper, ..Self::fibre() }
    }

    /// The same card under a CPU that stores words high byte first.
    pub fn on_a_big_endian_host(self) -> Self {
        Self { big_endian: true, ..self }
    }

    /// Changes the model.
    pub fn board(self, choose: impl FnOnce(Builder) -> Builder) -> Self {
        Self { board: choose(self.board), ..self }
    }

    /// Changes the driver's tuning.
    pub fn tuned(self, choose: impl FnOnce(Tuning) -> Tuning) -> Self {
        Self { tuning: choose(self.tuning), ..self }
    }

    /// The chip, for a case.
    pub fn chip(self) -> Chip {
        Chip::new(self)
    }
}

/// The rig's driver.
pub fn driver(rig: &mut Rig) -> &mut Driver {
    rig.driver()
}

/// Looks at the card or changes it.
pub fn model<T>(bench: &Bench, act: impl FnOnce(&mut Model) -> T) -> T {
    bench.card(act)
}

/// DMA as a CPU of either byte order does it: its words lie in memory in its own order.
#[derive(Clone)]
pub struct Cpu(ForgetfulDma, bool);

impl Cpu {
    fn reorder(&self, word: u32) -> u32 {
        if self.1 == cfg!(target_endian = "big") { word } else { word.swap_bytes() }
    }
}

// SAFETY: every promise is that of the platform inside.
unsafe impl Dma for Cpu {
    fn is_big_endian(&self) -> bool {
        self.1
    }

    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.map(memory) }
    }

    unsafe fn unmap(&self, memory: NonNull<[u8]>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.unmap(memory) }
    }

    #[track_caller]
    fn write_barrier(&self) {
        self.0.write_barrier();
    }

    #[track_caller]
    fn read_barrier(&self) {
        self.0.read_barrier();
    }

    #[track_caller]
    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, direction: Direction) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.sync_for_device(memory, direction) }
    }

    #[track_caller]
    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, direction: Direction) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.sync_for_cpu(memory, direction) }
    }

    fn load32(&self, field: &Field<u32>) -> u32 {
        self.reorder(self.0.load32(field))
    }

    unsafe fn store32(&self, field: &Field<u32>, value: u32) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.store32(field, self.reorder(value)) }
    }
}

impl Subject for Tigon {
    type Card = Model;
    type Driver = Driver;

    fn claims(&self) -> Claims {
        use {Duplex::*, Speed::*};
        let mut claims = Claims::plain(Mbps1000);
        (claims.max_mtu, claims.smallest_bytes, claims.reach) = (9000, 64 * 1024, Reach::Wide);
        (claims.pci, claims.senses_link, claims.pause) = (true, true, true);
        (claims.verifies_checksums, claims.loopback) = (true, true);
        claims.negotiates = self.medium == Medium::Copper;
        claims.forced_modes = match claims.negotiates {
            true => &[(Mbps10, Half), (Mbps10, Full), (Mbps100, Half), (Mbps100, Full)],
            false => &[(Mbps1000, Full)],
        };
        claims.awaited = &["the boot ROM", "the EEPROM", "the firmware to start"];
        claims.exceptions.cannot_cross_4_gib = true;
        claims.exceptions.interrupts_unasked = true;
        claims.exceptions.leaves_zero_udp_sums = true;
        claims.exceptions.never_underruns = true;
        claims
    }

    fn card(&self, address: [u8; 6], seed: u64) -> Model {
        self.board.clone().medium(self.medium).address(address).seed(seed).build()
    }

    fn start(
        &self,
        (registers, dma, delay, pci): Platform,
        memory: &Allocator,
        size: Size,
        config: Config,
    ) -> Result<Driver, Refusal> {
        let memory = match size {
            Size::Smallest if self.least => place!(memory, Storage<2, 128, 1536>),
            Size::Jumbo if self.least => place!(memory, Storage<2, 128, 9088, 1>),
            Size::Smallest => place!(memory, tigon2::SmallStorage),
            Size::Usual | Size::TwoRings => place!(memory, Storage),
            Size::Jumbo if self.mini_ring => place!(memory, Storage<5, 512, 32768, 3, 17>),
            Size::Jumbo => place!(memory, JumboStorage),
            Size::Short => place!(memory, Storage<50, 128, 3200>),
            Size::Long => place!(memory, Storage<500, 512, 32000>),
        };
        let platform = (registers, Cpu(dma, self.big_endian), delay, pci);
        let firmware = Firmware::parse(self.firmware).unwrap();
        Ok(Nic::tuned(platform, memory, config, firmware, self.tuning)?)
    }

    fn inject(card: &mut Model, fault: Fault) {
        let faults = &mut card.faults;
        match fault {
            Fault::Cured => *faults = Faults::default(),
            Fault::Gone => faults.gone = true,
            Fault::Stuck("the boot ROM") => faults.boot_rom_stuck = true,
            Fault::Stuck("the EEPROM") => faults.eeprom_silent = true,
            Fault::Stuck("the firmware to start") => faults.firmware_never_starts = true,
            Fault::HungTransmitter => faults.transmitter_hung = true,
            Fault::WillNotStop => faults.will_not_stop = true,
            // The words that the driver reads.
            Fault::Garbage(word) => {
                let at = [2, 3, 4, 5, 7][word.count_ones() as usize % 5];
                faults.return_words.push_back((at, word));
            }
            Fault::Mishap(_) => faults.commands_stuck = true,
            Fault::BusError => faults.halt_cpu = true,
            Fault::Missed(frames) => card.count_missed(frames),
            _ => panic!("the model has no {fault:?}"),
        }
    }

    fn is_running(card: &Model) -> bool {
        card.is_running()
    }
}
