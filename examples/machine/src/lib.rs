//! What any kernel has, for QEMU's PC. Nothing here drives a network card.
#![no_std]

mod clock;
mod console;
pub mod interrupts;
mod memory;
mod pci;
mod port;

pub use clock::Clock;
pub use console::Console;
pub use memory::{PHYSICAL_BASE, allocate_dma};
pub use pci::PciDevice;

core::arch::global_asm!(include_str!("entry.s"), start = sym start, options(att_syntax));

/// Names the program: a function that returns only with an error.
#[macro_export]
macro_rules! entry {
    ($main:path) => {
        #[unsafe(no_mangle)]
        fn program() -> ! {
            let Err(error) = $main();
            panic!("{error}")
        }
    };
}

extern "C" fn start() -> ! {
    unsafe extern "Rust" {
        safe fn program() -> !;
    }
    Clock::start();
    program()
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    println!("panic: {}", info.message());
    loop {
        // SAFETY: halting touches no memory.
        unsafe { core::arch::asm!("cli", "hlt") };
    }
}
