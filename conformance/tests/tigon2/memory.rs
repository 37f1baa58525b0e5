//! What the driver writes into its rings, and what it makes of words that a test puts there.

use barewire_common::platform::Registers;
use barewire_common::{Checksums, Counter, Error};
use barewire_conformance::chips::tigon::{Tigon, driver, model};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::packets::{End, Ip, Protocol, packet};
use barewire_conformance::{Rig, Size};
use barewire_models::host::Options;
use tigon2::{Statistic, buffer_size};

/// The ring control blocks, in the general information block.
const SEND_RING: u64 = 0x420;
const STANDARD_RING: u64 = 0x430;
const RETURN_RING: u64 = 0x460;

/// A card that writes no statistics unasked.
pub(crate) fn quiet() -> Rig {
    Tigon::fibre().tuned(|it| it.with_statistics_ms(0)).chip().setup().coherent().rig()
}

fn word(rig: &Rig, at: u64) -> u32 {
    u32::from_ne_bytes(rig.read_memory(at, 4).try_into().unwrap())
}

fn block(rig: &Rig) -> u64 {
    u64::from(rig.registers().read32(0x608)) << 32 | u64::from(rig.registers().read32(0x60c))
}

fn ring(rig: &Rig, control: u64) -> u64 {
    let at = block(rig) + control;
    u64::from(word(rig, at)) << 32 | u64::from(word(rig, at + 4))
}

/// Changes these words of the statistics, and has the driver take a snapshot.
pub(crate) fn report(rig: &mut Rig, words: impl IntoIterator<Item = (u32, u32)>) {
    for (at, value) in words {
        rig.write_memory(block(rig) + 4 * u64::from(at), &value.to_ne_bytes());
    }
    model(rig, |card| card.faults.events.push_back(0x0400_0000));
    rig.settle();
    rig.take_counts();
    rig.service();
}

#[test]
fn a_returned_descriptor_is_counted_under_its_cause() {
    use Counter::*;
    const END: u32 = 0x004;
    const ERROR: u32 = 0x404;
    let mut rig = quiet();
    let reports = [
        (100, ERROR, 0x001, RxCrcError),
        (100, ERROR, 0x011, RxFrameError),
        (100, ERROR, 0x1c1, RxRunt),
        (100, ERROR, 0x181, RxOversize),
        (100, ERROR, 0x081, RxMissed),
        (13, END, 0, RxBadDescriptor),
        (14, END, 0x001, RxFrames),
        (100, 0, 0, RxBadDescriptor),
        (1537, END, 0, RxBadDescriptor),
        (1536, 0, 0, RxOversize),
    ];
    for (slot, (len, flags, errors, cause)) in (0..).zip(reports) {
        let before = rig.count(cause);
        rig.deliver(inbound(0, 100));
        for (word, value) in [(2, slot << 16 | len), (3, flags), (5, errors << 16 | 7_u32)] {
            let at = ring(&rig, RETURN_RING) + u64::from(32 * slot + 4 * word);
            rig.write_memory(at, &u32::to_ne_bytes(value));
        }
        rig.received();
        assert_eq!(rig.count(cause), before + 1, "in slot {slot}");
    }
}

#[test]
fn the_cards_sums_count_only_if_it_made_both_and_both_are_right() {
    let mut rig = quiet();
    let reports = [
        (Protocol::Tcp, 7, u32::MAX, Checksums::GoodByChip),
        (Protocol::Udp, 7, u32::MAX, Checksums::GoodByChip),
        (Protocol::Tcp, 6, u32::MAX, Checksums::Good),
        (Protocol::Tcp, 5, u32::MAX, Checksums::Good),
        (Protocol::Tcp, 7, u32::MAX - 1, Checksums::Good),
    ];
    for (slot, (protocol, flags, sums, verdict)) in (0..).zip(reports) {
        rig.deliver(packet(End::Peer, Ip::V4, protocol, &[1; 46]));
        let words = [flags, sums].map(u32::to_ne_bytes);
        rig.write_memory(ring(&rig, RETURN_RING) + 32 * slot + 12, words.as_flattened());
        assert_eq!(rig.nic.take().unwrap().checksums, verdict, "in slot {slot}");
    }
}

