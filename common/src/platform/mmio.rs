//! Memory-mapped registers.

use super::Registers;

/// `SIZE` bytes of memory-mapped registers. Each chip's crate names this with its own parameters.
///
/// They are little-endian, as on PCI, unless `CPU_ORDER` says that they have the CPU's byte order.
///
/// An access that is misaligned or outside the window never reaches the bus: it reads as all
/// ones and writes nothing, like an absent card. The size is a constant so that this costs nothing.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mmio<const SIZE: usize, const CPU_ORDER: bool = false> {
    base: *mut u8,
}

// SAFETY: the window is device memory, which belongs to no thread, and it is only ever accessed
// by volatile reads and writes.
unsafe impl<const SIZE: usize, const CPU_ORDER: bool> Send for Mmio<SIZE, CPU_ORDER> {}
// SAFETY: as for `Send`.
unsafe impl<const SIZE: usize, const CPU_ORDER: bool> Sync for Mmio<SIZE, CPU_ORDER> {}

impl<const SIZE: usize, const CPU_ORDER: bool> Mmio<SIZE, CPU_ORDER> {
    /// How many bytes have to be mapped.
    pub const BYTES: usize = SIZE;

    /// The window at `base`.
    ///
    /// # Safety
    /// - `base` is 4-byte aligned, and `SIZE` bytes stay mapped, as uncached device memory, to the
    ///   card's registers for as long as the driver exists, and until every call on one of its
    ///   interrupt [`Handle`](crate::interrupt::Handle)s that began before its end has returned.
    /// - Whoever writes these registers can aim the card's DMA at any memory. So the value goes,
    ///   with its accesses passed on faithfully, to one driver that is right for this card, and
    ///   nothing else programs the card meanwhile.
    /// - What that driver is told of the card is true: its configuration space, its delay, and
    ///   where there are such, its wiring, its firmware and the revision to take it for.
    pub const unsafe fn new(base: *mut u8) -> Self {
        Self { base }
    }

    #[inline]
    fn locate<T>(&self, offset: usize) -> Option<*mut T> {
        let inside = offset.checked_add(size_of::<T>())? <= SIZE;
        (inside && offset.is_multiple_of(size_of::<T>()))
            .then(|| self.base.wrapping_add(offset).cast())
    }
}

macro_rules! access {
    ($type:ty, $read:ident, $write:ident) => {
        #[inline]
        fn $read(&self, offset: usize) -> $type {
            self.locate::<$type>(offset).map_or(<$type>::MAX, |register| {
                // SAFETY: `locate` found it aligned and inside the window that `new` was promised.
                let value = unsafe { register.read_volatile() };
                if CPU_ORDER { value } else { <$type>::from_le(value) }
            })
        }

        #[inline]
        fn $write(&self, offset: usize, value: $type) {
            if let Some(register) = self.locate::<$type>(offset) {
                // SAFETY: `locate` found it aligned and inside the window that `new` was promised.
                unsafe { register.write_volatile(if CPU_ORDER { value } else { value.to_le() }) }
            }
        }
    };
}

impl<const SIZE: usize, const CPU_ORDER: bool> Registers for Mmio<SIZE, CPU_ORDER> {
    fn size(&self) -> usize {
        SIZE
    }

    access!(u8, read8, write8);
    access!(u16, read16, write16);
    access!(u32, read32, write32);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accesses_are_little_endian_and_stay_inside_the_window() {
        let mut memory = [0u32; 3];
        // SAFETY: plain memory stands in for the card, and outlives the window.
        let window = unsafe { Mmio::<8>::new(memory.as_mut_ptr().cast()) };
        window.write32(4, 0x1122_3344);
        window.write8(0, 0xaa);
        window.write16(2, 0xbbcc);
        window.write32(8, 1);
        window.write16(1, 1);
        assert_eq!((window.read8(4), window.read16(6)), (0x44, 0x1122));
        assert_eq!(window.read32(0), 0xbbcc_00aa);
        assert_eq!((window.read8(8), window.read32(2)), (0xff, u32::MAX));
        assert_eq!(window.read8(usize::MAX), 0xff);
        assert_eq!(memory[2], 0);
    }
}
