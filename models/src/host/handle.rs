//! What a test can do to a modelled machine, and learn from it.

use std::any::Any;
use std::cell::RefMut;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::Location;
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::Duration;

use barewire_common::platform::MapError;

use super::machine::Machine;
use super::memory::HostMemory;
use super::platform::Seat;
use super::world::{World, fail_on};
use super::{
    Access, Counts, HostDelay, HostDma, HostPci, HostPciPlatform, HostPlatform, HostRegisters,
};
use crate::pci::FirmwareState;
use crate::{Abilities, Card, Content, Frame, Link, Memory, Time, Violation, Width};

const LINK_PATIENCE: Duration = Duration::from_secs(10);

/// A way to a [`Harness`](crate::Harness)'s machine. Clones lead to the same one.
pub struct Handle<C> {
    seat: Seat,
    card: PhantomData<C>,
}

impl<C> Clone for Handle<C> {
    fn clone(&self) -> Self {
        Self::new(self.seat.clone())
    }
}

/// The platform.
impl<C> Handle<C> {
    pub(super) fn new(seat: Seat) -> Self {
        Self { seat, card: PhantomData }
    }

    /// A way to the same machine for code that serves any card, and so never looks at it.
    #[doc(hidden)]
    pub fn untyped(&self) -> Handle<()> {
        Handle::new(self.seat.clone())
    }

    fn world(&self) -> RefMut<'_, World> {
        self.seat.world.borrow_mut()
    }

    fn machine(&self) -> RefMut<'_, Machine> {
        RefMut::map(self.world(), |world| &mut world.machines[self.seat.index])
    }

    fn memory(&self) -> RefMut<'_, HostMemory> {
        let now = self.now();
        let mut memory = RefMut::map(self.machine(), |machine| &mut machine.memory);
        memory.views.catch_up(now);
        memory
    }

    /// A platform without configuration space. The card is made [ready](FirmwareState::Ready)
    /// first, as the caller of such a driver must do.
    ///
    /// # Safety
    /// Memory that is mapped through it stays allocated until it is unmapped, or until this
    /// machine is last used. No reference to it is in use while the card, or the test through this
    /// handle, reads or writes there: a sound driver sees to the card's part.
    pub unsafe fn platform(&self) -> HostPlatform {
        self.leave_as(FirmwareState::Ready);
        (self.registers(), HostDma(self.seat.clone()), HostDelay(self.seat.clone()))
    }

    /// A platform with configuration space. The card stays as firmware left it.
    ///
    /// # Safety
    /// As for [`platform`](Self::platform).
    pub unsafe fn platform_with_pci(&self) -> HostPciPlatform {
        (self.registers(), HostDma(self.seat.clone()), HostDelay(self.seat.clone()), self.pci())
    }

    /// The window of the card's first memory BAR.
    ///
    /// # Panics
    /// If it has none.
    pub fn registers(&self) -> HostRegisters {
        let is_memory = |&index: &usize| {
            self.machine().card.config().bar(index).is_some_and(|bar| bar.is_memory())
        };
        (0..6)
            .find(is_memory)
            .and_then(|index| self.bar(index))
            .expect("the card has no memory BAR")
    }

    /// The window of BAR number `index`, if the card has that.
    pub fn bar(&self, index: usize) -> Option<HostRegisters> {
        let size = self.machine().card.config().bar(index)?.size();
        Some(HostRegisters { seat: self.seat.clone(), bar: index, size })
    }

    /// The card's configuration space.
    pub fn pci(&self) -> HostPci {
        HostPci(self.seat.clone())
    }

    /// Sets configuration space as firmware would.
    pub fn leave_as(&self, state: FirmwareState) {
        self.world().with_card(self.seat.index, |card, cx| {
            for (offset, value) in card.config().firmware_writes(state) {
                card.write_config(cx, offset, Width::Dword, value);
            }
        });
    }

    /// Pulls the bus's reset line, behind any driver's back.
    pub fn reset_card(&self) {
        self.world().with_card(self.seat.index, |card, cx| card.reset(cx));
    }

    /// Runs `hook` before each of the driver's calls to its platform, in place of any other hook.
    pub fn before_each_access(&self, hook: impl FnMut(Access) + 'static) {
        let _replaced = self.world().hooks[self.seat.index].replace(Box::new(hook));
    }

    /// Leaves out each barrier, cache call or register read for which `omits` says so, to show
    /// that it matters. A read that is left out gives 0.
    ///
    /// `omits` is told where the call is in the driver's source, through any wrappers that are
    /// `#[track_caller]`.
    #[doc(hidden)]
    pub fn omit_calls(&self, omits: impl Fn(Access, &'static Location<'static>) -> bool + 'static) {
        let _replaced = self.world().omissions[self.seat.index].replace(Rc::new(omits));
    }

    /// Removes the hook. A hook cannot remove itself.
    pub fn clear_hook(&self) {
        let _removed = self.world().hooks[self.seat.index].take();
    }
}

