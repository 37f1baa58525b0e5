//! The critical section that embassy needs.

use core::sync::atomic::{Ordering, compiler_fence};

use x86_64::instructions::interrupts;

struct InterruptsOff;
critical_section::set_impl!(InterruptsOff);

// SAFETY: one CPU runs, so with its interrupts off nothing else does.
unsafe impl critical_section::Impl for InterruptsOff {
    unsafe fn acquire() -> bool {
        let were_on = interrupts::are_enabled();
        if were_on {
            interrupts::disable();
        }
        compiler_fence(Ordering::SeqCst);
        were_on
    }

    unsafe fn release(were_on: bool) {
        compiler_fence(Ordering::SeqCst);
        if were_on {
            interrupts::enable();
        }
    }
}
