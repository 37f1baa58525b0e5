//! The return ring, on which the buffers of all three supplies come back in the order of arrival.

use barewire_common::ethernet::{HEADER_LEN, TAG_LEN};
use barewire_common::internal::{Arrival, RxRing, Slot, Transport};
use barewire_common::platform::{Dma, Platform};
use barewire_common::{Config, Counter};

use crate::Tuning;
use crate::descriptors::{ReceiveDescriptors, Returned};
use crate::information::{Index, RING_IP_SUM, RING_TRANSPORT_SUM, RING_VLAN_ASSIST, RingControl};
use crate::storage::{MINI_BUFFER, STANDARD_BUFFER, STANDARD_MTU, Sizes};
use crate::supply::{self, JUMBO, MINI, STANDARD, Supply};

/// Where an untagged IPv4 frame names its protocol.
const PROTOCOL: usize = HEADER_LEN + 9;

/// A Tigon 2's receive rings.
pub struct ReceiveRing<P: Platform> {
    registers: P::Registers,
    /// Standard, jumbo and mini.
    pub(crate) supplies: [Supply<P::Dma>; 3],
    pub(crate) returns: ReceiveDescriptors<P::Dma>,
    pub(crate) producer: Index<P::Dma>,
    /// A power of two, above the number of buffers, so that the ring cannot overflow.
    slots: usize,
    next: usize,
    /// The slots from `next` on that are known to be filled.
    filled: usize,
    /// What is in the slot at `next`, once it has been looked at.
    verdict: Option<Slot>,
    /// The supply whose oldest buffer that slot returns. Out of range if it names none.
    source: usize,
    /// The last slot that was looked at did not end its frame.
    in_long_frame: bool,
    /// Slots that named no buffer, and whose buffers have not turned up since.
    pub(crate) unaccounted: usize,
    trust_checksums: bool,
    /// This many filled slots are most of a ring's buffers.
    crowded: usize,
    backlog: u32,
}

impl<P: Platform> ReceiveRing<P> {
    pub(crate) fn new(
        registers: P::Registers,
        dma: &P::Dma,
        sizes: &Sizes,
        config: &Config,
        tuning: &Tuning,
    ) -> Self {
        let jumbo = if config.mtu > STANDARD_MTU { sizes.jumbo } else { 0 };
        Self {
            registers,
            supplies: [
                Supply::new(dma, &STANDARD, sizes.rx, STANDARD_BUFFER),
                Supply::new(dma, &JUMBO, jumbo, sizes.buffer),
                Supply::new(dma, &MINI, sizes.mini, MINI_BUFFER),
            ],
            returns: ReceiveDescriptors::new(dma.clone()),
            producer: Index::new(dma.clone()),
            slots: sizes.returns,
            next: 0,
            filled: 0,
            verdict: None,
            source: 0,
            in_long_frame: false,
            unaccounted: 0,
            trust_checksums: tuning.rx_checksums,
            crowded: if jumbo == 0 { sizes.rx } else { jumbo.min(sizes.rx) } / 2 + 1,
            backlog: 0,
        }
    }

    /// Posts every buffer for a halted card, and returns the control blocks of all four rings.
    pub(crate) fn fill(&mut self) -> [RingControl; 4] {
        (self.next, self.filled, self.verdict) = (0, 0, None);
        (self.in_long_frame, self.unaccounted, self.backlog) = (false, 0, 0);
        self.producer.clear();
        let sums = if self.trust_checksums { RING_IP_SUM | RING_TRANSPORT_SUM } else { 0 };
        let flags = RING_VLAN_ASSIST | sums;
        let [standard, jumbo, mini] = &mut self.supplies;
        [
            standard.fill(STANDARD_MTU + HEADER_LEN + TAG_LEN, flags),
            jumbo.fill(jumbo.buffer_size, flags),
            mini.fill(MINI_BUFFER, flags),
            RingControl::plain(self.returns.bus_address(), self.slots),
        ]
    }

    /// Gives running firmware its buffers. The standard ones come last: until the jumbo mailbox
    /// has been written, a long frame would be spread over them.
    pub(crate) fn announce(&mut self) {
        for supply in self.supplies.iter_mut().rev() {
            supply.announce(&self.registers);
        }
    }

    /// How many frames of the full MTU the card always has buffers for.
    pub(crate) fn full_frames(&self) -> usize {
        let [standard, jumbo, _] = &self.supplies;
        let supply = if jumbo.buffers != 0 { jumbo } else { standard };
        supply.buffers - supply.held_back()
    }