/// The card.
impl<C: Card> Handle<C> {
    /// Looks at the card, or changes it: its faults, for one.
    ///
    /// # Panics
    /// If `act` uses this machine.
    pub fn card<T>(&self, act: impl FnOnce(&mut C) -> T) -> T {
        self.world().with_card(self.seat.index, |card, _| {
            act((card as &mut dyn Any).downcast_mut().expect("a handle has its card's type"))
        })
    }
}

/// Time.
impl<C> Handle<C> {
    /// The virtual time.
    pub fn now(&self) -> Time {
        self.world().now
    }

    /// When the card or the wire will next do something, if ever.
    pub fn next_event(&self) -> Option<Time> {
        self.world().next_event
    }

    /// Lets time pass.
    pub fn advance(&self, span: Duration) {
        self.world().advance(span);
    }

    /// Lets time pass until `end`.
    pub fn advance_to(&self, end: Time) {
        self.world().advance_to(end);
    }

    /// Lets time pass until `done` holds, for `limit` at most. Returns whether it held.
    pub fn advance_until(&self, limit: Duration, mut done: impl FnMut() -> bool) -> bool {
        let end = self.now() + limit;
        while !done() {
            let due = self.next_event().filter(|&due| due <= end);
            self.advance_to(due.unwrap_or(end));
            if due.is_none() {
                return done();
            }
        }
        true
    }

    /// Lets the card and the wire finish: runs until no frame is in flight and nothing is due
    /// within 3 ms. The clock stops at the last event, and the CPU sees all that the card wrote.
    ///
    /// # Panics
    /// If that has not happened after a minute.
    pub fn settle(&self) {
        let mut world = self.world();
        assert!(world.finish_work(Duration::from_secs(60)), "the card never settles");
        world.machines.iter_mut().for_each(|machine| machine.memory.views.show_cpu_everything());
    }

    /// Lets time pass until the link is up, for ten seconds at most.
    pub fn wait_for_link(&self) -> Option<Link> {
        self.advance_until(LINK_PATIENCE, || self.link().is_some());
        self.link()
    }
}

/// The far end of the wire.
impl<C> Handle<C> {
    /// Queues a good frame for the card, padded to 60 bytes. Frames leave back to back at line
    /// rate as time passes, and are lost if there is no link.
    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        self.send_frame(Frame::new(bytes));
    }

    /// Like [`send`](Self::send), for a frame that may be damaged or a runt.
    pub fn send_frame(&self, frame: Frame) {
        self.machine().far_end.waiting.push_back(frame);
        self.world().step();
    }

    /// [`send`](Self::send), then [`settle`](Self::settle).
    pub fn deliver(&self, bytes: impl Into<Vec<u8>>) {
        self.send(bytes);
        self.settle();
    }

    /// How many queued frames have yet to leave for the card.
    pub fn frames_waiting(&self) -> usize {
        self.machine().far_end.waiting.len()
    }

    /// The frames that have arrived from the card, apart from pause frames. No time passes.
    pub fn take_frames(&self) -> Vec<Frame> {
        std::mem::take(&mut self.machine().far_end.received)
    }

    /// The pause frames that have arrived from the card.
    pub fn take_pause_frames(&self) -> Vec<Frame> {
        std::mem::take(&mut self.machine().far_end.pauses)
    }

    /// How many frames the wire has lost on their way to the card.
    pub fn frames_lost_to_card(&self) -> u64 {
        self.machine().to_card.lost
    }

    /// How many frames the wire has lost on their way from the card.
    pub fn frames_lost_from_card(&self) -> u64 {
        self.machine().from_card.lost
    }

    /// Pulls the cable, or plugs it in again. The link returns after negotiation.
    pub fn set_plugged(&self, plugged: bool) {
        self.world().plugged = plugged;
        self.world().step();
    }

    /// Changes what the test's end offers, which starts a new negotiation.
    pub fn set_partner(&self, partner: Option<Abilities>) {
        self.world().options.partner = partner;
        self.world().step();
    }

    /// The link as the card has it.
    pub fn link(&self) -> Option<Link> {
        self.machine().card.link()
    }
}

