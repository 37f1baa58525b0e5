//! One device's interrupt through the 8259s, and a tick that ends every halt within a millisecond.

use core::arch::{asm, naked_asm};

use crate::port;

const FIRST_VECTOR: u8 = 32;
const MASTER: u16 = 0x20;
const SLAVE: u16 = 0xa0;
const END_OF_INTERRUPT: u8 = 0x20;
/// The timer's line, and the one that the slave is on.
const ALWAYS_UNMASKED: u16 = 1 << 0 | 1 << 2;
const PIT_CLOCKS_PER_TICK: u16 = 1193;

static mut HANDLER: fn() = || ();
static mut GATES: [u128; 48] = [0; 48];

/// Calls `handler` for each interrupt on `line`, from now on.
pub fn start(line: u8, handler: fn()) {
    let gate = |entry: extern "C" fn()| {
        let address = entry as usize as u128;
        address >> 16 << 48 | 0x8e00_0008 << 16 | address & 0xffff
    };
    let mut gates = [0; 48];
    gates[FIRST_VECTOR.into()..].fill(gate(on_tick));
    gates[usize::from(FIRST_VECTOR + line)] = gate(on_line);
    let table = (&raw const GATES as u128) << 16 | (size_of_val(&gates) - 1) as u128;
    let masks = (!(ALWAYS_UNMASKED | 1 << line)).to_le_bytes();

    disable();
    // SAFETY: interrupts are off until the table and the controllers are ready.
    unsafe {
        (HANDLER, GATES) = (handler, gates);
        asm!("lidt [{}]", in(reg) &table);
        for (controller, words) in
            [(MASTER, [FIRST_VECTOR, 4, 1, masks[0]]), (SLAVE, [FIRST_VECTOR + 8, 2, 1, masks[1]])]
        {
            port::write8(controller, 0x11);
            words.into_iter().for_each(|word| port::write8(controller + 1, word));
        }
        port::write8(0x43, 0x34);
        PIT_CLOCKS_PER_TICK.to_le_bytes().into_iter().for_each(|byte| port::write8(0x40, byte));
        enable();
    }
}

/// Turns interrupts off, and says whether they were on.
pub fn disable() -> bool {
    let flags: u64;
    // SAFETY: this only holds interrupts back.
    unsafe { asm!("pushfq", "pop {}", "cli", out(reg) flags) };
    flags & 1 << 9 != 0
}

/// Turns interrupts on.
///
/// # Safety
/// [`start`] has been called, and this is no critical section.
pub unsafe fn enable() {
    // SAFETY: the caller's.
    unsafe { asm!("sti") };
}

/// Halts until an interrupt, unless there is work. No interrupt can fall between the two.
pub fn halt_unless(has_work: impl FnOnce() -> bool) {
    assert!(disable(), "nothing could end this halt");
    // SAFETY: interrupts were on. `sti` takes effect only after the next instruction.
    unsafe { if has_work() { enable() } else { asm!("sti", "hlt") } }
}

#[unsafe(naked)]
extern "C" fn on_tick() {
    naked_asm!(
        "push rax; mov al, {end}; out {master}, al; pop rax; iretq",
        end = const END_OF_INTERRUPT,
        master = const MASTER,
    );
}

#[unsafe(naked)]
extern "C" fn on_line() {
    extern "C" fn serve() {
        // SAFETY: `start` writes the handler with interrupts off, and these are the 8259s' ports.
        unsafe {
            HANDLER();
            port::write8(SLAVE, END_OF_INTERRUPT);
            port::write8(MASTER, END_OF_INTERRUPT);
        }
    }
    naked_asm!(
        "push rax; push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10; push r11",
        "cld; call {serve}",
        "pop r11; pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rax; iretq",
        serve = sym serve,
    );
}
