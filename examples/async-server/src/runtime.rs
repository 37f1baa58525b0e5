//! What embassy needs of a machine: an executor, a time driver and a critical section.
//!
//! A microcontroller gets these from its HAL. Here there is one task, so there is one waker.

use core::pin::pin;
use core::ptr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use core::task::{Context, RawWaker, RawWakerVTable, Waker};

use machine::{Clock, interrupts};

/// When the task is to be polled next, in microseconds. Its waker makes that zero.
static DUE: AtomicU64 = AtomicU64::new(0);

static WAKER: RawWakerVTable = RawWakerVTable::new(
    |data| RawWaker::new(data, &WAKER),
    |_| DUE.store(0, Relaxed),
    |_| DUE.store(0, Relaxed),
    |_| (),
);

/// Runs `task`, and halts whenever it waits.
pub fn run(task: impl Future) -> ! {
    // SAFETY: none of the waker's functions looks at its data.
    let waker = unsafe { Waker::new(ptr::null(), &WAKER) };
    let is_due = || Clock::now().micros() >= DUE.load(Relaxed);
    let mut task = pin!(task);
    loop {
        DUE.store(u64::MAX, Relaxed);
        let outcome = task.as_mut().poll(&mut Context::from_waker(&waker));
        assert!(outcome.is_pending(), "the task has ended");
        while !is_due() {
            interrupts::halt_unless(is_due);
        }
    }
}

struct Time;
embassy_time_driver::time_driver_impl!(static TIME: Time = Time);

impl embassy_time_driver::Driver for Time {
    fn now(&self) -> u64 {
        Clock::now().micros()
    }

    fn schedule_wake(&self, at: u64, _: &Waker) {
        DUE.fetch_min(at, Relaxed);
    }
}

struct InterruptsOff;
critical_section::set_impl!(InterruptsOff);

// SAFETY: there is one processor.
unsafe impl critical_section::Impl for InterruptsOff {
    unsafe fn acquire() -> bool {
        interrupts::disable()
    }

    unsafe fn release(were_on: bool) {
        if were_on {
            // SAFETY: this ends the outermost section.
            unsafe { interrupts::enable() };
        }
    }
}
