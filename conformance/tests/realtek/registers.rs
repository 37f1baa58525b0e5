//! Register values that the models only store, against those of the data sheets and other drivers.

use barewire_common::internal::large_send_limits;
use barewire_common::platform::PciConfig;
use barewire_common::{Config, Driver};
use barewire_conformance::chips::realtek::Older;
use barewire_conformance::packets::{End, Ip, Protocol, packet};
use barewire_conformance::{Chip, How, Rig, Setup, Size};
use barewire_models::Width::{Byte, Dword, Word};
use barewire_models::realtek::Realtek;
use barewire_models::realtek::Revision::*;

use crate::cards::{CPCR, RCR, TCR, card, chip, peek, rtl8169, small};
use crate::identity::posing;

const CONFIG_2_TO_5: [usize; 4] = [0x53, 0x54, 0x55, 0x56];
const THRESHOLD: usize = 0xec;

/// A driver on a card whose registers of one byte held `value`.
fn started_after(setup: Setup, offsets: &[usize], value: u32) -> Rig {
    let bench = setup.bench();
    offsets.iter().for_each(|&offset| card(&bench, |card| card.preset(offset, Byte, value)));
    bench.rig()
}

fn read_request_bytes(rig: &Rig) -> u32 {
    let mut pci = rig.pci();
    let mut capability = pci.read(0x34) as u16;
    while pci.read(capability) as u8 != 0x10 {
        capability = (pci.read(capability) >> 8) as u16 & 0xfc;
    }
    128 << (pci.read(capability + 8) >> 12 & 7)
}

#[test]
fn each_revision_gets_its_own_configuration() {
    for (model, xid, expected) in [
        (Rtl8139CPlus, 0x748, [0xa43e, 0x0300_0600, 0x06, 0x002b]),
        (Rtl8169S, 0x008, [0xe73e, 0x0300_0700, 0x3f, 0x4028]),
        (Rtl8169Sb, 0x100, [0xe73e, 0x0300_0700, 0x3f, 0x0028]),
        (Rtl8169Sc, 0x180, [0xe73e, 0x0300_0700, 0x3f, 0x0068]),
        (Rtl8168C, 0x3c0, [0xc73e, 0x0300_0700, 0x3f, 0x0020]),
        (Rtl8168E, 0x2c0, [0x873e, 0x0300_0700, 0x3f, 0x0020]),
        (Rtl8168EVl, 0x481, [0xc73e, 0x0300_0780, 0x27, 0x0020]),
        (Rtl8168H, 0x541, [0xcf3e, 0x0300_0780, 0x27, 0x0020]),
    ] {
        let rig = started_after(small(&posing(model, xid)), &[], 0);
        let registers = [(RCR, Dword), (TCR, Dword), (THRESHOLD, Byte), (CPCR, Word)];
        assert_eq!(registers.map(|(at, width)| peek(&rig, at, width)), expected, "{xid:#x}");
    }
}

#[test]
fn the_boards_bit_of_the_command_register_is_kept_on_pci_express() {
    for (revision, expected) in [(Rtl8169Sb, 0x0028), (Rtl8168C, 0x2020)] {
        let bench = small(&chip(revision)).bench();
        card(&bench, |card| card.preset(CPCR, Word, 0x2180));
        assert_eq!(peek(&bench.rig(), CPCR, Word), expected, "{revision}");
    }
}

#[test]
fn waking_power_saving_and_jumbo_frames_are_turned_off_and_nothing_else() {
    for (model, xid, cleared) in [
        (Rtl8169Sb, 0x100, [0x20, 0x30, 0x00, 0x72]),
        (Rtl8168B, 0x380, [0x00, 0x30, 0x01, 0x72]),
        (Rtl8168D, 0x280, [0x00, 0x34, 0x02, 0x72]),
        (Rtl8168E, 0x2c0, [0x00, 0x34, 0x01, 0x72]),
        (Rtl8102E, 0x448, [0x20, 0x30, 0x00, 0x72]),
        (Rtl8168EVl, 0x481, [0x80, 0x32, 0x00, 0x73]),
        (Rtl8168H, 0x541, [0xa0, 0x32, 0x00, 0x73]),
    ] {
        let rig = started_after(small(&posing(model, xid)), &CONFIG_2_TO_5, 0xff);
        assert_eq!(CONFIG_2_TO_5.map(|at| peek(&rig, at, Byte) ^ 0xff), cleared, "{xid:#x}");
    }
}

#[test]
fn the_8139s_stop_waking_and_the_first_ones_stop_sleeping() {
    let configs = [0x52, 0x59, 0xd8];
    let older = |revision| Chip::new(Older(Realtek::builder(revision)));
    for (chip, cleared) in [
        (chip(Rtl8139CPlus), [0x00, 0x30, 0x72]),
        (older(Rtl8139CPlus), [0x00, 0x30, 0x72]),
        (older(Rtl8139D), [0x00, 0x30, 0x72]),
    ] {
        let rig = started_after(small(&chip), &configs, 0xff);
        assert_eq!(configs.map(|at| peek(&rig, at, Byte) ^ 0xff), cleared);
    }
    let rig = started_after(small(&older(Rtl8139A)), &configs[..2], 0xff);
    assert_eq!([0x52, 0x59].map(|at| peek(&rig, at, Byte)), [0xfc, 0xff]);
}

