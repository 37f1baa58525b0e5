//! The statistics block, and the MAC's live counters.

use std::ops::Range;
use std::time::Duration;

use super::dma::After;
use super::events::Event;
use super::filter::Cast;
use super::{Tigon2, sram};
use crate::ethernet::{FCS, MIN_FRAME};
use crate::{Report, Speed, Time};

/// Places in the block.
pub(super) mod word {
    pub(crate) const FCS_ERRORS: usize = 1;
    pub(crate) const CARRIER_ERRORS: usize = 9;
    pub(crate) const TOO_LONG: usize = 10;
    pub(crate) const IN_DISCARDS: usize = 19;
    pub(crate) const IN_ERRORS: usize = 20;
    pub(crate) const IN_OCTETS: usize = 36;
    pub(crate) const OUT_OCTETS: usize = 44;
    pub(crate) const UNKNOWN_COMMANDS: usize = 72;
    pub(crate) const SEND_PRODUCER_WRITES: usize = 79;
    /// All writes of the index, and those that a full batch caused.
    pub(crate) const SEND_INDEX: [usize; 2] = [80, 85];
    pub(crate) const RETURN_INDEX: [usize; 2] = [81, 86];
    pub(crate) const INTERRUPTS: usize = 82;
    pub(crate) const AVOIDED_INTERRUPTS: usize = 83;
    /// With checksums on, these two count a full write queue and a full read queue.
    pub(crate) const WRITE_OVERRUN: usize = 89;
    pub(crate) const WRITE_UNDERRUN: usize = 90;
    pub(crate) const WRITE_ABORTS: usize = 91;
    pub(crate) const READ_ABORTS: usize = 92;
    pub(crate) const WRITE_RING_FULL: usize = 93;
    pub(crate) const READ_RING_FULL: usize = 94;
    pub(crate) const EVENT_RING_FULL: usize = 95;
    pub(crate) const MAC_RING_FULL: usize = 97;
    pub(crate) const NO_SEND_MEMORY: usize = 98;
    pub(crate) const FRAME_LEFT_WAITING: usize = 99;
    pub(crate) const NO_BUFFERS: usize = 100;
    pub(crate) const JUMBO_SPILLS: usize = 108;
    pub(crate) const EVENT_DELAYED: usize = 110;
    pub(crate) const TRUNCATED: usize = 115;
    pub(crate) const DROPPED_UNICAST: usize = 116;
    pub(crate) const DROPPED_MULTICAST: usize = 117;
    pub(crate) const PAUSE_FRAMES: usize = 118;
    pub(crate) const DROPPED_FOR_SPACE: usize = 119;

    pub(crate) fn of_command(kind: u32) -> Option<usize> {
        Some(match kind {
            0x01 => 56,
            0x03 => 58,
            0x04 => 59,
            0x05 => 60,
            0x08 | 0x12 => 61,
            0x09 | 0x13 => 62,
            0x0a => 63,
            0x0b => 64,
            0x0c => 65,
            0x0e => 67,
            0x0f => 68,
            0x10 => 69,
            0x11 => 71,
            _ => return None,
        })
    }
}

/// Places among the live counters.
pub(super) mod mac {
    pub(crate) const FCS_ERRORS: usize = 18;
    pub(crate) const CARRIER_ERRORS: usize = 20;
    pub(crate) const DROPPED_UNICAST: usize = 24;
    pub(crate) const DROPPED_MULTICAST: usize = 25;
    pub(crate) const PAUSE_FRAMES: usize = 26;
    pub(crate) const DROPPED_FOR_SPACE: usize = 27;
    /// Multicast and broadcast come before it.
    pub(crate) const KEPT_UNICAST: usize = 31;
}

const DESCRIPTION: &[u8] = b"Tigon 2 model";
const DESCRIPTION_AT: usize = 27;
const DESCRIPTORS_HELD: Range<usize> = 102..107;

/// The statistics block, as the host gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Statistics([u32; Self::WORDS]);

impl Default for Statistics {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Statistics {
    pub(super) const WORDS: usize = 256;

    /// All of it. The words that count descriptors now held are as of the last write to the host.
    pub fn words(&self) -> &[u32] {
        &self.0
    }

    /// `nicDmaWriteRingFull`: how often the write queue was found full, with checksums off.
    pub fn dma_write_ring_full(&self) -> u32 {
        self.0[word::WRITE_RING_FULL]
    }

    /// `nicDmaWrOverrun`: the same with checksums on.
    pub fn dma_write_overrun(&self) -> u32 {
        self.0[word::WRITE_OVERRUN]
    }

    /// `nicNoMoreWrDMADescriptors`: how often a frame was left waiting, for either reason.
    pub fn no_more_write_descriptors(&self) -> u32 {
        self.0[word::FRAME_LEFT_WAITING]
    }

    /// The frames that were lost because the card's memory was full.
    pub fn lost_for_space(&self) -> u32 {
        self.0[word::TRUNCATED].wrapping_add(self.0[word::DROPPED_FOR_SPACE])
    }

