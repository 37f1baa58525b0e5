//! Memory as the chip reaches it: slots, 64 KiB pages and the end of its address lines.
//!
//! A transfer that fails is a violation, and locks the chip up until a reset.

use super::map::{DCR, dcr, join};
use super::{ByteOrder, Junk, Sonic};
use crate::{Content, Context, Model, Report, Rule};

const PAGE: usize = 1 << 16;

/// Where a descriptor's field is: an upper address, and an offset that must stay in that page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    upper: u16,
    offset: usize,
    slot: usize,
}

impl Place {
    /// So many fields further on.
    pub(super) fn field(self, number: usize) -> Self {
        Self { offset: self.offset + number * self.slot, ..self }
    }

    /// Where a link field in the same page leads.
    pub(super) fn follow(self, link: u16) -> Self {
        Self { offset: usize::from(link & !1), ..self }
    }

    pub(super) fn pointer(self) -> u16 {
        self.offset as u16
    }

    pub(super) fn address(self) -> u32 {
        join(self.pointer(), self.upper)
    }
}

impl Sonic {
    /// The bytes of a bus word.
    pub(super) fn slot(&self) -> usize {
        if self.registers.any(DCR, dcr::DW) && !self.wiring.narrow { 4 } else { 2 }
    }

    /// Where a pair of registers points.
    pub(super) fn place(&self, upper: usize, pointer: usize) -> Place {
        Place { upper: self.registers[upper], offset: 0, slot: self.slot() }
            .follow(self.registers[pointer])
    }

    pub(super) fn junk_beside(&mut self, value: u16) -> u16 {
        match self.junk {
            Junk::Noise => self.noise.u16(..),
            Junk::Zeros => 0,
            Junk::Ones => 0xffff,
            Junk::Copy => value,
        }
    }

    pub(super) fn encode(&mut self, fields: &[u16]) -> Vec<u8> {
        let slot = self.slot();
        let mut bytes = Vec::with_capacity(fields.len() * slot);
        for &field in fields {
            let word = join(field, self.junk_beside(field));
            match self.wiring.order {
                ByteOrder::Little => bytes.extend(&word.to_le_bytes()[..slot]),
                ByteOrder::Big => bytes.extend(&word.to_be_bytes()[4 - slot..]),
            }
        }
        bytes
    }

    pub(super) fn decode(&self, slot: &[u8]) -> u16 {
        match self.wiring.order {
            ByteOrder::Little => u16::from_le_bytes([slot[0], slot[1]]),
            ByteOrder::Big => u16::from_be_bytes([slot[slot.len() - 2], slot[slot.len() - 1]]),
        }
    }

    pub(super) fn lock_up<T>(
        &mut self,
        cx: &mut Context<'_>,
        rule: Rule,
        detail: std::fmt::Arguments<'_>,
    ) -> Option<T> {
        cx.violate(rule, detail);
        self.locked_up = true;
        None
    }

    fn check_reach(&mut self, cx: &mut Context<'_>, address: u32, length: usize) -> Option<()> {
        let bits = self.address_bits();
        if u64::from(address) + length as u64 <= 1 << bits {
            return Some(());
        }
        let detail = format_args!("{length} bytes at {address:#x} need more than {bits} bits");
        self.lock_up(cx, Rule::AddressTooHigh, detail)
    }

    pub(super) fn read_bytes(
        &mut self,
        cx: &mut Context<'_>,
        address: u32,
        into: &mut [u8],
        content: Content,
    ) -> Option<()> {
        self.check_reach(cx, address, into.len())?;
        match self.firmware.as_mut().and_then(|memory| memory.at(address, into.len())) {
            Some(bytes) => into.copy_from_slice(bytes),
            None => self.locked_up |= cx.dma_read(address.into(), into, content).is_none(),
        }
        (!self.locked_up).then_some(())
    }

    /// Writes a report, or else a frame.
    pub(super) fn write_bytes(
        &mut self,
        cx: &mut Context<'_>,
        address: u32,
        from: &[u8],
        report: Option<Report>,
    ) -> Option<()> {
        self.check_reach(cx, address, from.len())?;
        match self.firmware.as_mut().and_then(|memory| memory.at(address, from.len())) {
            Some(bytes) => bytes.copy_from_slice(from),
            None => {
                let written = match report {
                    Some(about) => cx.report(address.into(), from, about),
                    None => cx.dma_write(address.into(), from, Content::Frame),
                };
                self.locked_up |= written.is_none();
            }
        }
        (!self.locked_up).then_some(())
    }

    fn check_place(&mut self, cx: &mut Context<'_>, place: Place, fields: usize) -> Option<()> {
        let address = place.address();
        if !place.offset.is_multiple_of(place.slot) {
            let detail = format_args!("a 32-bit descriptor field at {address:#x}");
            return self.lock_up(cx, Rule::Misaligned, detail);
        }
        if place.field(fields).offset > PAGE {
            let detail = format_args!("a descriptor runs off the end of page {:#x}", place.upper);
            return self.lock_up(cx, Rule::PageCrossed, detail);
        }
        Some(())
    }

    pub(super) fn read_fields<const N: usize>(
        &mut self,
        cx: &mut Context<'_>,
        place: Place,
    ) -> Option<[u16; N]> {
        self.check_place(cx, place, N)?;
        let mut words = [[0; 4]; N];
        let bytes = &mut words.as_flattened_mut()[..N * place.slot];
        self.read_bytes(cx, place.address(), bytes, Content::Control)?;
        Some(std::array::from_fn(|n| self.decode(&bytes[n * place.slot..][..place.slot])))
    }

    pub(super) fn write_fields(
        &mut self,
        cx: &mut Context<'_>,
        place: Place,
        fields: &[u16],
        about: Report,
    ) -> Option<()> {
        self.check_place(cx, place, fields.len())?;
        let bytes = self.encode(fields);
        self.write_bytes(cx, place.address(), &bytes, Some(about))
    }
}
