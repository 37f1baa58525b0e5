//! Finding room for frames, and handing them to a ring.

use super::lane::{Lane, Need, Route};
use super::{Mark, Offloads, Outgoing, Priority, Transmitter, TxRing, Work};
use crate::ethernet::{HEADER_LEN, MIN_FRAME_LEN};
use crate::limits::new_limits;
use crate::memory::Arena;
use crate::{Config, Counter, Counters, Driver, Vlan};

/// A chip's transmit rings and their memory, with the work and counters that all chips share.
// In this order, the small fields are within reach of short instructions.
#[repr(C)]
pub struct TxQueue<T: TxRing> {
    pub(super) running: bool,
    pub(super) vlan: Option<Vlan>,
    pub(super) offloads: Offloads,
    pub(crate) max_frame: usize,
    pub(super) rule: Priority,
    #[cfg(feature = "large-send")]
    pub(super) large_send: super::large_send::Plan,
    pub(super) lanes: [Lane<T>; 2],
    pub(crate) counters: Counters,
    #[cfg(any(feature = "smoltcp", feature = "embassy"))]
    pub(crate) windows: super::windows::Windows,
}

impl<T: TxRing> TxQueue<T> {
    /// A queue that takes nothing until its arenas are mapped and it is [started](Self::start).
    /// The high-priority ring and its arena may be empty.
    #[inline(never)]
    pub fn new(normal: T, urgent: T, dma: &T::Dma, offloads: Offloads, config: &Config) -> Self {
        Self {
            lanes: [Lane::new(normal, dma), Lane::new(urgent, dma)],
            running: false,
            offloads,
            vlan: config.vlan,
            rule: Priority::Never,
            max_frame: config.mtu + HEADER_LEN,
            counters: Counters::new(),
            #[cfg(feature = "large-send")]
            large_send: super::large_send::Plan::NONE,
            #[cfg(any(feature = "smoltcp", feature = "embassy"))]
            windows: super::windows::Windows::new(),
        }
    }

    /// The chip's own rings and their arenas, normal first, to set them up or take them down.
    pub const fn lanes(&mut self) -> [(&mut T, &mut Arena<T::Dma>); 2] {
        let [normal, urgent] = &mut self.lanes;
        [(&mut normal.ring, &mut normal.arena), (&mut urgent.ring, &mut urgent.arena)]
    }

