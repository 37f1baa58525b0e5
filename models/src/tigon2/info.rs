//! What firmware reads once, at its start: the mode and the general information block.

use bitflags::bitflags;

use super::Tigon2;
use super::posted::Ring;
use super::sram::{self, SEND_RING_AREA};
use crate::{Content, Context, Rule};

/// The block's first kibibyte is for the statistics.
const CONTROL_BLOCKS_AT: u64 = 0x400;
const CONTROL_BYTES: usize = 0x90;
/// The SRAM that holds no frames.
const FIRMWARE_BYTES: usize = 204 << 10;
const LEAST_SEND_BYTES: usize = 64 << 10;
const LEAST_RECEIVE_BYTES: usize = 128 << 10;
const NARROW_DMA: u32 = 0x08;

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Mode: u32 {
        const BIG_ENDIAN = 0x02;
        const DATA_IN_ORDER = 0x10;
        const ONE_DMA = 0x40;
        const NO_SPILL = 0x200;
        const KEEP_FCS = 0x400;
        const KEEP_BAD = 0x800;
        const QUIET_EVENTS = 0x1000;
        const QUIET_SENDS = 0x2000;
        const QUIET_RECEIVES = 0x4000;
        /// Warnings, fatal errors and a word swap, none of which firmware looks at.
        const IGNORED = 0x4000_000c;
    }

    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct RingFlags: u32 {
        const TRANSPORT_SUM = 0x001;
        const IP_SUM = 0x002;
        const NO_PSEUDO_HEADER = 0x008;
        const VLAN = 0x010;
        const TIMER_INTERRUPTS = 0x020;
        const IN_HOST = 0x040;
        const SNAP = 0x080;
        const EXTENDED = 0x100;
        const DISABLED = 0x200;

        const SUMS = 0x003;
        /// What all receive rings must agree on.
        const SHARED = 0x09b;
    }

    /// The low half of a buffer descriptor's flags word.
    #[derive(Clone, Copy, Default)]
    pub(super) struct BufferFlags: u32 {
        const TRANSPORT_SUM = 0x0001;
        const IP_SUM = 0x0002;
        const END = 0x0004;
        const UNICAST = 0x0020;
        const MULTICAST = 0x0040;
        const FRAGMENT = 0x0080;
        const LAST_FRAGMENT = 0x0100;
        const VLAN = 0x0200;
        const ERROR = 0x0400;
        const REPORT_NOW = 0x0800;
    }
}

impl Mode {
    pub(super) fn encode(self, words: &[u32]) -> Vec<u8> {
        let big = self.contains(Self::BIG_ENDIAN);
        words
            .iter()
            .flat_map(|word| if big { word.to_be_bytes() } else { word.to_le_bytes() })
            .collect()
    }

    pub(super) fn decode(self, bytes: &[u8]) -> Vec<u32> {
        let word =
            if self.contains(Self::BIG_ENDIAN) { u32::from_be_bytes } else { u32::from_le_bytes };
        bytes.as_chunks().0.iter().copied().map(word).collect()
    }
}

/// The address in the first two words: high, then low.
pub(super) fn pointer(words: &[u32]) -> u64 {
    u64::from(words[0]) << 32 | u64::from(words[1])
}

#[derive(Clone, Copy, Default)]
pub(super) struct ControlBlock {
    pub(super) address: u64,
    pub(super) max_len: u32,
    pub(super) flags: RingFlags,
}

impl ControlBlock {
    pub(super) fn entry(&self, index: u32, bytes: usize) -> u64 {
        self.address.wrapping_add(u64::from(index) * bytes as u64)
    }
}

#[derive(Default)]
pub(super) struct Info {
    /// Frames move only under a configuration that firmware accepts.
    pub(super) valid: bool,
    pub(super) mode: Mode,
    pub(super) events: ControlBlock,
    pub(super) send: ControlBlock,
    pub(super) receive: [ControlBlock; 3],
    pub(super) returns: ControlBlock,
    pub(super) event_producer: u64,
    pub(super) return_producer: u64,
    pub(super) send_consumer: u64,
    pub(super) saved_statistics: u64,
    pub(super) send_bytes: usize,
    pub(super) receive_bytes: usize,
    pub(super) narrow_reads: bool,
    pub(super) narrow_writes: bool,
}

