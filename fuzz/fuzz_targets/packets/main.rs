//! Our checksum and header code against etherparse's, through a driver whose chip behaves.

#![cfg_attr(feature = "libfuzzer", no_main)]

mod receive;
mod transmit;

use barewire_common::internal::Sum;
use barewire_common::{Config, Vlan};
use barewire_fuzz::realtek::{BOUND, Descriptors, Family};
use barewire_fuzz::{Input, Machine, Port, frames, reference, settings, storages, target};
use rtl8169::{Memory, Nic, Storage, buffer_size};

const STEPS_PER_INPUT: usize = 24;
const JUMBO_MTU: usize = 7146;

storages!(Memory: Storage<2, 64, 65536, { buffer_size(JUMBO_MTU) }, 0>);

struct Bench<'a> {
    machine: &'a Machine<Descriptors>,
    nic: Nic<Port<'a, Descriptors>>,
    config: Config,
    /// The chip is an 8168H, with IPv6 checksums and other descriptor bits than the 8169's.
    second_generation: bool,
    reassembly: receive::Reassembly,
}

fn run(input: &mut Input) {
    let tame = &mut Input::new(&[]);
    let (xid, mtu) = input.pick(&[(0x541, 1500), (0x000, 1500), (0x000, JUMBO_MTU), (0x541, 576)]);
    let mut config = Config::new().with_mtu(mtu).with_large_send(true);
    (config.checksum_offload, config.vlan) = (input.below(3) != 2, input.maybe(settings::tag));
    let machine = Machine::new(Descriptors::new(Family::Gigabit, xid, 0x8169, tame), tame);
    let mut bench = Bench {
        machine: &machine,
        nic: Nic::new(machine.port(), memory(&machine, tame), config).unwrap(),
        config,
        second_generation: xid != 0,
        reassembly: receive::Reassembly::default(),
    };
    for _ in 0..STEPS_PER_INPUT {
        machine.allow(BOUND);
        match input.below(7) {
            _ if input.is_empty() => break,
            0 => bench.receive_raw(input),
            1 => bench.receive_for_stack(input),
            2 => bench.receive_fragments(input),
            3 => bench.send_raw(input),
            4 => bench.send_for_stack(input),
            5 => bench.send_large(input),
            _ => sum(input),
        }
    }
}

/// Any bytes at any alignment, in two pieces.
fn sum(input: &mut Input) {
    let len = input.maybe(Input::any::<u16>).unwrap_or_else(|| input.byte().into());
    let bytes = [input.bytes(64), frames::noise(len.into(), input)].concat();
    let bytes = &bytes[input.below(8).min(bytes.len())..];
    let (front, back) = bytes.split_at((input.bits() as usize).min(bytes.len()) & !1);
    let word: u16 = input.any();
    let ours = Sum::of_word(word).plus(Sum::of(front)).plus(Sum::of(back));
    let theirs = reference::checksum(&[&word.to_be_bytes(), bytes].concat());
    assert_eq!((!ours.fold(), ours.is_valid()), (theirs, theirs == 0));
}

fn vlan_id(tci: Option<u16>) -> u16 {
    tci.map_or(0, |tci| tci & 0xfff)
}

fn tci(vlan: Option<Vlan>) -> Option<u16> {
    vlan.map(Vlan::tci)
}

target!(run);
