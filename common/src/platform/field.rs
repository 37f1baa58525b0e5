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

#[cfg(test)]
mod tests {
    extern crate std;

    use std::format;

    use super::Field;

    #[test]
    fn it_prints_its_address_and_not_its_value() {
        let mut word = 0x1234_5678_u32;
        let address = &raw mut word;
        // SAFETY: a field has the layout of its word, which nothing else uses meanwhile.
        let field = unsafe { &*address.cast::<Field<u32>>() };
        assert_eq!(format!("{field:?}"), format!("Field({address:p})"));
    }
}
