//! Finding room for frames, and handing them to a ring.

use super::{Mark, Offloads, Outgoing, Piece, Priority, Transmitter, TxRing, Work};
use crate::ethernet::{HEADER_LEN, MIN_FRAME_LEN};
use crate::memory::Arena;
use crate::{Config, Counter, Counters, Vlan};

/// What a token may come to ask for.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub(crate) bytes: usize,
    pub(crate) pieces: usize,
}

impl Need {
    pub(crate) fn frame(len: usize) -> Self {
        Self { bytes: len.max(MIN_FRAME_LEN), pieces: 1 }
    }
}

/// A ring and the arena that its frames are normally written to.
pub(super) struct Lane<T: TxRing> {
    pub(super) ring: T,
    pub(super) arena: Arena<T::Dma>,
    /// Frames were pushed since the doorbell last rang.
    unannounced: bool,
}

impl<T: TxRing> Lane<T> {
    pub(super) fn has_pieces(&self, pieces: usize) -> bool {
        self.ring.in_flight() + pieces <= self.ring.capacity()
    }

    fn has(&self, need: Need) -> bool {
        self.has_pieces(need.pieces) && self.arena.room() >= need.bytes
    }

    fn announce(&mut self) {
        if core::mem::take(&mut self.unannounced) {
            self.ring.ring_doorbell();
        }
    }
}

/// Which arena a frame is in and which ring it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Normal,
    /// A raw frame, known to be urgent before it was written.
    Urgent,
    /// A stack's frame, found to be urgent once it was in the normal arena.
    #[cfg_attr(not(feature = "smoltcp"), allow(dead_code, reason = "only stacks are promoted"))]
    Promoted,
}

/// A chip's transmit rings and their memory, with the work and counters that all chips share.
pub struct TxQueue<T: TxRing> {
    pub(super) normal: Lane<T>,
    pub(super) urgent: Lane<T>,
    pub(super) running: bool,
    pub(super) offloads: Offloads,
    pub(super) vlan: Option<Vlan>,
    pub(super) rule: Priority,
    pub(crate) max_frame: usize,
    /// The last request that found no room, until one is granted.
    refused: Option<(Route, Need)>,
    /// The pieces that each ring has finished, wrapping.
    finished: [u32; 2],
    pub(crate) counters: Counters,
    #[cfg(feature = "large-send")]
    pub(crate) large_send: Option<super::large_send::Plan>,
    #[cfg(feature = "smoltcp")]
    pub(crate) windows: crate::adapter::Windows,
}

impl<T: TxRing> TxQueue<T> {
    /// A queue that takes nothing until its arenas are mapped and it is [started](Self::start).
    /// The high-priority ring and its arena may be empty.
    pub fn new(normal: T, urgent: T, dma: &T::Dma, offloads: Offloads, config: &Config) -> Self {
        let lane = |ring| Lane { ring, arena: Arena::new(dma.clone()), unannounced: false };
        Self {
            normal: lane(normal),
            urgent: lane(urgent),
            running: false,
            offloads,
            vlan: config.vlan,
            rule: Priority::Never,
            max_frame: config.mtu + HEADER_LEN,
            refused: None,
            finished: [0; 2],
            counters: Counters::new(),
            #[cfg(feature = "large-send")]
            large_send: None,
            #[cfg(feature = "smoltcp")]
            windows: crate::adapter::Windows::new(),
        }
    }

    /// The chip's own rings and their arenas, normal first, to set them up or take them down.
    pub const fn lanes(&mut self) -> [(&mut T, &mut Arena<T::Dma>); 2] {
        [
            (&mut self.normal.ring, &mut self.normal.arena),
            (&mut self.urgent.ring, &mut self.urgent.arena),
        ]
    }

