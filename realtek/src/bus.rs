//! The card as set-up code sees it.

use barewire_common::internal::{Fault, Function, Register, Wait, Width};
use barewire_common::platform::{Platform, Registers};
use barewire_common::{Error, MacAddress};

use crate::registers::{CR, CR9346, CR9346_LOCKED, CR9346_UNLOCKED, IDR0, IDR4, TCR};

/// A card's registers and configuration space, with a delay to pace them.
pub struct Bus<P: Platform> {
    pub(crate) registers: P::Registers,
    /// The platform's delay.
    pub delay: P::Delay,
    /// Configuration space, if the platform has it.
    pub pci: Option<Function<P::Pci>>,
}

impl<P: Platform> Bus<P> {
    /// Reads a register.
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn read<T: Width>(&self, register: Register<T>) -> T {
        register.read(&self.registers)
    }

    /// Writes a register.
    pub fn write<T: Width>(&self, register: Register<T>, value: T) {
        register.write(&self.registers, value);
    }

    /// Clears and then sets bits of a register.
    pub fn modify<T: Width>(&self, register: Register<T>, clear: T, set: T) {
        register.modify(&self.registers, clear, set);
    }

    /// The bytes of the register window.
    pub fn window_size(&self) -> usize {
        self.registers.size()
    }

    /// Waits for posted writes to land.
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn flush(&self) {
        self.read(CR);
    }

    /// Runs `change` with the station address and the configuration registers writable.
    pub fn unlocked<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        self.write(CR9346, CR9346_UNLOCKED);
        let result = change(self);
        self.write(CR9346, CR9346_LOCKED);
        self.flush();
        result
    }

    /// The bits of the transmit configuration that tell the chips apart.
    ///
    /// # Errors
    /// [`Error::Gone`].
    pub fn xid(&self) -> Result<u16, Fault> {
        match self.read(TCR) {
            u32::MAX => Err(&Error::Gone),
            config => Ok((config >> 20) as u16 & 0xfcf),
        }
    }

    /// Waits until the bits of `mask` in `register` equal `wanted`, and returns the register.
    ///
    /// # Errors
    /// [`Error::Gone`], or the wait's timeout.
    pub fn wait_for<T: Width + Into<u32>>(
        &mut self,
        wait: &'static Wait,
        register: Register<T>,
        mask: u32,
        wanted: u32,
    ) -> Result<u32, Fault> {
        let (window, mut value) = (&self.registers, 0);
        let result = wait.until(&mut self.delay, || {
            value = register.read(window).into();
            value & mask == wanted
        });
        // All ones can end a wait as well as prolong it.
        if result.is_err() || value == u32::MAX {
            self.xid()?;
        }
        result.map(|()| value)
    }

    /// The station address that the chip is using.
    pub fn station_address(&self) -> MacAddress {
        let octets = (u64::from(self.read(IDR0)) | u64::from(self.read(IDR4)) << 32).to_le_bytes();
        MacAddress(octets.first_chunk().copied().unwrap_or_default())
    }

    /// The chip must be unlocked. It takes the address when the low half is written.
    pub(crate) fn write_station_address(&self, MacAddress([a, b, c, d, e, f]): MacAddress) {
        self.write(IDR4, u32::from_le_bytes([e, f, 0, 0]));
        self.flush();
        self.write(IDR0, u32::from_le_bytes([a, b, c, d]));
        self.flush();
    }
}
