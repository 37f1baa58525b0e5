//! How long a write may be, what its token reserves, and how it is cut.

use barewire_common::internal::large_send_limits;
use barewire_common::{Counter, Driver, LargeSendLimits, Priority};
use etherparse::{Ipv4Header, TcpHeader};

use crate::card::{Card, NORMAL, URGENT};
use crate::frames::{TRANSPORT, edited, tcp};

const HEADERS: usize = 54;
/// The 8139C+'s. A chunk of the smallest segments carries 24 times 36 bytes.
const LIMITS: LargeSendLimits = large_send_limits(32_000, 24, 2047);
const ROOMY: usize = 96 << 10;

fn card(arena: usize, limits: LargeSendLimits) -> Card {
    Card::sized([64, 0], [arena, 0], Some(limits))
}

fn write(payload: usize, fin: bool) -> Vec<u8> {
    let header = TcpHeader { fin, cwr: true, ..TcpHeader::new(1, 2, 1000, 4) };
    edited(&tcp(header, &vec![5; payload]), |header| header.identification = 70)
}

/// The headers of each chunk.
fn cut(card: &mut Card, payload: usize, fin: bool, mss: u16) -> Vec<(Ipv4Header, TcpHeader)> {
    assert!(card.stack_send(&write(payload, fin), Some(mss)));
    let headers = |frame: &[u8]| {
        let ip = Ipv4Header::from_slice(&frame[14..]).unwrap().0;
        (ip, TcpHeader::from_slice(&frame[TRANSPORT..]).unwrap().0)
    };
    card.ring(NORMAL).pushed.iter().map(|it| headers(&it.1)).collect()
}

fn payloads(payload: usize, fin: bool, mss: u16) -> Vec<u16> {
    cut(&mut card(ROOMY, LIMITS), payload, fin, mss).iter().map(|it| it.0.total_len - 40).collect()
}

#[test]
fn a_write_is_whole_segments_that_fit_half_the_ring_and_a_third_of_the_arena() {
    // A third of 14,664 bytes holds two segments, their headers, and 17 slots of 112 for more.
    for (arena, limits, segments) in [
        (ROOMY, LIMITS, Some(10)),
        (ROOMY, large_send_limits(32_000, 64, 1460), Some(17)),
        (ROOMY, large_send_limits(8000, 64, 1460), Some(5)),
        (14_664, LIMITS, Some(2)),
        (14_656, LIMITS, None),
    ] {
        let advertised = card(arena, limits).limits().large_send;
        assert_eq!(advertised, segments.map(|it| HEADERS + it * 1460), "{arena} {limits:?}");
    }
}

#[test]
fn a_token_needs_the_pieces_and_the_bytes_of_the_worst_write() {
    let granted = |mut card: Card| (0..).take_while(|_| card.stack_send(&[1; 1000], None)).count();
    // 17 chunks take 33 of the 64 pieces.
    assert_eq!(granted(card(ROOMY, LIMITS)), 32);
    assert_eq!(granted(card(ROOMY, large_send_limits(32_000, 64, 1460))), 32);
    assert_eq!(granted(card(14_664, LIMITS)), 10);
}

#[test]
fn a_last_segment_that_needs_padding_or_has_fin_is_a_chunk_of_its_own() {
    assert_eq!(payloads(5000, false, 100), [2400, 2400, 200]);
    assert_eq!(payloads(5000, true, 100), [2400, 2400, 100, 100]);
    assert_eq!(payloads(4906, false, 100), [2400, 2400, 106]);
    assert_eq!(payloads(4905, false, 100), [2400, 2400, 100, 5]);
}

#[test]
fn it_stays_in_its_chunk_where_the_token_has_no_pieces_for_that() {
    assert_eq!(payloads(16 * 864, true, 36)[14..], [864, 828, 36]);
    assert_eq!(payloads(16 * 864 + 72, true, 36)[14..], [864, 864, 72]);
}

#[test]
fn chunks_go_on_in_id_and_sequence_and_only_the_first_has_cwr() {
    let mut card = card(ROOMY, LIMITS);
    let chunks = cut(&mut card, 5000, false, 100);
    let found = chunks.iter().map(|(ip, tcp)| (ip.identification, tcp.sequence_number, tcp.cwr));
    assert_eq!(Vec::from_iter(found), [(70, 1000, true), (94, 3400, false), (118, 5800, false)]);
    assert_eq!([Counter::TxFrames, Counter::TxBytes].map(|it| card.count(it)), [50, 50 * 154]);
}

#[test]
fn a_write_no_longer_than_the_shortest_frame_is_refused() {
    assert_eq!([6, 7].map(|payload| payloads(payload, false, 100)), [vec![], vec![7]]);
}

#[test]
fn a_write_is_urgent_only_if_that_ring_has_all_of_its_pieces() {
    for (pieces, lane) in [(2, NORMAL), (3, URGENT)] {
        let mut card = Card::sized([64, pieces], [ROOMY, 2048], Some(LIMITS));
        card.transmitter().set_priority_rule(Priority::DscpAtLeast(0)).unwrap();
        assert!(card.stack_send(&write(200, true), Some(100)));
        assert_eq!(card.ring(lane).pushed.len(), 2);
    }
}
