//! From the kernel's hand-over to the app.

#[macro_use]
mod console;
mod blast;
mod dhcp;
mod download;
mod interface;
mod server;
mod settings;
mod socket;
mod system;
mod ttcp;

use core::net::Ipv4Addr;

use console::OrFail;
use interface::Interface;
use settings::{App, Settings};
use system::File;

// The kernel aligns the stack as for a call that has not yet been made.
core::arch::global_asm!(".globl _start", "_start:", "call {}", sym start);

extern "C" fn start() -> ! {
    let mut text = [0; 1024];
    let text = system::read_text("/settings", &mut text).or_fail("cannot read the settings");
    let settings = Settings::parse(text).unwrap_or_else(|word| fail!("bad setting {word}"));
    system::mount_proc().or_fail("cannot mount /proc");
    load_modules();
    let interface = Interface::bring_up(&settings);
    let address = configure_address(&interface, &settings);
    match settings.app {
        App::Server => server::run(address, settings.download),
        App::Ttcp => ttcp::run(&interface, address, &settings.ttcp),
        App::Blast => blast::run(&interface, address, settings.seconds),
    }
}

fn load_modules() {
    let mut names = [0; 256];
    let names = system::read_text("/modules", &mut names).or_fail("cannot read the modules' names");
    for name in names.split_whitespace() {
        File::open(&text!("/{name}.ko"))
            .and_then(|file| file.load_as_module())
            .or_fail(&text!("cannot load module {name}"));
    }
}

fn configure_address(interface: &Interface, settings: &Settings) -> Ipv4Addr {
    let Some(cidr) = settings.address else {
        return dhcp::keep_configured(interface);
    };
    interface.set_address(cidr, settings.gateway);
    cidr.address()
}
