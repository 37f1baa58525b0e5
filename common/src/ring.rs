//! Positions in a ring.

/// Which slots of a ring are with the chip: those from the oldest up to the next to be filled.
///
/// It knows nothing of descriptors or registers, so it serves every discipline. With ownership
/// bits or linked descriptors, a driver looks at the [`oldest`](Self::oldest) slot and
/// [`pop`](Self::pop)s it when the chip is done. With indices, it writes
/// [`producer`](Self::producer) to the chip and has [`done_at`](Self::done_at) check the answer.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ring {
    slots: usize,
    producer: usize,
    consumer: usize,
    used: usize,
}

impl Ring {
    /// An empty ring of `slots` slots, which need not be a power of two.
    pub const fn new(slots: usize) -> Self {
        Self { slots, producer: 0, consumer: 0, used: 0 }
    }

    /// How many slots there are.
    pub const fn slots(&self) -> usize {
        self.slots
    }

    /// How many are with the chip.
    pub const fn used(&self) -> usize {
        self.used
    }

    /// The slot that is filled next.
    pub const fn producer(&self) -> usize {
        self.producer
    }

    /// The slot that has been with the chip longest.
    pub const fn oldest(&self) -> Option<usize> {
        if self.used == 0 { None } else { Some(self.consumer) }
    }

    /// The slot after `slot`.
    pub const fn after(&self, slot: usize) -> usize {
        let next = slot.wrapping_add(1);
        if next >= self.slots { 0 } else { next }
    }

    /// Takes the next slot for the chip, unless all are taken.
    pub const fn push(&mut self) -> Option<usize> {
        if self.used >= self.slots {
            return None;
        }
        let slot = self.producer;
        self.producer = self.after(slot);
        self.used += 1;
        Some(slot)
    }

    /// Takes the oldest slot back, if there is one.
    pub const fn pop(&mut self) -> Option<usize> {
        let slot = self.oldest();
        if let Some(slot) = slot {
            self.consumer = self.after(slot);
            self.used -= 1;
        }
        slot
    }

    /// Takes the `count` oldest slots back, or as many as there are.
    pub fn pop_many(&mut self, count: usize) {
        let count = count.min(self.used);
        let next = self.consumer + count;
        self.consumer = next.checked_sub(self.slots).unwrap_or(next);
        self.used -= count;
    }

    /// How many slots the chip has finished if its consumer index is `index`, or `None` if the
    /// index cannot be. A driver that uses this leaves one slot empty.
    pub const fn done_at(&self, index: usize) -> Option<usize> {
        if index >= self.slots {
            return None;
        }
        let done = match index.checked_sub(self.consumer) {
            Some(ahead) => ahead,
            None => self.slots - self.consumer + index,
        };
        if done <= self.used { Some(done) } else { None }
    }
}
