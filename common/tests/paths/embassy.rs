//! Who the embassy adapter wakes, and what it spares the card.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};

use barewire_common::embassy::{Adapter, Control, Device};
use barewire_common::interrupt::{Handle, Mode, Pacer};
use barewire_common::{Driver, MacAddress};
use embassy_net_driver::Driver as _;

use crate::card::{Card, NORMAL, signal};

thread_local!(static NOW: Cell<u64> = const { Cell::new(0) });

struct Clock;

impl embassy_time_driver::Driver for Clock {
    fn now(&self) -> u64 {
        NOW.get()
    }

    fn schedule_wake(&self, _: u64, _: &Waker) {}
}

embassy_time_driver::time_driver_impl!(static CLOCK: Clock = Clock);

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Flag {
    fn take(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }
}

/// An adapter whose runner has armed the card.
struct Asleep {
    device: Device<'static, Card>,
    control: Control<'static, Card>,
    handle: Handle<Card>,
    runner: Pin<Box<dyn Future<Output = ()>>>,
    woken: Arc<Flag>,
}

impl Asleep {
    fn new(mut card: Card) -> Self {
        NOW.set(0);
        let handle = card.interrupt_handle(signal());
        let adapter = Adapter::new(card, Pacer::new(Mode::Irq, handle.signal()));
        let (device, mut runner, control) = Box::leak(Box::new(adapter)).split();
        let runner = Box::pin(async move { runner.run().await });
        let mut parts = Self { device, control, handle, runner, woken: Arc::default() };
        parts.poll(0);
        parts
    }

    fn poll(&mut self, now: u64) {
        NOW.set(now);
        let waker = self.woken.clone().into();
        assert!(self.runner.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        self.woken.take();
    }
}

fn nobody() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

#[test]
fn a_sleep_ends_for_its_deadline_a_call_or_an_interrupt_and_not_for_a_neighbours_event() {
    type Event = fn(&Asleep);
    let events: [(u64, Event, usize); 4] = [
        (99_999, |_| (), 1),
        (100_000, |_| (), 2),
        (1, |parts| parts.control.with(|_| ()), 2),
        (1, |parts| parts.handle.on_edge(), 2),
    ];
    for (now, event, sleeps) in events {
        let mut parts = Asleep::new(Card::new());
        event(&parts);
        parts.poll(now);
        assert_eq!(parts.control.with(|card| card.times_armed), sleeps, "at {now}");
    }
}

#[test]
fn dropping_the_runner_disarms_the_card() {
    let Asleep { control, runner, .. } = Asleep::new(Card::new());
    assert!(control.with(|card| card.is_armed));
    drop(runner);
    assert!(!control.with(|card| card.is_armed));
}

#[test]
fn an_interrupt_has_the_link_read_unless_a_frame_explains_it() {
    let link_reads = |frames| {
        let card = Card::new();
        let wire = card.rx.ring().wire.clone();
        let mut parts = Asleep::new(card);
        wire.set(frames);
        parts.handle.on_edge();
        parts.poll(1);
        parts.control.with(|card| card.link_reads)
    };
    assert_eq!(link_reads(0), link_reads(1) + 1);
}

#[test]
fn only_a_new_address_wakes_the_stack_to_ask_for_it() {
    let (mut parts, stack) = (Asleep::new(Card::new()), Arc::<Flag>::default());
    parts.device.link_state(&mut Context::from_waker(&stack.clone().into()));
    for (address, is_new) in [([2; 6], false), ([4; 6], true)] {
        parts.control.with(|card| card.set_mac_address(MacAddress(address))).unwrap();
        assert_eq!(stack.take(), is_new);
    }
}

#[test]
fn a_stack_that_finds_no_frame_lets_the_runner_sleep() {
    let mut parts = Asleep::new(Card::new());
    assert!(parts.device.receive(&mut nobody()).is_none() && !parts.woken.take());
}

#[test]
fn the_runner_is_woken_to_wait_for_room_only_once() {
    let mut card = Card::new();
    card.fill(NORMAL);
    let mut parts = Asleep::new(card);
    for is_news in [true, false] {
        assert!(parts.device.transmit(&mut nobody()).is_none());
        assert_eq!(parts.woken.take(), is_news);
        parts.poll(1);
    }
}
