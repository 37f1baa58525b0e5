//! The board's SRAM, and the mailboxes and communications area at its start.

use std::ops::{Index, IndexMut, Range};

use crate::ethernet::Address;

/// These offsets of BAR 0 show the start of SRAM. The constants below are such offsets too.
pub(super) const SHARED: Range<usize> = 0x400..0x800;
pub(super) const MAC_COUNTERS: usize = 0x480;
pub(super) const IN_HANDLER: usize = 0x504;
pub(super) const COMMAND_PRODUCER: usize = 0x50c;
pub(super) const SEND_PRODUCER: usize = 0x514;
pub(super) const STANDARD_PRODUCER: usize = 0x51c;
pub(super) const JUMBO_PRODUCER: usize = 0x524;
pub(super) const MINI_PRODUCER: usize = 0x52c;
pub(super) const STATION: usize = 0x600;
pub(super) const INFO_ADDRESS: usize = 0x608;
pub(super) const MULTICAST: usize = 0x610;
pub(super) const MODE: usize = 0x618;
pub(super) const READ_DMA_CONFIG: usize = 0x61c;
pub(super) const WRITE_DMA_CONFIG: usize = 0x620;
pub(super) const SEND_SHARE: usize = 0x624;
pub(super) const EVENT_CONSUMER: usize = 0x628;
pub(super) const COMMAND_CONSUMER: usize = 0x62c;
pub(super) const RECEIVE_TICKS: usize = 0x630;
pub(super) const SEND_TICKS: usize = 0x634;
pub(super) const STATISTICS_TICKS: usize = 0x638;
pub(super) const SEND_BATCH: usize = 0x63c;
pub(super) const RECEIVE_BATCH: usize = 0x640;
pub(super) const GIGABIT_REQUEST: usize = 0x648;
pub(super) const FAST_REQUEST: usize = 0x64c;
pub(super) const INTERFACE_INDEX: usize = 0x65c;
pub(super) const LARGEST_FRAME: usize = 0x660;
pub(super) const SUPPRESS_INTERRUPTS: usize = 0x664;
pub(super) const GIGABIT_STATE: usize = 0x668;
pub(super) const FAST_STATE: usize = 0x66c;
pub(super) const COMMAND_RING: usize = 0x700;

/// SRAM addresses: where a send ring may lie, and where firmware may.
pub(super) const SEND_RING_AREA: Range<u32> = 0x2000..0x4000;
pub(super) const FIRMWARE_AREA: Range<u32> = 0x4000..0x8_0000;

/// Indexed by an offset within [`SHARED`].
pub(super) struct Contents {
    words: Vec<u32>,
    /// Which words the host has written since firmware last ran.
    fresh: Vec<bool>,
}

impl Contents {
    pub(super) fn new(bytes: usize, noise: &mut fastrand::Rng) -> Self {
        let words = std::iter::repeat_with(|| noise.u32(..)).take(bytes / 4).collect();
        Self { words, fresh: vec![false; bytes / 4] }
    }

    fn wrap(&self, address: u32) -> usize {
        address as usize / 4 % self.words.len()
    }

    pub(super) fn load(&self, address: u32) -> u32 {
        self.words[self.wrap(address)]
    }

    pub(super) fn store(&mut self, address: u32, value: u32) {
        let at = self.wrap(address);
        (self.words[at], self.fresh[at]) = (value, true);
    }

    /// The first address of the firmware's area that the host has not written.
    pub(super) fn first_stale(&self) -> Option<u32> {
        FIRMWARE_AREA.step_by(4).find(|&address| !self.fresh[self.wrap(address)])
    }

    /// Firmware changes its own data as it runs, so an image is good for one start.
    pub(super) fn wear(&mut self) {
        self.fresh.fill(false);
    }

    pub(super) fn address_at(&self, offset: usize) -> Address {
        address_from(self[offset], self[offset + 4])
    }

    pub(super) fn pointer_at(&self, offset: usize) -> u64 {
        super::info::pointer(&[self[offset], self[offset + 4]])
    }
}

pub(super) fn address_from(high: u32, low: u32) -> Address {
    let [.., a, b] = high.to_be_bytes();
    let [c, d, e, f] = low.to_be_bytes();
    [a, b, c, d, e, f]
}

impl Index<usize> for Contents {
    type Output = u32;

    fn index(&self, offset: usize) -> &u32 {
        &self.words[(offset - SHARED.start) / 4]
    }
}

impl IndexMut<usize> for Contents {
    fn index_mut(&mut self, offset: usize) -> &mut u32 {
        &mut self.words[(offset - SHARED.start) / 4]
    }
}
