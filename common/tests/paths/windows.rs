//! What the clamp on TCP windows learns from a handshake, and for how long it remembers.

use etherparse::TcpHeader;

use crate::card::{Card, NORMAL};
use crate::frames::{TRANSPORT, tcp};

/// The segments that the card's ring of 16 lets a peer have under way.
const BURST: u16 = 15;
const MSS_1024: [u8; 4] = [2, 4, 4, 0];
const SCALING: [u8; 8] = [2, 4, 4, 0, 1, 3, 3, 9];

/// Ours, and the peer's.
type Ports = (u16, u16);

fn header((from, to): Ports, [syn, ack]: [bool; 2], window: u16, options: &[u8]) -> TcpHeader {
    let mut header = TcpHeader { syn, ack, ..TcpHeader::new(from, to, 1, window) };
    header.set_options_raw(options).unwrap();
    header
}

fn hear(card: &mut Card, ports: Ports, syn: bool, options: &[u8], payload: &[u8]) {
    assert!(card.passes(&tcp(header((ports.1, ports.0), [syn, !syn], 1, options), payload)));
}

/// Returns the window that leaves.
fn say(card: &mut Card, header: TcpHeader) -> u16 {
    assert!(card.stack_send(&tcp(header, &[]), None));
    card.ring(NORMAL).done = 1;
    let frame = card.ring(NORMAL).pushed.pop().unwrap().1;
    TcpHeader::from_slice(&frame[TRANSPORT..]).unwrap().0.window_size
}

fn answer(card: &mut Card, ports: Ports, window: u16, shift: u8) -> u16 {
    say(card, header(ports, [true; 2], window, &[1, 3, 3, shift]))
}

fn accept(card: &mut Card, ports: Ports, window: u16, shift: u8) {
    hear(card, ports, true, &SCALING, &[]);
    answer(card, ports, window, shift);
}

fn widest(card: &mut Card, ports: Ports) -> u16 {
    say(card, header(ports, [false, true], u16::MAX, &[]))
}

#[test]
fn a_connection_that_is_not_known_gets_the_unscaled_window_of_full_segments() {
    assert_eq!(widest(&mut Card::new(), (80, 1)), BURST * 1460);
}

#[test]
fn only_a_syn_is_an_offer() {
    let (mut card, ports) = (Card::new(), (80, 1));
    hear(&mut card, ports, true, &SCALING, &[]);
    hear(&mut card, ports, false, &[], &[]);
    answer(&mut card, ports, u16::MAX, 4);
    assert_eq!(widest(&mut card, ports), BURST * 64);
}

#[test]
fn a_segment_size_of_zero_behind_the_end_or_in_the_payload_is_none() {
    let offers: [(&[u8], &[u8]); 3] =
        [(&[2, 4, 0, 0], &[]), (&[0, 2, 1, 1, 2, 4, 4, 0], &[]), (&[1; 4], &MSS_1024)];
    for (options, payload) in offers {
        let mut card = Card::new();
        hear(&mut card, (80, 1), true, options, payload);
        assert_eq!(answer(&mut card, (80, 1), u16::MAX, 0), BURST * 536, "{options:?}");
    }
}

#[test]
fn eight_offers_that_count_up_either_port_wait_side_by_side() {
    for ports_of in [|n: u16| (85, 5000 + n), |n: u16| (5000 + n, 85)] {
        let mut card = Card::new();
        (0..8).for_each(|n| hear(&mut card, ports_of(n), true, &MSS_1024, &[]));
        assert!((0..8).all(|n| answer(&mut card, ports_of(n), u16::MAX, 0) == BURST * 1024));
    }
}

#[test]
fn ports_that_are_used_again_get_their_new_scale_however_small_the_first_window() {
    let mut card = Card::new();
    for shift in [4, 2] {
        accept(&mut card, (80, 1), 100, shift);
        assert_eq!(widest(&mut card, (80, 1)), (BURST * 1024) >> shift);
    }
}

#[test]
fn sixteen_large_connections_are_remembered_whatever_small_ones_come() {
    let mut card = Card::new();
    (0..16).for_each(|n| accept(&mut card, (80, n), u16::MAX, 4));
    (16..40).for_each(|n| accept(&mut card, (80, n), BURST * 1024, 0));
    assert!((0..32).all(|n| widest(&mut card, (80, n * 7 % 16)) == BURST * 64));
}