#[test]
fn each_revision_is_told_of_jumbo_frames_in_its_own_way() {
    for (revision, expected) in [
        (Rtl8168B, [0x00, 0x01, 0x3f, 512]),
        (Rtl8168D, [0x04, 0x02, 0x3f, 512]),
        (Rtl8168E, [0x04, 0x01, 0x24, 512]),
        (Rtl8168H, [0x00, 0x00, 0x27, 4096]),
    ] {
        for (mtu, expected) in [(1501, &expected[..]), (1500, &[4096])] {
            let setup = small(&chip(revision)).config(Config::new().with_mtu(mtu));
            let rig = started_after(setup, &CONFIG_2_TO_5, 0);
            let [config3, config4, threshold] =
                [0x54, 0x55, THRESHOLD].map(|at| peek(&rig, at, Byte));
            let found = [config3, config4, threshold, read_request_bytes(&rig)];
            assert!(found.ends_with(expected), "{revision} at {mtu}: {found:x?}");
        }
    }
}

#[test]
fn the_size_filter_is_the_buffer_which_holds_a_tagged_frame_and_its_fcs() {
    for (mtu, bytes) in [(1386, 1408), (1387, 1536)] {
        let rig = small(&chip(Rtl8169S)).config(Config::new().with_mtu(mtu)).rig();
        assert_eq!(peek(&rig, 0xda, Word), bytes);
    }
}

#[test]
fn the_8169sc_gets_the_timing_of_its_revision_and_its_bus() {
    for (xid, config2, timing) in
        [(0x180, 0, 0x000f_ff00), (0x180, 1, 0x000f_ffff), (0x980, 8, 0x00ff_ff00)]
    {
        let rig = started_after(small(&posing(Rtl8169Sc, xid)), &[0x53], config2);
        assert_eq!(peek(&rig, 0x7c, Dword), timing);
    }
}

#[test]
fn moderation_is_set_in_each_chips_units_and_within_half_its_ring() {
    for (revision, timer, micros, expected) in [
        (Rtl8139CPlus, 0x54, 100, [3300, 0]),
        (Rtl8139CPlus, 0x54, 1000, [215 * 33, 0]),
        (Rtl8169S, 0x58, 5, [165, 0x7400]),
        (Rtl8169S, 0x58, 200, [86 * 33, 0xf400]),
        (Rtl8168H, 0x58, 5, [625, 0]),
        (Rtl8168H, 0x58, 40, [5000, 0x4400]),
        (Rtl8168H, 0x58, 200, [0x1fff, 0x6400]),
    ] {
        let config = Config::new().with_moderation_us(micros);
        let rig = chip(revision).setup().coherent().config(config).rig();
        assert_eq!([peek(&rig, timer, Dword), peek(&rig, 0xe2, Word)], expected, "{revision}");
    }
}

#[test]
fn offloads_follow_the_generation_the_settings_and_the_mtu() {
    let asked = Config::new().with_large_send(true);
    let [first, second] =
        [(32_000, 24), (64_000, 64)].map(|it| Some(large_send_limits(it.0, it.1, 2047)));
    for (revision, config, expected) in [
        (Rtl8169S, Config::new(), (true, false, None)),
        (Rtl8169S, asked.with_mtu(1501), (true, false, first)),
        (Rtl8168C, asked, (true, true, second)),
        (Rtl8168H, Config::new(), (true, true, second)),
        (Rtl8168H, Config::new().with_mtu(1501), (false, false, None)),
        (Rtl8168H, asked.with_checksum_offload(false), (false, false, None)),
    ] {
        let mut rig = small(&chip(revision)).config(config).rig();
        let it = rtl8169(&mut rig).transmitter().offloads();
        assert_eq!((it.ipv4_checksum, it.ipv6_checksum, it.large_send), expected, "{revision}");
    }
}

#[test]
fn second_generation_descriptors_say_where_the_transport_header_starts() {
    let mut rig = small(&chip(Rtl8168H)).size(Size::Usual).rig();
    card(&rig, |card| card.faults.transmitter_hung = true);
    for (slot, ip, protocol, expected) in [
        (0, Ip::V4, Protocol::Tcp, 0x6000_0000_u32 | 34 << 18),
        (1, Ip::V6, Protocol::Udp, 0x9000_0000 | 54 << 18),
    ] {
        rig.nic.send_as(&packet(End::Ours, ip, protocol, &[1; 50]), How::Summed).unwrap();
        let ring = u64::from(peek(&rig, 0x24, Dword)) << 32 | u64::from(peek(&rig, 0x20, Dword));
        assert_eq!(rig.read_memory(ring + 16 * slot + 4, 4), expected.to_le_bytes());
    }
}

#[test]
fn waking_is_switched_on_where_each_revision_has_it() {
    for (model, xid, config2, extended) in [
        (Rtl8168D, 0x280, 0x00, 0),
        (Rtl8168EVl, 0x481, 0x00, 1),
        (Rtl8168EVl, 0x2c8, 0x20, 1),
        (Rtl8168H, 0x541, 0x20, 1),
    ] {
        let mut rig = started_after(small(&posing(model, xid)), &CONFIG_2_TO_5, 0);
        rtl8169(&mut rig).wake_on_lan().unwrap();
        assert_eq!(CONFIG_2_TO_5.map(|at| peek(&rig, at, Byte)), [config2, 0x20, 0, 0x02]);
        assert_eq!(card(&rig, |card| card.eri(0xdc)) >> 16, extended, "{xid:#x}");
        assert_eq!(peek(&rig, RCR, Dword) & 0x3f, 0x0e, "own, multicast and broadcast");
    }
}
