//! From a ring's slots to frames that are fit to lend.

use super::fragments::Fragments;
use super::verify::verify;
use super::{Checksums, Receiver, RxRing, Slot};
use crate::ethernet::{HEADER_LEN, TAG_LEN, TYPE_OFFSET};
use crate::packet::Packet;
use crate::{Config, Counter, Counters, Transport, Vlan};

/// A frame in the oldest slot that has passed the link layer's checks.
#[derive(Clone, Copy)]
pub(super) struct Ready {
    /// Where it starts in its buffer, which is past 0 once software has taken a tag out.
    start: usize,
    end: usize,
    pub(super) vlan: Option<Vlan>,
    chip_verified: Option<Transport>,
    /// Kept, because checking a fragment twice would take it for a duplicate.
    checked: bool,
    /// Where in the frame a whole TCP segment starts, or 0.
    tcp: u16,
}

/// A chip's receive ring, with the checks and counters that all chips share.
pub struct RxQueue<R> {
    ring: R,
    /// A token that is dropped unused leaves its frame here for the next one.
    pub(super) ready: Option<Ready>,
    running: bool,
    max_len: usize,
    vlan_id: u16,
    pub(super) all_vlans: bool,
    /// The stack left a frame unread because it had no room for a reply.
    pub(crate) blocked: bool,
    fragments: Fragments,
    counters: Counters,
}

impl<R: RxRing> RxQueue<R> {
    /// A queue that yields nothing until it is [started](Self::start).
    pub fn new(ring: R, config: &Config) -> Self {
        Self {
            ring,
            ready: None,
            running: false,
            max_len: config.mtu + HEADER_LEN,
            vlan_id: config.vlan.map_or(0, Vlan::id),
            all_vlans: false,
            blocked: false,
            fragments: Fragments::new(),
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
    pub const fn receiver(&mut self) -> Receiver<'_, R> {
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
        self.ready = None;
        if !core::mem::take(&mut self.running) {
            return;
        }
        for _ in 0..self.ring.capacity() {
            match self.ring.oldest() {
                None => break,
                Some(Slot::Remainder) => {}
                Some(_) => self.counters.add(Counter::RxAbandoned, 1),
            }
            // Any of it may have been lent to a token that was not used.
            self.ring.recycle(usize::MAX);
        }
    }

    /// Whether a slot is waiting that the caller could deal with now.
    pub fn has_work(&mut self) -> bool {
        self.running && !self.blocked && self.ring.oldest().is_some()
    }

    /// Drops and counts frames until the oldest is fit to lend, looking at one ring's worth at
    /// most. A stack gets only frames of the interface's VLAN whose checksums are right.
    pub(crate) fn advance(&mut self, for_stack: bool) -> bool {
        if !self.running {
            return false;
        }
        for _ in 0..self.ring.capacity() {
            let verdict = match self.ready {
                Some(ready) => Ok(ready),
                None => match self.ring.oldest() {
                    Some(slot) => self.unpack(slot),
                    None => return false,
                },
            };
            match verdict.and_then(|ready| self.admit(ready, for_stack).map_err(Some)) {
                Ok(()) => return true,
                Err(cause) => self.discard(cause),
            }
        }
        false
    }

    /// The frame that [`advance`](Self::advance) found.
    pub(crate) fn frame(&mut self) -> &mut [u8] {
        frame_of(&mut self.ring, self.ready.as_ref())
    }

    /// The frame from its TCP header on, or nothing if it has none.
    #[cfg(feature = "smoltcp")]
    pub(crate) fn tcp_segment(&mut self) -> &[u8] {
        match self.ready.map_or(0, |ready| ready.tcp) {
            0 => &[],
            start => self.frame().get(start.into()..).unwrap_or_default(),
        }
    }

    /// Counts the frame as delivered, and gives its buffer back to the chip.
    pub(super) fn finish(&mut self) {
        if let Some(ready) = self.ready.take() {
            self.counters.add(Counter::RxFrames, 1);
            self.counters.add(Counter::RxBytes, (ready.end - ready.start) as u64);
            self.ring.recycle(ready.end);
        }
    }

    /// What the frame's checksums are worth, whoever has to add them up.
    pub(super) fn checksums(&mut self) -> Checksums {
        let chip_verified = self.ready.and_then(|ready| ready.chip_verified);
        let frame = self.frame();
        match Packet::parse(frame) {
            Ok(Some(packet)) => verify(frame, &packet, chip_verified),
            Ok(None) => Checksums::Unknown,
            Err(_) => Checksums::Bad,
        }
    }

    fn unpack(&mut self, slot: Slot) -> Result<Ready, Option<Counter>> {
        let arrival = match slot {
            Slot::Frame(arrival) => arrival,
            Slot::Lost(cause) => return Err(Some(cause)),
            Slot::Remainder => return Err(None),
        };
        let mut ready = Ready {
            start: 0,
            end: arrival.len,
            vlan: arrival.stripped,
            chip_verified: arrival.verified,
            checked: false,
            tcp: 0,
        };
        let buffer = self.ring.bytes(arrival.len);
        if ready.vlan.is_none()
            && let Some(vlan) = Vlan::inside(buffer)
            && let Some(header) = buffer.first_chunk_mut::<{ TYPE_OFFSET + TAG_LEN }>()
        {
            header.copy_within(..TYPE_OFFSET, TAG_LEN);
            // Chips do not promise to find the headers behind a tag that they left in.
            ready = Ready { start: TAG_LEN, vlan: Some(vlan), chip_verified: None, ..ready };
        }
        Ok(ready)
    }

    fn admit(&mut self, ready: Ready, for_stack: bool) -> Result<(), Counter> {
        let ready = self.ready.insert(ready);
        let frame = frame_of(&mut self.ring, Some(ready));
        if frame.len() < HEADER_LEN {
            return Err(Counter::RxRunt);
        }
        if frame.len() > self.max_len {
            return Err(Counter::RxOversize);
        }
        // A second tag puts the frame on a VLAN inside ours.
        let foreign =
            ready.vlan.map_or(0, Vlan::id) != self.vlan_id || Vlan::inside(frame).is_some();
        if foreign && (for_stack || !self.all_vlans) {
            return Err(Counter::RxForeignVlan);
        }
        if !for_stack || core::mem::replace(&mut ready.checked, true) {
            return Ok(());
        }

        let Some(packet) = Packet::parse(frame).map_err(|_| Counter::RxMalformed)? else {
            return Ok(());
        };
        if packet.whole_transport() == Some(Transport::Tcp) {
            ready.tcp = packet.transport as u16;
        }
        match verify(frame, &packet, ready.chip_verified) {
            Checksums::GoodByChip => self.counters.add(Counter::RxVerifiedByChip, 1),
            Checksums::Good => {}
            Checksums::Bad => return Err(Counter::RxBadChecksum),
            Checksums::Unknown => self.fragments.admit(frame, &packet)?,
        }
        Ok(())
    }

    #[cold]
    fn discard(&mut self, cause: Option<Counter>) {
        if let Some(cause) = cause {
            self.counters.add(cause, 1);
        }
        let lent = self.ready.take().map_or(0, |ready| ready.end);
        self.ring.recycle(lent);
    }
}

fn frame_of<'a>(ring: &'a mut impl RxRing, ready: Option<&Ready>) -> &'a mut [u8] {
    ready.and_then(|ready| ring.bytes(ready.end).get_mut(ready.start..)).unwrap_or_default()
}
