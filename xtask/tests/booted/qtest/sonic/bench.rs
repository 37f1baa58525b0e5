//! What scripts are written in: the chip's names, a layout of memory, and common steps.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};

use barewire_models::sonic::ByteOrder;

use super::chips::Chip;
use crate::frames::{Mac, plain};

macro_rules! constants {
    ($type:ty: $($name:ident $value:literal),*) => {$(pub(super) const $name: $type = $value;)*};
}

constants!(usize: CR 0x00, DCR 0x01, RCR 0x02, TCR 0x03, IMR 0x04, ISR 0x05, UTDA 0x06, CTDA 0x07);
constants!(usize: URDA 0x0d, CRDA 0x0e, EOBC 0x13, URRA 0x14, RSA 0x15, REA 0x16, RRP 0x17);
constants!(usize: RWP 0x18, CEP 0x21, CAP2 0x22, CAP1 0x23, CAP0 0x24, CE 0x25, CDP 0x26, CDC 0x27);
constants!(usize: SR 0x28, WT0 0x29, WT1 0x2a, RSC 0x2b, CRCT 0x2c, FAET 0x2d, MPT 0x2e, DCR2 0x3f);
// Commands.
constants!(u16: HTX 1, TXP 2, RXDIS 4, RXEN 8, STP 0x10, ST 0x20, RST 0x80, RRRA 0x100, LCAM 0x200);
// Bits of RCR.
constants!(u16: AMC 0x800, PRO 0x1000, BRD 0x2000, RNT 0x4000);
// Events.
constants!(u16: RBE 0x20, TC 0x80, PKTRX 0x400, EVERY_EVENT 0x7fff);
// Fields of a receive descriptor.
constants!(usize: STATUS 0, COUNT 1, SEQUENCE 4, LINK 5, IN_USE 6, RECEIVE_FIELDS 7);
// The descriptor areas, by their pointers into one page.
constants!(u16: PAGE 0x10, RESOURCES 0, CAM 0x1000, RECEIVE_LIST 0x2000, TRANSMIT_LIST 0x3000);
constants!(usize: BUFFERS 0x20_0000, BUFFER_SPACING 0x1000);

pub(super) const EOL: u16 = 1;
const DW: u16 = 0x20;

/// The source of every [`plain`] frame, so that the chip finds no fault with those it sends.
pub(super) const OWN: Mac = [2, 0, 0, 0, 0, 0x63];
pub(super) const OTHER: Mac = [2, 0, 0, 0, 0, 0x64];
pub(super) const JOINED: Mac = [0x01, 0x00, 0x5e, 0x12, 0x34, 0x56];

/// What a script saw, by name.
pub(super) type Notes = Vec<(String, u32)>;

pub(super) struct Bench<'a> {
    pub(super) chip: &'a mut dyn Chip,
    order: ByteOrder,
    /// The bytes that a field takes.
    slot: usize,
    notes: Notes,
}

/// The receiver's set-up.
#[derive(Clone, Copy)]
pub(super) struct Rings {
    pub(super) descriptors: usize,
    /// The ring lists 40 buffers. This many of them are the chip's.
    pub(super) buffers: usize,
    pub(super) buffer_words: u16,
}

impl Rings {
    /// One frame in each buffer, and enough of everything.
    pub(super) const AMPLE: Self = Self { descriptors: 40, buffers: 39, buffer_words: 762 };
    const LISTED: usize = 40;
}

