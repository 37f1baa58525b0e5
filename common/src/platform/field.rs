//! One field of a descriptor.

use core::fmt;

use volatile_register::RW;

/// A `u16` or `u32` in DMA memory, which the card may change at any time. It has the layout of `T`.
#[repr(transparent)]
pub struct Field<T: Copy>(RW<T>);

impl<T: Copy> Field<T> {
    /// One volatile load.
    #[inline(always)]
    pub fn read(&self) -> T {
        self.0.read()
    }

    /// One volatile store.
    ///
    /// # Safety
    /// The card may act on the value. Store only what a driver has passed to [`Dma`](super::Dma).
    #[inline(always)]
    pub unsafe fn write(&self, value: T) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.write(value) }
    }
}

/// Shows the address, since a load could have an order to keep.
impl<T: Copy> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({self:p})")
    }
}
