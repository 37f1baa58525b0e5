//! The serial port, at whatever speed the loader left it.

use core::ptr::{self, NonNull};

use arm_pl011_uart::UniqueMmioPointer;
use barewire_devicetree::{BadTree, Span, Uart, UartKind};

use super::cpu;
use super::paging::{Kind, PAGE, Tables};

const LINE_STATUS: u64 = 5;
const HAS_ROOM: u32 = 1 << 5;
const IS_EMPTY: u32 = 1 << 6;
/// More looks than a FIFO takes to drain at 9600 baud, on a bus that answers in 20 ns.
const DRAIN_LOOKS: u32 = 4_000_000;

/// QEMU's port, until the device tree has named one: a bad tree must be reported somewhere.
static mut PORT: Uart = cpu::FIRST_CONSOLE;

pub(super) fn registers(port: Uart) -> Span {
    port.address..port.address.saturating_add(PAGE)
}

pub(super) fn switch_to(port: Uart, tables: &mut Tables) -> Result<(), BadTree<'static>> {
    tables.map(registers(port), Kind::Device)?;
    // SAFETY: one CPU runs, and takes no interrupts.
    unsafe { PORT = port };
    Ok(())
}

pub(super) fn write(bytes: &[u8]) {
    let Some(mut port) = Port::open() else { return };
    for &byte in bytes {
        while !port.has_room() {}
        port.send(byte);
    }
}

/// Waits for the last byte to leave, which switching the machine off would cut short.
pub(super) fn drain() {
    if let Some(port) = Port::open() {
        let _ = (0..DRAIN_LOOKS).any(|_| port.is_empty());
    }
}

enum Port {
    Ns16550 { data: NonNull<u8>, status: NonNull<u8>, is_wide: bool },
    Pl011(arm_pl011_uart::Uart<'static>),
}

impl Port {
    /// A handle is made for each use, so that a panic can print whatever it interrupted.
    fn open() -> Option<Self> {
        // SAFETY: as in `switch_to`.
        let Uart { address, kind } = unsafe { PORT };
        let at = |offset| {
            NonNull::new(ptr::with_exposed_provenance_mut::<u8>((address + offset) as usize))
        };
        Some(match kind {
            UartKind::Ns16550 { stride, is_wide } => Self::Ns16550 {
                data: at(0)?,
                status: at(LINE_STATUS * u64::from(stride))?,
                is_wide,
            },
            UartKind::Pl011 => {
                // SAFETY: the port is there, mapped as a device, and no other handle is in use.
                let registers = unsafe { UniqueMmioPointer::new(at(0)?.cast()) };
                Self::Pl011(arm_pl011_uart::Uart::new(registers))
            }
        })
    }

    fn has_room(&self) -> bool {
        match self {
            &Self::Ns16550 { status, is_wide, .. } => read(status, is_wide) & HAS_ROOM != 0,
            Self::Pl011(port) => !port.is_tx_fifo_full(),
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            &Self::Ns16550 { status, is_wide, .. } => read(status, is_wide) & IS_EMPTY != 0,
            Self::Pl011(port) => !port.is_busy(),
        }
    }

    fn send(&mut self, byte: u8) {
        match self {
            // SAFETY: the register is there, mapped as a device, and of this width.
            Self::Ns16550 { data, is_wide, .. } => unsafe {
                match is_wide {
                    true => data.cast::<u32>().write_volatile(byte.into()),
                    false => data.write_volatile(byte),
                }
            },
            Self::Pl011(port) => port.write_word(byte),
        }
    }
}

fn read(register: NonNull<u8>, is_wide: bool) -> u32 {
    // SAFETY: as in `send`.
    unsafe {
        match is_wide {
            true => register.cast::<u32>().read_volatile(),
            false => register.read_volatile().into(),
        }
    }
}
