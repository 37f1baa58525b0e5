//! Embassy's executor and clock on a [`Board`], for machines that embassy has no port for.

use core::cell::{Cell, RefCell};
use core::pin::Pin;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::Waker;

use barewire_apps::Board;
use barewire_common::interrupt::Handle;
use barewire_common::{Driver, Instant};
use barewire_runtime::fail;
use critical_section::Mutex;
use embassy_executor::{Spawner, raw, task};
use embassy_time_queue_utils::Queue;
use static_cell::StaticCell;

const BORROWED_TASKS: usize = 4;
const _: () = assert!(embassy_time_driver::TICK_HZ == 1_000_000, "boards count microseconds");

/// A task whose type depends on the driver's, which `#[task]` does not allow.
pub(crate) type Borrowed<'a> = Pin<&'a mut dyn Future<Output = ()>>;

/// A task has been woken since the executor's last pass began.
static HAS_WORK: AtomicBool = AtomicBool::new(false);

// SAFETY: the executor asks for this name and signature, and has no platform of its own here.
#[unsafe(export_name = "__pender")]
fn pend(_context: *mut ()) {
    HAS_WORK.store(true, Ordering::Release);
}

/// The board's time at the start of the executor's pass, and the tasks that wait for a later one.
struct Clock {
    now: Mutex<Cell<u64>>,
    timers: Mutex<RefCell<Queue>>,
}

embassy_time_driver::time_driver_impl!(static CLOCK: Clock = Clock {
    now: Mutex::new(Cell::new(0)),
    timers: Mutex::new(RefCell::new(Queue::new())),
});

impl embassy_time_driver::Driver for Clock {
    fn now(&self) -> u64 {
        critical_section::with(|section| self.now.borrow(section).get())
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        critical_section::with(|section| {
            self.timers.borrow_ref_mut(section).schedule_wake(at, waker)
        });
    }
}

impl Clock {
    /// Wakes the tasks that are due, and returns when the next one is.
    fn advance(&self, now: Instant) -> Instant {
        critical_section::with(|section| {
            self.now.borrow(section).set(now.micros());
            Instant::from_micros(self.timers.borrow_ref_mut(section).next_expiration(now.micros()))
        })
    }
}

#[task(pool_size = BORROWED_TASKS)]
async fn borrowed(task: Borrowed<'static>) {
    task.await;
}

/// Runs `tasks` and those that `spawn` adds, and sleeps whenever none has work.
pub(crate) fn run(
    board: &mut impl Board,
    card: &Handle<impl Driver>,
    tasks: [Borrowed<'_>; BORROWED_TASKS],
    spawn: impl FnOnce(Spawner),
) -> ! {
    static EXECUTOR: StaticCell<raw::Executor> = StaticCell::new();

    let executor = &*EXECUTOR.init(raw::Executor::new(core::ptr::null_mut()));
    for task in tasks {
        // SAFETY: only the loop below polls it, and what it borrows outlives this call.
        let task = unsafe { core::mem::transmute::<Borrowed<'_>, Borrowed<'static>>(task) };
        executor.spawner().spawn(borrowed(task).unwrap_or_else(|error| fail(error)));
    }
    spawn(executor.spawner());
    loop {
        let deadline = CLOCK.advance(board.now());
        if HAS_WORK.load(Ordering::Acquire) {
            HAS_WORK.store(false, Ordering::SeqCst);
            // SAFETY: this is the only call, and neither a task nor the pender makes another.
            unsafe { executor.poll() };
        } else {
            // A board takes interrupts only in here, so none comes between the test and the halt.
            board.sleep_until(deadline, card);
        }
    }
}
