//! Reports that the data sheets allow, and that the models do not make by themselves.

use barewire_common::{Checksums, Counter};
use barewire_conformance::Fault;
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::packets::{End, Ip, Protocol, packet};
use barewire_models::Width::Dword;
use barewire_models::host::Access;
use barewire_models::realtek::Revision::*;
use barewire_models::realtek::{Errata, Mishap, Realtek};

use crate::cards::{card, chip, chip_of, peek, small, tally};

const FS: u32 = 1 << 29;
const LS: u32 = 1 << 28;

#[test]
fn the_chips_word_is_taken_for_tcp_and_udp() {
    let mut rig = small(&chip(Rtl8168H)).rig();
    for protocol in [Protocol::Tcp, Protocol::Udp] {
        rig.deliver(packet(End::Peer, Ip::V4, protocol, &[1; 46]));
        assert_eq!(rig.nic.take().unwrap().checksums, Checksums::GoodByChip);
    }
}

#[test]
fn a_misaligned_frame_is_that_whatever_its_fcs_and_a_bare_header_is_a_frame() {
    let mut rig = small(&chip(Rtl8139CPlus)).rig();
    for word in [1 << 27 | 1 << 18 | 104, 18] {
        rig.inject(Fault::Garbage(FS | LS | word));
        rig.deliver(inbound(0, 100));
    }
    assert_eq!(rig.received(), [&inbound(0, 100)[..14]]);
    assert_eq!(rig.losses(), [(Counter::RxFrameError, 1)]);
}

#[test]
fn a_transmit_error_counts_only_on_a_last_piece_and_needs_no_name() {
    const SUMMARY: u32 = 1 << 23;
    for (status, losses) in [(LS | SUMMARY, &[(Counter::TxError, 1)][..]), (FS | SUMMARY, &[])] {
        let mut rig = small(&chip(Rtl8139CPlus)).rig();
        rig.inject(Fault::HungTransmitter);
        rig.nic.send(&outbound(0, 60)).unwrap();
        rig.write_memory(peek(&rig, 0x20, Dword).into(), &status.to_le_bytes());
        assert_eq!(rig.losses(), losses);
    }
}

#[test]
fn each_field_of_the_tally_has_its_own_bytes() {
    let mut rig = small(&chip(Rtl8168H)).rig();
    let (machine, block) = (rig.untyped(), u64::from(peek(&rig, 0x10, Dword) & !0x3f));
    rig.before_each_access(move |access| {
        if access == Access::ReadBarrier {
            machine.write_memory(block, &Vec::from_iter(0..64));
        }
    });
    let it = tally(&mut rig).unwrap();
    rig.clear_hook();
    assert_eq!((it.tx_ok, it.rx_broadcast), (0x0706_0504_0302_0100, 0x3736_3534_3332_3130));
    let halves = [it.rx_missed, it.rx_alignment_errors, it.tx_aborted, it.tx_underruns];
    assert_eq!(halves, [0x1d1c, 0x1f1e, 0x3d3c, 0x3f3e]);
}

#[test]
fn each_header_of_the_older_8139_is_counted_under_its_cause() {
    let chip = chip_of(Realtek::builder(Rtl8139D).without_errata(Errata::LONG_FRAME_HANGS));
    for (len, status, cause) in [
        (100, 0x02, Counter::RxFrameError),
        (100, 0x20, Counter::RxFrameError),
        (100, 0x04, Counter::RxCrcError),
        (100, 0x14, Counter::RxRunt),
        (4093, 0x08, Counter::RxOversize),
        (4092, 0x08, Counter::RxBadDescriptor),
        (4093, 0x00, Counter::RxBadDescriptor),
    ] {
        let mut rig = small(&chip).rig();
        rig.inject(Fault::Garbage((len + 4) << 16 | status));
        assert!(!rig.hears(&inbound(0, len as usize)));
        assert_eq!(rig.losses(), [(cause, 1)], "{len} bytes with {status:#x}");
    }
}

#[test]
fn an_abort_is_judged_by_its_own_slot() {
    let mut rig = small(&chip(Rtl8139D)).rig();
    rig.assert_traffic_flows(1);
    card(&rig, |card| card.faults.mishaps.push_back(Mishap::LateCollision));
    rig.nic.send(&outbound(0, 60)).unwrap();
    rig.settle();
    assert_eq!(rig.losses(), [(Counter::TxCollision, 1)]);
}
