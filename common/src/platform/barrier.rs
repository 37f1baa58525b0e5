//! Barriers that order against a device, for those who implement [`Dma`](super::Dma).
//!
//! A thread fence is not enough on ARM or RISC-V: it covers only the CPUs' own domain, and only
//! ordinary memory.
//!
//! | CPU | [`write()`] | [`read()`] |
//! |---|---|---|
//! | x86 | for the compiler alone | for the compiler alone |
//! | AArch64 | `dmb osh` | `dmb oshld` |
//! | ARMv6-M, ARMv7 and later | `dsb sy` | `dsb sy` |
//! | RISC-V | `fence rw, ow` | `fence ir, rw` |
//! | any other | a full thread fence | a full thread fence |
//!
//! ARMv4T, ARMv5TE and ARM11 have no `dsb`, so these do not assemble there. A `Dma` of your own
//! that does not call them works.

macro_rules! barrier {
    ($(#[$doc:meta])* $name:ident, aarch64: $aarch64:literal, riscv: $riscv:literal) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name() {
            // x86 keeps these orders by itself, so only the compiler needs telling.
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            instruction!("");
            #[cfg(target_arch = "aarch64")]
            instruction!($aarch64);
            #[cfg(target_arch = "arm")]
            instruction!("dsb sy");
            #[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
            instruction!($riscv);
            #[cfg(not(any(
                target_arch = "x86",
                target_arch = "x86_64",
                target_arch = "aarch64",
                target_arch = "arm",
                target_arch = "riscv32",
                target_arch = "riscv64",
            )))]
            core::sync::atomic::fence(core::sync::atomic::Ordering::SeqCst);
        }
    };
}

#[allow(unused_macros, reason = "architectures without stable assembly use a fence")]
macro_rules! instruction {
    ($text:literal) => {
        // SAFETY: a barrier changes no register and no memory.
        unsafe { core::arch::asm!($text, options(nostack, preserves_flags)) }
    };
}

barrier! {
    /// What [`Dma::write_barrier`](super::Dma::write_barrier) asks for.
    write, aarch64: "dmb osh", riscv: "fence rw, ow"
}
barrier! {
    /// What [`Dma::read_barrier`](super::Dma::read_barrier) asks for.
    read, aarch64: "dmb oshld", riscv: "fence ir, rw"
}
