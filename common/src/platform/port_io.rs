//! Registers in x86 I/O space.

use core::arch::asm;

use super::Registers;

/// Registers behind a PCI I/O BAR on x86, for the boards whose memory BAR does not work.
///
/// An access outside the window reads as all ones and writes nothing.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct PortIo {
    base: u16,
    size: u16,
}

impl PortIo {
    /// The `size` ports from `base` on.
    ///
    /// # Safety
    /// The ports are the card's and the program may access them. The rest is as for
    /// [`Mmio::new`](super::Mmio::new).
    pub const unsafe fn new(base: u16, size: u16) -> Self {
        Self { base, size }
    }

    #[inline]
    fn locate<T>(&self, offset: usize) -> Option<u16> {
        let inside = offset.checked_add(size_of::<T>())? <= self.size();
        self.base.checked_add(offset as u16).filter(|_| inside)
    }
}

// No `nomem`: a doorbell must stay behind the stores that it announces.
macro_rules! access {
    ($type:ty, $read:ident, $write:ident, $input:literal, $output:literal, $data:tt) => {
        #[inline]
        fn $read(&self, offset: usize) -> $type {
            let mut value = <$type>::MAX;
            if let Some(port) = self.locate::<$type>(offset) {
                // SAFETY: the port is inside the window that `new` was promised.
                unsafe { asm!($input, in("dx") port, out($data) value, options(nostack, preserves_flags)) }
            }
            value
        }

        #[inline]
        fn $write(&self, offset: usize, value: $type) {
            if let Some(port) = self.locate::<$type>(offset) {
                // SAFETY: the port is inside the window that `new` was promised.
                unsafe { asm!($output, in("dx") port, in($data) value, options(nostack, preserves_flags)) }
            }
        }
    };
}

impl Registers for PortIo {
    fn size(&self) -> usize {
        self.size.into()
    }

    access!(u8, read8, write8, "in al, dx", "out dx, al", "al");
    access!(u16, read16, write16, "in ax, dx", "out dx, ax", "ax");
    access!(u32, read32, write32, "in eax, dx", "out dx, eax", "eax");
}

#[cfg(test)]
mod tests {
    use super::PortIo;

    #[test]
    fn only_an_access_inside_the_window_has_a_port() {
        let window = PortIo { base: 0xc000, size: 8 };
        let ports = [4, 5, usize::MAX].map(|offset| window.locate::<u32>(offset));
        assert_eq!(ports, [Some(0xc004), None, None]);
    }
}
