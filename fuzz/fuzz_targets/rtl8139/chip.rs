//! An 8139 with a ring of bytes and four transmit slots.

use std::collections::VecDeque;

use barewire_fuzz::realtek::{BOUND, CR, CR_RESET, RegisterFile};
use barewire_fuzz::{Area, Bound, Chip, Input, Memory};

const TSD: usize = 0x10;
const TSAD: usize = 0x20;
const RBSTART: usize = 0x30;
const CAPR: usize = 0x38;
const CBR: usize = 0x3a;
const RCR: usize = 0x44;
const RCR_ACCEPT: u32 = 0x3f;
const RCR_SPILL: u32 = 1 << 7;
const MEDIA_STATUS: usize = 0x58;
const TX_SUMMARY: usize = 0x60;
/// Slot 0's four bits of the summary, and those of a frame that has left.
const SLOT_BITS: u32 = 0x1111;
const SENT: u32 = 0x1001;

pub struct Older {
    registers: RegisterFile,
    /// The slots with a frame to send.
    waiting: VecDeque<usize>,
}

impl Older {
    pub fn new(xid: u16, input: &mut Input) -> Self {
        Self { registers: RegisterFile::new(xid, input), waiting: VecDeque::new() }
    }

    /// The ring's address and size, and whether frames run on past its end.
    fn ring(&self) -> (u64, usize, bool) {
        let rcr = self.registers.get(RCR, 4);
        (self.registers.get(RBSTART, 4).into(), 8192 << (rcr >> 11 & 3), rcr & RCR_SPILL != 0)
    }

    fn summarise(&mut self, slot: usize, bits: u32) {
        let others = self.registers.get(TX_SUMMARY, 2) & !(SLOT_BITS << slot);
        self.registers.set(TX_SUMMARY, 2, others | bits << slot);
    }

    fn is_open(&self) -> bool {
        self.registers.is_receiving() && self.registers.get(RCR, 4) & RCR_ACCEPT != 0
    }
}

impl Chip for Older {
    const BOUND: Bound = BOUND;
    const RECEIVES_INTO: Area = Area::Descriptors;

    fn window(&self) -> usize {
        256
    }

    fn choose_register(&self, input: &mut Input) -> usize {
        input.pick(&[
            CBR,
            CBR,
            CBR,
            TX_SUMMARY,
            TX_SUMMARY,
            TSD,
            TSD + 4,
            0x00,
            0x08,
            CR,
            0x3c,
            0x3e,
            0x40,
            0x4c,
            0x50,
            MEDIA_STATUS,
            0x62,
            0x66,
            0x68,
        ])
    }

    fn pci_id(&self) -> Option<u32> {
        Some(0x8139_10ec)
    }

    fn read(&mut self, offset: usize, bytes: usize) -> u32 {
        self.registers.get(offset, bytes)
    }

    fn write(&mut self, memory: &mut Memory, offset: usize, bytes: usize, value: u32) {
        self.registers.write(offset, bytes, value);
        match offset {
            CR if value & CR_RESET != 0 => {
                self.waiting.clear();
                self.registers.set(CBR, 2, 0);
            }
            TSD..TSAD => {
                let (slot, len) = ((offset - TSD) / 4, value as usize & 0x1fff);
                memory.check(Area::Buffers, self.registers.get(TSAD + 4 * slot, 4).into(), len);
                self.summarise(slot, 0);
                self.waiting.push_back(slot);
            }
            RCR if self.is_open() => {
                let (start, size, spills) = self.ring();
                memory.check(Area::Descriptors, start, 16 + if spills { 2 * size } else { size });
            }
            _ => {}
        }
    }

    fn receive(&mut self, memory: &mut Memory, frame: &[u8], input: &mut Input) {
        let (start, size, spills) = self.ring();
        let len = input.maybe(|input| input.pick(&[0xfff0, 0, 7, 8, 17, 4097]));
        let header = (len.unwrap_or(frame.len() as u32 + 4) << 16 | 1) ^ input.bits();
        let bytes = [&header.to_le_bytes(), frame, &[0; 4]].concat();
        let [read, written] = [CAPR, CBR].map(|register| self.registers.get(register, 2) as usize);
        if !self.is_open() || bytes.len() + 4 > read.wrapping_sub(written) % size {
            return self.registers.raise(1 << 4);
        }
        let at = written % size;
        let (here, at_front) =
            bytes.split_at(bytes.len().min(if spills { size } else { size - at }));
        memory.write(start + at as u64, here);
        memory.write(start, at_front);
        self.registers.set(CBR, 2, (written + bytes.len().next_multiple_of(4)) as u32);
        self.registers.raise(1);
    }

    fn send(&mut self, _: &mut Memory, input: &mut Input) -> bool {
        let Some(slot) = self.waiting.pop_front() else { return false };
        self.summarise(slot, input.pick(&[SENT, SENT, SENT, 0x0011, 0x0101, 0x1101, 0x0001]));
        self.registers.set(TSD + 4 * slot, 4, input.bits());
        self.registers.raise(1 << 2);
        true
    }

    fn report(&mut self, _: &mut Memory, input: &mut Input) {
        self.registers.report(MEDIA_STATUS, input);
    }
}