impl<'a> Bench<'a> {
    pub(super) fn run(
        chip: &'a mut dyn Chip,
        order: ByteOrder,
        slot: usize,
        steps: fn(&mut Bench<'_>),
    ) -> Notes {
        let mut bench = Self { chip, order, slot, notes: Notes::new() };
        steps(&mut bench);
        bench.notes
    }

    pub(super) fn note(&mut self, what: impl Display, value: impl Into<u32>) {
        self.notes.push((what.to_string(), value.into()));
    }

    pub(super) fn note_bytes(&mut self, what: impl Display, bytes: impl Hash) {
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        self.note(format_args!("digest of {what}"), hasher.finish() as u32);
    }

    pub(super) fn note_register(&mut self, what: impl Display, register: usize) {
        self.note_bits(what, register, 0xffff);
    }

    pub(super) fn note_bits(&mut self, what: impl Display, register: usize, bits: u16) {
        let value = self.read(register);
        self.note(what, value & bits);
    }

    /// Notes how many fields past `area` a register points, which is the same on either bus.
    pub(super) fn note_pointer(&mut self, what: impl Display, register: usize, area: u16) {
        let pointer = self.read(register);
        self.note(what, pointer.wrapping_sub(area) / self.slot as u16);
    }

    /// Notes ISR, and clears all of it but RBE, which it would be a command to clear.
    pub(super) fn note_events(&mut self, when: impl Display) {
        self.note_register(format_args!("ISR {when}"), ISR);
        self.write(ISR, EVERY_EVENT & !RBE);
    }

    pub(super) fn read(&mut self, register: usize) -> u16 {
        self.chip.read(register) as u16
    }

    pub(super) fn write(&mut self, register: usize, value: u16) {
        self.chip.write(register, value);
        self.chip.settle();
    }

    pub(super) fn deliver(&mut self, to: Mac, len: usize) {
        self.chip.deliver(&plain(to, len, len));
        self.chip.settle();
    }

    /// The pointer `fields` past `pointer`.
    pub(super) fn past(&self, pointer: u16, fields: usize) -> u16 {
        pointer + (fields * self.slot) as u16
    }

    /// The upper half of a wide slot is filled with ones, which the chip must ignore.
    pub(super) fn store(&mut self, pointer: u16, fields: &[u16]) {
        let slots = fields.iter().flat_map(|&field| {
            let mut slot = (0xffff_0000 | u32::from(field)).to_le_bytes()[..self.slot].to_vec();
            if self.order == ByteOrder::Big {
                slot.reverse();
            }
            slot
        });
        let bytes: Vec<_> = slots.collect();
        self.chip.store(usize::from(PAGE) << 16 | usize::from(pointer), &bytes);
    }

    pub(super) fn field(&mut self, pointer: u16, index: usize) -> u16 {
        let address = usize::from(PAGE) << 16 | usize::from(self.past(pointer, index));
        let slot = self.chip.load(address, self.slot);
        match self.order {
            ByteOrder::Little => u16::from_le_bytes(*slot.first_chunk().unwrap()),
            ByteOrder::Big => u16::from_be_bytes(*slot.last_chunk().unwrap()),
        }
    }

    /// Stops the chip, and takes it through a reset that sets the bus's width and `dcr2`.
    pub(super) fn reset(&mut self, dcr2: u16) {
        self.write(CR, RXDIS);
        self.write(CR, RST);
        self.write(DCR, if self.slot == 4 { DW } else { 0 });
        self.write(DCR2, dcr2);
        self.write(CR, 0);
        self.write(CR, RXDIS | STP);
        for (register, value) in [(URRA, PAGE), (URDA, PAGE), (UTDA, PAGE), (CTDA, TRANSMIT_LIST)] {
            self.write(register, value);
        }
        for (register, value) in [(RCR, 0), (RSC, 0), (MPT, 0xffff)] {
            self.write(register, value);
        }
    }

    /// Readies a load of the CAM that enables just these entries.
    pub(super) fn list_addresses(&mut self, entries: &[(u16, Mac)]) {
        let records = entries.iter().flat_map(|&(entry, [a, b, c, d, e, f])| {
            [entry].into_iter().chain([[a, b], [c, d], [e, f]].map(u16::from_le_bytes))
        });
        let enabled = entries.iter().map(|(entry, _)| 1 << entry).sum();
        self.store(CAM, &records.chain([enabled]).collect::<Vec<_>>());
        self.write(CDP, CAM);
        self.write(CDC, entries.len() as u16);
    }

    pub(super) fn descriptor(&self, index: usize) -> u16 {
        self.past(RECEIVE_LIST, index * RECEIVE_FIELDS)
    }

    pub(super) fn resource(&self, index: usize) -> u16 {
        self.past(RESOURCES, index * 4)
    }

    /// Readies both receive queues, for RRRA.
    pub(super) fn list_buffers(&mut self, rings: Rings) {
        for index in 0..Rings::LISTED {
            let buffer = BUFFERS + index * BUFFER_SPACING;
            self.chip.store(buffer, &[0xa5; BUFFER_SPACING]);
            let fields = [buffer as u16, (buffer >> 16) as u16, rings.buffer_words, 0];
            self.store(self.resource(index), &fields);
        }
        for index in 0..rings.descriptors {
            let next = (index + 1) % rings.descriptors;
            let link = self.descriptor(next) | if next == 0 { EOL } else { 0 };
            self.store(self.descriptor(index), &[0, 0, 0, 0, 0, link, 1]);
        }
        for (register, entry) in [(RSA, 0), (REA, Rings::LISTED), (RRP, 0), (RWP, rings.buffers)] {
            self.write(register, self.resource(entry));
        }
        self.write(EOBC, 760);
        self.write(CRDA, RECEIVE_LIST);
    }

    /// From a reset to a chip that receives for [`OWN`] and [`JOINED`], with no event pending.
    pub(super) fn start(&mut self, rings: Rings) {
        self.reset(0);
        self.start_after_reset(rings);
    }

    pub(super) fn start_after_reset(&mut self, rings: Rings) {
        self.list_buffers(rings);
        self.write(CR, RRRA);
        self.list_addresses(&[(0, OWN), (9, JOINED)]);
        self.write(CR, LCAM);
        self.write(ISR, EVERY_EVENT & !RBE);
        self.write(CR, RXEN);
    }

    /// Notes one field of a receive descriptor.
    pub(super) fn note_field(&mut self, what: impl Display, descriptor: usize, field: usize) {
        let value = self.field(self.descriptor(descriptor), field);
        self.note(what, value);
    }

    /// Notes a receive descriptor but for its sequence number and its link.
    pub(super) fn note_descriptor(&mut self, what: impl Display, index: usize) {
        let fields =
            [("status", STATUS), ("count", COUNT), ("low", 2), ("high", 3), ("in_use", IN_USE)];
        for (name, field) in fields {
            self.note_field(format_args!("{name} of {what}"), index, field);
        }
    }

    /// Notes all of a buffer, and what lies behind it.
    pub(super) fn note_buffer(&mut self, index: usize) {
        let bytes = self.chip.load(BUFFERS + index * BUFFER_SPACING, BUFFER_SPACING);
        self.note_bytes(format_args!("buffer {index}"), bytes);
    }
}