/// Memory.
impl<C> Handle<C> {
    /// Lets the next `successes` calls of `map` succeed, and fails all after them with `error`.
    pub fn fail_maps_after(&self, successes: usize, error: MapError) {
        self.machine().memory.failure = Some((successes, error));
    }

    /// Undoes [`fail_maps_after`](Self::fail_maps_after).
    pub fn allow_maps(&self) {
        self.machine().memory.failure = None;
    }

    /// Grants further memory from this bus address on.
    #[doc(hidden)]
    pub fn set_bus_base(&self, bus_base: u64) {
        self.machine().memory.next_bus = bus_base;
    }

    /// Puts `memory` behind a cache that the card does not snoop. Call it before that is mapped.
    ///
    /// The card then sees only lines that were synced for it, the CPU sees the card's writes
    /// only in lines that were synced for the CPU, and a write under a dirty line is a violation.
    /// Every line starts dirty. With [`EVICTION`](super::Hazards::EVICTION), lines also cross
    /// unasked.
    ///
    /// # Panics
    /// If `line` is not a power of two.
    pub fn put_behind_cache(&self, memory: NonNull<[u8]>, line: usize) {
        assert!(line.is_power_of_two(), "a cache line of {line} bytes is not a power of two");
        self.machine().memory.cached.push((super::grant::addresses(memory), line));
    }

    /// The host addresses that the driver has mapped and not unmapped.
    #[doc(hidden)]
    pub fn mapped(&self) -> Vec<Range<usize>> {
        self.machine().memory.mapped()
    }

    /// The host addresses from which the card has read frames: the last 4096 transfers.
    pub fn take_frame_reads(&self) -> Vec<Range<usize>> {
        self.machine().memory.frame_reads.drain(..).collect()
    }

    /// The host addresses to which the card has written frames: the last 4096 transfers.
    pub fn take_frame_writes(&self) -> Vec<Range<usize>> {
        self.machine().memory.frame_writes.drain(..).collect()
    }

    /// Grants the card zeroed memory of the harness's own, for a test that plays the driver.
    /// Returns its bus address, a multiple of 4096.
    ///
    /// # Panics
    /// If the bus has no addresses left.
    #[doc(hidden)]
    pub fn allocate(&self, length: usize) -> u64 {
        self.machine().memory.allocate(length).expect("the bus has no addresses left")
    }

    /// Reads granted memory as the card would.
    ///
    /// # Panics
    /// If the range is not granted.
    #[track_caller]
    #[doc(hidden)]
    pub fn read_memory(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let outcome = self.memory().read(address, &mut bytes, Content::Control);
        assert_eq!(outcome, Ok(()), "cannot read {length} bytes at {address:#x}");
        bytes
    }

    /// Writes granted memory as the card would.
    ///
    /// # Panics
    /// If the range is not granted.
    #[track_caller]
    #[doc(hidden)]
    pub fn write_memory(&self, address: u64, bytes: &[u8]) {
        let outcome = self.memory().write(address, bytes, Content::Control);
        assert_eq!(outcome, Ok(()), "cannot write {} bytes at {address:#x}", bytes.len());
        self.world().memory_changed(self.seat.index);
    }
}

/// What happened.
impl<C> Handle<C> {
    /// Whether the card's interrupt pin is asserted.
    pub fn interrupt(&self) -> bool {
        let card = &self.machine().card;
        card.interrupt() && card.config().drives_interrupt_pin()
    }

    /// Whether the card asserts PME, to wake the machine.
    pub fn wakes_host(&self) -> bool {
        self.machine().card.config().wakes_host()
    }

    /// The counts since they were last taken.
    pub fn take_counts(&self) -> Counts {
        std::mem::take(&mut self.machine().counts)
    }

    /// The violations so far. Once taken, they no longer fail the test.
    pub fn take_violations(&self) -> Vec<Violation> {
        self.machine().violations.take()
    }

    /// Fails the test now, rather than on drop, if there are violations.
    #[track_caller]
    pub fn assert_no_violations(&self) {
        fail_on(self.take_violations());
    }
}
