//! Upkeep of a data cache that the card does not see, for [`NonCoherent`](super::NonCoherent).
//!
//! Each of these exists only when compiling for its CPU.
//!
//! | Type | CPU | Line |
//! |---|---|---|
//! | `Aarch64` | any, by `dc` to the point of coherency | as `CTR_EL0` says |
//! | `Zicbom` | RISC-V with that extension | given |
//! | `CortexM` | Cortex-M7, M55 and M85. The others have no data cache in the core. | 32 bytes |

use core::ptr::NonNull;

/// What to do with a cache line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(clippy::exhaustive_enums, reason = "a platform has to know every case")]
pub enum Upkeep {
    /// Write it back if it is dirty.
    Clean,
    /// Drop it, with whatever the CPU wrote there.
    Invalidate,
    /// Write it back and drop it.
    Flush,
}

/// The data caches between the CPU and the memory that a card sees.
///
/// # Safety
/// Each method does what it says, at every level of cache.
pub unsafe trait Cache: Clone {
    /// The bytes that one [`line`](Self::line) covers at least: a power of two.
    fn step(&self) -> usize;

    /// The most bytes that are ever written back or dropped together: a power of two.
    fn granule(&self) -> usize {
        self.step()
    }

    /// Starts `upkeep` on the line at `address`, which is a multiple of [`step`](Self::step).
    ///
    /// # Safety
    /// As for [`range`](Self::range).
    unsafe fn line(&self, address: usize, upkeep: Upkeep);

    /// Completes every earlier access and upkeep before any later one, for the compiler too.
    fn complete(&self);

    /// Does `upkeep` on every line that `memory` touches, and waits for it.
    ///
    /// # Safety
    /// The memory is mapped. For [`Upkeep::Invalidate`], nothing in those granules needs keeping.
    #[inline]
    unsafe fn range(&self, memory: NonNull<[u8]>, upkeep: Upkeep) {
        let Some(last) = memory.len().checked_sub(1) else { return };
        let (start, step) = (memory.cast::<u8>().as_ptr().expose_provenance(), self.step());
        self.complete();
        for address in (start & !(step - 1)..=start + last).step_by(step) {
            // SAFETY: the line holds part of `memory`, which the caller vouches for.
            unsafe { self.line(address, upkeep) };
        }
        self.complete();
    }
}

#[cfg(target_arch = "aarch64")]
pub use aarch64::Aarch64;
#[cfg(target_arch = "arm")]
pub use cortex_m::CortexM;
#[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
pub use riscv::Zicbom;

#[cfg(target_arch = "aarch64")]
mod aarch64 {
    use core::arch::asm;

    use super::{Cache, Upkeep};

    /// The architecture's limit, for a CPU that does not state its granule.
    const LARGEST_GRANULE: usize = 2048;

    /// The caches of an AArch64 CPU, up to the point of coherency.
    #[derive(Clone, Copy, Debug)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct Aarch64 {
        step: usize,
        granule: usize,
    }

    impl Aarch64 {
        /// Asks the CPU for its sizes.
        ///
        /// # Safety
        /// The program runs at EL1 or above.
        pub unsafe fn new() -> Self {
            let sizes: usize;
            // SAFETY: EL1 may read this register.
            unsafe { asm!("mrs {}, ctr_el0", out(reg) sizes, options(nomem, nostack)) };
            let (line, granule) = (sizes >> 16 & 0xf, sizes >> 24 & 0xf);
            let granule = if granule == 0 { LARGEST_GRANULE } else { 4 << granule };
            Self { step: 4 << line, granule }
        }
    }

    // SAFETY: these instructions reach the point of coherency, and `dsb` waits for them.
    unsafe impl Cache for Aarch64 {
        fn step(&self) -> usize {
            self.step
        }

        fn granule(&self) -> usize {
            self.granule
        }

        #[inline]
        unsafe fn line(&self, address: usize, upkeep: Upkeep) {
            // SAFETY: the caller vouches for the line.
            unsafe {
                match upkeep {
                    Upkeep::Clean => asm!("dc cvac, {}", in(reg) address, options(nostack)),
                    Upkeep::Invalidate => asm!("dc ivac, {}", in(reg) address, options(nostack)),
                    Upkeep::Flush => asm!("dc civac, {}", in(reg) address, options(nostack)),
                }
            }
        }

        #[inline]
        fn complete(&self) {
            // SAFETY: a barrier changes no register and no memory.
            unsafe { asm!("dsb sy", options(nostack, preserves_flags)) };
        }
    }
}

#[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
mod riscv {
    use core::arch::asm;

    use super::{Cache, Upkeep};

    /// The caches of a RISC-V CPU that has the Zicbom extension.
    #[derive(Clone, Copy, Debug)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct Zicbom {
        block: usize,
    }

    impl Zicbom {
        /// For blocks of `block` bytes: a device tree's `riscv,cbom-block-size`.
        ///
        /// # Safety
        /// That is the CPU's size, and firmware lets this privilege mode use the extension.
        pub const unsafe fn new(block: usize) -> Self {
            Self { block }
        }
    }

    // The assembler knows these by name only if the whole program is built for the extension.
    macro_rules! cbo {
        ($name:literal, $address:expr) => {
            asm!(
                ".option push",
                ".option arch, +zicbom",
                concat!("cbo.", $name, " ({})"),
                ".option pop",
                in(reg) $address,
                options(nostack),
            )
        };
    }

    // SAFETY: the extension reaches every agent's common point, and fences order it as a write.
    unsafe impl Cache for Zicbom {
        fn step(&self) -> usize {
            self.block
        }

        #[inline]
        unsafe fn line(&self, address: usize, upkeep: Upkeep) {
            // SAFETY: the caller vouches for the line.
            unsafe {
                match upkeep {
                    Upkeep::Clean => cbo!("clean", address),
                    Upkeep::Invalidate => cbo!("inval", address),
                    Upkeep::Flush => cbo!("flush", address),
                }
            }
        }

        #[inline]
        fn complete(&self) {
            // SAFETY: a barrier changes no register and no memory.
            unsafe { asm!("fence iorw, iorw", options(nostack, preserves_flags)) };
        }
    }
}

#[cfg(target_arch = "arm")]
mod cortex_m {
    use super::{Cache, Upkeep};
    use crate::platform::barrier;

    const DCIMVAC: usize = 0xe000_ef5c;
    const DCCMVAC: usize = 0xe000_ef68;
    const DCCIMVAC: usize = 0xe000_ef70;

    /// The data cache of a Cortex-M7, M55 or M85.
    #[derive(Clone, Copy, Debug)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct CortexM(());

    impl CortexM {
        /// The cache of this core.
        ///
        /// # Safety
        /// Each core that uses the value is one of those, in privileged mode, and has no other
        /// cache on its way to the card's memory.
        pub const unsafe fn new() -> Self {
            Self(())
        }
    }

    // SAFETY: these registers reach the point of coherency, and `dsb` waits for them.
    unsafe impl Cache for CortexM {
        fn step(&self) -> usize {
            32
        }

        #[inline]
        unsafe fn line(&self, address: usize, upkeep: Upkeep) {
            let register = match upkeep {
                Upkeep::Clean => DCCMVAC,
                Upkeep::Invalidate => DCIMVAC,
                Upkeep::Flush => DCCIMVAC,
            };
            // SAFETY: the core has this register, and the caller vouches for the line.
            unsafe {
                core::ptr::with_exposed_provenance_mut::<usize>(register).write_volatile(address)
            };
        }

        #[inline]
        fn complete(&self) {
            // On this architecture that is a full `dsb`.
            barrier::write();
        }
    }
}