    /// The view that users get.
    pub const fn transmitter<D: Driver<TxRing = T>>(&mut self) -> Transmitter<'_, D> {
        Transmitter { queue: self, batched: false }
    }

    /// What this half has counted.
    pub const fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Counts something for the driver, which then needs no counters of its own.
    pub const fn count(&mut self, counter: Counter, amount: u64) {
        self.counters.add(counter, amount);
    }

    /// The longest large send that is advertised to a stack, Ethernet header included.
    pub fn max_large_send(&self) -> Option<usize> {
        #[cfg(feature = "large-send")]
        return Some(self.large_send.max_frame).filter(|&len| len != 0);
        #[cfg(not(feature = "large-send"))]
        None
    }

    /// Tags frames for this VLAN from now on.
    pub const fn set_vlan(&mut self, vlan: Option<Vlan>) {
        self.vlan = vlan;
    }

    /// The rings are empty and the chip is running, with a receive ring of `rx_frames` frames.
    ///
    /// Each arena must hold a tagged frame. [`Mark::MAX_ARENAS`] bytes of them are used at most.
    #[inline(never)]
    pub fn start(&mut self, rx_frames: usize) {
        self.running = true;
        self.lane(Route::Normal).arena.reset(Mark::MAX_ARENAS[0]);
        self.lane(Route::Urgent).arena.reset(Mark::MAX_ARENAS[1]);
        let limits = new_limits(self.max_frame - HEADER_LEN, rx_frames, None);
        #[cfg(feature = "large-send")]
        self.plan_large_sends(limits.mss());
        #[cfg(any(feature = "smoltcp", feature = "embassy"))]
        self.windows.fit(&limits);
        #[cfg(not(any(feature = "smoltcp", feature = "embassy")))]
        let _ = limits;
    }

    /// Takes no more frames. Those in the rings stay until [`clear`](Self::clear).
    pub const fn stop(&mut self) {
        self.running = false;
    }

    /// The chip has stopped. Counts the frames that it never sent, and empties the rings.
    pub fn clear(&mut self) {
        self.reclaim();
        for lane in &mut self.lanes {
            self.counters.add(Counter::TxAbandoned, lane.ring.clear() as u64);
            lane.unannounced = false;
        }
    }

    /// Takes back what the chip is done with.
    #[inline(never)]
    pub fn reclaim(&mut self) {
        for lane in &mut self.lanes {
            lane.reclaim(&mut self.counters);
        }
    }

    /// Whether any frame may still be in a ring. This looks at no descriptor.
    pub fn is_busy(&self) -> bool {
        self.lanes[0].ring.in_flight() | self.lanes[1].ring.in_flight() != 0
    }

    /// Whether the chip is done with every frame so far.
    pub fn is_idle(&mut self) -> bool {
        self.reclaim();
        !self.is_busy()
    }

    /// Whether somebody is waiting for room that was refused.
    pub const fn is_starved(&self) -> bool {
        self.lanes[0].refused.bytes | self.lanes[1].refused.bytes != 0
    }

    /// Whether it runs, and has refused nobody who still waits.
    #[cfg(feature = "smoltcp")]
    pub(crate) const fn takes_frames(&self) -> bool {
        self.running && !self.is_starved()
    }

    /// Whether a request that was refused would be granted now.
    pub fn has_work(&mut self) -> bool {
        self.would_grant(Route::Normal) || self.would_grant(Route::Urgent)
    }

    fn would_grant(&mut self, route: Route) -> bool {
        let need = self.lane(route).refused;
        need.bytes != 0 && self.reserve(route, need)
    }

    /// Rings the doorbell of each ring that holds frames.
    #[inline(never)]
    pub fn ring_again(&mut self) {
        for lane in &mut self.lanes {
            if lane.ring.in_flight() != 0 {
                lane.ring.ring_doorbell();
            }
        }
    }

    /// Rings the doorbell for the frames of a batch.
    pub(crate) fn flush(&mut self) {
        self.lane(Route::Normal).announce();
    }

    pub(super) const fn lane(&mut self, route: Route) -> &mut Lane<T> {
        &mut self.lanes[route as usize]
    }

    /// Whether there is room. If so it stays until a frame is pushed.
    #[cfg_attr(for_speed, inline(always))]
    pub(crate) fn reserve(&mut self, route: Route, need: Need) -> bool {
        let mut has_looked = false;
        // Ending on this test lets the compiler drop the same ones from the steps that follow.
        while !(self.running && self.lane(route).has(need)) {
            if !self.make_room(route, need, core::mem::replace(&mut has_looked, true)) {
                return false;
            }
        }
        let refused = &mut self.lane(route).refused;
        if need.bytes >= refused.bytes {
            refused.bytes = 0;
        }
        true
    }

    /// Takes the next step towards room, and returns whether there was one.
    #[cfg_attr(for_speed, cold, inline(never))]
    fn make_room(&mut self, route: Route, need: Need, has_looked: bool) -> bool {
        if !self.running {
            return false;
        }
        if has_looked {
            self.lane(route).refused = need;
            // The chip cannot finish frames that it has not been told of, so tell it and look again.
            if !self.lane(Route::Normal).unannounced {
                return false;
            }
            self.flush();
        }
        self.free_memory(route, need);
        true
    }

    fn free_memory(&mut self, route: Route, need: Need) {
        self.reclaim();
        // A stack's urgent frames lie in the normal arena, so either ring may hold the oldest.
        let (mut oldest, mut age) = (None, 0);
        let arena = &self.lanes[route as usize].arena;
        for lane in &self.lanes[route as usize..] {
            if let Some(start) = lane.ring.oldest_mark().map(|mark| mark.start(route))
                && arena.age(start) >= age
            {
                (oldest, age) = (Some(start), arena.age(start));
            }
        }
        self.lane(route).arena.free_up_to(oldest, need.bytes + T::HEADROOM);
    }

    /// Gives the frame of `len` bytes at the head of the arena of `from` to the ring of `to`.
    /// Zeros follow a short one.
    #[cfg_attr(for_speed, inline(always))]
    pub(super) fn send_one(
        &mut self,
        [from, to]: [Route; 2],
        len: usize,
        mut vlan: Option<Vlan>,
        work: Work,
    ) {
        let (padded, mark) = (len.max(MIN_FRAME_LEN), self.mark());
        let head = self.lane(from).commit(padded, &mut vlan);
        self.push(to, &Outgoing { head, rest: None, vlan, work, mark });
        self.counters.add(Counter::TxFrames, 1);
        self.counters.add(Counter::TxBytes, len as u64);
    }

    /// For the frame that is about to be committed.
    pub(super) const fn mark(&self) -> Mark {
        Mark::new(self.lanes[0].arena.head(), self.lanes[1].arena.head())
    }

    #[cfg_attr(for_speed, inline(always))]
    pub(super) fn push(&mut self, route: Route, frame: &Outgoing) {
        let lane = self.lane(route);
        lane.unannounced = true;
        lane.ring.push(frame);
    }

    /// Rings for what was just pushed. Urgent frames do not wait for the end of a batch.
    pub(super) fn announce(&mut self, route: Route, batched: bool) {
        if route == Route::Urgent || !batched {
            self.lane(route).announce();
        }
    }
}
