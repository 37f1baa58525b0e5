//! From reset to the main loop.

mod card;
mod clock;
mod echo;

use barewire_common::interrupt::{Mode, Pacer, Signal};
use barewire_common::{Driver, Error, State};
use cortex_m::peripheral::SCB;

static SIGNAL: Signal = Signal::new();

#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: nothing else takes them.
    let mut core = unsafe { cortex_m::Peripherals::steal() };
    clock::start(&mut core.SYST);
    card::uncache_descriptors(&mut core.MPU);
    core.SCB.enable_icache();
    core.SCB.enable_dcache(&mut core.CPUID);
    // The board has no console, so a card that fails gets a fresh start.
    // SAFETY: this is the only call, and the descriptors are uncached.
    let _ = unsafe { card::start() }.and_then(serve);
    SCB::sys_reset()
}

fn serve(mut nic: impl Driver) -> Result<(), Error> {
    let mut memory = echo::Memory::new();
    let mut echo = echo::Echo::new(&mut nic, &mut memory, clock::now());
    let (handle, mut pacer) = (nic.interrupt_handle(&SIGNAL), Pacer::new(Mode::Adaptive, &SIGNAL));
    loop {
        let due = echo.poll(&mut nic, clock::now());
        if let State::Failed(_) = nic.state() {
            nic.restart()?;
        }
        // The clock's tick ends every sleep within a millisecond.
        pacer.wait(&mut nic, clock::now(), due, |_| {
            card::sleep(&handle);
            clock::now()
        });
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    SCB::sys_reset()
}
