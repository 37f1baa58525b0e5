//! The three rings that supply the card with empty buffers: standard, jumbo and mini.
//!
//! The card takes each ring's buffers in order and gives them back through the return ring. A
//! buffer is posted with a ticket that names its ring and counts up, so a returned descriptor that
//! is stale or damaged cannot pass for a buffer that the card still owns.

use barewire_common::internal::Pool;
use barewire_common::platform::{Dma, Registers};

use crate::descriptors::{JUMBO_RING, MINI_RING, ReceiveDescriptors, Returned, set_address};
use crate::information::{RING_DISABLED, RingControl};
use crate::registers::{JUMBO_PRODUCER, MINI_PRODUCER, STANDARD_PRODUCER, Word};

/// The low bits of a ticket are the ring's number, plus one so that zeros name none.
const TICKET_STEP: u32 = 4;
/// A mailbox is written when an eighth of the buffers, or this many, have been posted again.
const MAX_BATCH: usize = 32;

/// What the firmware fixes about a ring.
pub(crate) struct Kind {
    number: u32,
    /// A power of two.
    pub(crate) slots: usize,
    /// The firmware only echoes it.
    flag: u32,
    mailbox: Word,
}

pub(crate) const STANDARD: Kind =
    Kind { number: 0, slots: 512, flag: 0, mailbox: STANDARD_PRODUCER };
pub(crate) const JUMBO: Kind =
    Kind { number: 1, slots: 256, flag: JUMBO_RING, mailbox: JUMBO_PRODUCER };
pub(crate) const MINI: Kind =
    Kind { number: 2, slots: 1024, flag: MINI_RING, mailbox: MINI_PRODUCER };

/// Which of the standard, jumbo and mini ring a ticket claims to be from.
pub(crate) const fn ring_of(ticket: u32) -> usize {
    (ticket % TICKET_STEP).wrapping_sub(1) as usize
}

/// One ring. All of its buffers are posted at all times, the one that is being read included.
pub(crate) struct Supply<M> {
    pub(crate) descriptors: ReceiveDescriptors<M>,
    pub(crate) pool: Pool<M>,
    kind: &'static Kind,
    /// 0 for a ring that is disabled.
    pub(crate) buffers: usize,
    /// What the card may write to each buffer.
    pub(crate) buffer_size: usize,
    /// The buffer that has been with the card longest, and its ticket.
    pub(crate) oldest: usize,
    oldest_ticket: u32,
    /// Buffers posted since the mailbox was written.
    unannounced: usize,
}

impl<M: Dma> Supply<M> {
    pub(crate) fn new(dma: &M, kind: &'static Kind, buffers: usize, buffer_size: usize) -> Self {
        Self {
            descriptors: ReceiveDescriptors::new(dma.clone()),
            pool: Pool::new(dma.clone()),
            kind,
            buffers,
            buffer_size,
            oldest: 0,
            oldest_ticket: 0,
            unannounced: 0,
        }
    }

    /// Posts every buffer for a halted card, which starts from the first slot. `flags` must be
    /// the same for all three rings.
    pub(crate) fn fill(&mut self, max_len: usize, flags: u32) -> RingControl {
        // Tickets go on from a lap that the last run never reached, so that nothing which that
        // run returned is believed.
        let lap = self.kind.slots as u32 * TICKET_STEP;
        self.oldest_ticket = (self.oldest_ticket & !(lap - 1)).wrapping_add(2 * lap);
        self.oldest_ticket |= self.kind.number + 1;
        self.oldest = 0;
        for buffer in 0..self.buffers {
            self.hand_over(buffer, self.ticket(buffer), self.buffer_size);
        }
        match self.buffers {
            0 => RingControl { bus_address: 0, max_len: 0, flags: RING_DISABLED },
            _ => RingControl { bus_address: self.descriptors.bus_address(), max_len, flags },
        }
    }

    /// Tells the card of what was posted.
    pub(crate) fn announce(&mut self, registers: &impl Registers) {
        if self.buffers != 0 {
            self.unannounced = 0;
            // The card fetches descriptors, and may fill their buffers, at once.
            self.descriptors.dma().write_barrier();
            self.kind.mailbox.write(registers, self.slot(self.ticket(self.buffers)) as u32);
        }
    }

    /// How many buffers are older than the one that a ticket of this ring names, if it is posted.
    pub(crate) fn older_than(&self, ticket: u32) -> Option<usize> {
        let older = (ticket.wrapping_sub(self.oldest_ticket) / TICKET_STEP) as usize;
        (older < self.buffers - self.unannounced).then_some(older)
    }

    /// Whether the slot and the length can be those of the buffer that the ticket names.
    pub(crate) fn agrees_with(&self, returned: &Returned) -> bool {
        returned.slot == self.slot(returned.ticket) && returned.len <= self.buffer_size
    }

    /// Posts the oldest buffer again, after `lent` of its bytes were lent.
    pub(crate) fn recycle(&mut self, registers: &impl Registers, lent: usize) {
        self.hand_over(self.oldest, self.ticket(self.buffers), lent);
        self.oldest = if self.oldest + 1 >= self.buffers { 0 } else { self.oldest + 1 };
        self.oldest_ticket = self.ticket(1);
        self.unannounced += 1;
        if self.unannounced > self.held_back() {
            self.announce(registers);
        }
    }

    /// The most buffers that the card may not have been told of.
    pub(crate) fn held_back(&self) -> usize {
        (self.buffers / 8).clamp(1, MAX_BATCH) - 1
    }

    /// The ticket of the buffer that `older` others come before.
    const fn ticket(&self, older: usize) -> u32 {
        self.oldest_ticket.wrapping_add(older as u32 * TICKET_STEP)
    }

    const fn slot(&self, ticket: u32) -> usize {
        (ticket / TICKET_STEP) as usize & (self.kind.slots - 1)
    }

    /// The one place where a receive buffer is posted. The flags are always fresh, because the
    /// card echoes them.
    fn hand_over(&mut self, buffer: usize, ticket: u32, lent: usize) {
        self.pool.give_to_device(buffer, lent);
        let slot = self.slot(ticket);
        let Some(entry) = self.descriptors.entry(slot) else { return };
        set_address(&entry, self.pool.bus_address(buffer));
        entry.store::<2>((slot << 16 | self.buffer_size) as u32);
        entry.store::<3>(self.kind.flag);
        entry.store::<7>(ticket);
    }
}
