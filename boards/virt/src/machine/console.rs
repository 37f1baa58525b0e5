//! The serial port, at whatever speed the loader left it.

use core::ptr::{self, NonNull};

use arm_pl011_uart::UniqueMmioPointer;
use barewire_devicetree::{BadTree, Span, Uart, UartKind};
use uart_16550::Uart16550;

use super::cpu;
use super::paging::{Kind, PAGE, Tables};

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

/// A handle is made for each use, so that a panic can print whatever it interrupted.
pub(super) fn write(bytes: &[u8]) {
    // SAFETY: as in `switch_to`.
    let Uart { address, kind } = unsafe { PORT };
    let Some(base) = NonNull::new(ptr::with_exposed_provenance_mut(address as usize)) else {
        return;
    };
    match kind {
        UartKind::Ns16550 { stride } => {
            // SAFETY: the port is there, mapped as a device, and no other handle is in use.
            if let Ok(mut port) = unsafe { Uart16550::new_mmio(base, stride) } {
                port.send_bytes_exact(bytes);
            }
        }
        UartKind::Pl011 => {
            // SAFETY: as above.
            let mut port =
                arm_pl011_uart::Uart::new(unsafe { UniqueMmioPointer::new(base.cast()) });
            for &byte in bytes {
                while port.is_tx_fifo_full() {}
                port.write_word(byte);
            }
        }
    }
}
