//! The R4000: its vectors, counter, sleep and data cache.

use core::arch::{asm, global_asm};
use core::ptr::NonNull;

use super::devices;

/// Status with the vectors in ROM, in kernel mode and with interrupts off.
const QUIET: u32 = 0x0040_0000;
const INTERRUPTS_ON: u32 = 1;
/// The line of the machine's local devices.
const DEVICE_LINE: u32 = 1 << 11;
const COUNTER_LINE: u32 = 1 << 15;
/// The longer of the two sizes that a line of the primary data cache can have.
pub(super) const LONGEST_CACHE_LINE: usize = 32;

global_asm!(
    include_str!("entry.s"),
    quiet = const QUIET,
    devices = const devices::BASE,
    start = sym super::start,
    report = sym report,
);

// SAFETY: it is in `entry.s`, keeps to the C ABI and comes back with interrupts off.
unsafe extern "C" {
    safe fn wait_for_interrupt(status: u32);
}

extern "C" fn report(code: u32, instruction: u32, address: u32) -> ! {
    barewire_runtime::crash(format_args!(
        "CPU exception {code} at {instruction:#x}, last bad address {address:#x}"
    ))
}

macro_rules! read_cp0 {
    ($register:literal) => {{
        let value: u32;
        // SAFETY: reading a register of coprocessor 0 has no effect.
        unsafe { asm!(concat!("mfc0 $2, $", $register), out("$2") value, options(nomem, nostack)) };
        value
    }};
}

#[inline]
pub(super) fn count() -> u32 {
    read_cp0!(9)
}

/// Halts until the counter has gone `ticks` further, at most 2^31, or with `for_devices` until one
/// of those interrupts. Returns whether one has.
pub(super) fn sleep(ticks: u32, for_devices: bool) -> bool {
    let device_line = if for_devices { DEVICE_LINE } else { 0 };
    let start = count();
    // SAFETY: writing Compare only moves the counter's interrupt, and clears the last one.
    unsafe { asm!("mtc0 $2, $11", in("$2") start.wrapping_add(ticks), options(nomem, nostack)) };
    // A moment that had passed before it was set would come again only after the counter wraps.
    if count().wrapping_sub(start) < ticks {
        wait_for_interrupt(QUIET | INTERRUPTS_ON | device_line | COUNTER_LINE);
    }
    // Cause has a line's bit where Status has.
    read_cp0!(13) & device_line != 0
}

pub(super) fn halt() -> ! {
    loop {
        wait_for_interrupt(QUIET);
    }
}

/// Completes every earlier load and store.
#[inline]
pub(super) fn barrier() {
    // SAFETY: a barrier changes no register and no memory.
    unsafe { asm!("sync", options(nostack)) };
}

pub(super) fn cache_line() -> usize {
    const LONG_DATA_LINES: u32 = 1 << 4;
    match read_cp0!(16) & LONG_DATA_LINES {
        0 => LONGEST_CACHE_LINE / 2,
        _ => LONGEST_CACHE_LINE,
    }
}

/// Writes back and drops each line of the primary data cache that `memory` touches.
#[inline]
pub(super) fn flush(memory: NonNull<[u8]>, line: usize) {
    let start = memory.addr().get();
    for address in (start & !(line - 1)..start + memory.len()).step_by(line) {
        // SAFETY: what a program reads from memory is the same afterwards.
        unsafe {
            asm!(
                ".set push",
                ".set mips3",
                "cache 0x15, 0($2)",
                ".set pop",
                in("$2") address,
                options(nostack),
            );
        }
    }
}
