//! Which frames are lent, and what their checksums are worth.

use barewire_common::internal::Transport;
use barewire_common::{Checksums, Counter, Driver};
use etherparse::{IpFragOffset, TcpHeader};

use crate::card::{Card, NORMAL};
use crate::frames::{TRANSPORT, edited, ipv4, ipv6, tcp, udp};

fn verdict(frame: &[u8], by_chip: Option<Transport>) -> Checksums {
    let mut card = Card::new();
    card.deliver(frame, by_chip);
    card.receiver().receive().unwrap().checksums()
}

#[test]
fn a_frame_needs_a_whole_header_and_its_tag_is_not_counted() {
    let mut card = Card::new();
    let tagged = [&[2; 12][..], &[0x81, 0, 0, 0], &[9; 48]].concat();
    assert_eq!([&[2; 13][..], &[2; 14], &tagged].map(|it| card.passes(it)), [false, true, true]);
    assert_eq!([Counter::RxRunt, Counter::RxBytes].map(|it| card.count(it)), [1, 14 + 60]);
}

#[test]
fn a_version_of_ip_that_contradicts_the_ether_type_is_malformed() {
    let (mut card, [mut four, mut six]) = (Card::new(), [ipv4(), ipv6()].map(|it| udp(it, &[])));
    four[12..14].swap_with_slice(&mut six[12..14]);
    assert!(!card.passes(&four) && !card.passes(&six));
    assert_eq!(card.count(Counter::RxMalformed), 2);
}

#[test]
fn an_extension_header_of_any_length_is_stepped_over() {
    for units in 0..3 {
        let mut frame = udp(ipv6(), &[5; 20]);
        let options = [&[17, units, 1, 4 + 8 * units][..], &vec![0; 4 + 8 * usize::from(units)]];
        frame.splice(54..54, options.concat());
        (frame[19], frame[20]) = (frame[19] + 8 + 8 * units, 0);
        assert_eq!(verdict(&frame, None), Checksums::Good);
    }
}

#[test]
fn a_chips_word_counts_only_for_the_protocol_that_it_names() {
    let frame = udp(ipv4(), &[5; 20]);
    assert_eq!(verdict(&frame, Some(Transport::Udp)), Checksums::GoodByChip);
    assert_eq!(verdict(&frame, Some(Transport::Tcp)), Checksums::Good);
}

#[test]
fn a_udp_checksum_of_zero_is_bad_over_ipv6_even_where_it_adds_up() {
    let mut frame = udp(ipv6(), &udp(ipv6(), &[0, 0])[60..62]);
    assert_eq!((&frame[60..62], verdict(&frame, None)), (&[0xff; 2][..], Checksums::Good));
    frame[60..62].fill(0);
    assert_eq!([None, Some(Transport::Udp)].map(|it| verdict(&frame, it)), [Checksums::Bad; 2]);
}

#[test]
fn a_fragment_that_is_empty_past_the_end_or_a_second_end_is_dropped() {
    let whole = tcp(TcpHeader::new(1, 2, 3, 4), &[5; 40]);
    let piece = |units: u16, len: usize, more: bool| {
        edited(&whole[..TRANSPORT + len], |header| {
            (header.dont_fragment, header.more_fragments) = (false, more);
            header.fragment_offset = IpFragOffset::try_new(units).unwrap();
        })
    };
    for bad in [piece(1, 0, true), piece(4, 8, true), piece(4, 8, false)] {
        let mut card = Card::new();
        assert!(card.passes(&piece(2, 8, false)) && !card.passes(&bad));
        assert_eq!(card.count(Counter::RxBadFragment), 1);
    }
}

#[test]
fn a_frame_is_no_work_only_for_a_stack_that_still_lacks_room_for_its_reply() {
    let mut card = Card::new();
    card.deliver(&[2; 60], None);
    assert!(card.rx.has_work(true));
    card.fill(NORMAL);
    assert!(!card.passes(&[2; 60]));
    assert_eq!([true, false].map(|starved| card.rx.has_work(starved)), [false, true]);
}