    /// How many short frames can wait.
    pub(crate) fn standard_frames(&self) -> usize {
        let [standard, ..] = &self.supplies;
        standard.buffers - standard.held_back()
    }

    /// How many slots from `next` on the card has filled, unless its index cannot be.
    pub(crate) fn reported(&self) -> Option<usize> {
        let producer = self.producer.load();
        let filled = producer.wrapping_sub(self.next) & (self.slots - 1);
        (producer < self.slots && filled <= self.capacity()).then_some(filled)
    }

    /// The frames, since the start and wrapping, that have been found waiting in most of a ring's
    /// buffers.
    pub(crate) fn backlog(&mut self) -> u32 {
        self.note_waiting(self.reported().unwrap_or(0));
        self.backlog
    }

    fn note_waiting(&mut self, filled: usize) {
        if filled >= self.crowded {
            self.backlog = self.backlog.wrapping_add(filled as u32);
        }
    }

    /// Finds the supply whose oldest buffer has come back.
    fn trace(&mut self, returned: &Returned) -> Option<usize> {
        let source = supply::ring_of(returned.ticket);
        let supply = self.supplies.get_mut(source)?;
        let older = supply.older_than(returned.ticket)?;
        // Older buffers can only have come back in the slots that named none.
        self.unaccounted = self.unaccounted.checked_sub(older)?;
        for _ in 0..older {
            supply.recycle(&self.registers, 0);
        }
        Some(source)
    }

    fn judge(&mut self, returned: &Returned) -> Slot {
        let continued = core::mem::take(&mut self.in_long_frame);
        self.source = self.trace(returned).unwrap_or(usize::MAX);
        let Some(supply) = self.supplies.get_mut(self.source) else {
            self.unaccounted += 1;
            return Slot::Lost(Counter::RxBadDescriptor);
        };
        if !supply.agrees_with(returned) {
            return Slot::Lost(Counter::RxBadDescriptor);
        }
        // A frame too long for one buffer fills it and spills into the next ones. So does one
        // whose IPv4 header only claims to be, since the firmware believes it.
        self.in_long_frame = !returned.ends_frame() && returned.len == supply.buffer_size;
        match (continued, returned.ends_frame()) {
            (true, _) => return Slot::Remainder,
            (false, false) if self.in_long_frame => return Slot::Lost(Counter::RxOversize),
            (false, false) => return Slot::Lost(Counter::RxBadDescriptor),
            (false, true) => {}
        }
        if let Some(cause) = returned.error() {
            return Slot::Lost(cause);
        }
        if returned.len < HEADER_LEN {
            return Slot::Lost(Counter::RxBadDescriptor);
        }

        supply.pool.take_from_device(supply.oldest, returned.len);
        let mut arrival = Arrival::new(returned.len);
        arrival.stripped = returned.stripped_tag();
        if self.trust_checksums && returned.sums_are_right() {
            arrival.verified = ipv4_transport(supply.pool.bytes(supply.oldest, returned.len));
        }
        Slot::Frame(arrival)
    }
}

/// The card sums only IPv4, and does not say which protocol it found.
fn ipv4_transport(frame: &[u8]) -> Option<Transport> {
    match *frame.first_chunk::<{ PROTOCOL + 1 }>()?.last_chunk::<12>()? {
        [0x08, 0x00, .., 6] => Some(Transport::Tcp),
        [0x08, 0x00, .., 17] => Some(Transport::Udp),
        _ => None,
    }
}

impl<P: Platform> RxRing for ReceiveRing<P> {
    fn capacity(&self) -> usize {
        self.supplies.iter().map(|supply| supply.buffers).sum()
    }

    fn oldest(&mut self) -> Option<Slot> {
        if self.verdict.is_none() {
            if self.filled == 0 {
                self.filled = self.reported().filter(|&filled| filled != 0)?;
                self.note_waiting(self.filled);
                // Nothing that the card wrote may be read ahead of its index.
                self.returns.dma().read_barrier();
            }
            let returned = Returned::load(&self.returns.entry(self.next)?);
            self.verdict = Some(self.judge(&returned));
        }
        self.verdict
    }

    fn bytes(&mut self, len: usize) -> &mut [u8] {
        match self.supplies.get_mut(self.source) {
            Some(supply) => supply.pool.bytes(supply.oldest, len),
            None => &mut [],
        }
    }

    fn recycle(&mut self, lent: usize) {
        if self.verdict.take().is_none() {
            return;
        }
        self.next = (self.next + 1) & (self.slots - 1);
        self.filled -= 1;
        if let Some(supply) = self.supplies.get_mut(self.source) {
            supply.recycle(&self.registers, lent);
        }
    }
}
