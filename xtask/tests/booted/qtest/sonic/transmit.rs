//! Scripts for the transmitter and the loopbacks. Every list here ends: QEMU would hang otherwise.

use std::fmt::Display;

use barewire_models::Rule;

use super::Script;
use super::bench::*;
use crate::frames::plain;

pub(super) const SCRIPTS: &[Script] = &[
    ("list", list, &[]),
    ("PINT", programmable_interrupt, &[]),
    ("CRCI", own_fcs, &[]),
    ("sizes", sizes_that_do_not_add_up, &[Rule::BrokenChain]),
    ("loopback", loopback, &[]),
];

const FRAMES: usize = 0x30_0000;
const FRAME_SIZE: usize = 2;
const CRCI: u16 = 0x2000;
const PINT: u16 = 0x8000;

/// A transmit descriptor.
#[derive(Clone, Copy)]
pub(super) struct Queued {
    pointer: u16,
    link: u16,
    /// Where its link leads.
    next: u16,
}

impl Queued {
    pub(super) fn end_list(self, chip: &mut Bench<'_>) {
        chip.store(self.link, &[self.next | EOL]);
    }

    fn note_status(self, chip: &mut Bench<'_>, what: impl Display) {
        let status = chip.field(self.pointer, 0);
        chip.note(format_args!("status of {what}"), status);
    }
}

/// Describes a frame for [`OWN`] at `pointer`. Its fragments lie apart, at odd addresses.
pub(super) fn queue(chip: &mut Bench<'_>, pointer: u16, config: u16, sizes: &[usize]) -> Queued {
    let len = sizes.iter().sum();
    let frame = plain(OWN, pointer.into(), len);
    let mut fields = vec![0, config, len as u16, sizes.len() as u16];
    let (mut rest, mut address) = (&frame[..], FRAMES + usize::from(pointer - TRANSMIT_LIST) * 256);
    for &size in sizes {
        address = (address + 2) | 1;
        chip.chip.store(address, rest.split_off(..size).unwrap());
        fields.extend([address as u16, (address >> 16) as u16, size as u16]);
        address += size;
    }
    let [link, next] = [0, 1].map(|more| chip.past(pointer, fields.len() + more));
    fields.push(next);
    chip.store(pointer, &fields);
    Queued { pointer, link, next }
}

/// Ends the list with `last`, and sends it.
fn send(chip: &mut Bench<'_>, last: Queued, what: &str) {
    last.end_list(chip);
    chip.write(CR, TXP);
    last.note_status(chip, what);
    chip.note_events(format_args!("after {what}"));
}

fn note_wire(chip: &mut Bench<'_>, what: &str) {
    let frames = chip.chip.sent();
    chip.note(format_args!("frames of {what}"), frames.len() as u32);
    chip.note_bytes(what, frames);
}

fn list(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    let first = queue(chip, TRANSMIT_LIST, 0, &[60]);
    let second = queue(chip, first.next, 0, &[14, 1, 1499]);
    let third = queue(chip, second.next, 0, &[7, 54]);
    send(chip, third, "the list");
    first.note_status(chip, "its first");
    second.note_status(chip, "its second");
    note_wire(chip, "the list");
    for (name, register) in [("CR", CR), ("TCR", TCR), ("CTDA", CTDA)] {
        chip.note_register(name, register);
    }

    let short = queue(chip, third.next, 0, &[20]);
    chip.store(third.link, &[third.next]);
    send(chip, short, "an appended short frame");
    note_wire(chip, "an appended short frame");
}

fn programmable_interrupt(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    let first = queue(chip, TRANSMIT_LIST, PINT, &[60]);
    send(chip, first, "one that asks");
    let second = queue(chip, first.next, PINT, &[60]);
    send(chip, second, "another straight after");

    let quiet = queue(chip, second.next, 0, &[60]);
    let asking = queue(chip, quiet.next, PINT, &[60]);
    let last = queue(chip, asking.next, 0, &[60]);
    send(chip, last, "one between two that do not");
}

fn own_fcs(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    let frame = queue(chip, TRANSMIT_LIST, CRCI, &[100]);
    frame.end_list(chip);
    chip.write(CR, TXP);
    note_wire(chip, "the frame");
}

fn sizes_that_do_not_add_up(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    let frame = queue(chip, TRANSMIT_LIST, 0, &[100]);
    chip.store(chip.past(TRANSMIT_LIST, FRAME_SIZE), &[101]);
    send(chip, frame, "the frame");
    let sent = chip.chip.sent().len();
    chip.note("frames on the wire", sent as u32);
}

fn loopback(chip: &mut Bench<'_>) {
    for (mode, point) in [(1, "MAC"), (2, "encoder"), (3, "transceiver")] {
        chip.start(Rings::AMPLE);
        chip.write(RCR, mode << 9);
        let frame = queue(chip, TRANSMIT_LIST, 0, &[100]);
        send(chip, frame, point);
        chip.note_descriptor(format_args!("the frame back from {point}"), 0);
        chip.note_buffer(0);
        let sent = chip.chip.sent().len();
        chip.note(format_args!("frames on the wire in {point}"), sent as u32);
        chip.deliver(OWN, 200);
        chip.note_field(format_args!("count of an outside frame in {point}"), 1, COUNT);
    }
}
