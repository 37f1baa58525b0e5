//! The RTL8169 driver, against every revision of a chip that may say anything.

#![cfg_attr(feature = "libfuzzer", no_main)]

use std::hint::black_box;
use std::sync::LazyLock;

use barewire_fuzz::realtek::{Descriptors, Family};
use barewire_fuzz::{Input, Machine, Port, exercise, settings, storages, target};
use rtl8169::{Memory, Nic, Quirk, Revision, Storage, buffer_size};

storages! {
    Memory:
    Storage<4, 8, 16384, 1536, 2>,
    Storage<2, 2, 1536, 1536, 0>,
    Storage<3, 5, 3200, 1536, 3>,
    Storage<3, 16, 65536, { buffer_size(9194) }, 2>,
    Storage<32, 256, { 200 * 1024 }>,
}

/// One for each revision that an XID can name.
static XIDS: LazyLock<Vec<u16>> = LazyLock::new(|| {
    let find = |&revision| (0..0x1000).find(|&xid| Revision::from_xid(xid) == Ok(revision));
    Revision::ALL.iter().filter_map(find).collect()
});

fn run(input: &mut Input) {
    let xid = input.maybe(Input::any).unwrap_or_else(|| input.pick(&XIDS));
    // The last is a 10/100 card, on which two XIDs name other revisions.
    let device = input.pick(&[0x8168, 0x8169, 0x8136]);
    let machine = Machine::new(Descriptors::new(Family::Gigabit, xid, device, input), input);
    let (port, memory, config) = (machine.port(), memory(&machine, input), settings::config(input));
    let started = match input.maybe(|input| input.pick(Revision::ALL)) {
        Some(revision) => Nic::new_treating_unknown_as(port, memory, config, revision),
        None => Nic::new(port, memory, config),
    };
    exercise(&machine, input, started, special);
}

fn special(nic: &mut Nic<Port<'_, Descriptors>>, input: &mut Input) {
    let revision = nic.revision();
    match input.below(3) {
        0 => _ = nic.tally(),
        1 => _ = nic.wake_on_lan(),
        _ => _ = black_box((revision.has(input.pick(Quirk::ALL)), revision.is_safe_with_msi())),
    }
}

target!(run);
