use etherparse::{PacketBuilder, SlicedPacket, TcpHeader, TransportSlice};
use smoltcp::phy::{Device, DeviceCapabilities};

use super::lab::Lab;
use super::wire::{CLIENT, CLIENT_MAC, Port, SERVER, SERVER_MAC, pattern};
use crate::server::merger::Merger;

const FULL: usize = 1460;
/// The numbers wrap within the second segment.
const FIRST: u32 = u32::MAX - 2000;

/// The `index`th full segment of a stream, after `change`.
fn segment(index: usize, len: usize, change: impl FnOnce(&mut TcpHeader)) -> Vec<u8> {
    let sequence = FIRST.wrapping_add((index * FULL) as u32);
    let mut tcp = TcpHeader::new(4000, 5001, sequence, 100 + index as u16);
    (tcp.ack, tcp.acknowledgment_number) = (true, 70);
    change(&mut tcp);
    let ip = PacketBuilder::ethernet2(CLIENT_MAC, SERVER_MAC);
    let ip = ip.ipv4(CLIENT.octets(), SERVER.octets(), 64);
    let mut frame = Vec::new();
    ip.tcp_header(tcp).write(&mut frame, &vec![index as u8; len]).unwrap();
    frame.resize(frame.len().max(60), 0);
    frame
}

fn full(index: usize) -> Vec<u8> {
    segment(index, FULL, |_| {})
}

/// One that has seen the first segment drawing no answer.
fn merger_in(bytes: usize, capabilities: &DeviceCapabilities) -> Merger<'static> {
    let mut merger = Merger::new(vec![0; bytes].leak(), capabilities);
    merger.follow(&full(0), true);
    merger
}

fn merger() -> Merger<'static> {
    merger_in(32 * 1024, &Port::new(1500, 1).capabilities())
}

fn joined(merger: &mut Merger<'_>, was_quiet: bool) -> (TcpHeader, Vec<u8>) {
    let joined = merger.lend();
    let frame = joined.frame().to_vec();
    merger.take_back(joined, was_quiet);
    let packet = SlicedPacket::from_ethernet(&frame).unwrap();
    let Some(TransportSlice::Tcp(tcp)) = packet.transport else { panic!("it is not TCP") };
    (tcp.to_header(), tcp.payload().to_vec())
}

#[test]
fn a_run_has_the_first_number_all_the_data_and_the_last_news() {
    let mut merger = merger();
    let last = segment(3, FULL, |tcp| (tcp.psh, tcp.acknowledgment_number) = (true, 90));
    assert!([full(1), full(2), last].iter().all(|frame| merger.join(frame)));
    let (tcp, payload) = joined(&mut merger, true);
    assert_eq!(payload, [[1; FULL], [2; FULL], [3; FULL]].concat());
    assert_eq!(tcp.sequence_number, FIRST + FULL as u32);
    assert_eq!((tcp.acknowledgment_number, tcp.window_size, tcp.psh), (90, 103, true));
    assert!(!merger.holds_a_frame());
}

#[test]
fn what_is_not_the_next_plain_full_segment_goes_alone() {
    let altered = |at: usize, byte| {
        let mut frame = full(1);
        frame[at] = byte;
        frame
    };
    let misfits = [
        ("a gap", full(2)),
        ("a repeat", full(0)),
        ("a short one", segment(1, FULL - 1, |_| {})),
        ("FIN", segment(1, FULL, |tcp| tcp.fin = true)),
        ("RST", segment(1, FULL, |tcp| tcp.rst = true)),
        ("URG", segment(1, FULL, |tcp| tcp.urg = true)),
        ("options", segment(1, FULL, |tcp| tcp.set_options_raw(&[1; 4]).unwrap())),
        ("another port", segment(1, FULL, |tcp| tcp.source_port += 1)),
        ("an older acknowledgement", segment(1, FULL, |tcp| tcp.acknowledgment_number -= 1)),
        ("a repeated acknowledgement", segment(1, 0, |_| {})),
        ("a fragment", altered(20, 0x20)),
        ("UDP", altered(23, 17)),
        ("another host", altered(29, 9)),
        ("a frame cut short", full(1)[..FULL].to_vec()),
    ];
    for (what, frame) in misfits {
        let mut merger = merger();
        assert!(!merger.join(&frame) && !merger.holds_a_frame(), "{what}");
        assert!(merger.join(&full(1)), "{what}");
    }
}

#[test]
fn of_acknowledgements_that_advance_the_last_is_kept() {
    let mut merger = merger();
    for number in [71, 5000] {
        assert!(merger.join(&segment(1, 0, |tcp| tcp.acknowledgment_number = number)));
    }
    let (tcp, payload) = joined(&mut merger, true);
    assert_eq!((tcp.acknowledgment_number, payload.len()), (5000, 0));
}

#[test]
fn after_an_answer_each_segment_goes_alone_until_one_draws_none() {
    let mut merger = merger();
    assert!(merger.join(&full(1)));
    joined(&mut merger, false);
    assert!(!merger.join(&full(2)));
    merger.follow(&full(2), false);
    assert!(!merger.join(&full(3)));
    // An acknowledgement draws no answer even while data is missing.
    merger.follow(&segment(3, 0, |_| {}), true);
    assert!(!merger.join(&full(3)));
    merger.follow(&full(3), true);
    assert!(merger.join(&full(4)));
}

#[test]
fn silence_after_an_old_acknowledgement_is_no_sign_of_order() {
    let mut merger = merger();
    for index in [1, 2] {
        merger.follow(&segment(index, FULL, |tcp| tcp.acknowledgment_number -= 1), true);
        assert!(!merger.join(&full(index + 1)));
    }
}

#[test]
fn a_run_ends_with_the_buffer_and_needs_a_driver_that_verifies() {
    let mut merger = merger_in(54 + 2 * FULL, &Port::new(1500, 1).capabilities());
    assert_eq!([1, 2, 3].map(|index| merger.join(&full(index))), [true, true, false]);

    let mut unverified = DeviceCapabilities::default();
    unverified.max_transmission_unit = 1514;
    assert!(!merger_in(32 * 1024, &unverified).join(&full(1)));
}

#[test]
fn an_echo_is_exact_through_lost_repeated_and_swapped_segments() {
    for seed in 0..8 {
        let (mut lab, mut dice) = (Lab::new(), fastrand::Rng::with_seed(seed));
        let (client, data) = (lab.connect(SERVER, 7), pattern(400_000));
        lab.meddle = Box::new(move |frames| {
            let at = dice.usize(..frames.len().max(1));
            match dice.u8(..6) {
                _ if frames.len() < 2 => {}
                0 => drop(frames.remove(at)),
                1 => frames.insert(at, frames[at].clone()),
                2 => frames.swap(at, at.saturating_sub(1)),
                _ => {}
            }
        });
        let (mut unsent, mut echoed) = (&data[..], Vec::new());
        lab.within(60_000, |lab| {
            unsent = &unsent[lab.socket(client).send_slice(unsent).unwrap()..];
            echoed.extend(lab.read(client));
            echoed.len() >= data.len()
        });
        assert!(echoed == data, "seed {seed}");
    }
}
