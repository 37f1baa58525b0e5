//! DMA memory for a Tigon 2: how much, and where it comes from.

use barewire_common::ethernet::{HEADER_LEN, TAG_LEN};
use barewire_common::internal::{CACHE_LINE, Mark, Part, storage};

use crate::descriptors::{RECEIVE_BYTES, RING_ALIGN, SEND_BYTES};
use crate::events::EVENT_RING_BYTES;
use crate::information::{INDEX_BYTES, INFORMATION_BYTES};
use crate::{MAX_MTU, supply};

pub(crate) const STANDARD_MTU: usize = 1500;
pub(crate) const STANDARD_BUFFER: usize = buffer_size(STANDARD_MTU);
pub(crate) const MINI_BUFFER: usize = CACHE_LINE;
/// The return ring's slots without the mini ring. With it, there are twice as many.
const RETURN_SLOTS: usize = 1024;

/// The bytes that a receive buffer needs at this MTU: the `BUFFER` of a [`Storage`].
pub const fn buffer_size(mtu: usize) -> usize {
    (mtu + HEADER_LEN + TAG_LEN).next_multiple_of(CACHE_LINE)
}

/// What every configuration has, with slack that lets it be aligned at any bus address.
const FIXED_BYTES: usize = RING_ALIGN
    + INFORMATION_BYTES.next_multiple_of(RING_ALIGN)
    + 3 * INDEX_BYTES
    + EVENT_RING_BYTES
    + (supply::STANDARD.slots + RETURN_SLOTS) * RECEIVE_BYTES;

// The firmware fixes the length of a ring, however few buffers back it. Rounding a count up to an
// alignment gives the whole ring, or nothing for a count of 0; packing drops the alignment again.
#[repr(C, align(8192))]
struct JumboRing<const COUNT: usize>([u8; COUNT]);
/// With the longer return ring that it needs.
#[repr(C, align(65536))]
struct MiniRing<const COUNT: usize>([u8; COUNT]);
#[repr(C, packed)]
struct Packed<T>(T);

/// Only its size is used.
#[repr(C)]
struct Rings<const TX: usize, const JUMBO: usize, const MINI: usize> {
    fixed: [u8; FIXED_BYTES],
    send: [[u8; SEND_BYTES]; TX],
    optional: (Packed<JumboRing<JUMBO>>, Packed<MiniRing<MINI>>),
}

/// Only its size is used.
#[repr(C)]
struct Buffers<const RX: usize, const ARENA: usize, Jumbo, const MINI: usize> {
    slack: [u8; CACHE_LINE],
    standard: [[u8; STANDARD_BUFFER]; RX],
    jumbo: Jumbo,
    mini: [[u8; MINI_BUFFER]; MINI],
    arena: [u8; ARENA],
}

storage! {
    /// Static DMA memory for one card: 696 KiB by default.
    ///
    /// | Size | Meaning | Limits |
    /// |---|---|---|
    /// | `RX` | standard buffers, for frames of an MTU of 1500 | 2 to 511 |
    /// | `TX` | slots in the send ring, which holds one frame fewer | 128, 256 or 512 |
    /// | `ARENA` | bytes for frames being sent | a multiple of 128, from one frame to under 2 MiB |
    /// | `JUMBO` | buffers for longer frames | 0 to 255; an MTU above 1500 needs some |
    /// | `MINI` | buffers for frames of up to 128 bytes, which otherwise take standard ones | 0 to 1023 |
    /// | `BUFFER` | bytes for each jumbo buffer: [`buffer_size`] of the largest MTU | up to that of 9000 |
    pub struct Storage<
        const RX: usize = 256,
        const TX: usize = 256,
        const ARENA: usize = { 256 * 1024 },
        const JUMBO: usize = 0,
        const MINI: usize = 0,
        const BUFFER: usize = { buffer_size(MAX_MTU) },
    > {
        descriptors: Rings<TX, JUMBO, MINI>,
        buffers: Buffers<RX, ARENA, [[u8; BUFFER]; JUMBO], MINI>,
    }

    pub struct Memory {
        sizes: Sizes = sizes(RX, TX, ARENA, JUMBO, MINI, BUFFER),
    }
}

/// Storage that moves TCP in under 64 KiB, most of it rings whose length the firmware fixes.
pub type SmallStorage = Storage<4, 128, 3072>;

/// Storage for any MTU up to [`MAX_MTU`].
pub type JumboStorage = Storage<256, 256, { 256 * 1024 }, 64>;

const fn sizes(
    rx: usize,
    tx: usize,
    arena: usize,
    jumbo: usize,
    mini: usize,
    buffer: usize,
) -> Sizes {
    assert!(rx >= 2 && rx < supply::STANDARD.slots, "RX must be from 2 to 511");
    assert!(matches!(tx, 128 | 256 | 512), "TX must be 128, 256 or 512");
    assert!(jumbo < supply::JUMBO.slots, "JUMBO must be at most 255");
    assert!(mini < supply::MINI.slots, "MINI must be at most 1023");
    assert!(
        buffer >= STANDARD_BUFFER
            && buffer <= buffer_size(MAX_MTU)
            && buffer.is_multiple_of(CACHE_LINE),
        "BUFFER must come from buffer_size(mtu), for an MTU from 1500 to 9000"
    );
    let longest = if jumbo == 0 { STANDARD_BUFFER } else { buffer };
    assert!(
        arena >= longest && arena <= Mark::MAX_ARENAS[0] && arena.is_multiple_of(CACHE_LINE),
        "ARENA must be a multiple of 128, hold the longest frame, and be under 2 MiB"
    );
    let returns = if mini == 0 { RETURN_SLOTS } else { 2 * RETURN_SLOTS };
    let parts = [
        Part::descriptors(INFORMATION_BYTES, RING_ALIGN),
        Part::descriptors(INDEX_BYTES, INDEX_BYTES),
        Part::descriptors(INDEX_BYTES, INDEX_BYTES),
        Part::descriptors(INDEX_BYTES, INDEX_BYTES),
        Part::descriptors(EVENT_RING_BYTES, RING_ALIGN),
        receive_ring(supply::STANDARD.slots, rx),
        receive_ring(supply::JUMBO.slots, jumbo),
        receive_ring(supply::MINI.slots, mini),
        receive_ring(returns, rx),
        Part::descriptors(tx * SEND_BYTES, RING_ALIGN),
        // Buffers start on a cache line, which Memory Write and Invalidate needs.
        Part::buffers(rx, STANDARD_BUFFER, CACHE_LINE),
        Part::buffers(jumbo, buffer, CACHE_LINE),
        Part::buffers(mini, MINI_BUFFER, CACHE_LINE),
        Part::buffers(1, arena, CACHE_LINE),
    ];
    Sizes { rx, tx, arena, jumbo, mini, buffer, longest, returns, parts }
}

const fn receive_ring(slots: usize, buffers: usize) -> Part {
    Part::descriptors(if buffers == 0 { 0 } else { slots * RECEIVE_BYTES }, RING_ALIGN)
}

pub(crate) const PARTS: usize = 14;

#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Sizes {
    pub(crate) rx: usize,
    pub(crate) tx: usize,
    pub(crate) arena: usize,
    pub(crate) jumbo: usize,
    pub(crate) mini: usize,
    pub(crate) buffer: usize,
    /// The bytes of the largest buffer that there is.
    pub(crate) longest: usize,
    pub(crate) returns: usize,
    pub(crate) parts: [Part; PARTS],
}
