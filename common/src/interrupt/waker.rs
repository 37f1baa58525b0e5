//! The task that an interrupt wakes.

use core::cell::RefCell;
use core::task::Waker;

use critical_section::Mutex;

/// A critical section guards it, since not every core has compare-and-swap.
#[derive(Debug)]
pub(crate) struct SharedWaker(Mutex<RefCell<Option<Waker>>>);

impl SharedWaker {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(RefCell::new(None)))
    }

    pub(crate) fn register(&self, waker: &Waker) {
        critical_section::with(|section| {
            self.0.borrow_ref_mut(section).get_or_insert_with(|| waker.clone()).clone_from(waker);
        });
    }

    /// The waker stays, since dropping it could free memory inside an interrupt handler.
    pub(super) fn wake(&self) {
        critical_section::with(|section| {
            self.0.borrow_ref(section).as_ref().map(Waker::wake_by_ref)
        });
    }
}
