//! DMA memory for an 8139C+: how much, and where it comes from.

use barewire_common::internal::storage;
use barewire_realtek::buffer_size;
use barewire_realtek::internal::{BufferRegion, DescriptorRegion, Sizes};

use crate::revision::MAX_MTU;

pub(crate) const MAX_RING: usize = 64;

storage! {
    /// Static DMA memory for one card: 195 KiB by default. There is no high-priority ring unless
    /// `PRIORITY` is given, and QEMU's card ignores its doorbell.
    ///
    /// | Size | Meaning | Limits |
    /// |---|---|---|
    /// | `RX` | frames in the receive ring | 2 to 64 |
    /// | `TX` | pieces in the transmit ring | 2 to 64 |
    /// | `ARENA` | bytes for frames being sent | a multiple of 128, from `BUFFER` to under 2 MiB |
    /// | `BUFFER` | bytes for each received frame: [`buffer_size`] of the largest MTU | a multiple of 128 |
    /// | `PRIORITY` | frames in the high-priority transmit ring | 0 for none, or 2 to 64 and under 128 KiB of `BUFFER`s |
    pub struct Storage<
        const RX: usize = 64,
        const TX: usize = 64,
        const ARENA: usize = { 96 * 1024 },
        const BUFFER: usize = { buffer_size(1500) },
        const PRIORITY: usize = 0,
    > {
        descriptors: DescriptorRegion<RX, TX, PRIORITY>,
        buffers: BufferRegion<RX, ARENA, BUFFER, PRIORITY>,
    }

    pub struct Memory {
        sizes: Sizes = Sizes::with_descriptors([MAX_RING; 2], RX, TX, ARENA, BUFFER, PRIORITY),
    }
}

/// Storage that moves TCP in under 16 KiB.
pub type SmallStorage = Storage<4, 4, 4096>;

/// Storage for any MTU up to [`MAX_MTU`].
pub type JumboStorage = Storage<64, 64, { 96 * 1024 }, { buffer_size(MAX_MTU) }>;
