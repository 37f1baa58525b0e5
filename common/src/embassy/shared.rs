//! What the stack's side and the driver's task know of each other.

use core::task::Waker;

use crate::interrupt::Pacer;
use crate::transmit::{Need, Route};
use crate::{Driver, Instant, State};

/// Whether a sent frame rings the doorbell itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doorbell {
    /// Each does, since no runner would.
    Always,
    /// The next does, so that a lone frame is not delayed.
    Once,
    /// None does. The runner has been woken, and rings unless the stack's poll ends first.
    Held,
}

/// What the runner waits for, besides its deadline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Awaiting {
    /// Only its next turn.
    Turn,
    /// The stack, which has frames to take. The card is masked.
    Stack,
    /// An interrupt, until this deadline. The card is armed.
    Interrupt(Instant),
}

/// A task to wake, once.
#[derive(Default)]
pub(super) struct Waiter(Option<Waker>);

impl Waiter {
    pub(super) fn register(&mut self, waker: &Waker) {
        match &mut self.0 {
            Some(known) => known.clone_from(waker),
            None => self.0 = Some(waker.clone()),
        }
    }

    pub(super) fn wake(&mut self) {
        if let Some(waker) = self.0.take() {
            waker.wake();
        }
    }

    pub(super) const fn is_waiting(&self) -> bool {
        self.0.is_some()
    }
}

pub(super) struct Shared<D> {
    pub(super) driver: D,
    pub(super) pacer: Pacer,
    pub(super) awaiting: Awaiting,
    pub(super) runner: Waiter,
    pub(super) frame_waiter: Waiter,
    pub(super) room_waiter: Waiter,
    pub(super) link_waiter: Waiter,
    /// A token was refused for lack of room, and the runner has yet to see some.
    pub(super) wants_room: bool,
    /// Frames taken since the stack last got none, or last let the runner have a turn.
    pub(super) received_in_a_row: u8,
    pub(super) link_up: bool,
    /// `None` when the link is to be read at once.
    pub(super) link_read_at: Option<Instant>,
    pub(super) restarted_at: Option<Instant>,
}

impl<D: Driver> Shared<D> {
    pub(super) fn new(driver: D, pacer: Pacer) -> Self {
        let mut shared = Self {
            driver,
            pacer,
            awaiting: Awaiting::Turn,
            runner: Waiter::default(),
            frame_waiter: Waiter::default(),
            room_waiter: Waiter::default(),
            link_waiter: Waiter::default(),
            wants_room: false,
            received_in_a_row: 0,
            link_up: false,
            link_read_at: None,
            restarted_at: None,
        };
        shared.read_link();
        shared
    }

    /// Whether the longest frame fits. Embassy has no large send.
    pub(super) fn has_room(&mut self) -> bool {
        let queue = self.driver.transmitter().queue;
        queue.reserve(Route::Normal, Need::frame(queue.max_frame))
    }

    /// Finds room for a token. The runner gets a turn if it has to ring, or to arm for room.
    pub(super) fn claim_room(&mut self) -> bool {
        let found = self.has_room();
        if found || !core::mem::replace(&mut self.wants_room, true) {
            self.runner.wake();
        }
        found
    }

    /// A card that does not run has no link.
    pub(super) fn read_link(&mut self) {
        let up = self.driver.state() == State::Running && matches!(self.driver.link(), Ok(Some(_)));
        if core::mem::replace(&mut self.link_up, up) != up {
            self.link_waiter.wake();
        }
    }
}
