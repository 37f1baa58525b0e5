//! The general information block, which tells the firmware where everything is, and the indices
//! that the firmware writes back.

use barewire_common::internal::{Block, Table};
use barewire_common::platform::Dma;

use crate::bus::bus_words;

pub(crate) const INFORMATION_BYTES: usize = 0x490;
/// The card writes 8 bytes for an index. Each gets a cache line, since each has its own reader.
pub(crate) const INDEX_BYTES: usize = 64;

/// The statistics come first, and the ring control blocks after them.
const FIRST_CONTROL_WORD: usize = 0x400 / 4;
/// The command ring's place among the card's shared registers.
const COMMAND_RING: u64 = 0x100;

pub(crate) const RING_TRANSPORT_SUM: u32 = 0x001;
pub(crate) const RING_IP_SUM: u32 = 0x002;
/// The host sees to the pseudo-header.
pub(crate) const RING_NO_PSEUDO_HEADER: u32 = 0x008;
pub(crate) const RING_VLAN_ASSIST: u32 = 0x010;
pub(crate) const RING_IN_HOST: u32 = 0x040;
pub(crate) const RING_DISABLED: u32 = 0x200;

/// A ring control block.
#[derive(Clone, Copy)]
pub(crate) struct RingControl {
    pub(crate) bus_address: u64,
    /// The longest frame of a ring that supplies buffers; the slots of any other.
    pub(crate) max_len: usize,
    pub(crate) flags: u32,
}

impl RingControl {
    pub(crate) const fn plain(bus_address: u64, max_len: usize) -> Self {
        Self { bus_address, max_len, flags: 0 }
    }

    const fn words(self) -> [u32; 4] {
        let [high, low] = bus_words(self.bus_address);
        [high, low, (self.max_len as u32) << 16 | self.flags, 0]
    }
}

/// An index in host memory that only the card writes.
pub(crate) struct Index<M>(Table<M, u32, 1>);

impl<M: Dma> Index<M> {
    pub(crate) const fn new(dma: M) -> Self {
        Self(Table::new(dma))
    }

    pub(crate) const fn block(&mut self) -> &mut Block<M> {
        self.0.block()
    }

    pub(crate) const fn bus_address(&self) -> u64 {
        self.0.bus_address()
    }

    /// What the card claims. A read barrier must come before anything that relies on it.
    pub(crate) fn load(&self) -> usize {
        self.0.entry(0).map_or(0, |entry| entry.load::<0>() as usize)
    }

    /// The card must be halted.
    pub(crate) fn clear(&self) {
        if let Some(entry) = self.0.entry(0) {
            entry.store::<0>(0);
        }
    }
}

/// The block. The firmware reads it once, when it starts, and then only writes the statistics.
pub(crate) struct Information<M>(pub(crate) Table<M, u32, 1>);

impl<M: Dma> Information<M> {
    /// `receive` is the standard, jumbo, mini and return ring. `indices` is the addresses of the
    /// event producer, the return producer and the send consumer.
    pub(crate) fn fill(
        &self,
        events: RingControl,
        send: RingControl,
        receive: [RingControl; 4],
        indices: [u64; 3],
    ) {
        let rings = [events, RingControl::plain(COMMAND_RING, 0), send].into_iter().chain(receive);
        let addresses = indices.into_iter().chain([self.0.bus_address()]);
        let words = core::iter::repeat_n(0, FIRST_CONTROL_WORD)
            .chain(rings.flat_map(RingControl::words))
            .chain(addresses.flat_map(bus_words));
        for (at, word) in words.enumerate() {
            if let Some(entry) = self.0.entry(at) {
                entry.store::<0>(word);
            }
        }
    }

    /// The statistics. Copying is repeated if the card was writing meanwhile, which could have
    /// torn a 64-bit counter.
    pub(crate) fn copy_statistics(&self, words: &mut [u32]) {
        for _ in 0..3 {
            let mut changed = false;
            for (at, word) in words.iter_mut().enumerate() {
                let value = self.0.entry(at).map_or(0, |entry| entry.load::<0>());
                changed |= core::mem::replace(word, value) != value;
            }
            if !changed {
                break;
            }
            self.0.dma().read_barrier();
        }
    }
}
