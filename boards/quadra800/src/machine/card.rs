//! The built-in SONIC.

use barewire_common::memory::Reserved;
use barewire_common::platform::Registers;
use sonic::presets::Quadra;
use sonic::{Config, Driver, Error, Nic, Station, Storage};

use super::clock::Delay;
use super::{cpu, dma};

const ADDRESS_PROM: usize = 0x50f0_8000;
const REGISTERS: usize = 0x50f0_a000;
const WINDOW: usize = 256;

/// The ring holds the widest window that the server offers.
type Rings = Storage<96, 63, { 96 * 1024 }>;

static BUFFERS: Reserved<[u8; Rings::BUFFER_BYTES]> = Reserved::new();

/// # Safety
/// At most one call.
pub(super) unsafe fn start(config: Config) -> Result<impl Driver, Error> {
    // SAFETY: the PROM is there, and reading it has no effect.
    let prom = core::array::from_fn(|index| unsafe { cpu::load8(ADDRESS_PROM + index) });
    let given = config.mac_address.map(Station::Address);
    let station = given.map_or_else(|| Station::macintosh(prom), Ok)?;
    // SAFETY: this is the only call.
    let memory = Rings::place(unsafe { dma::descriptor_memory() }, BUFFERS.take()?);
    Ok(Nic::<_, Quadra>::new((Window, dma::Physical, Delay), memory, config, station)?)
}

/// The registers. `Mmio` will not do, since WebAssembly has no volatile access.
#[derive(Clone)]
struct Window;

macro_rules! access {
    ($($type:ty: $read:ident $load:ident $write:ident $store:ident),*) => {$(
        #[inline]
        fn $read(&self, offset: usize) -> $type {
            // SAFETY: the address is among the card's registers, which belong to this driver.
            unsafe { cpu::$load(REGISTERS + offset % WINDOW) }
        }

        #[inline]
        fn $write(&self, offset: usize, value: $type) {
            // SAFETY: as for reading.
            unsafe { cpu::$store(REGISTERS + offset % WINDOW, value) }
        }
    )*};
}

impl Registers for Window {
    fn size(&self) -> usize {
        WINDOW
    }

    access!(
        u8: read8 load8 write8 store8,
        u16: read16 load16 write16 store16,
        u32: read32 load32 write32 store32
    );
}
