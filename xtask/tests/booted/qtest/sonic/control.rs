//! Scripts for registers, commands, the CAM and the timer.

use barewire_models::Rule;
use xtask::lab::wait_until;

use super::Script;
use super::bench::*;

pub(super) const SCRIPTS: &[Script] = &[
    ("registers", registers, &[]),
    ("locked", locked, &[Rule::WriteWhileLocked]),
    ("commands", commands, &[]),
    ("CAM", cam, &[]),
    ("timer", timer, &[]),
];

fn registers(chip: &mut Bench<'_>) {
    for register in [CR, TCR, IMR, ISR, EOBC, CE, SR, RSC] {
        chip.note_register(format_args!("{register:#x} at power-on"), register);
    }
    chip.note_bits("DCR at power-on", DCR, 0xa000);
    chip.note_bits("RCR at power-on", RCR, 0x6600);
    let has_junk = (0..4).any(|_| chip.chip.read(SR) >> 16 != 0);
    chip.note("junk in upper halves", has_junk);

    // Each register, and the bits that a driver has reason to write.
    let whole = [DCR, DCR2, IMR, UTDA, CTDA, URDA, CRDA, URRA, CE, CRCT, FAET, MPT];
    let partial = [(RCR, 0xfe00), (TCR, 0xf000), (EOBC, 0xfffe), (CEP, 0xf), (CDC, 0x1f)];
    let pointers = [RSA, REA, RRP, RWP, CDP].map(|register| (register, 0xfffc));
    let whole = whole.map(|register| (register, 0xffff));
    for (register, bits) in [&whole[..], &partial, &pointers].concat() {
        for value in [0xffff, 0x5a3c, 0] {
            chip.write(register, value & bits);
            chip.note_bits(format_args!("{register:#x} after {value:#x}"), register, bits);
        }
    }
}

fn locked(chip: &mut Bench<'_>) {
    chip.reset(0);
    for (name, register) in [("DCR", DCR), ("DCR2", DCR2), ("CE", CE)] {
        chip.write(register, 3);
        chip.note_bits(format_args!("{name} written out of reset"), register, 3);
    }
}

fn commands(chip: &mut Bench<'_>) {
    chip.reset(0);
    chip.note_register("CR after a reset", CR);
    chip.list_buffers(Rings::AMPLE);
    chip.list_addresses(&[(0, OWN)]);
    let frame = super::transmit::queue(chip, TRANSMIT_LIST, 0, &[60]);
    frame.end_list(chip);
    for (name, command) in [("RRRA", RRRA), ("LCAM", LCAM), ("TXP", TXP)] {
        chip.chip.write(CR, command);
        chip.note_bits(format_args!("{name} just given"), CR, command);
        chip.chip.settle();
        chip.note_register(format_args!("CR after {name}"), CR);
        chip.note_events(format_args!("after {name}"));
    }
    chip.note_pointer("RRP", RRP, RESOURCES);

    chip.write(IMR, PKTRX);
    for (step, command) in [RXEN, 0, RXDIS, HTX, 0, RST].into_iter().enumerate() {
        chip.write(CR, command);
        chip.note_register(format_args!("CR after step {step}"), CR);
    }
    for register in [IMR, URRA, RRP, CRDA, CTDA, CE] {
        chip.note_register(format_args!("{register:#x} after RST"), register);
    }
}

fn cam(chip: &mut Bench<'_>) {
    chip.reset(0);
    chip.list_addresses(&[(0, OWN), (15, JOINED), (7, OTHER)]);
    chip.write(CR, LCAM);
    chip.note_pointer("CDP", CDP, CAM);
    chip.note_register("CDC", CDC);
    chip.note_register("CE", CE);
    chip.note_events("after a load");

    chip.list_addresses(&[(7, JOINED)]);
    chip.write(CR, LCAM);
    chip.note_register("CE after a second load", CE);
    chip.write(CR, RST);
    for entry in [0, 7, 15] {
        chip.write(CEP, entry);
        for port in [CAP0, CAP1, CAP2] {
            chip.note_register(format_args!("port {port:#x} of entry {entry}"), port);
        }
    }
}

fn timer(chip: &mut Bench<'_>) {
    chip.reset(0);
    let start = |chip: &mut Bench<'_>, high| {
        chip.write(WT0, 0xffff);
        chip.write(WT1, high);
        chip.write(CR, ST);
    };
    // Seven minutes.
    start(chip, 0x8000);
    chip.note_register("CR while it runs", CR);
    chip.note_events("while it runs");
    // Long enough for QEMU's time to move the upper half too.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let has_counted = chip.read(WT1) < 0x8000;
    chip.note("shows a countdown", has_counted);
    chip.write(CR, STP);
    chip.note_register("CR once stopped", CR);

    // Thirteen milliseconds.
    start(chip, 0);
    wait_until("the timer to run out", || Ok(chip.read(ISR) & TC != 0)).unwrap();
    chip.note_events("once it has run out");
}
