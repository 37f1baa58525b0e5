//! Buffer descriptors. They are runs of the host's own 32-bit words; the card does any swapping.

use barewire_common::internal::{Entry, Table};
use barewire_common::platform::Dma;
use barewire_common::{Counter, Vlan};

use crate::bus::bus_words;

pub(crate) const RECEIVE_BYTES: usize = 32;
pub(crate) const SEND_BYTES: usize = 16;
pub(crate) const RING_ALIGN: usize = 64;

pub(crate) type ReceiveDescriptors<M> = Table<M, u32, { RECEIVE_BYTES / 4 }>;
pub(crate) type SendDescriptors<M> = Table<M, u32, { SEND_BYTES / 4 }>;

/// Sending: finish the TCP or UDP checksum. Receiving: it was summed, rightly or not.
pub(crate) const TRANSPORT_SUM: u32 = 0x0001;
const IP_SUM: u32 = 0x0002;
/// The last buffer of a frame.
pub(crate) const END: u32 = 0x0004;
pub(crate) const JUMBO_RING: u32 = 0x0010;
/// The descriptor holds a tag.
pub(crate) const TAGGED: u32 = 0x0200;
const ERROR: u32 = 0x0400;
/// Write the send consumer as soon as this is done.
pub(crate) const REPORT_NOW: u32 = 0x0800;
pub(crate) const MINI_RING: u32 = 0x1000;

/// Every descriptor starts with its buffer's address.
pub(crate) fn set_address<M: Dma, const N: usize>(entry: &Entry<'_, M, u32, N>, bus_address: u64) {
    let [high, low] = bus_words(bus_address);
    entry.store::<0>(high);
    entry.store::<1>(low);
}

/// What the card has written to the return ring.
pub(crate) struct Returned {
    /// The slot that the buffer was posted in.
    pub(crate) slot: usize,
    /// The bytes in the buffer, without FCS.
    pub(crate) len: usize,
    /// What we posted with the buffer.
    pub(crate) ticket: u32,
    flags: u32,
    sums: u32,
    errors_and_tag: u32,
}

impl Returned {
    pub(crate) fn load<M: Dma>(entry: &Entry<'_, M, u32, 8>) -> Self {
        let size = entry.load::<2>();
        Self {
            slot: (size >> 16) as usize,
            len: (size & 0xffff) as usize,
            flags: entry.load::<3>(),
            sums: entry.load::<4>(),
            errors_and_tag: entry.load::<5>(),
            ticket: entry.load::<7>(),
        }
    }

    pub(crate) const fn ends_frame(&self) -> bool {
        self.flags & END != 0
    }

    pub(crate) fn stripped_tag(&self) -> Option<Vlan> {
        (self.flags & TAGGED != 0).then_some(Vlan::from_tci(self.errors_and_tag as u16))
    }

    /// The flags say only that the card added up. Both sums are all ones if they are right.
    pub(crate) const fn sums_are_right(&self) -> bool {
        self.flags & (IP_SUM | TRANSPORT_SUM) == IP_SUM | TRANSPORT_SUM && self.sums == u32::MAX
    }

    pub(crate) const fn error(&self) -> Option<Counter> {
        const CRC: u32 = 0x001;
        const RUNT: u32 = 0x040;
        const TRUNCATED: u32 = 0x080;
        const GIANT: u32 = 0x100;

        match self.errors_and_tag >> 16 {
            _ if self.flags & ERROR == 0 => None,
            errors if errors & RUNT != 0 => Some(Counter::RxRunt),
            errors if errors & GIANT != 0 => Some(Counter::RxOversize),
            errors if errors & TRUNCATED != 0 => Some(Counter::RxMissed),
            CRC => Some(Counter::RxCrcError),
            _ => Some(Counter::RxFrameError),
        }
    }
}
