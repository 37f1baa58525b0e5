//! The card as set-up code sees it.

use barewire_common::internal::{Fault, Function, Wait};
use barewire_common::platform::{Platform, Registers};
use barewire_common::{Error, MacAddress};

use crate::registers::{
    HOST_CONTROL, SRAM_WINDOW, SRAM_WINDOW_BYTES, STATION_ADDRESS, WINDOW_BASE, Word,
};

/// A card's registers and configuration space, with a delay to pace them.
pub(crate) struct Bus<P: Platform> {
    pub(crate) registers: P::Registers,
    pub(crate) delay: P::Delay,
    pub(crate) pci: Option<Function<P::Pci>>,
}

impl<P: Platform> Bus<P> {
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn read(&self, register: Word) -> u32 {
        register.read(&self.registers)
    }

    pub(crate) fn write(&self, register: Word, value: u32) {
        register.write(&self.registers, value);
    }

    pub(crate) fn modify(&self, register: Word, clear: u32, set: u32) {
        register.modify(&self.registers, clear, set);
    }

    pub(crate) fn write_pair(&self, [first, second]: [Word; 2], [high, low]: [u32; 2]) {
        self.write(first, high);
        self.write(second, low);
    }

    /// Reads host control, which also waits for posted writes to land.
    pub(crate) fn status(&self) -> Result<u32, Fault> {
        match self.read(HOST_CONTROL) {
            u32::MAX => Err(&Error::Gone),
            status => Ok(status),
        }
    }

    /// The byte goes at both ends of the word, so that it arrives however bytes are being swapped.
    pub(crate) fn write_host_control(&self, bits: u32) {
        self.write(HOST_CONTROL, bits << 24 | bits);
    }

    /// Waits until `done` accepts the value of `register`, and returns that.
    pub(crate) fn wait_for(
        &mut self,
        wait: &'static Wait,
        register: Word,
        done: impl Fn(u32) -> bool,
    ) -> Result<u32, Fault> {
        let (window, mut value) = (&self.registers, 0);
        let result = wait.until(&mut self.delay, || {
            value = register.read(window);
            value == u32::MAX || done(value)
        });
        if value == u32::MAX {
            self.status()?;
        }
        match done(value) {
            true => Ok(value),
            false => result.and(Err(&Error::Gone)),
        }
    }

    /// Writes `words` to SRAM from `start` on, moving the window as it goes.
    pub(crate) fn write_sram(&self, start: u32, words: impl Iterator<Item = u32>) {
        let mut address = start;
        for word in words {
            let offset = address % SRAM_WINDOW_BYTES;
            if address == start || offset == 0 {
                self.write(WINDOW_BASE, address - offset);
            }
            self.registers.write32(SRAM_WINDOW + offset as usize, word);
            address = address.wrapping_add(4);
        }
    }

    /// The firmware takes it when it starts, or on command.
    pub(crate) fn write_station_address(&self, address: MacAddress) {
        self.write_pair(STATION_ADDRESS, address_words(address));
    }
}

/// An Ethernet address as the firmware takes it.
pub(crate) fn address_words(MacAddress([a, b, c, d, e, f]): MacAddress) -> [u32; 2] {
    [u32::from_be_bytes([0, 0, a, b]), u32::from_be_bytes([c, d, e, f])]
}

/// A bus address as the firmware takes it: the high word first, whatever the host.
pub(crate) const fn bus_words(bus_address: u64) -> [u32; 2] {
    [(bus_address >> 32) as u32, bus_address as u32]
}