#[test]
fn the_longest_frame_and_its_buffer_have_room_for_a_header_and_a_tag() {
    let mut rig = quiet();
    let standard = word(&rig, block(&rig) + STANDARD_RING + 8) >> 16;
    assert_eq!([standard, rig.registers().read32(0x660)], [1518; 2]);
    assert_eq!([1518, 1519].map(buffer_size), [1536, 1664]);
    // An eighth of the 256, less one, may be waiting to be announced.
    assert_eq!(rig.rx_frames(), 225);
}

#[test]
fn a_restart_skips_a_whole_lap_of_tickets() {
    let mut rig = quiet();
    let first_ticket = |rig: &Rig| word(rig, ring(rig, STANDARD_RING) + 28);
    let before = first_ticket(&rig);
    rig.assert_traffic_flows(3);
    rig.nic.restart().unwrap();
    assert_eq!(first_ticket(&rig) - before, 2 * 512 * 4);
}

#[test]
fn a_ticket_is_believed_only_for_a_buffer_that_the_card_has_been_told_of() {
    let mut rig = quiet();
    rig.assert_traffic_flows(1);
    let oldest = word(&rig, ring(&rig, STANDARD_RING) + 32 + 28);
    // 255 slots that name no buffer would excuse skipping all that the card has.
    let descriptor = [0, 0, 256 << 16 | 100, 4, 0, 0, 0, oldest + 4 * 255].map(u32::to_ne_bytes);
    rig.write_memory(ring(&rig, RETURN_RING) + 32 * 256, descriptor.as_flattened());
    model(&rig, |card| card.faults.return_producers.push_back(257));
    assert!(rig.received().is_empty());
    assert_eq!(rig.losses(), [(Counter::RxBadDescriptor, 256)]);
}

#[test]
fn a_report_is_asked_for_after_each_quarter_of_the_send_ring() {
    let mut rig = quiet();
    (0..200).for_each(|n| rig.send_when_room(&outbound(n, 60)));
    let asks = |slot: &u64| word(&rig, ring(&rig, SEND_RING) + 16 * slot + 8) & 0x800 != 0;
    assert_eq!(Vec::from_iter((0..200).filter(asks)), [63, 127, 191]);
}

#[test]
fn statistics_are_copied_until_they_rest_and_each_has_its_words() {
    let mut rig = quiet();
    report(&mut rig, [(1, 5)]);
    assert_eq!(format!("{:?}", driver(&mut rig).statistics()), r#"{"dot3StatsFCSErrors": 5}"#);
    // Changed words are read twice, and the same words once.
    for copies in [2, 1] {
        report(&mut rig, (0..181).filter(|&at| at != 95).map(|at| (at, at)));
        assert_eq!(rig.take_counts().descriptor_loads / 181, copies);
    }
    let statistics = driver(&mut rig).statistics();
    assert_eq!(statistics.get(Statistic::HCInOctets), 36 << 32 | 37);
    assert!(statistics.collision_histogram().into_iter().eq(133..148));
    assert!(statistics.profile().into_iter().eq(149..181));
}

#[test]
fn the_send_ring_may_end_at_a_multiple_of_4_gib_and_no_further() {
    let setup = Tigon::fibre().chip().setup().coherent().size(Size::Smallest);
    let rig = setup.clone().options(Options::new().bus_base(1 << 20)).rig();
    let bytes = ring(&rig, SEND_RING) + 128 * 16 - (1 << 20);
    for (beyond, expected) in [(0, None), (64, Some(u32::MAX.into()))] {
        let start = (1 << 32) - bytes + beyond;
        let setup = setup.clone().options(Options::new().bus_base(start & !0xfff));
        let limit = setup.offset(start as usize & 0xfff).bench().start().err().map(|it| it.error);
        let refusal = |limit| Error::OutOfReach { bus_address: start, limit };
        assert_eq!(limit, expected.map(refusal));
    }
}