    /// The view that users get.
    pub const fn transmitter(&mut self) -> Transmitter<'_, T> {
        Transmitter { queue: self, batched: false }
    }

    /// What this half has counted.
    pub const fn counters(&self) -> &Counters {
        &self.counters
    }

    /// The longest large send that is advertised to a stack, Ethernet header included.
    pub fn max_large_send(&self) -> Option<usize> {
        #[cfg(feature = "large-send")]
        return self.large_send.map(|plan| plan.max_frame);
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
    pub fn start(&mut self, rx_frames: usize) {
        self.running = true;
        self.normal.arena.reset(Mark::MAX_ARENAS[0]);
        self.urgent.arena.reset(Mark::MAX_ARENAS[1]);
        let limits = crate::Limits::new(self.max_frame - HEADER_LEN, rx_frames, None);
        #[cfg(feature = "large-send")]
        if let Some(chip) = self.offloads.large_send {
            let (ring, arena) = (self.normal.ring.capacity(), self.normal.arena.size());
            self.large_send = super::large_send::Plan::new(chip, ring, arena, limits.mss());
        }
        #[cfg(feature = "smoltcp")]
        self.windows.fit(&limits);
        #[cfg(not(feature = "smoltcp"))]
        let _ = limits;
    }

    /// Takes no more frames. Those in the rings stay until [`clear`](Self::clear).
    pub const fn stop(&mut self) {
        self.running = false;
    }

    /// The chip has stopped. Counts the frames that it never sent, and empties the rings.
    pub fn clear(&mut self) {
        self.reclaim();
        for lane in [&mut self.normal, &mut self.urgent] {
            self.counters.add(Counter::TxAbandoned, lane.ring.clear() as u64);
            lane.unannounced = false;
        }
    }

    /// Takes back what the chip is done with, and returns how many pieces each ring has finished
    /// so far, wrapping, and how many it still holds. The normal ring comes first.
    pub fn reclaim(&mut self) -> [(u32, usize); 2] {
        let mut progress = [(0, 0); 2];
        let rings = [&mut self.normal.ring, &mut self.urgent.ring];
        for ((ring, finished), progress) in
            rings.into_iter().zip(&mut self.finished).zip(&mut progress)
        {
            let before = ring.in_flight();
            ring.reclaim(&mut self.counters);
            *finished = finished.wrapping_add((before - ring.in_flight()) as u32);
            *progress = (*finished, ring.in_flight());
        }
        progress
    }

    /// Whether any frame may still be in a ring. This looks at no descriptor.
    pub fn is_busy(&self) -> bool {
        self.normal.ring.in_flight() | self.urgent.ring.in_flight() != 0
    }

    /// Whether the last request for room was refused.
    pub const fn is_starved(&self) -> bool {
        self.refused.is_some()
    }

    /// Whether the request that was refused would be granted now.
    pub fn has_work(&mut self) -> bool {
        self.refused.is_some_and(|(route, need)| self.reserve(route, need))
    }

    /// Rings the doorbell of each ring that holds frames.
    pub fn ring_again(&mut self) {
        for (ring, _) in self.lanes() {
            if ring.in_flight() != 0 {
                ring.ring_doorbell();
            }
        }
    }

    /// Rings the doorbell for the frames of a batch.
    pub(crate) fn flush(&mut self) {
        self.normal.announce();
    }

    pub(super) fn lane(&mut self, route: Route) -> &mut Lane<T> {
        match route {
            Route::Urgent => &mut self.urgent,
            Route::Normal | Route::Promoted => &mut self.normal,
        }
    }

    /// Whether there is room. If so it stays until a frame is pushed.
    pub(crate) fn reserve(&mut self, route: Route, need: Need) -> bool {
        (self.running && self.refused.is_none() && self.lane(route).has(need))
            || self.make_room(route, need)
    }

    fn make_room(&mut self, route: Route, need: Need) -> bool {
        self.refused = None;
        if !self.running {
            return false;
        }
        // The chip cannot finish frames that it has not been told of.
        for announce in [false, true] {
            if announce {
                self.flush();
            }
            self.reclaim();
            self.free_arena(route, need.bytes);
            if self.lane(route).has(need) {
                return true;
            }
        }
        self.refused = Some((route, need));
        false
    }

    fn free_arena(&mut self, route: Route, wanted: usize) {
        let oldest_urgent = self.urgent.ring.oldest_mark();
        if route == Route::Urgent {
            return self.urgent.arena.free_up_to(oldest_urgent.map(Mark::urgent), wanted);
        }
        // Promoted frames keep the normal arena in use from the urgent ring.
        let arena = &mut self.normal.arena;
        let starts =
            [self.normal.ring.oldest_mark(), oldest_urgent].map(|mark| mark.map(Mark::normal));
        let oldest = match starts {
            [Some(one), Some(other)] if arena.age(other) > arena.age(one) => Some(other),
            [one, other] => one.or(other),
        };
        arena.free_up_to(oldest, wanted);
    }

    /// Pads the frame of `len` bytes at the head of its arena, and gives it to the chip.
    pub(super) fn send_one(&mut self, route: Route, len: usize, vlan: Option<Vlan>, work: Work) {
        let arena = &mut self.lane(route).arena;
        if len < MIN_FRAME_LEN
            && let Some(padding) = arena.next_bytes(MIN_FRAME_LEN).get_mut(len..)
        {
            padding.fill(0);
        }
        let padded = len.max(MIN_FRAME_LEN);
        let (bus_address, mark) = self.commit(route, padded);
        let head = Piece { bus_address, len: padded };
        self.push(route, &Outgoing { head, rest: None, vlan, work, mark });
        self.counters.add(Counter::TxFrames, 1);
        self.counters.add(Counter::TxBytes, len as u64);
    }

    /// Takes `len` bytes of the arena, and returns their bus address and their mark.
    pub(super) fn commit(&mut self, route: Route, len: usize) -> (u64, Mark) {
        let mark = Mark::new(self.normal.arena.head(), self.urgent.arena.head());
        (self.lane(route).arena.commit(len), mark)
    }

    pub(super) fn push(&mut self, route: Route, frame: &Outgoing) {
        let lane = if route == Route::Normal { &mut self.normal } else { &mut self.urgent };
        lane.ring.push(frame);
        lane.unannounced = true;
    }

    /// Rings for what was just pushed. Urgent frames do not wait for the end of a batch.
    pub(super) fn announce(&mut self, route: Route, batched: bool) {
        match route {
            Route::Normal if batched => {}
            Route::Normal => self.normal.announce(),
            Route::Urgent | Route::Promoted => self.urgent.announce(),
        }
    }
}
