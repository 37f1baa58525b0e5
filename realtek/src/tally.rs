//! The counters that the chip keeps, and dumps to memory on request.

use barewire_common::Error;
use barewire_common::internal::{Fault, Table, Wait};
use barewire_common::platform::{Dma, Platform};

use crate::Bus;
use crate::registers::{DTCCR, DTCCR_DUMP};

pub(crate) const TALLY_BYTES: usize = 64;
pub(crate) type TallyBlock<M> = Table<M, u32, { TALLY_BYTES / 4 }>;

const DUMP: Wait = Wait::new("the tally counters", 10, 10_000);

/// The chip's own counters. Each wraps at its width. Whether a reset clears them depends on the
/// chip, so take differences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(C)]
pub struct Tally {
    /// Frames sent.
    pub tx_ok: u64,
    /// Frames received.
    pub rx_ok: u64,
    /// Frames that could not be sent.
    pub tx_errors: u64,
    /// Frames received with an error, or missed.
    pub rx_errors: u32,
    /// Frames missed because the FIFO was full.
    pub rx_missed: u16,
    /// Frames that did not end on a byte boundary.
    pub rx_alignment_errors: u16,
    /// Frames sent after one collision.
    pub tx_one_collision: u32,
    /// Frames sent after 2 to 15 collisions.
    pub tx_many_collisions: u32,
    /// Frames received for the station address.
    pub rx_unicast: u64,
    /// Broadcast frames received.
    pub rx_broadcast: u64,
    /// Multicast frames received.
    pub rx_multicast: u32,
    /// Frames given up after too many collisions.
    pub tx_aborted: u16,
    /// Frames lost because the FIFO ran dry.
    pub tx_underruns: u16,
}

impl Tally {
    /// The receiver must be on.
    pub(crate) fn dump<P: Platform>(
        bus: &mut Bus<P>,
        block: &TallyBlock<P::Dma>,
    ) -> Result<Self, Fault> {
        let entry = block.entry(0).ok_or(&Error::Stopped)?;
        DTCCR.write(&bus.registers, block.bus_address());
        bus.write(DTCCR.low, block.bus_address() as u32 | DTCCR_DUMP);
        bus.wait_for(&DUMP, DTCCR.low, DTCCR_DUMP, 0)?;
        block.dma().read_barrier();

        let words = entry.load_all().map(u32::from_le);
        let wide = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        Ok(Self {
            tx_ok: wide(words[0], words[1]),
            rx_ok: wide(words[2], words[3]),
            tx_errors: wide(words[4], words[5]),
            rx_errors: words[6],
            rx_missed: words[7] as u16,
            rx_alignment_errors: (words[7] >> 16) as u16,
            tx_one_collision: words[8],
            tx_many_collisions: words[9],
            rx_unicast: wide(words[10], words[11]),
            rx_broadcast: wide(words[12], words[13]),
            rx_multicast: words[14],
            tx_aborted: words[15] as u16,
            tx_underruns: (words[15] >> 16) as u16,
        })
    }
}
