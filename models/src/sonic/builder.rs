//! The choices for a SONIC and the board around it.

use super::map::{self, RegisterFile, cr, dcr, dcr2, rcr, tcr};
use super::{Activity, Assumptions, Bus, Faults, Junk, Sonic, Timing, cam};
use crate::ethernet::Address;
use crate::pci::config::ConfigSpace;

/// A member of the family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Revision {
    /// The DP83932B, revision 4.
    Dp83932B,
    /// The DP83932C, revision 6.
    Dp83932C,
    /// The SONIC-T, revision 0x101. Linux also knows 0x100, and RTEMS 5.
    Dp83934,
    /// The SONIC-16: 16 data lines, and 16 MiB of addresses. Its revision is unknown; this has 3.
    Dp83916,
}

impl Revision {
    /// Every revision.
    pub const ALL: &[Self] = &[Self::Dp83932B, Self::Dp83932C, Self::Dp83934, Self::Dp83916];

    fn silicon_revision(self) -> u16 {
        match self {
            Self::Dp83932B => 4,
            Self::Dp83932C => 6,
            Self::Dp83934 => 0x101,
            Self::Dp83916 => 3,
        }
    }
}

/// What the BMODE pin selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a pin has two levels")]
pub enum ByteOrder {
    /// Intel's.
    Little,
    /// Motorola's.
    Big,
}

/// How the chip is connected.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wiring {
    pub(super) order: ByteOrder,
    pub(super) narrow: bool,
    pub(super) stride: usize,
    pub(super) lane: usize,
}

/// The choices for a [`Sonic`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    revision: Revision,
    silicon_revision: u16,
    wiring: Wiring,
    seed: u64,
    junk: Junk,
    bus: Bus,
    timing: Timing,
    assumptions: Assumptions,
    cam_entries: Vec<(usize, Address)>,
    left_running: bool,
}

impl Builder {
    pub(super) fn new(revision: Revision, order: ByteOrder) -> Self {
        Self {
            revision,
            silicon_revision: revision.silicon_revision(),
            wiring: Wiring { order, narrow: revision == Revision::Dp83916, stride: 4, lane: 0 },
            seed: 0,
            junk: Junk::default(),
            bus: Bus::default(),
            timing: Timing::default(),
            assumptions: Assumptions::default(),
            cam_entries: Vec::new(),
            left_running: false,
        }
    }

    /// Connects only 16 data lines, so that DCR.DW is a violation. Otherwise both widths work.
    pub fn narrow(self) -> Self {
        Self { wiring: Wiring { narrow: true, ..self.wiring }, ..self }
    }

    /// Puts register `n` at `n * stride + lane`. The default is 4 and 0.
    ///
    /// # Panics
    /// Unless both are even, and the lane lies within a stride of 64 KiB at most.
    pub fn registers(self, stride: usize, lane: usize) -> Self {
        assert!(
            (stride | lane).is_multiple_of(2) && lane < stride && stride <= 1 << 16,
            "16-bit registers cannot lie at offset {lane} of every {stride} bytes"
        );
        Self { wiring: Wiring { stride, lane, ..self.wiring }, ..self }
    }

    /// Reports another value in SR, and behaves as before.
    pub fn silicon_revision(self, silicon_revision: u16) -> Self {
        Self { silicon_revision, ..self }
    }

    /// The seed of the power-on state, of junk and of the bus's latency.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// What upper halves hold.
    pub fn junk(self, junk: Junk) -> Self {
        Self { junk, ..self }
    }

    /// The bus.
    pub fn bus(self, bus: Bus) -> Self {
        Self { bus, ..self }
    }

    /// How long commands take.
    pub fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// Switches assumptions on or off.
    #[doc(hidden)]
    pub fn assume(mut self, assumptions: Assumptions, holds: bool) -> Self {
        self.assumptions.set(assumptions, holds);
        self
    }

    /// Leaves an address in the CAM, as firmware does. The other entries hold noise.
    ///
    /// # Panics
    /// If `entry` is above 15.
    pub fn cam_entry(mut self, entry: usize, address: [u8; 6]) -> Self {
        assert!(entry < cam::ENTRIES, "the CAM has no entry {entry}");
        self.cam_entries.push((entry, address));
        self
    }

    /// Leaves the chip as careless firmware would: taking every frame into rings of the
    /// firmware's own, with the timer running and an interrupt pending. Those rings are gone
    /// after the first reset.
    pub fn left_running(self) -> Self {
        Self { left_running: true, ..self }
    }

    /// Powers the card up.
    pub fn build(self) -> Sonic {
        let mut noise = fastrand::Rng::with_seed(self.seed);
        let mut cam = std::array::from_fn(|_| std::array::from_fn(|_| noise.u8(..)));
        for (entry, address) in self.cam_entries {
            cam[entry] = address;
        }
        let mut registers = RegisterFile(std::array::from_fn(|index| {
            noise.u16(..) & map::writable(index).unwrap_or(0xffff)
        }));
        registers[map::SR] = self.silicon_revision;
        let window = (map::COUNT * self.wiring.stride).next_power_of_two();
        let mut card = Sonic {
            faults: Faults::default(),
            bus: self.bus,
            revision: self.revision,
            wiring: self.wiring,
            junk: self.junk,
            timing: self.timing,
            assumptions: self.assumptions,
            chance: noise.fork(),
            noise,
            config: ConfigSpace::absent(window as u32),
            registers,
            written: 0,
            cam,
            cam_load_ends: None,
            resources: Default::default(),
            receiver: Default::default(),
            transmitter: Default::default(),
            timer_ticked: None,
            locked_up: false,
            firmware: None,
            link: None,
            activity: Activity::default(),
        };
        card.hardware_reset();
        if self.left_running {
            card.start_as_firmware();
        }
        card
    }
}

impl Sonic {
    pub(super) fn hardware_reset(&mut self) {
        self.stop_dma();
        self.receiver.stops_at = None;
        let registers = &mut self.registers;
        registers[map::CR] = cr::RST | cr::STP | cr::RXDIS;
        registers[map::DCR] &= !(dcr::EXBUS | dcr::LBR);
        registers[map::DCR2] &= dcr2::OUTPUT_PINS;
        registers[map::RCR] &= !(rcr::RNT | rcr::BRD | 3 << rcr::LB_SHIFT);
        registers[map::TCR] = tcr::NCRS | tcr::PTX;
        registers[map::EOBC] = 760;
        for index in [map::IMR, map::ISR, map::CE, map::RSC] {
            registers[index] = 0;
        }
    }
}
