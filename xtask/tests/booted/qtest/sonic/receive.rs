//! Scripts for the receiver, and for its ways of running out.

use barewire_models::Rule;

use super::Script;
use super::bench::*;
use crate::frames::BROADCAST;

pub(super) const SCRIPTS: &[Script] = &[
    ("frames", one_frame_a_buffer, &[]),
    ("packing", packing, &[]),
    ("filter", filter, &[]),
    ("RJCM", inverted_cam, &[]),
    ("RDE", out_of_descriptors, &[]),
    ("restart", restart_with_a_held_frame, &[]),
    ("RBE", out_of_buffers, &[]),
    ("RBE left set", rbe_left_set, &[]),
    ("RBE cleared", rbe_cleared_without_a_buffer, &[Rule::StaleDescriptor]),
    ("RBAE", oversize, &[]),
    ("off", receiver_off, &[]),
];

/// A frame that is passed over leaves this as it was.
fn next_descriptor(chip: &mut Bench<'_>) -> usize {
    let pointer = chip.read(CRDA);
    (0..Rings::AMPLE.descriptors).find(|&index| chip.descriptor(index) == pointer).unwrap()
}

/// Notes the status that a frame gets, which is 0 if the chip does not take it.
fn note_verdict(chip: &mut Bench<'_>, what: impl std::fmt::Display, to: [u8; 6], len: usize) {
    let index = next_descriptor(chip);
    chip.deliver(to, len);
    chip.note_field(what, index, STATUS);
}

fn one_frame_a_buffer(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    for (index, len) in [60, 61, 62, 63, 1514, 1518, 1520].into_iter().enumerate() {
        chip.deliver(OWN, len);
        chip.note_descriptor(format_args!("{len} bytes"), index);
        chip.note_buffer(index);
        chip.note_events(format_args!("after {len} bytes"));
        for (name, register) in [("RRP", RRP), ("CRDA", CRDA), ("RCR", RCR)] {
            chip.note_register(format_args!("{name} after {len} bytes"), register);
        }
    }
    chip.note_field("sequence of the third", 2, SEQUENCE);

    // On, past the end of the resource ring.
    chip.write(RWP, chip.resource(5));
    for index in 7..39 {
        chip.deliver(OWN, 100);
        chip.note_register(format_args!("RRP after frame {index}"), RRP);
    }
    chip.note_events("after the ring's end");
}

fn packing(chip: &mut Bench<'_>) {
    chip.start(Rings { buffer_words: 2048, ..Rings::AMPLE });
    // The fifth leaves exactly EOBC words on either bus.
    for (index, len) in [60, 1000, 99, 63, 1332, 60, 1514, 1514].into_iter().enumerate() {
        chip.deliver(OWN, len);
        chip.note_descriptor(format_args!("frame {index}"), index);
    }
    for index in [0, 1, 5, 6] {
        chip.note_field(format_args!("sequence of frame {index}"), index, SEQUENCE);
    }
    (0..3).for_each(|index| chip.note_buffer(index));
    chip.note_register("RRP", RRP);
}

fn filter(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    let kinds = [
        ("own", OWN),
        ("other", OTHER),
        ("joined", JOINED),
        ("group", [0x33, 0x33, 0, 0, 0, 1]),
        ("broadcast", BROADCAST),
    ];
    let rules = [("CAM", 0), ("BRD", BRD), ("PRO", PRO), ("AMC", AMC), ("all", BRD | PRO | AMC)];
    for (rule, bits) in rules {
        chip.write(RCR, bits);
        for (kind, to) in kinds {
            note_verdict(chip, format_args!("{kind} under {rule}"), to, 100);
        }
    }
    for (name, bits) in [("without", 0), ("with", RNT)] {
        chip.write(RCR, bits);
        note_verdict(chip, format_args!("runt {name} RNT"), OWN, 40);
    }
}

fn inverted_cam(chip: &mut Bench<'_>) {
    const RJCM: u16 = 1;
    chip.reset(RJCM);
    chip.start_after_reset(Rings::AMPLE);
    note_verdict(chip, "own", OWN, 100);
    note_verdict(chip, "other", OTHER, 100);
}

/// Leaves the second of two descriptors held.
fn hold_a_frame(chip: &mut Bench<'_>) {
    chip.start(Rings { descriptors: 2, ..Rings::AMPLE });
    chip.deliver(OWN, 100);
    chip.note_events("after the first frame");
    chip.deliver(OWN, 101);
    chip.note_descriptor("the held frame", 1);
    chip.note_events("with a frame held");
}

