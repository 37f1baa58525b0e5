//! From a ring's slots to frames that are fit to lend.

use super::fragments::Fragments;
use super::verify::verify;
use super::{Arrival, Checksums, Receiver, RxRing, Slot};
use crate::ethernet::{HEADER_LEN, TAG_LEN, TYPE_OFFSET};
use crate::packet::Packet;
use crate::{Config, Counter, Counters, Driver, Transport, Vlan};

/// How far the oldest slot has been examined. A token that is dropped unused leaves its frame
/// here for the next one, and no step may be done to it twice.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Unseen,
    Untagged,
    Verified,
}

/// The frame in the oldest slot.
#[derive(Default)]
pub(super) struct Held {
    stage: Stage,
    /// Where it starts in its buffer, which is past 0 once software has taken a tag out.
    start: usize,
    end: usize,
    /// Where in the frame a whole TCP segment starts, or 0.
    tcp: usize,
    pub(super) vlan: Option<Vlan>,
    chip_verified: Option<Transport>,
}

/// A chip's receive ring, with the checks and counters that all chips share.
// In this order, the small fields are within reach of short instructions.
#[repr(C)]
pub struct RxQueue<R> {
    pub(super) held: Held,
    running: bool,
    pub(super) all_vlans: bool,
    /// The stack left a frame unread because it had no room for a reply.
    pub(crate) blocked: bool,
    vlan_id: u16,
    /// The slots dealt with so far, whatever they held. It wraps.
    pub(crate) recycled: u32,
    max_len: usize,
    ring: R,
    counters: Counters,
    fragments: Fragments,
}

impl<R: RxRing> RxQueue<R> {
    /// A queue that yields nothing until it is [started](Self::start).
    pub fn new(ring: R, config: &Config) -> Self {
        Self {
            ring,
            held: Held::default(),
            running: false,
            max_len: config.mtu + HEADER_LEN,
            vlan_id: config.vlan.map_or(0, Vlan::id),
            all_vlans: false,
            blocked: false,
            recycled: 0,
            fragments: Fragments::NONE,
            counters: Counters::new(),
        }
    }

    /// The chip's own ring.
    pub const fn ring(&self) -> &R {
        &self.ring
    }

    /// The chip's own ring, to set it up or take it down.
    pub const fn ring_mut(&mut self) -> &mut R {
        &mut self.ring
    }

