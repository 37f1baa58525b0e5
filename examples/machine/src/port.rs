//! I/O ports. The caller of each function answers for what the device then does.

use core::arch::asm;

pub(crate) unsafe fn write8(port: u16, value: u8) {
    // SAFETY: the caller's.
    unsafe { asm!("out dx, al", in("dx") port, in("al") value) };
}

pub(crate) unsafe fn write32(port: u16, value: u32) {
    // SAFETY: the caller's.
    unsafe { asm!("out dx, eax", in("dx") port, in("eax") value) };
}

pub(crate) unsafe fn read32(port: u16) -> u32 {
    let value;
    // SAFETY: the caller's.
    unsafe { asm!("in eax, dx", in("dx") port, out("eax") value) };
    value
}
