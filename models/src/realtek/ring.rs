//! Descriptor rings, and the addresses that the chip can drive.

use super::map::{Register, cplus};
use super::revision::Era;
use super::{Assumptions, Realtek};
use crate::{Content, Context, Handover, Memory, Report, Rule, Width};

pub(super) const OWNED: u32 = 1 << 31;
pub(super) const END_OF_RING: u32 = 1 << 30;
pub(super) const FIRST: u32 = 1 << 29;
pub(super) const LAST: u32 = 1 << 28;

const DESCRIPTOR_BYTES: usize = 16;
const RING_ALIGNMENT: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queue {
    Priority,
    Normal,
    Receive,
}

impl Queue {
    fn address_registers(self) -> [Register; 2] {
        match self {
            Self::Priority => [Register::PriorityLow, Register::PriorityHigh],
            Self::Normal => [Register::NormalLow, Register::NormalHigh],
            Self::Receive => [Register::ReceiveLow, Register::ReceiveHigh],
        }
    }

    /// The ring whose address `register` holds, and which half of it.
    pub(super) fn addressed_by(register: Register) -> Option<(Self, usize)> {
        [Self::Priority, Self::Normal, Self::Receive].into_iter().find_map(|queue| {
            Some((queue, queue.address_registers().iter().position(|&half| half == register)?))
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Ring {
    position: usize,
    pub(super) halves_written: [bool; 2],
}

impl Ring {
    pub(super) fn rewind(&mut self) {
        self.position = 0;
    }

    pub(super) fn step_past(&mut self, descriptor: &Descriptor) {
        self.position = if descriptor.flags & END_OF_RING != 0 { 0 } else { self.position + 1 };
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Descriptor {
    /// Where it lies.
    pub(super) at: u64,
    pub(super) flags: u32,
    pub(super) options: u32,
    pub(super) buffer: u64,
}

impl Descriptor {
    pub(super) fn read(cx: &mut Context<'_>, at: u64) -> Option<Self> {
        let mut bytes = [0; DESCRIPTOR_BYTES];
        cx.dma_read(at, &mut bytes, Content::Control)?;
        let [flags, options, low, high] =
            [0, 4, 8, 12].map(|offset| Width::Dword.load(&bytes, offset));
        Some(Self { at, flags, options, buffer: u64::from(high) << 32 | u64::from(low) })
    }

    pub(super) fn is_owned(&self) -> bool {
        self.flags & OWNED != 0
    }

    pub(super) fn write_options(&self, cx: &mut Context<'_>, options: u32) -> Option<()> {
        cx.report(self.at + 4, &options.to_le_bytes(), Report::Receiving)
    }

    /// Gives it back to the driver, with `status` in the rest of word 0.
    pub(super) fn release(&self, cx: &mut Context<'_>, status: u32, about: Report) -> Option<()> {
        let word = status & !(OWNED | END_OF_RING) | self.flags & END_OF_RING;
        cx.report(self.at, &word.to_le_bytes(), about)
    }
}

impl Realtek {
    pub(super) fn ring_limit(&self) -> usize {
        if self.traits.era <= Era::CPlus { 64 } else { 1024 }
    }

    fn ring_base(&self, queue: Queue) -> Option<u64> {
        let [low, high] = queue.address_registers();
        let base = self.registers.pair(low, high);
        (self.rings[queue as usize].halves_written == [true; 2] && base != 0).then_some(base)
    }

    pub(super) fn check_ring(&self, cx: &mut Context<'_>, queue: Queue) -> Option<u64> {
        let Some(base) = self.ring_base(queue) else {
            cx.violate(
                Rule::NoRing,
                format_args!(
                    "the {queue:?} ring was used before both halves of its address were set"
                ),
            );
            return None;
        };
        if !base.is_multiple_of(RING_ALIGNMENT) {
            cx.violate(
                Rule::Misaligned,
                format_args!(
                    "the {queue:?} ring at {base:#x} is not on a {RING_ALIGNMENT}-byte boundary"
                ),
            );
            return None;
        }
        self.check_reach(cx, base, DESCRIPTOR_BYTES).map(|()| base)
    }

    /// Reads the descriptor at the chip's position. `None` follows a violation.
    pub(super) fn fetch(&self, cx: &mut Context<'_>, queue: Queue) -> Option<Descriptor> {
        let base = self.check_ring(cx, queue)?;
        let (position, limit) = (self.rings[queue as usize].position, self.ring_limit());
        if position >= limit {
            cx.violate(
                Rule::RingTooLong,
                format_args!("no EOR in the first {limit} descriptors of the {queue:?} ring"),
            );
            return None;
        }
        Descriptor::read(cx, base.wrapping_add((position * DESCRIPTOR_BYTES) as u64))
    }

    pub(super) fn check_reach(
        &self,
        cx: &mut Context<'_>,
        address: u64,
        length: usize,
    ) -> Option<()> {
        let wide = match self.traits.era {
            Era::CPlus | Era::Pci => {
                self.registers.any(Register::CPlusCommand, cplus::DUAL_ADDRESS)
            }
            Era::B => self.assumes(Assumptions::EARLY_EXPRESS_HAS_64_BITS),
            _ => true,
        };
        if !wide && address.saturating_add(length as u64) > 1 << 32 {
            cx.violate(
                Rule::AddressTooHigh,
                format_args!("{length} bytes at {address:#x}, with 32 address bits"),
            );
            return None;
        }
        Some(())
    }

    pub(super) fn first_unowned(&self, queue: Queue, memory: &mut dyn Memory) -> Option<Handover> {
        let base = self.ring_base(queue)?;
        let mut position = self.rings[queue as usize].position;
        for _ in 0..self.ring_limit() {
            let at = base.checked_add((position * DESCRIPTOR_BYTES) as u64)?;
            let mut word = [0; 4];
            memory.read(at, &mut word, Content::Control).ok()?;
            let flags = u32::from_le_bytes(word);
            if flags & OWNED == 0 {
                return Some(Handover { flag: at, fields: at + 4..at + DESCRIPTOR_BYTES as u64 });
            }
            position = if flags & END_OF_RING != 0 { 0 } else { position + 1 };
        }
        None
    }
}
