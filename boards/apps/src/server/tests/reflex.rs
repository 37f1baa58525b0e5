use std::net::Ipv4Addr;

use etherparse::{IpNumber, NetSlice, PacketBuilder, SlicedPacket, TransportSlice};

use super::lab::Lab;
use super::wire::{CLIENT, CLIENT_MAC, SERVER, SERVER_MAC, pattern, udp};

fn request(from: (Ipv4Addr, u16), to: (Ipv4Addr, u16), payload: &[u8]) -> Vec<u8> {
    let ip =
        PacketBuilder::ethernet2(CLIENT_MAC, SERVER_MAC).ipv4(from.0.octets(), to.0.octets(), 3);
    let mut frame = Vec::new();
    ip.udp(from.1, to.1).write(&mut frame, payload).unwrap();
    frame.resize(frame.len().max(60), 0xee);
    frame
}

/// What the server sends before any of its sockets has had a turn.
fn answers_at_once(lab: &mut Lab, frame: Vec<u8>) -> Vec<Vec<u8>> {
    lab.port.inbox.push_back(frame);
    lab.server.receive(lab.now, &mut lab.port);
    std::mem::take(&mut lab.port.outbox)
}

fn ready() -> Lab {
    let mut lab = Lab::new();
    lab.wait(5);
    lab
}

#[test]
fn a_plain_request_is_answered_at_once_with_right_sums_and_counted() {
    let mut lab = ready();
    for payload in [0, 1, 17, 1472].map(pattern) {
        let answers = answers_at_once(&mut lab, request((CLIENT, 4000), (SERVER, 7), &payload));
        let [answer] = &answers[..] else { panic!("{} answers", answers.len()) };
        assert_eq!(answer[..12], [CLIENT_MAC, SERVER_MAC].concat());
        assert_eq!(answer.len(), 42 + payload.len());
        let packet = SlicedPacket::from_ethernet(answer).unwrap();
        let (Some(NetSlice::Ipv4(ip)), Some(TransportSlice::Udp(udp))) =
            (packet.net, packet.transport)
        else {
            panic!("it is not UDP over IPv4")
        };
        let (ip, header) = (ip.header().to_header(), udp.to_header());
        assert_eq!((ip.source, ip.destination), (SERVER.octets(), CLIENT.octets()));
        assert_eq!((ip.time_to_live, ip.header_checksum), (64, ip.calc_header_checksum()));
        assert_eq!((header.source_port, header.destination_port), (7, 4000));
        assert_eq!(Ok(header.checksum), header.calc_checksum_ipv4(&ip, &payload));
        assert_eq!(udp.payload(), payload);
    }
    assert_eq!(lab.stats()["udp_received"], 4);
}

#[test]
fn all_else_is_left_to_the_socket() {
    let from = |address: [u8; 4], port| request((address.into(), port), (SERVER, 7), b"hello");
    let to = |address: [u8; 4]| request((CLIENT, 4000), (address.into(), 7), b"hello");
    let altered = |at: usize, bytes: &[u8]| {
        let mut frame = from(CLIENT.octets(), 4000);
        frame[at..][..bytes.len()].copy_from_slice(bytes);
        frame
    };
    let mut frames = [0, 7, 19].map(|port| from(CLIENT.octets(), port)).to_vec();
    let strangers = [[0; 4], [255; 4], [224, 0, 0, 1], [192, 0, 3, 1], SERVER.octets()];
    let ends = [[192, 0, 2, 0], [192, 0, 2, 255]];
    frames.extend(strangers.into_iter().chain(ends).map(|address| from(address, 4000)));
    frames.extend([[255; 4], [192, 0, 2, 255], [192, 0, 2, 3]].map(to));
    // For everyone, from a group, a fragment, two lengths that disagree, and no checksum.
    frames.extend([altered(0, &[0xff; 6]), altered(6, &[1]), altered(20, &[0x20])]);
    frames.extend([altered(38, &[0, 12]), altered(38, &[0, 7]), altered(40, &[0, 0])]);
    for frame in frames {
        assert_eq!(answers_at_once(&mut ready(), frame.clone()), [[0; 0]; 0], "{frame:02x?}");
    }
}

#[test]
fn no_answer_overtakes_one_that_waits() {
    let mut lab = ready();
    lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 7, b"first"));
    let plain = |payload| request((CLIENT, 4000), (SERVER, 7), payload);
    lab.port.inbox.push_back(plain(b"second"));
    lab.wait(20);
    let echoes: Vec<_> = lab.payloads(IpNumber::UDP).iter().map(|it| it[8..].to_vec()).collect();
    assert_eq!(echoes, [&b"first"[..], b"second"]);
    assert_eq!(answers_at_once(&mut lab, plain(b"third")).len(), 1);
}
