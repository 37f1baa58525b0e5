//! The suite's platform as a SONIC has it: without PCI, and with two choices more.

use std::ptr::NonNull;

use barewire_common::platform::{Direction, Dma, Field, MapError, Mapping};
use barewire_models::host::{HostDelay, HostRegisters};

use crate::{ForgetfulDma, Platform};

/// The driver's platform.
pub type Machine<const COPYING: bool> = (HostRegisters, Cpu<COPYING>, HostDelay);

/// Leaves configuration space out of the suite's platform.
pub fn of<const COPYING: bool>((registers, dma, delay, _): Platform) -> Machine<COPYING> {
    (registers, Cpu { dma, skewed: false }, delay)
}

/// The suite's DMA, which may ask the driver to copy.
#[derive(Clone)]
pub struct Cpu<const COPYING: bool> {
    dma: ForgetfulDma,
    /// Bus addresses lie two bytes off the pointers.
    pub skewed: bool,
}

// SAFETY: every promise is that of the platform inside. The card is a model, which reports a
// false address and does not use it.
unsafe impl<const COPYING: bool> Dma for Cpu<COPYING> {
    const COPYING: bool = COPYING;

    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        let skewed = Mapping::coherent(memory.addr().get() as u64 % 4096 + 2);
        // SAFETY: the caller's promise is passed on.
        unsafe { self.dma.map(memory) }.map(|mapping| if self.skewed { skewed } else { mapping })
    }

    unsafe fn unmap(&self, memory: NonNull<[u8]>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.dma.unmap(memory) }
    }

    #[track_caller]
    fn write_barrier(&self) {
        self.dma.write_barrier();
    }

    #[track_caller]
    fn read_barrier(&self) {
        self.dma.read_barrier();
    }

    #[track_caller]
    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, direction: Direction) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.dma.sync_for_device(memory, direction) }
    }

    #[track_caller]
    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, direction: Direction) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.dma.sync_for_cpu(memory, direction) }
    }

    fn load32(&self, field: &Field<u32>) -> u32 {
        self.dma.load32(field)
    }

    unsafe fn store32(&self, field: &Field<u32>, value: u32) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.dma.store32(field, value) }
    }

    fn load16(&self, field: &Field<u16>) -> u16 {
        self.dma.load16(field)
    }

    unsafe fn store16(&self, field: &Field<u16>, value: u16) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.dma.store16(field, value) }
    }
}
