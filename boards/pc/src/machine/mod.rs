//! From the entry point to the app, and out again.

mod apic;
mod boot;
mod cards;
mod clock;
mod console;
#[cfg(feature = "embassy")]
mod critical_section;
mod firmware;
mod interrupts;
mod memory_functions;
mod paging;
mod pci;
mod reference;
mod sleep;

use core::fmt;

use barewire_apps::Board;
use barewire_common::interrupt::Handle;
use barewire_common::{Driver, Instant};
use barewire_runtime::{Outcome, fail};
use x86_64::instructions::hlt;
use x86_64::instructions::port::Port;

use apic::Apic;
use boot::Boot;
use clock::Clock;
use sleep::Sleeper;

/// Where QEMU's `isa-debug-exit` device listens.
const EXIT_PORT: u16 = 0xf4;
const EXIT_SUCCESS: u32 = 0x10;
const EXIT_FAILURE: u32 = 0x11;

barewire_runtime::console!(write: console::write, show: console::show, exit: exit);

/// The machine, as the apps see it.
struct Pc {
    name: &'static str,
    clock: Clock,
    sleeper: Sleeper,
}

impl Board for Pc {
    fn name(&self) -> &'static str {
        self.name
    }

    #[inline]
    fn now(&mut self) -> Instant {
        self.clock.now()
    }

    fn print(&mut self, line: fmt::Arguments<'_>) {
        barewire_runtime::print(line);
    }

    fn sleep_until(&mut self, deadline: Instant, card: &Handle<impl Driver>) {
        self.doze_until(deadline, card);
        self.get_up(card);
    }

    #[inline]
    fn doze_until(&mut self, deadline: Instant, card: &Handle<impl Driver>) {
        let micros = deadline.micros().saturating_sub(self.now().micros());
        if micros > 0 {
            self.sleeper.doze(self.clock.apic_ticks(micros), card);
        }
    }

    fn get_up(&mut self, card: &Handle<impl Driver>) {
        self.sleeper.get_up(card);
    }

    fn seed(&mut self) -> u64 {
        clock::cycles()
    }
}

/// The entry code calls this once, in long mode, with interrupts off.
extern "C" fn start(protocol: u32, information: u32, displacement: u32) -> ! {
    let entered = clock::cycles();
    console::init_serial();
    interrupts::catch_exceptions();
    paging::init(displacement.into());
    // SAFETY: these are the entry code's values.
    let boot = unsafe { Boot::read(protocol, information) }.unwrap_or_else(|error| fail(error));
    if let Some(display) = boot.display {
        console::init_screen(display);
    }

    let built_in = barewire_runtime::built_in_settings();
    let settings = barewire_runtime::settings([&built_in, boot.settings_file, boot.command_line]);
    let tables = firmware::tables(boot.rsdp);
    let apic = Apic::enable().unwrap_or_else(|| fail("the local APIC has no address"));
    let clock =
        Clock::calibrate(entered, tables.timer_port(), apic).unwrap_or_else(|error| fail(error));
    firmware::turn_off_iommus(&tables, clock);

    let mut pc = Pc { name: boot.board, clock, sleeper: Sleeper::new(apic) };
    barewire_pci::run(&mut pc, &barewire_pci::network_cards(pci::Ports, 0..=u8::MAX), &settings)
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
