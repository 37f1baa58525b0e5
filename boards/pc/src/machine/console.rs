//! The first serial port, and the screen.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use barewire_pc::screen::{Framebuffer, Text};
use uart_16550::backend::PioBackend;
use uart_16550::{BaudRate, Config, Uart16550};

use super::paging;

const COM1: u16 = 0x3f8;
const VGA_ADDRESS: usize = 0xb_8000;
const VGA_CELLS: (usize, usize) = (80, 25);
const GREY_ON_BLACK: u16 = 0x0700;

static HAS_UART: AtomicBool = AtomicBool::new(false);
static mut SCREEN: Option<(Canvas, Text)> = None;

/// The screen that firmware has left.
#[derive(Clone, Copy)]
pub(super) enum Display {
    /// A BIOS's text mode.
    Vga,
    /// Cleared by the loader.
    Pixels(Framebuffer),
}

struct Canvas {
    display: Display,
    memory: *mut u8,
}

impl Canvas {
    /// The cell must be one that the display has.
    fn draw(&self, column: usize, row: usize, letter: u8) {
        match self.display {
            // SAFETY: the cell lies in video memory, which nothing else writes.
            Display::Vga => unsafe {
                let cell = self.memory.cast::<u16>().add(row * VGA_CELLS.0 + column);
                cell.write_volatile(GREY_ON_BLACK | u16::from(letter));
            },
            Display::Pixels(screen) => screen.draw(column, row, letter, |index, colour| {
                // SAFETY: as above.
                unsafe { self.memory.cast::<u32>().add(index).write_volatile(colour) }
            }),
        }
    }
}

/// A handle is made for each use, so that a panic can print whatever it interrupted.
fn uart() -> Option<Uart16550<PioBackend>> {
    // SAFETY: these ports have a UART or nothing behind them, and only one CPU runs.
    unsafe { Uart16550::new_port(COM1) }.ok()
}

pub(super) fn init_serial() {
    let config = Config { baud_rate: BaudRate::Baud115200, ..Config::DEFAULT };
    HAS_UART.store(uart().is_some_and(|mut uart| uart.init(config).is_ok()), Relaxed);
}

pub(super) fn write(bytes: &[u8]) {
    if let Some(mut uart) = uart().filter(|_| HAS_UART.load(Relaxed)) {
        uart.send_bytes_exact(bytes);
    }
}

pub(super) fn init_screen(display: Display) {
    let (memory, cells) = match display {
        Display::Vga => (Some(core::ptr::with_exposed_provenance_mut(VGA_ADDRESS)), VGA_CELLS),
        Display::Pixels(screen) => {
            let size = 4 * u64::from(screen.stride) * u64::from(screen.height);
            (paging::map(screen.address, size, paging::COMBINING), screen.cells())
        }
    };
    let Some(canvas) = memory.map(|memory| Canvas { display, memory }) else { return };
    if let Display::Vga = display {
        (0..cells.0 * cells.1).for_each(|cell| canvas.draw(cell % cells.0, cell / cells.0, b' '));
    }
    // SAFETY: one CPU runs, and it is not inside `show`.
    unsafe { SCREEN = Text::new(cells).map(|text| (canvas, text)) };
}

pub(super) fn show(line: &str) {
    let screen = &raw mut SCREEN;
    // SAFETY: one CPU runs, and no handler that returns ever prints. A crash may print in the
    // middle of a line, but that line then never goes on.
    if let Some((canvas, text)) = unsafe { &mut *screen } {
        text.print(line, |column, row, letter| canvas.draw(column, row, letter));
    }
}
