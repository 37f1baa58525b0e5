//! The owner of a modelled machine.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use super::platform::Seat;
use super::{Handle, Options, World};
use crate::Card;

/// A card in a modelled machine. Its methods are those of [`Handle`].
///
/// # Panics
/// When it is dropped with violations that the test has not taken.
pub struct Harness<C>(Handle<C>);

impl<C: Card> Harness<C> {
    /// A machine with `card` and the default [`Options`].
    pub fn new(card: C) -> Self {
        Options::new().attach(card)
    }

    pub(super) fn at(world: Rc<RefCell<World>>, index: usize) -> Self {
        let firmware = world.borrow().options.firmware;
        let handle = Handle::new(Seat { world, index });
        handle.leave_as(firmware);
        Self(handle)
    }

    /// Another way to the same machine, for a hook to keep.
    pub fn handle(&self) -> Handle<C> {
        self.0.clone()
    }
}

impl<C> Deref for Harness<C> {
    type Target = Handle<C>;

    fn deref(&self) -> &Handle<C> {
        &self.0
    }
}

impl<C> Drop for Harness<C> {
    fn drop(&mut self) {
        // A hook may hold a handle, which would keep the world alive for ever.
        self.0.clear_hook();
        self.0.assert_no_violations();
    }
}
