//! DMA memory for a SONIC: how much, and where it comes from.

use barewire_common::internal::{CACHE_LINE, Mark, Part, storage};

use crate::cam;
use crate::descriptors::{resource, rx, tx};

/// Descriptors are laid out for the wider bus, and receive buffers are aligned to it.
const SLOT: usize = 4;

/// A receive buffer holds one tagged frame and its FCS.
pub(crate) const BUFFER: usize = 1536;
/// The chip holds one buffer in advance, and stops fetching once it has taken the last.
pub(crate) const SPARE_BUFFERS: usize = 2;
const MAX_RX: usize = 256;
pub(crate) const MAX_TX: usize = 63;

/// The bytes that [`Memory::with_staging`] needs: a frame each way.
pub const STAGING_BYTES: usize = 2 * BUFFER;

/// Only its size is used. Three times what the descriptors need has room for them inside one
/// 64 KiB page, wherever it lies on the bus.
type Areas<const RX: usize, const TX: usize> = [Packed<RX, TX>; 3];

#[repr(C)]
struct Packed<const RX: usize, const TX: usize> {
    rx: [[u32; 2 * resource::FIELDS + rx::FIELDS]; RX],
    spare_buffers: [[u32; 2 * resource::FIELDS + rx::FIELDS]; SPARE_BUFFERS],
    tx: [[u32; tx::FIELDS]; TX],
    spare_descriptors: [u32; rx::FIELDS + tx::FIELDS],
    cam: [[u32; cam::FIELDS]; cam::RECORDS],
}

/// Only its size is used.
#[repr(C)]
struct Buffers<const RX: usize, const ARENA: usize> {
    slack: [u8; CACHE_LINE],
    rx: [[u8; BUFFER]; RX],
    spare: [[u8; BUFFER]; SPARE_BUFFERS],
    arena: [u8; ARENA],
}

storage! {
    /// Static DMA memory for one chip, on any board: 93 KiB by default.
    ///
    /// | Size | Meaning | Limits |
    /// |---|---|---|
    /// | `RX` | frames that can wait to be read; there are two buffers more | 2 to 256 |
    /// | `TX` | frames in the transmit list | 2 to 63 |
    /// | `ARENA` | bytes for frames being sent | a multiple of 128, from 1536 to under 2 MiB |
    pub struct Storage<const RX: usize = 32, const TX: usize = 32, const ARENA: usize = { 32 * 1024 }> {
        descriptors: Areas<RX, TX>,
        buffers: Buffers<RX, ARENA>,
    }

    pub struct Memory {
        sizes: Sizes = sizes::<RX, TX, ARENA>(),
        /// For received frames, and for sent ones.
        staging: Option<[&'static mut [u8]; 2]> = None,
    }
}

/// Storage that moves TCP in under 16 KiB.
pub type SmallStorage = Storage<4, 4, 3200>;

impl<const RX: usize, const TX: usize, const ARENA: usize> Storage<RX, TX, ARENA> {
    /// The bytes of descriptors that are enough if they cross no 64 KiB boundary on the bus.
    /// [`DESCRIPTOR_BYTES`](Self::DESCRIPTOR_BYTES) work at any address.
    pub const LEAST_DESCRIPTOR_BYTES: usize = size_of::<Packed<RX, TX>>() + SLOT;
}

const fn sizes<const RX: usize, const TX: usize, const ARENA: usize>() -> Sizes {
    assert!(RX >= 2 && RX <= MAX_RX, "RX must be from 2 to 256");
    assert!(TX >= 2 && TX <= MAX_TX, "TX must be from 2 to 63");
    assert!(
        ARENA >= BUFFER && ARENA <= Mark::MAX_ARENAS[0] && ARENA.is_multiple_of(CACHE_LINE),
        "ARENA must be a multiple of 128, at least 1536, and under 2 MiB"
    );
    let buffers = RX + SPARE_BUFFERS;
    let resource_bytes = 2 * buffers * resource::FIELDS * SLOT;
    let parts = [
        // This takes no room. Aligning it moves the others.
        Part::descriptors(0, SLOT),
        Part::descriptors(resource_bytes, SLOT),
        // These share the resources' page, so that ring cannot end where the page does.
        Part::descriptors(cam::RECORDS * cam::FIELDS * SLOT, SLOT),
        Part::descriptors((buffers + 1) * rx::FIELDS * SLOT, SLOT),
        Part::descriptors((TX + 1) * tx::FIELDS * SLOT, SLOT),
        Part::buffers(buffers, BUFFER, SLOT),
        Part::buffers(1, ARENA, 8),
    ];
    let aligned = Part::descriptors(0, size_of::<Packed<RX, TX>>());
    Sizes { buffers, tx: TX, roomy: size_of::<Areas<RX, TX>>(), aligned, parts }
}

pub(crate) const PARTS: usize = 7;

#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Sizes {
    pub(crate) buffers: usize,
    pub(crate) tx: usize,
    /// With this many bytes of descriptors, the first part can be `aligned`: to a power of two
    /// that holds all of them, so that none crosses a page.
    roomy: usize,
    aligned: Part,
    parts: [Part; PARTS],
}

impl Memory {
    /// Adds the cached memory that frames are lent from on a platform that sets
    /// [`Dma::COPYING`](barewire_common::platform::Dma::COPYING). The chip never sees it.
    #[must_use]
    pub fn with_staging(self, staging: &'static mut [u8; STAGING_BYTES]) -> Self {
        Self { staging: Some(staging.split_at_mut(BUFFER).into()), ..self }
    }

    pub(crate) fn parts(&self) -> [Part; PARTS] {
        let mut parts = self.sizes.parts;
        if self.regions[0].as_raw().len() >= self.sizes.roomy {
            parts[0] = self.sizes.aligned;
        }
        parts
    }
}