    /// The view that users get.
    pub const fn receiver<D: Driver<RxRing = R>>(&mut self) -> Receiver<'_, D> {
        Receiver { queue: self }
    }

    /// What this half has counted.
    pub const fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Receives only frames of this VLAN from now on.
    pub fn set_vlan(&mut self, vlan: Option<Vlan>) {
        self.vlan_id = vlan.map_or(0, Vlan::id);
    }

    /// The ring is filled and the chip is running.
    pub const fn start(&mut self) {
        self.running = true;
    }

    /// The chip has been told to stop. Counts the frames left unread, and yields no more.
    pub fn stop(&mut self) {
        self.held.stage = Stage::Unseen;
        if !core::mem::take(&mut self.running) {
            return;
        }
        for _ in 0..self.ring.capacity() {
            match self.ring.oldest() {
                None => break,
                Some(Slot::Remainder) => {}
                Some(Slot::Lost(cause)) => self.counters.add(cause, 1),
                Some(Slot::Frame(_)) => self.counters.add(Counter::RxAbandoned, 1),
            }
            // Any of it may have been lent to a token that was not used.
            self.ring.recycle(usize::MAX);
        }
    }

    /// Whether a slot is waiting that the caller could deal with now. A stack that wants room for
    /// a reply cannot while the transmit half is `starved`.
    pub fn has_work(&mut self, starved: bool) -> bool {
        // Asking the ring again would drop the cache lines of a frame that was edited in place.
        let held = self.held.stage != Stage::Unseen;
        self.running && !(self.blocked && starved) && (held || self.ring.oldest().is_some())
    }

    /// Drops and counts frames until the oldest is fit to lend, looking at one ring's worth at
    /// most. A stack gets only frames of the interface's VLAN whose checksums are right.
    #[inline(never)]
    pub(crate) fn advance(&mut self, for_stack: bool) -> bool {
        if !self.running {
            return false;
        }
        for _ in 0..self.ring.capacity() {
            if self.held.stage == Stage::Unseen {
                self.held.end = 0;
                match self.ring.oldest() {
                    None => return false,
                    Some(Slot::Frame(arrival)) => self.hold(&arrival),
                    Some(Slot::Lost(cause)) => self.counters.add(cause, 1),
                    Some(Slot::Remainder) => {}
                }
            }
            if self.held.stage != Stage::Unseen {
                let Err(cause) = self.admit(for_stack) else { return true };
                self.counters.add(cause, 1);
            }
            self.recycle();
        }
        false
    }

    /// The frame that [`advance`](Self::advance) found.
    pub(crate) fn frame(&mut self) -> &mut [u8] {
        self.held.frame(&mut self.ring)
    }

    /// The frame from its TCP header on, or nothing if it has none.
    #[cfg(any(feature = "smoltcp", feature = "embassy"))]
    pub(crate) fn tcp_segment(&mut self) -> &[u8] {
        match self.held.tcp {
            0 => &[],
            start => self.frame().get(start..).unwrap_or_default(),
        }
    }

    /// Counts the frame as delivered, and gives its buffer back to the chip.
    #[cfg_attr(for_speed, inline(always))]
    pub(super) fn finish(&mut self) {
        self.counters.add(Counter::RxFrames, 1);
        self.counters.add(Counter::RxBytes, (self.held.end - self.held.start) as u64);
        self.recycle();
    }

    /// What the frame's checksums are worth, whoever has to add them up.
    pub(super) fn checksums(&mut self) -> Checksums {
        let frame = self.held.frame(&mut self.ring);
        match Packet::parse(frame) {
            Ok(Some(packet)) => verify(frame, &packet, self.held.chip_verified),
            Ok(None) => Checksums::Unknown,
            Err(_) => Checksums::Bad,
        }
    }

    #[cfg_attr(for_speed, inline(always))]
    fn recycle(&mut self) {
        self.held.stage = Stage::Unseen;
        self.recycled = self.recycled.wrapping_add(1);
        self.ring.recycle(self.held.end);
    }

    #[cfg_attr(for_speed, inline(always))]
    fn hold(&mut self, arrival: &Arrival) {
        let held = &mut self.held;
        *held = Held {
            stage: Stage::Untagged,
            start: 0,
            end: arrival.len,
            tcp: 0,
            vlan: arrival.stripped,
            chip_verified: arrival.verified,
        };
        let frame = held.frame(&mut self.ring);
        if held.vlan.is_none()
            && let Some(vlan) = Vlan::inside(frame)
            && let Some(header) = frame.first_chunk_mut::<{ TYPE_OFFSET + TAG_LEN }>()
        {
            header.copy_within(..TYPE_OFFSET, TAG_LEN);
            // Chips do not promise to find the headers behind a tag that they left in.
            (held.start, held.vlan, held.chip_verified) = (TAG_LEN, Some(vlan), None);
        }
    }

    #[cfg_attr(for_speed, inline(always))]
    fn admit(&mut self, for_stack: bool) -> Result<(), Counter> {
        let held = &mut self.held;
        let frame = held.frame(&mut self.ring);
        if frame.len() < HEADER_LEN {
            return Err(Counter::RxRunt);
        }
        if frame.len() > self.max_len {
            return Err(Counter::RxOversize);
        }
        // A second tag puts the frame on a VLAN inside ours.
        let foreign =
            held.vlan.map_or(0, Vlan::id) != self.vlan_id || Vlan::inside(frame).is_some();
        if foreign && (for_stack || !self.all_vlans) {
            return Err(Counter::RxForeignVlan);
        }
        if !for_stack || core::mem::replace(&mut held.stage, Stage::Verified) == Stage::Verified {
            return Ok(());
        }

        let parsed = Packet::parse(frame);
        let Some(packet) = parsed.as_ref().map_err(|_| Counter::RxMalformed)? else {
            return Ok(());
        };
        if packet.whole == Some(Transport::Tcp) {
            held.tcp = packet.transport;
        }
        match verify(frame, packet, held.chip_verified) {
            Checksums::GoodByChip => self.counters.add(Counter::RxVerifiedByChip, 1),
            Checksums::Good => {}
            Checksums::Bad => return Err(Counter::RxBadChecksum),
            Checksums::Unknown => return self.fragments.admit(frame, packet, &mut self.counters),
        }
        Ok(())
    }
}

impl Held {
    #[cfg_attr(for_speed, inline(always))]
    #[cfg_attr(not(for_speed), inline(never))]
    fn frame<'a>(&self, ring: &'a mut impl RxRing) -> &'a mut [u8] {
        ring.bytes(self.end).get_mut(self.start..).unwrap_or_default()
    }
}
