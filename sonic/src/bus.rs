//! The registers, where the board has put them.

use core::marker::PhantomData;

use barewire_common::Error;
use barewire_common::internal::{Fault, Wait};
use barewire_common::platform::{DelayNs, Registers};

use crate::Board;
use crate::registers::{COUNT, CR, Register};

/// A chip's registers on the board `B`.
pub(crate) struct Bus<R, B>(R, PhantomData<fn() -> B>);

impl<R: Clone, B> Clone for Bus<R, B> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<R: Registers, B: Board> Bus<R, B> {
    const ACCESS_BYTES: usize = {
        let bytes = if B::WIDE_REGISTERS { 4 } else { 2 };
        assert!(
            B::STRIDE.is_multiple_of(bytes)
                && B::OFFSET.is_multiple_of(bytes)
                && B::OFFSET < B::STRIDE,
            "a register must be aligned, and lie within its stride"
        );
        bytes
    };
    const WINDOW_SIZE: usize = Self::offset(Register(COUNT - 1)) + Self::ACCESS_BYTES;

    pub(crate) const fn new(registers: R) -> Self {
        Self(registers, PhantomData)
    }

    const fn offset(register: Register) -> usize {
        register.0 * B::STRIDE + B::OFFSET
    }

    pub(crate) fn check_window(&self) -> Result<(), Error> {
        match self.0.size() < Self::WINDOW_SIZE {
            true => Err(Error::WindowTooSmall(Self::WINDOW_SIZE)),
            false => Ok(()),
        }
    }

    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn read(&self, register: Register) -> u16 {
        match B::WIDE_REGISTERS {
            true => self.0.read32(Self::offset(register)) as u16,
            false => self.0.read16(Self::offset(register)),
        }
    }

    #[inline]
    pub(crate) fn write(&self, register: Register, value: u16) {
        match B::WIDE_REGISTERS {
            true => self.0.write32(Self::offset(register), value.into()),
            false => self.0.write16(Self::offset(register), value),
        }
    }

    /// Reads a register that has a bit which is always zero: CR, ISR or RRP.
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn read_checked(&self, register: Register) -> Result<u16, Fault> {
        match self.read(register) {
            u16::MAX => Err(&Error::Gone),
            value => Ok(value),
        }
    }

    /// The commands under way. The read also waits for posted writes to land.
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn commands(&self) -> Result<u16, Fault> {
        self.read_checked(CR)
    }

    /// Waits until, of the bits of `mask` in CR, just those of `wanted` are set.
    #[inline(never)]
    pub(crate) fn wait_for(
        &self,
        delay: &mut impl DelayNs,
        wait: &'static Wait,
        mask: u16,
        wanted: u16,
    ) -> Result<(), Fault> {
        let result = wait.until(delay, || self.commands().map_or(true, |cr| cr & mask == wanted));
        self.commands().and(result)
    }
}
