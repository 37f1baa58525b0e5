//! The 8139C+ and the gigabit chips.

use super::{BOUND, CR, CR_RESET, RegisterFile};
use crate::{Area, Bound, Chip, Input, Memory};

const OWN: u32 = 1 << 31;
const END_OF_RING: u32 = 1 << 30;
const FIRST: u32 = 1 << 29;
const LAST: u32 = 1 << 28;

const TALLY: usize = 0x10;
const TALLY_DUMP: u32 = 1 << 3;
/// The registers with the addresses of the receive, the normal and the high-priority ring.
const RINGS: [usize; 3] = [0xe4, 0x20, 0x28];
const RX: usize = 0;
const URGENT: usize = 2;
/// The gigabit chips' windows onto other registers, whose top bit flips when a command is done.
const WINDOWS: [usize; 3] = [0x60, 0x74, 0xb8];
const PHY_STATUS: usize = 0x6c;
const MEDIA_STATUS: usize = 0x58;
const MCU: usize = 0xd3;
const MCU_READY: u32 = 0x32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    CPlus,
    Gigabit,
}

pub struct Descriptors {
    registers: RegisterFile,
    family: Family,
    pci_id: u32,
    /// The offset of each ring's next descriptor.
    next: [u64; 3],
    tally: [u8; 64],
}

/// A descriptor that the chip owns.
pub struct Piece {
    at: u64,
    pub status: u32,
    pub options: u32,
    pub buffer: u64,
}

impl Piece {
    fn new(at: u64, bytes: [u8; 16]) -> Option<Self> {
        let all = u128::from_le_bytes(bytes);
        let (status, options, buffer) = (all as u32, (all >> 32) as u32, (all >> 64) as u64);
        (status & OWN != 0).then_some(Self { at, status, options, buffer })
    }

    pub fn size(&self) -> usize {
        (self.status & 0xffff) as usize
    }

    pub fn ends_frame(&self) -> bool {
        self.status & LAST != 0
    }

    fn give_back(&self, memory: &mut Memory, status: u32, options: u32) {
        memory.write(self.at, [status, options].map(u32::to_le_bytes).as_flattened());
    }
}

impl Descriptors {
    pub fn new(family: Family, xid: u16, device: u16, input: &mut Input) -> Self {
        let mut registers = RegisterFile::new(xid, input);
        // A gigabit link.
        registers.set(PHY_STATUS, 1, 0x13);
        let pci_id = u32::from(device) << 16 | 0x10ec;
        Self { registers, family, pci_id, next: [0; 3], tally: [0; _] }
    }

    fn address(&self, register: usize) -> u64 {
        u64::from(self.registers.get(register + 4, 4)) << 32
            | u64::from(self.registers.get(register, 4))
    }

    fn take(&mut self, memory: &Memory, ring: usize) -> Option<Piece> {
        let start = Some(self.address(RINGS[ring])).filter(|&start| start != 0)?;
        let at = start.wrapping_add(self.next[ring]);
        let piece = Piece::new(at, memory.read(at))?;
        self.next[ring] = if piece.status & END_OF_RING != 0 { 0 } else { self.next[ring] + 16 };
        Some(piece)
    }

    /// Finishes the next piece to send, with the bits of `errors` flipped in its status.
    pub fn take_sent(&mut self, memory: &mut Memory, errors: u32) -> Option<Piece> {
        let piece = self.take(memory, URGENT).or_else(|| self.take(memory, 1))?;
        piece.give_back(memory, piece.status & 0x7000_ffff ^ errors, piece.options);
        self.registers.raise(1 << 2);
        Some(piece)
    }

    /// Stores a frame, with the bits of `flipped` wrong in its last status.
    pub fn deliver(&mut self, memory: &mut Memory, frame: &[u8], flipped: u32, options: u32) {
        let with_fcs = [frame, &[0; 4]].concat();
        let (mut rest, mut first) = (&with_fcs[..], FIRST);
        while !rest.is_empty() && self.registers.is_receiving() {
            let Some(piece) = self.take(memory, RX) else { return self.registers.raise(1 << 4) };
            let part = rest.split_off(..piece.size().min(rest.len())).unwrap();
            let end = if rest.is_empty() { (LAST | with_fcs.len() as u32) ^ flipped } else { 0 };
            memory.write(piece.buffer, part);
            piece.give_back(memory, piece.status & END_OF_RING ^ first ^ end, options);
            self.registers.raise(1);
            first = 0;
        }
    }
}

impl Chip for Descriptors {
    const BOUND: Bound = BOUND;

    fn window(&self) -> usize {
        256
    }

    fn choose_register(&self, input: &mut Input) -> usize {
        let own: &[usize] = match self.family {
            Family::CPlus => &[0x4c, 0x50, MEDIA_STATUS, 0x62, 0x66, 0x68],
            Family::Gigabit => &[0x53, 0x60, PHY_STATUS, 0x70, 0x74, 0xb8, MCU, 0xe0],
        };
        input.pick(&[&[0x00, 0x08, TALLY, CR, 0x3c, 0x3e, 0x40], own].concat())
    }

    fn pci_id(&self) -> Option<u32> {
        Some(self.pci_id)
    }

    fn read(&mut self, offset: usize, bytes: usize) -> u32 {
        self.registers.get(offset, bytes) | if offset == MCU { MCU_READY } else { 0 }
    }

    fn write(&mut self, memory: &mut Memory, offset: usize, bytes: usize, value: u32) {
        self.registers.write(offset, bytes, value);
        if offset == CR && value & CR_RESET != 0 {
            self.next = [0; 3];
        } else if offset == TALLY && value & TALLY_DUMP != 0 {
            self.registers.set(TALLY, 4, value ^ TALLY_DUMP);
            memory.check(Area::Descriptors, self.address(TALLY), self.tally.len());
            memory.write(self.address(TALLY), &self.tally);
        } else if RINGS.contains(&offset) && (offset != RINGS[URGENT] || self.address(offset) != 0)
        {
            // A ring must end before its memory does.
            let mut at = self.address(offset);
            while u32::from_le_bytes(memory.told(at)) & END_OF_RING == 0 {
                at += 16;
            }
            memory.check(Area::Descriptors, at, 16);
        } else if self.family == Family::Gigabit && WINDOWS.contains(&offset) {
            // A read gives the bit that says that the PHY negotiates.
            self.registers.set(offset, 4, value ^ 1 << 31 | 1 << 12);
        }
    }

    fn stored(&mut self, memory: &Memory, address: u64) {
        if address.is_multiple_of(16)
            && let Some(piece) = Piece::new(address, memory.told(address))
        {
            memory.check(Area::Buffers, piece.buffer, piece.size());
        }
    }

    fn receive(&mut self, memory: &mut Memory, frame: &[u8], input: &mut Input) {
        let tag = input.maybe(|input| 1 << 16 | u32::from(input.pick(&[7u16, 0, 9]).swap_bytes()));
        self.deliver(memory, frame, input.bits(), tag.unwrap_or(0));
    }

    fn send(&mut self, memory: &mut Memory, input: &mut Input) -> bool {
        self.take_sent(memory, input.bits() ^ input.bits()).is_some()
    }

    fn report(&mut self, _: &mut Memory, input: &mut Input) {
        if input.rarely() {
            self.tally.as_chunks_mut().0[input.below(16)] = input.bits().to_le_bytes();
        } else {
            let link = if self.family == Family::Gigabit { PHY_STATUS } else { MEDIA_STATUS };
            self.registers.report(link, input);
        }
    }
}
