//! The machine's devices, where the entry code has mapped them.

use core::ptr::{self, NonNull};

use barewire_runtime::Outcome;
use uart_16550::backend::MmioBackend;
use uart_16550::{Config, Uart16550};

use super::cpu;

/// Physical 0x8000_0000. The megabyte after this one is physical 0xf000_0000.
pub(super) const BASE: usize = 0xe000_0000;

pub(super) const SONIC: usize = BASE + 0x1000;
const KEYBOARD_COMMAND: usize = BASE + 0x5001;
const SERIAL: usize = BASE + 0x6000;
const ADDRESS_PROM: usize = BASE + 0xb000;
const DMA_TABLE_BASE: usize = BASE + 0x18;
const DMA_TABLE_SIZE: usize = BASE + 0x20;
const DMA_TABLE_CHANGED: usize = BASE + 0x28;
const INTERRUPT_ENABLE: usize = BASE + 0x10_0002;

const SONIC_INTERRUPT: u16 = 1 << 4;
const RESET_MACHINE: u8 = 0xfe;

pub(super) const fn register<T>(address: usize) -> *mut T {
    ptr::with_exposed_provenance_mut(address)
}

/// A handle is made for each use, so that a panic can print whatever it interrupted.
fn uart() -> Option<Uart16550<MmioBackend>> {
    // SAFETY: the UART is there, with a byte for each register, and only one CPU runs.
    unsafe { Uart16550::new_mmio(NonNull::new(register(SERIAL))?, 1) }.ok()
}

pub(super) fn init() {
    if let Some(mut uart) = uart() {
        // There is nowhere to report a serial port that does not work.
        let _ = uart.init(Config::DEFAULT);
    }
    // SAFETY: the register is there, and the CPU takes interrupts only while it sleeps.
    unsafe { register::<u16>(INTERRUPT_ENABLE).write_volatile(SONIC_INTERRUPT) };
}

pub(super) fn write_serial(bytes: &[u8]) {
    if let Some(mut uart) = uart() {
        uart.send_bytes_exact(bytes);
    }
}

pub(super) fn address_prom() -> [u8; 8] {
    // SAFETY: the PROM is there, and reading it has no effect.
    core::array::from_fn(|index| unsafe { register::<u8>(ADDRESS_PROM + index).read_volatile() })
}

/// Has the DMA controller forget what it knew, and use the `size` bytes at `physical` as its table.
///
/// # Safety
/// The card may reach every page that the table names.
pub(super) unsafe fn load_dma_table(physical: u32, size: u32) {
    for (address, value) in
        [(DMA_TABLE_BASE, physical), (DMA_TABLE_SIZE, size), (DMA_TABLE_CHANGED, 0)]
    {
        // SAFETY: the register is there, and the caller vouches for the table.
        unsafe { register::<u32>(address).write_volatile(value) };
    }
}

/// A reset ends QEMU under `-no-reboot`. After a failure it would only repeat that failure.
pub(super) fn exit(outcome: Outcome) -> ! {
    if outcome == Outcome::Success {
        // SAFETY: the keyboard controller is there, and nothing is left to do.
        unsafe { register::<u8>(KEYBOARD_COMMAND).write_volatile(RESET_MACHINE) };
    }
    cpu::halt()
}
