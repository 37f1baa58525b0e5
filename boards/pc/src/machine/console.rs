//! The first serial port.

use uart_16550::backend::PioBackend;
use uart_16550::{BaudRate, Config, Uart16550};

const COM1: u16 = 0x3f8;

/// A handle is made for each use, so that a panic can print whatever it interrupted.
fn uart() -> Option<Uart16550<PioBackend>> {
    // SAFETY: these ports have a UART or nothing behind them, and only one CPU runs.
    unsafe { Uart16550::new_port(COM1) }.ok()
}

pub(super) fn init() {
    if let Some(mut uart) = uart() {
        // A machine without a serial port still serves: absent ports read as "ready to send".
        let _ = uart.init(Config { baud_rate: BaudRate::Baud115200, ..Config::DEFAULT });
    }
}

pub(super) fn write(bytes: &[u8]) {
    if let Some(mut uart) = uart() {
        uart.send_bytes_exact(bytes);
    }
}
