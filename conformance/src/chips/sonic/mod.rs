//! How the SONIC driver joins the suite.

pub mod platform;

use std::marker::PhantomData;

use barewire_common::{Config, Duplex, SetupError, Speed};
use barewire_models::sonic::{
    Builder, ByteOrder, Damage, Faults, Garbage, Mishap, Revision, Sonic as Model,
};
use sonic::presets::{AppleLc, Jazz, NecPc98, Quadra};
use sonic::{Board, Dcr, Memory, Nic, STAGING_BYTES, SmallStorage, Station, Storage};

use crate::{Allocator, Bench, Chip, Claims, Fault, Platform, Refusal, Rig, Size, Subject};

/// The driver as [`On`] starts it.
pub type Driver<B, const COPYING: bool = false> = Nic<platform::Machine<COPYING>, B>;

/// A board, and a model that is wired like it.
pub trait Wired: Board + 'static {
    /// The model.
    fn model() -> Builder;
}

impl Wired for NecPc98 {
    fn model() -> Builder {
        Model::builder(Revision::Dp83934, ByteOrder::Little).narrow().registers(2, 0)
    }
}

impl Wired for AppleLc {
    fn model() -> Builder {
        Model::builder(Revision::Dp83932C, ByteOrder::Big).narrow().registers(4, 0)
    }
}

impl Wired for Jazz {
    fn model() -> Builder {
        Model::builder(Revision::Dp83932B, ByteOrder::Little).registers(4, 0)
    }
}

impl Wired for Quadra {
    fn model() -> Builder {
        Model::builder(Revision::Dp83932C, ByteOrder::Big).registers(4, 2)
    }
}

/// The driver on the board `B`, which may have it copy.
pub struct On<B, const COPYING: bool = false> {
    model: Builder,
    dcr: Option<Dcr>,
    board: PhantomData<B>,
}

impl<B: Wired, const COPYING: bool> Default for On<B, COPYING> {
    fn default() -> Self {
        Self::new()
    }
}

impl<B: Wired, const COPYING: bool> On<B, COPYING> {
    /// With the model that the board has.
    pub fn new() -> Self {
        Self::with(|model| model)
    }

    /// With changes to that model.
    pub fn with(choose: impl FnOnce(Builder) -> Builder) -> Self {
        Self { model: choose(B::model()), dcr: None, board: PhantomData }
    }

    /// With these bus settings in place of the board's.
    pub fn tuned(self, dcr: Dcr) -> Self {
        Self { dcr: Some(dcr), ..self }
    }
}

/// One chip for each width and byte order: 16 bits and then 32, little-endian first.
pub fn modes_with(choose: impl Fn(Builder) -> Builder) -> [Chip; 4] {
    [
        Chip::new(On::<NecPc98>::with(&choose)),
        Chip::new(On::<AppleLc>::with(&choose)),
        Chip::new(On::<Jazz>::with(&choose)),
        Chip::new(On::<Quadra>::with(&choose)),
    ]
}

/// [`modes_with`] no change.
pub fn modes() -> [Chip; 4] {
    modes_with(|model| model)
}

/// Looks at the card or changes it.
pub fn model<T>(bench: &Bench, act: impl FnOnce(&mut Model) -> T) -> T {
    bench.card(act)
}

/// The Quadra's driver.
pub fn driver(rig: &mut Rig) -> &mut Driver<Quadra> {
    rig.driver()
}

/// The Quadra's chip.
pub fn quadra() -> Chip {
    Chip::new(On::<Quadra>::new())
}

/// Calls the constructor, for a test that needs more than [`Subject::start`] gives.
///
/// # Errors
/// The constructor's.
pub fn start<B: Board>(
    bench: &Bench,
    memory: Memory,
    station: Station,
) -> Result<Driver<B>, SetupError<Memory>> {
    Nic::new(platform::of(bench.platform()), memory, Config::new(), station)
}

/// Memory for the driver.
pub fn memory(allocator: &Allocator, size: Size) -> Memory {
    match size {
        Size::Smallest => place!(allocator, SmallStorage),
        Size::Short => place!(allocator, Storage<6, 6, 6400>),
        Size::Long => place!(allocator, Storage<60, 60, 64000>),
        Size::Usual | Size::Jumbo | Size::TwoRings => place!(allocator, Storage),
    }
}

fn mishap(faults: &mut Faults, n: u8) {
    use Mishap::*;
    match n % 11 {
        0 => faults.mishaps.push_back(Deferred),
        1 => faults.mishaps.push_back(Collisions(n / 16)),
        2 => faults.mishaps.push_back(LateCollision),
        3 => faults.mishaps.push_back(ExcessCollisions),
        4 => faults.mishaps.push_back(ExcessDeferral),
        5 => faults.mishaps.push_back(SizeMismatch),
        6 => faults.mishaps.push_back(Underrun),
        7 => faults.damage.push_back(Damage::Crc),
        8 => faults.damage.push_back(Damage::Alignment),
        9 => faults.damage.push_back(Damage::Overrun),
        _ => faults.no_heartbeat = true,
    }
}

impl<B: Wired, const COPYING: bool> Subject for On<B, COPYING> {
    type Card = Model;
    type Driver = Driver<B, COPYING>;

    fn claims(&self) -> Claims {
        let mut claims = Claims::plain(Speed::Mbps10);
        claims.forced_modes = &[(Speed::Mbps10, Duplex::Half)];
        claims.loopback = true;
        claims.exceptions.loses_doorbells = true;
        claims.exceptions.blurs_long_frames = true;
        claims.exceptions.loses_its_place = true;
        claims.exceptions.staging_bytes = COPYING.then_some(STAGING_BYTES);
        claims.missed_bits = 16;
        claims.awaited = &["the first receive buffer", "the CAM"];
        claims
    }

    fn card(&self, address: [u8; 6], seed: u64) -> Model {
        let model = self.model.clone().cam_entry(0, address).seed(seed);
        if seed.is_multiple_of(2) { model.left_running() } else { model }.build()
    }

    fn start(
        &self,
        platform: Platform,
        allocator: &Allocator,
        size: Size,
        config: Config,
    ) -> Result<Self::Driver, Refusal> {
        let (platform, mut memory) = (platform::of(platform), memory(allocator, size));
        if COPYING {
            memory = memory.with_staging(Box::leak(Box::new([0xaa; STAGING_BYTES])));
        }
        Ok(match self.dcr {
            None => Nic::new(platform, memory, config, Station::LeftByFirmware)?,
            Some(dcr) => Nic::tuned(platform, memory, config, Station::LeftByFirmware, dcr)?,
        })
    }

    fn inject(card: &mut Model, fault: Fault) {
        let faults = &mut card.faults;
        match fault {
            Fault::Cured => *faults = Faults::default(),
            Fault::Gone => faults.gone = true,
            Fault::Stuck("the first receive buffer") => faults.resource_read_stuck = true,
            Fault::Stuck("the CAM") => faults.cam_load_stuck = true,
            Fault::HungTransmitter => faults.transmitter_hung = true,
            Fault::WillNotStop => faults.will_not_stop = true,
            Fault::Garbage(bits) => faults.garbage.push_back(Garbage::from_bits(bits)),
            Fault::Underrun => faults.mishaps.push_back(Mishap::Underrun),
            Fault::Mishap(n) => mishap(faults, n),
            Fault::BusError => faults.bus_retry = true,
            Fault::Missed(frames) => card.count_missed(frames),
            Fault::Stuck(_) => panic!("the model has no {fault:?}"),
        }
    }

    fn is_running(card: &Model) -> bool {
        card.is_running()
    }
}
