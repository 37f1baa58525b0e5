//! DMA on machines whose caches need no upkeep.

use core::ptr::NonNull;

use super::{Dma, MapError, Mapping, barrier};

/// Coherent or uncached memory that the card sees at a fixed offset from the CPU's addresses.
///
/// The barriers are the device barriers of x86, AArch64, ARMv6-M, ARMv7 and later, and RISC-V.
/// Anywhere else they are full fences; implement [`Dma`] where that is not enough.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Coherent {
    offset: u64,
}

impl Coherent {
    /// A bus address equals the pointer.
    ///
    /// # Safety
    /// As for [`at_offset`](Self::at_offset).
    pub const unsafe fn identity() -> Self {
        Self { offset: 0 }
    }

    /// The byte at the CPU's address `cpu` is at `bus` for the card, and so on in step.
    ///
    /// A kernel with all physical memory mapped at `BASE` passes `(BASE, 0)`.
    ///
    /// # Safety
    /// That holds for all memory that the driver is given, and that memory is coherent with the
    /// card's DMA. The [barriers](barrier) are enough on this machine.
    pub const unsafe fn at_offset(cpu: usize, bus: u64) -> Self {
        Self { offset: bus.wrapping_sub(cpu as u64) }
    }
}

// SAFETY: the constructors' callers vouch for the addresses and for coherence.
unsafe impl Dma for Coherent {
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        // Exposed, because the card writes to this memory without any pointer of ours.
        let pointer = memory.cast::<u8>().as_ptr().expose_provenance();
        Ok(Mapping::coherent((pointer as u64).wrapping_add(self.offset)))
    }

    #[inline]
    fn write_barrier(&self) {
        barrier::write();
    }

    #[inline]
    fn read_barrier(&self) {
        barrier::read();
    }
}
