//! The built-in SONIC.

use barewire_common::memory::Reserved;
use sonic::{Config, Driver, Error, Mmio, Nic, Station, Storage};

use super::clock::Delay;
use super::{devices, dma};

#[cfg(target_endian = "little")]
type Wiring = sonic::presets::Jazz;
#[cfg(target_endian = "big")]
type Wiring = sonic::presets::JazzBigEndian;

type Sizes = Storage<64, 63, { 96 * 1024 }>;

static BUFFERS: Reserved<[u8; Sizes::BUFFER_BYTES]> = Reserved::new();

/// # Safety
/// At most one call.
pub(super) unsafe fn start(config: Config) -> Result<impl Driver, Error> {
    let station = match config.mac_address {
        Some(address) => Station::Address(address),
        None => Station::jazz(devices::address_prom())?,
    };
    // SAFETY: the entry code mapped the registers uncached, and nothing else takes either.
    let (registers, descriptors) =
        unsafe { (Mmio::new(devices::register(devices::SONIC)), dma::descriptor_memory()) };
    let platform = (registers, dma::Rc4030::new(), Delay);
    let memory = Sizes::place(descriptors, BUFFERS.take()?);
    Ok(Nic::<_, Wiring>::new(platform, memory, config, station)?)
}
