//! Room in the rings and the arenas, and what is left to the chip.

use barewire_common::internal::{Mark, Transport, Work, large_send_limits};
use barewire_common::{Counter, Driver, SendError};
use smoltcp::phy::Device;

use crate::card::{Card, NORMAL, URGENT};
use crate::frames::{edited, ipv4, udp};

#[test]
fn a_batch_has_its_drivers_capabilities() {
    let mut card = Card::new();
    let told = card.batch().capabilities();
    assert_eq!((told.max_transmission_unit, told.max_burst_size), (card.mtu() + 14, Some(15)));
}

#[test]
fn the_chip_sums_only_packets_without_options_or_trailer() {
    let plain = udp(ipv4(), &[5; 40]);
    let with_options = edited(&plain, |header| header.options = [1; 4].into());
    let mut card = Card::<0>::sized([8, 0], [8192, 0], Some(large_send_limits(1, 1, 1)));
    for frame in [&plain, &with_options, &[&plain[..], &[7]].concat()] {
        let mut half = card.transmitter();
        half.reserve(frame.len()).unwrap().with_checksums().send(|it| it.copy_from_slice(frame));
    }
    let asked = Vec::from_iter(card.ring(NORMAL).pushed.iter().map(|it| it.0.work));
    assert_eq!(asked, [Work::Ipv4Checksum(Transport::Udp), Work::None, Work::None]);
}

#[test]
fn two_rings_that_are_alike_are_both_busy_and_both_starved() {
    let mut card = Card::new();
    assert_eq!([NORMAL, URGENT].map(|lane| card.fill(lane)), [8, 8]);
    assert!(card.tx.is_busy() && card.tx.is_starved());
}

#[test]
fn each_arena_is_used_again_up_to_its_oldest_frame() {
    for lane in [NORMAL, URGENT] {
        let mut card = Card::<0>::sized([8, 8], [2048; 2], None);
        let [front, ..] = [(); 3].map(|()| card.send(lane, 600).unwrap());
        card.ring(lane).done = 1;
        assert_eq!([593, 592].map(|len| card.send(lane, len)), [Err(SendError::Full), Ok(front)]);
    }
}

#[test]
fn a_frame_goes_to_the_front_only_if_it_does_not_fit_the_end_with_its_headroom() {
    for (left, offset) in [(64, 2048 - 64), (56, 0)] {
        let mut card = Card::<4>::sized([2, 0], [2048, 0], None);
        let [front, _] = [996, 2048 - 1000 - 4 - left].map(|len| card.send(NORMAL, len).unwrap());
        card.ring(NORMAL).done = 1;
        assert_eq!(card.send(NORMAL, 60), Ok(front + offset));
    }
}

#[test]
fn a_raw_urgent_frame_keeps_none_of_the_normal_arena() {
    let mut card = Card::new();
    let frames = card.fill(NORMAL);
    card.send(URGENT, 60).unwrap();
    card.ring(NORMAL).done = frames;
    assert_eq!(card.fill(NORMAL), frames);
}

#[test]
fn marks_describe_arenas_of_just_under_2_mib_and_128_kib() {
    assert_eq!(Mark::MAX_ARENAS, [(2 << 20) - 8, (128 << 10) - 8]);
}

#[test]
fn a_card_of_any_kind_is_controlled_through_one_type() {
    let (mut plain, mut roomy) = (Card::new(), Card::<4>::sized([8, 0], [8192, 0], None));
    assert!(plain.transmitter().offloads_tags() && !roomy.transmitter().offloads_tags());
    assert_eq!(format!("{:?}", roomy.transmitter().reserve(60)), "Ok(TxFrame)");
    roomy.send(NORMAL, 60).unwrap();
    let cards: [&mut dyn Driver; 2] = [&mut plain, &mut roomy];
    assert_eq!(cards.map(|card| card.counters()[Counter::TxFrames]), [0, 1]);
}