    pub(super) fn reload(&mut self, words: &[u32]) {
        self.0.copy_from_slice(words);
    }

    pub(super) fn clear(&mut self) {
        for (at, word) in self.0.iter_mut().enumerate() {
            if ![16, 17, 68].contains(&at) && !DESCRIPTORS_HELD.contains(&at) {
                *word = 0;
            }
        }
    }

    pub(super) fn set_host_state(&mut self, up: bool) {
        self.0[16..18].fill(truth(up));
    }

    pub(super) fn set_speed(&mut self, speed: Speed) {
        let rate = speed.bits_per_second() as u32;
        (self.0[15], self.0[53]) = (rate, rate / 1_000_000);
    }

    /// The high word comes first.
    fn add_wide(&mut self, at: usize, amount: u64) {
        let total = super::info::pointer(&self.0[at..]).wrapping_add(amount);
        (self.0[at], self.0[at + 1]) = ((total >> 32) as u32, total as u32);
    }

    fn count_frame(&mut self, octets: usize, cast: Option<Cast>, length: usize) {
        self.add_wide(octets, (length + FCS) as u64);
        if let Some(cast) = cast {
            self.add_wide(octets + 2 + 2 * cast as usize, 1);
        }
    }

    pub(super) fn count_sent(&mut self, cast: Option<Cast>, length: usize) {
        self.count_frame(word::OUT_OCTETS, cast, length.max(MIN_FRAME));
    }
}

/// As SNMP has it.
fn truth(holds: bool) -> u32 {
    if holds { 1 } else { 2 }
}

impl Tigon2 {
    /// Counts frames as dropped for space, so that a test need not send enough of them to wrap
    /// the counter.
    #[doc(hidden)]
    pub fn count_missed(&mut self, frames: u32) {
        let counter = &mut self.firmware.statistics.0[word::DROPPED_FOR_SPACE];
        *counter = counter.wrapping_add(frames);
    }

    pub(super) fn count(&mut self, at: usize) {
        let counter = &mut self.firmware.statistics.0[at];
        *counter = counter.wrapping_add(1);
    }

    fn count_live(&mut self, at: usize) {
        let counter = &mut self.sram[sram::MAC_COUNTERS + 4 * at];
        *counter = counter.wrapping_add(1);
    }

    pub(super) fn count_in_mac(&mut self, in_block: usize, live: usize) {
        self.count(in_block);
        self.count_live(live);
    }

    pub(super) fn count_received(&mut self, cast: Cast, length: usize) {
        self.firmware.statistics.count_frame(word::IN_OCTETS, Some(cast), length);
        self.count_live(mac::KEPT_UNICAST - cast as usize);
    }

    pub(super) fn start_statistics(&mut self) {
        (0..=mac::KEPT_UNICAST).for_each(|at| self.sram[sram::MAC_COUNTERS + 4 * at] = 0);
        self.firmware.statistics.set_host_state(false);
        self.describe_interface();
    }

    pub(super) fn describe_interface(&mut self) {
        let statistics = &mut self.firmware.statistics;
        statistics.set_speed(self.firmware.link.up.map_or(Speed::Mbps1000, |link| link.speed));
        let words = &mut statistics.0;
        (words[12], words[13]) = (self.sram[sram::INTERFACE_INDEX], 6);
        words[14] = self.sram[sram::LARGEST_FRAME];
        (words[25], words[26]) = (self.sram[sram::STATION], self.sram[sram::STATION + 4]);
        for (at, &letter) in DESCRIPTION.iter().enumerate() {
            words[DESCRIPTION_AT + at / 4] |= u32::from(letter) << (24 - at % 4 * 8);
        }
        (words[52], words[55]) = (truth(false), truth(true));
        words[54] = truth(self.firmware.filter.promiscuous);
    }

    pub(super) fn run_statistics_timer(&mut self, now: Time) {
        if self.firmware.statistics_due.is_some_and(|due| due > now) {
            return;
        }
        // A write that finds the queue full is made up for when room comes.
        self.firmware.statistics_owed |= self.firmware.statistics_due.is_some();
        let period = Duration::from_millis(self.sram[sram::STATISTICS_TICKS].div_ceil(1000).into());
        self.firmware.statistics_due = self.next_tick(now, period);
    }

    pub(super) fn write_statistics(&mut self, now: Time) {
        let firmware = &mut self.firmware;
        if !firmware.dma.can_write(1) || !std::mem::take(&mut firmware.statistics_owed) {
            return;
        }
        let [standard, jumbo, mini] = firmware.rings.each_ref().map(|ring| ring.held.len() as u32);
        let sends = firmware.transmitter.descriptors_held();
        let held = [sends, standard, jumbo, mini, standard + jumbo + mini];
        firmware.statistics.0[DESCRIPTORS_HELD].copy_from_slice(&held);
        let words = firmware.statistics.0;
        self.queue_words(
            now,
            self.sram.pointer_at(sram::INFO_ADDRESS),
            &words,
            Report::Counts,
            After::Nothing,
        );
        self.raise_event(Event::Statistics);
    }
}
