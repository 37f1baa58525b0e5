//! From the entry point to the app, and out again.

mod boot;
mod cards;
mod clock;
mod console;
#[cfg(feature = "defmt")]
mod defmt_logger;
mod interrupts;
mod memory_functions;
mod paging;
mod pci;
mod pit;

use core::fmt;
use core::panic::PanicInfo;
use core::sync::atomic::{AtomicBool, Ordering};

use barewire_apps::{Board, Settings};
use barewire_common::Instant;
use x86_64::instructions::hlt;
use x86_64::instructions::port::Port;

use clock::Clock;
use interrupts::Sleeper;

/// Where QEMU's `isa-debug-exit` device listens.
const EXIT_PORT: u16 = 0xf4;
const EXIT_SUCCESS: u32 = 0x10;
const EXIT_FAILURE: u32 = 0x11;

/// The machine, as the apps see it.
struct Pc {
    clock: Clock,
    sleeper: Sleeper,
}

impl Board for Pc {
    const NAME: &'static str = "pc";

    #[inline]
    fn now(&mut self) -> Instant {
        self.clock.now()
    }

    fn print(&mut self, line: fmt::Arguments<'_>) {
        console::print(line);
    }

    fn sleep_until(&mut self, deadline: Instant) {
        let micros = deadline.micros().saturating_sub(self.now().micros());
        if micros > 0 {
            self.sleeper.sleep(micros);
        }
    }

    fn seed(&mut self) -> u64 {
        clock::cycles()
    }
}

/// The entry code calls this once, in long mode, with interrupts off.
extern "C" fn start(start_info: &'static boot::StartInfo) -> ! {
    console::init();
    interrupts::catch_exceptions();
    paging::guard_stack();

    let built_in = boot::built_in_settings();
    let settings = Settings::parse([&built_in[..], start_info.command_line()]);
    let settings = settings.unwrap_or_else(|error| fail(error));
    let clock = Clock::calibrate().unwrap_or_else(|error| fail(error));
    cards::run_first(clock, &settings);
    exit(EXIT_SUCCESS)
}

/// Prints `error` and ends the run.
fn fail(error: impl fmt::Display) -> ! {
    console::print(format_args!("error: {error}"));
    exit(EXIT_FAILURE)
}

/// Prints why the program cannot go on, unless printing is what failed, and ends the run.
fn crash(cause: fmt::Arguments<'_>) -> ! {
    static CRASHED: AtomicBool = AtomicBool::new(false);
    if !CRASHED.swap(true, Ordering::Relaxed) {
        console::print(format_args!("panic: {cause}"));
    }
    exit(EXIT_FAILURE)
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    match info.location() {
        Some(location) => crash(format_args!("{} at {location}", info.message())),
        None => crash(format_args!("{}", info.message())),
    }
}

/// Ends QEMU. A machine without its exit device halts.
fn exit(code: u32) -> ! {
    // SAFETY: this port has the exit device or nothing behind it.
    unsafe { Port::new(EXIT_PORT).write(code) };
    loop {
        hlt();
    }
}
