//! Registers that know their own width.

use core::marker::PhantomData;

use super::Registers;

/// `u8`, `u16` or `u32`: the width of a [`Register`].
pub trait Width: Copy + sealed::Access {}

mod sealed {
    use core::ops::{BitAnd, BitOr, Not};

    use super::Registers;

    pub trait Access:
        Sized + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
    {
        fn read(window: &impl Registers, offset: usize) -> Self;
        fn write(self, window: &impl Registers, offset: usize);
    }
}

macro_rules! width {
    ($type:ty, $read:ident, $write:ident) => {
        impl Width for $type {}

        impl sealed::Access for $type {
            #[inline]
            #[cfg_attr(debug_assertions, track_caller)]
            fn read(window: &impl Registers, offset: usize) -> Self {
                window.$read(offset)
            }

            #[inline]
            fn write(self, window: &impl Registers, offset: usize) {
                window.$write(offset, self);
            }
        }
    };
}

width!(u8, read8, write8);
width!(u16, read16, write16);
width!(u32, read32, write32);

/// A register's offset and width, so that a driver cannot access it at any other.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Register<T>(usize, PhantomData<T>);

impl<T: Width> Register<T> {
    /// The register at `offset`.
    ///
    /// # Panics
    /// If `offset` is not a multiple of the width. In a constant that is a compile error.
    pub const fn at(offset: usize) -> Self {
        assert!(offset.is_multiple_of(size_of::<T>()), "misaligned register");
        Self(offset, PhantomData)
    }

    /// Reads the register.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn read(self, window: &impl Registers) -> T {
        T::read(window, self.0)
    }

    /// Writes the register.
    #[inline]
    pub fn write(self, window: &impl Registers, value: T) {
        value.write(window, self.0);
    }

    /// Reads the register and writes it back with the bits of `clear` off and those of `set` on.
    pub fn modify(self, window: &impl Registers, clear: T, set: T) {
        self.write(window, (self.read(window) & !clear) | set);
    }
}
