//! The RTL8139C+ driver, against a chip that may say anything.

#![cfg_attr(feature = "libfuzzer", no_main)]

use barewire_fuzz::realtek::{Descriptors, Family};
use barewire_fuzz::{Input, Machine, exercise, settings, storages, target};
use rtl8139cp::{Memory, Nic, Storage, buffer_size};

storages! {
    Memory:
    Storage<4, 8, 16384, 1536, 2>,
    Storage<2, 2, 1536>,
    Storage<3, 5, 3200, 1536, 3>,
    Storage<5, 16, 49152, { buffer_size(4096) }, 2>,
    Storage,
}

fn run(input: &mut Input) {
    let xid = input.maybe(Input::any).unwrap_or(0x748);
    let machine = Machine::new(Descriptors::new(Family::CPlus, xid, 0x8139, input), input);
    let started =
        Nic::new(machine.port::<false>(), memory(&machine, input), settings::config(input));
    exercise(&machine, input, started, |nic, _| _ = nic.tally());
}

target!(run);