fn out_of_descriptors(chip: &mut Bench<'_>) {
    hold_a_frame(chip);
    chip.deliver(OWN, 102);
    chip.note_events("after a lost frame");
    chip.note_register("RRP after a lost frame", RRP);
    chip.note_register("MPT", MPT);

    let [first, second] = [0, 1].map(|index| chip.descriptor(index));
    chip.store(first, &[0, 0, 0, 0, 0, second | EOL, 1]);
    chip.store(chip.past(second, LINK), &[first]);
    chip.note_field("in_use with the list made longer", 1, IN_USE);
    chip.deliver(OWN, 103);
    chip.note_descriptor("the released frame", 1);
    chip.note_descriptor("the next frame", 0);
    chip.note_events("after the release");
    (0..4).for_each(|index| chip.note_buffer(index));
}

fn restart_with_a_held_frame(chip: &mut Bench<'_>) {
    hold_a_frame(chip);
    chip.start(Rings::AMPLE);
    chip.deliver(OWN, 200);
    for index in 0..2 {
        chip.note_field(format_args!("count of descriptor {index}"), index, COUNT);
        chip.note_field(format_args!("in_use of descriptor {index}"), index, IN_USE);
    }
}

/// Leaves the chip with the last of its two buffers fetched, and unused.
fn fetch_the_last_buffer(chip: &mut Bench<'_>) {
    chip.start(Rings { buffers: 2, ..Rings::AMPLE });
    chip.deliver(OWN, 100);
    chip.note_events("with the last buffer fetched");
}

fn out_of_buffers(chip: &mut Bench<'_>) {
    fetch_the_last_buffer(chip);
    for (index, what) in [(1, "the frame in the last buffer"), (2, "a frame without a buffer")] {
        chip.deliver(OWN, 100 + index);
        chip.note_descriptor(what, index);
        chip.note_events(format_args!("after {what}"));
    }
    chip.note_register("MPT", MPT);

    chip.write(RWP, chip.resource(4));
    chip.write(ISR, RBE);
    chip.note_register("RRP with buffers added", RRP);
    chip.note_events("with buffers added");
    chip.deliver(OWN, 103);
    chip.note_descriptor("the next frame", 2);
    chip.note_events("after the next frame");

    // The last buffer has been fetched again. This passes over it.
    chip.write(RWP, chip.resource(8));
    chip.write(ISR, RBE);
    chip.deliver(OWN, 104);
    chip.note_descriptor("the frame after an early clear", 3);
}

fn rbe_left_set(chip: &mut Bench<'_>) {
    fetch_the_last_buffer(chip);
    chip.write(RWP, chip.resource(8));
    note_verdict(chip, "the frame in the last buffer", OWN, 100);
    note_verdict(chip, "the next frame", OWN, 100);
}

fn rbe_cleared_without_a_buffer(chip: &mut Bench<'_>) {
    fetch_the_last_buffer(chip);
    chip.write(ISR, RBE);
    chip.note_pointer("RRP", RRP, RESOURCES);

    fetch_the_last_buffer(chip);
    chip.write(CR, RXDIS);
    chip.write(CR, RST);
    chip.write(ISR, RBE);
    chip.note_pointer("RRP in reset", RRP, RESOURCES);
}

fn oversize(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    chip.deliver(OWN, 1521);
    chip.note_events("after one for this station");
    chip.note_register("CR", CR);
    chip.note_descriptor("the descriptor", 0);
    let is_written = chip.chip.load(BUFFERS, 6) == OWN;
    chip.note("its start is written", is_written);
    chip.deliver(OWN, 100);
    chip.note_descriptor("the next frame", 0);
    chip.note_events("after the next frame");

    chip.deliver(OTHER, 2000);
    chip.note_events("after one for another station");
    chip.note_pointer("RRP after that", RRP, RESOURCES);
}

fn receiver_off(chip: &mut Bench<'_>) {
    chip.start(Rings::AMPLE);
    chip.write(CR, RXDIS);
    note_verdict(chip, "a frame after RXDIS", OWN, 100);
    chip.write(CR, RXEN);
    chip.note_field("that frame after RXEN", 0, STATUS);

    chip.write(CR, RST);
    chip.note_register("CR in reset", CR);
    note_verdict(chip, "a frame in reset", OWN, 100);
}
