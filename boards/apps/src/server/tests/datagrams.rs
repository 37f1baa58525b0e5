use std::net::Ipv4Addr;

use etherparse::{IcmpEchoHeader, Icmpv4Header, Icmpv4Type, IpNumber, PacketBuilder};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::lab::{CLIENT6, Lab, SERVER6};
use super::wire::{CLIENT, CLIENT_MAC, GHOST, SERVER, SERVER_MAC, fragments, pattern, udp};
use crate::{FULL_MEMORY, LEAST_MEMORY};

fn icmp(kind: fn(IcmpEchoHeader) -> Icmpv4Type, len: usize) -> Vec<u8> {
    let header = Icmpv4Header::with_checksum(kind(IcmpEchoHeader { id: 1, seq: 2 }), &pattern(len));
    [&header.to_bytes()[..], &pattern(len)].concat()
}

fn echoes(lab: &Lab) -> Vec<Vec<u8>> {
    lab.payloads(IpNumber::UDP).iter().map(|datagram| datagram[8..].to_vec()).collect()
}

fn ping6() -> Vec<u8> {
    let ip = PacketBuilder::ethernet2(CLIENT_MAC, SERVER_MAC);
    let ip = ip.ipv6(CLIENT6.octets(), SERVER6.octets(), 64);
    let mut frame = Vec::new();
    ip.icmpv6_echo_request(1, 2).write(&mut frame, b"six").unwrap();
    frame
}

#[test]
fn long_echoes_back_to_back_survive_a_small_transmit_ring() {
    let mut lab = Lab::new();
    lab.port.room = 2;
    let payloads = [8192, 8191, 0, 3000].map(pattern);
    for payload in &payloads {
        lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 7, payload));
    }
    lab.wait(50);
    assert_eq!(echoes(&lab), payloads);
}

#[test]
fn a_ping_after_a_longer_one_has_the_right_sum() {
    let mut lab = Lab::new();
    for len in [8000, 3000, 56] {
        lab.inject(CLIENT, IpNumber::ICMP, &icmp(Icmpv4Type::EchoRequest, len));
        lab.wait(10);
        assert_eq!(lab.payloads(IpNumber::ICMP).last(), Some(&icmp(Icmpv4Type::EchoReply, len)));
    }
}

#[test]
fn ipv6_needs_an_mtu_of_1280() {
    for (mtu, is_answered) in [(1280, true), (1279, false)] {
        let mut lab = Lab::with(&format!("ip=192.0.2.2/24 mtu={mtu}"), FULL_MEMORY).unwrap();
        lab.port.inbox.push_back(ping6());
        lab.wait(10);
        let is_reply = |message: &Vec<u8>| message[0] == 129 && message.ends_with(b"six");
        assert_eq!(lab.payloads(IpNumber::IPV6_ICMP).iter().any(is_reply), is_answered);
        assert_eq!(lab.stats()["ipv6"].is_string(), is_answered);
    }
}

#[test]
fn what_could_loop_or_is_not_ours_gets_no_answer() {
    let mut lab = Lab::new();
    for port in [0, 7, 19] {
        lab.inject(CLIENT, IpNumber::UDP, &udp(port, 7, b"loop"));
    }
    for source in [[0; 4], [255; 4], [192, 0, 2, 255], [224, 0, 0, 1]] {
        lab.inject(source.into(), IpNumber::UDP, &udp(4000, 7, b"storm"));
    }
    let mut ping = icmp(Icmpv4Type::EchoRequest, 56);
    lab.port.inbox.extend(fragments((CLIENT, GHOST), IpNumber::ICMP, &ping, 1480));
    ping[20] ^= 1;
    lab.inject(CLIENT, IpNumber::ICMP, &ping);
    lab.wait(10);
    assert_eq!(lab.sent.first(), None);

    let to_all = (CLIENT, Ipv4Addr::BROADCAST);
    lab.port.inbox.extend(fragments(to_all, IpNumber::UDP, &udp(4000, 7, b"anyone?"), 1480));
    lab.wait(10);
    assert_eq!(echoes(&lab), [b"anyone?"]);
    assert_eq!(lab.sent.last().unwrap()[26..30], SERVER.octets());
}

#[test]
fn clients_that_never_answer_arp_do_not_block_the_queue() {
    let mut lab = Lab::new();
    lab.stats();
    for _ in 0..50 {
        lab.inject(GHOST, IpNumber::UDP, &udp(4000, 7, b"ghost"));
    }
    lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 7, b"real"));
    lab.wait(400);
    assert_eq!(echoes(&lab), [b"real"]);
}

#[test]
fn incomplete_datagrams_give_their_buffers_back() {
    let mut lab = Lab::new();
    for len in 2000..2010 {
        let datagram = udp(4000, 7, &pattern(len));
        lab.port
            .inbox
            .push_back(fragments((CLIENT, SERVER), IpNumber::UDP, &datagram, 1480).remove(0));
    }
    lab.wait(1100);
    lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 7, &pattern(8192)));
    lab.wait(10);
    assert_eq!(echoes(&lab), [pattern(8192)]);
}

#[test]
fn a_flood_starves_nobody() {
    let mut lab = Lab::new();
    let source = lab.connect(SERVER, 19);
    lab.read(source);
    lab.port.inbox.extend(vec![vec![0xff; 60]; 100_000]);
    lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 7, b"late"));
    lab.sent.clear();
    // The client's acknowledgements wait behind the flood, so only a timer can send this.
    lab.wait(1500);
    assert!(!lab.port.inbox.is_empty() && !lab.payloads(IpNumber::TCP).is_empty());
    lab.within(2000, |lab| lab.port.inbox.is_empty());
    assert_eq!(echoes(&lab), [b"late"]);
}

proptest! {
    #![proptest_config(Config {
        cases: 32, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn service_goes_on_after_damaged_frames(
        damage in prop::collection::vec((0..5usize, 12..70usize, any::<u8>(), 0..200usize), 300),
    ) {
        let mut lab = Lab::with("ip=192.0.2.2/24 gateway=192.0.2.1", LEAST_MEMORY).unwrap();
        let mut syn = etherparse::TcpHeader::new(4000, 80, 1, 1000);
        syn.syn = true;
        let frame = |protocol, payload: &[u8], step| {
            fragments((CLIENT, SERVER), protocol, payload, step).remove(0)
        };
        let frames = [
            frame(IpNumber::TCP, &syn.to_bytes(), 1480),
            frame(IpNumber::TCP, &syn.to_bytes(), 16),
            frame(IpNumber::UDP, &udp(4000, 7, b"hello"), 1480),
            frame(IpNumber::ICMP, &icmp(Icmpv4Type::EchoRequest, 8), 1480),
            ping6(),
        ];
        for (which, at, value, len) in damage {
            let mut frame = frames[which].clone();
            let at = at % frame.len();
            frame[at] = value;
            frame.truncate(len);
            lab.port.inbox.push_back(frame);
        }
        lab.wait(1100);
        prop_assert_eq!(&lab.stats()["chip"], "Queue");
    }
}
