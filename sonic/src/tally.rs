//! The chip's own counters.

use barewire_common::internal::Fault;
use barewire_common::platform::Registers;

use crate::Board;
use crate::bus::Bus;
use crate::registers::TALLIES;

/// What the chip has counted since the driver was made. Its counters have 16 bits, and `service`
/// reads them often enough to miss no wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Tally {
    /// CRCT: frames with a wrong FCS that ended on a byte boundary.
    pub rx_crc_errors: u64,
    /// FAET: frames with a wrong FCS that did not.
    pub rx_alignment_errors: u64,
    /// MPT: frames lost for want of a buffer or a descriptor, or to a FIFO overrun.
    pub rx_missed: u64,
}

/// Takes differences, since reading and then clearing would lose the frames in between.
#[derive(Default)]
pub(crate) struct Tallies {
    pub(crate) total: Tally,
    last: [u16; 3],
}

impl Tallies {
    /// Reads the counters, and returns how far each has moved.
    #[inline(never)]
    pub(crate) fn read(
        &mut self,
        bus: &Bus<impl Registers, impl Board>,
    ) -> Result<[u16; 3], Fault> {
        let now = TALLIES.map(|register| bus.read(register));
        bus.commands()?;
        let last = core::mem::replace(&mut self.last, now);
        Ok(core::array::from_fn(|n| now[n].wrapping_sub(last[n])))
    }

    pub(crate) fn update(&mut self, bus: &Bus<impl Registers, impl Board>) -> Result<(), Fault> {
        let [crc, alignment, missed] = self.read(bus)?.map(u64::from);
        self.total.rx_crc_errors += crc;
        self.total.rx_alignment_errors += alignment;
        self.total.rx_missed += missed;
        Ok(())
    }
}