impl Info {
    pub(super) fn receive_flags(&self) -> RingFlags {
        self.receive[Ring::Standard as usize].flags
    }

    pub(super) fn is_enabled(&self, ring: Ring) -> bool {
        ring == Ring::Standard || !self.receive[ring as usize].flags.contains(RingFlags::DISABLED)
    }
}

impl Tigon2 {
    pub(super) fn read_info(&mut self, cx: &mut Context<'_>) -> Option<Info> {
        let word = self.sram[sram::MODE];
        let Some(mode) = Mode::from_bits(word).filter(|mode| mode.contains(Mode::DATA_IN_ORDER))
        else {
            cx.violate(Rule::BadStart, format_args!("the mode word is {word:#010x}"));
            return None;
        };
        let mut bytes = [0; CONTROL_BYTES];
        let address = self.sram.pointer_at(sram::INFO_ADDRESS).wrapping_add(CONTROL_BLOCKS_AT);
        cx.dma_read(address, &mut bytes, Content::Control)?;
        let words = mode.decode(&bytes);
        let at = |offset: usize| pointer(&words[offset / 4..]);
        let block = |offset: usize| ControlBlock {
            address: at(offset),
            max_len: words[offset / 4 + 2] >> 16,
            flags: RingFlags::from_bits_truncate(words[offset / 4 + 2]),
        };
        let mut returns = block(0x60);
        if returns.max_len == 0 {
            returns.max_len = 2048;
        }
        let buffers = self.board.sram as usize - FIRMWARE_BYTES;
        let share = (buffers * (self.sram[sram::SEND_SHARE] as usize % 64) / 64) & !0xfff;
        let send_bytes = share.clamp(LEAST_SEND_BYTES, buffers - LEAST_RECEIVE_BYTES);
        Some(Info {
            valid: false,
            mode,
            events: block(0x00),
            send: block(0x20),
            receive: [0x30, 0x40, 0x50].map(block),
            returns,
            event_producer: at(0x70),
            return_producer: at(0x78),
            send_consumer: at(0x80),
            saved_statistics: at(0x88),
            send_bytes,
            receive_bytes: buffers - send_bytes,
            narrow_reads: self.sram[sram::READ_DMA_CONFIG] & NARROW_DMA != 0,
            narrow_writes: self.sram[sram::WRITE_DMA_CONFIG] & NARROW_DMA != 0,
        })
    }

    pub(super) fn configuration_fault(&self) -> Option<&'static str> {
        let info = &self.firmware.info;
        let (receive, send) = (info.receive_flags(), info.send);
        let differs = |ring: Ring| {
            info.is_enabled(ring)
                && (info.receive[ring as usize].flags ^ receive).intersects(RingFlags::SHARED)
        };
        let returns_fit = info.returns.max_len == 2048
            || info.returns.max_len == 1024 && !info.is_enabled(Ring::Mini);
        let send_ring_fits = send.flags.contains(RingFlags::IN_HOST)
            || send.address >= SEND_RING_AREA.start.into()
                && send.address <= u64::from(SEND_RING_AREA.end.saturating_sub(16 * send.max_len));
        let faults = [
            (differs(Ring::Jumbo) || differs(Ring::Mini), "the receive rings' flags differ"),
            (!returns_fit, "the return ring's size"),
            (![128, 256, 512].contains(&send.max_len), "the send ring's size"),
            (!send_ring_fits, "the send ring's place in SRAM"),
            (
                (receive | send.flags).intersects(RingFlags::SUMS)
                    && info.mode.contains(Mode::ONE_DMA),
                "checksums with one DMA at a time",
            ),
            (
                receive.intersects(RingFlags::SUMS) && self.registers.writes_aligned(),
                "receive checksums with PCI state bit 23",
            ),
        ];
        faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
    }
}
