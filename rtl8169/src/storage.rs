//! DMA memory for a gigabit chip: how much, and where it comes from.

use barewire_common::internal::storage;
use barewire_realtek::buffer_size;
use barewire_realtek::internal::{BufferRegion, DescriptorRegion, Sizes};

use crate::revision::MAX_MTU;

const MAX_RX_RING: usize = 1024;
/// The chips take 1024. Each slot costs the driver memory, and 256 already hold 3 ms of traffic.
pub(crate) const MAX_TX_RING: usize = 256;

storage! {
    /// Static DMA memory for one card: 661 KiB by default.
    ///
    /// | Size | Meaning | Limits |
    /// |---|---|---|
    /// | `RX` | frames in the receive ring | 2 to 1024 |
    /// | `TX` | pieces in the transmit ring | 2 to 256 |
    /// | `ARENA` | bytes for frames being sent | a multiple of 128, from `BUFFER` to under 2 MiB |
    /// | `BUFFER` | bytes for each received frame: [`buffer_size`] of the largest MTU | a multiple of 128 |
    /// | `PRIORITY` | frames in the high-priority transmit ring | 0 for none, or 2 to 256 and under 128 KiB of `BUFFER`s |
    pub struct Storage<
        const RX: usize = 256,
        const TX: usize = 256,
        const ARENA: usize = { 256 * 1024 },
        const BUFFER: usize = { buffer_size(1500) },
        const PRIORITY: usize = 8,
    > {
        descriptors: DescriptorRegion<RX, TX, PRIORITY>,
        buffers: BufferRegion<RX, ARENA, BUFFER, PRIORITY>,
    }

    pub struct Memory {
        sizes: Sizes = Sizes::with_descriptors([MAX_RX_RING, MAX_TX_RING], RX, TX, ARENA, BUFFER, PRIORITY),
    }
}

/// Storage that moves TCP in under 16 KiB.
pub type SmallStorage = Storage<4, 4, 4096, { buffer_size(1500) }, 0>;

/// Storage for any MTU up to [`MAX_MTU`].
pub type JumboStorage = Storage<256, 256, { 1024 * 1024 }, { buffer_size(MAX_MTU) }>;
