//! From the entry point to the app, and out again.

mod boot;
mod cards;
mod clock;
mod console;
#[cfg(feature = "embassy")]
mod critical_section;
mod interrupts;
mod memory_functions;
mod paging;
mod pci;
mod pit;

use core::fmt;

use barewire_apps::Board;
use barewire_common::Instant;
use barewire_common::interrupt::{Handle, Line};
use barewire_runtime::{Outcome, fail};
use x86_64::instructions::hlt;
use x86_64::instructions::port::Port;

use clock::Clock;
use interrupts::Sleeper;

/// Where QEMU's `isa-debug-exit` device listens.
const EXIT_PORT: u16 = 0xf4;
const EXIT_SUCCESS: u32 = 0x10;
const EXIT_FAILURE: u32 = 0x11;

barewire_runtime::console!(write: console::write, exit: exit);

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
        barewire_runtime::print(line);
    }

    fn sleep_until(&mut self, deadline: Instant, card: &Handle<impl Line>) {
        let micros = deadline.micros().saturating_sub(self.now().micros());
        if micros > 0 {
            self.sleeper.sleep(micros, card);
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

    let built_in = barewire_runtime::built_in_settings();
    let settings = barewire_runtime::settings([&built_in[..], start_info.command_line()]);
    let clock = Clock::calibrate().unwrap_or_else(|error| fail(error));
    let cards = barewire_pci::network_cards(pci::Ports, 0..=u8::MAX);
    barewire_pci::run(&mut Pc { clock, sleeper: Sleeper::new() }, &cards, &settings)
}

/// Ends QEMU. A machine without its exit device halts.
fn exit(outcome: Outcome) -> ! {
    let code = match outcome {
        Outcome::Success => EXIT_SUCCESS,
        Outcome::Failure => EXIT_FAILURE,
    };
    // SAFETY: this port has the exit device or nothing behind it.
    unsafe { Port::new(EXIT_PORT).write(code) };
    loop {
        hlt();
    }
}
