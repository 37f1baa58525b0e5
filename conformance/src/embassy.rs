//! Any driver inside the embassy adapter, and embassy's clock in virtual time.

use std::cell::{Cell, RefCell};
use std::pin::{Pin, pin};
use std::task::{Context, Waker};

use barewire_common::embassy::Adapter;
use barewire_common::interrupt::Pacer;
use barewire_common::{Counters, Driver, Error};
use barewire_models::Time;
use barewire_models::host::Handle;
use embassy_net_driver::{Capabilities, LinkState, RxToken, TxToken};

use crate::frames::fill;

thread_local! {
    /// The machine of the case that this thread runs.
    pub(crate) static CLOCK: RefCell<Option<Handle<()>>> = const { RefCell::new(None) };
    /// When the runner last asked to be woken.
    pub(crate) static ALARM: Cell<Option<Time>> = const { Cell::new(None) };
}

struct VirtualTime;

impl embassy_time_driver::Driver for VirtualTime {
    fn now(&self) -> u64 {
        CLOCK.with_borrow(|machine| machine.as_ref().expect("no clock is set").now().as_micros())
    }

    fn schedule_wake(&self, at: u64, _: &Waker) {
        ALARM.set(Some(Time::from_nanos(at.saturating_mul(1000))));
    }
}

embassy_time_driver::time_driver_impl!(static TIME: VirtualTime = VirtualTime);

/// An embassy device, as a stack uses it. Frames come with the address where they were lent.
pub(crate) trait Stack {
    /// Takes a frame, scribbles over it, and sends any `reply` while it holds that frame.
    fn take(&mut self, waker: &Waker, reply: Option<&[u8]>) -> Option<(Vec<u8>, usize)>;
    fn send(&mut self, waker: &Waker, frame: &[u8]) -> Option<usize>;
    fn link_is_up(&mut self, waker: &Waker) -> bool;
    fn capabilities(&self) -> Capabilities;
}

impl<D: embassy_net_driver::Driver> Stack for D {
    fn take(&mut self, waker: &Waker, reply: Option<&[u8]>) -> Option<(Vec<u8>, usize)> {
        let (received, room) = self.receive(&mut Context::from_waker(waker))?;
        Some(received.consume(|frame| {
            if let Some(reply) = reply {
                room.consume(reply.len(), |buffer| fill(buffer, reply));
            }
            let bytes = frame.to_vec();
            frame.fill(0xdd);
            (bytes, frame.as_ptr().addr())
        }))
    }

    fn send(&mut self, waker: &Waker, frame: &[u8]) -> Option<usize> {
        let room = self.transmit(&mut Context::from_waker(waker))?;
        Some(room.consume(frame.len(), |buffer| fill(buffer, frame)))
    }

    fn link_is_up(&mut self, waker: &Waker) -> bool {
        self.link_state(&mut Context::from_waker(waker)) == LinkState::Up
    }

    fn capabilities(&self) -> Capabilities {
        D::capabilities(self)
    }
}

/// The parts of an embassy adapter, without their types.
pub struct Parts<'a> {
    pub(crate) stack: &'a mut dyn Stack,
    pub(crate) runner: Pin<&'a mut dyn Future<Output = ()>>,
    pub(crate) counters: &'a dyn Fn() -> Counters,
    /// Restarts the driver, or stops it.
    pub(crate) set_running: &'a dyn Fn(bool) -> Result<(), Error>,
}

pub(crate) fn split<D: Driver>(driver: D, pacer: Pacer, work: &mut dyn FnMut(Parts<'_>)) {
    let mut adapter = Adapter::new(driver, pacer);
    let (mut device, mut runner, control) = adapter.split();
    work(Parts {
        stack: &mut device,
        runner: pin!(async { runner.run().await }),
        counters: &|| control.with(D::counters),
        set_running: &|on| control.with(if on { D::restart } else { D::stop }),
    });
}
