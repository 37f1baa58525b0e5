//! The driver of the 8139s without descriptors, against a chip that may say anything.

#![cfg_attr(feature = "libfuzzer", no_main)]

mod chip;

use barewire_fuzz::{Input, Machine, exercise, settings, storages, target};
use rtl8139cp::older::{LEAST_SPILL, Memory, Nic, Storage};

/// The 8139D, the first 8139, the 8139B and the 8139C+.
const XIDS: [u16; 4] = [0x744, 0x400, 0x780, 0x748];

storages! {
    Memory:
    Storage<8192, 1792, LEAST_SPILL>,
    Storage<8192, 4096>,
    Storage<16384, 9216, LEAST_SPILL>,
    Storage<65536, 9216, LEAST_SPILL>,
    Storage,
}

fn run(input: &mut Input) {
    let xid = input.maybe(Input::any).unwrap_or_else(|| input.pick(&XIDS));
    let machine = Machine::new(chip::Older::new(xid, input), input);
    let started =
        Nic::new(machine.port::<false>(), memory(&machine, input), settings::config(input));
    exercise(&machine, input, started, |_, _| {});
}

target!(run);
