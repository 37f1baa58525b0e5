use etherparse::{IpNumber, TcpHeader};
use smoltcp::socket::tcp::State;

use super::lab::{BOTH, Lab, RING_FRAMES};
use super::wire::{CLIENT, GHOST, SERVER, fragments, pattern};
use crate::{Error, FULL_MEMORY, LEAST_MEMORY};

fn syn(from: u16, to: u16) -> Vec<u8> {
    let mut header = TcpHeader::new(from, to, 1, 1000);
    header.syn = true;
    header.to_bytes().to_vec()
}

#[test]
fn echo_returns_everything_and_then_closes() {
    for (address, memory) in BOTH.into_iter().zip([FULL_MEMORY, LEAST_MEMORY]) {
        let mut lab = Lab::with("ip=192.0.2.2/24", memory).unwrap();
        let client = lab.connect(address, 7);
        assert!(lab.talk(client, &pattern(300_000)) == pattern(300_000));
    }
}

#[test]
fn too_little_memory_is_refused() {
    let refusal = Lab::with("", LEAST_MEMORY - 1).err();
    assert_eq!(
        refusal,
        Some(Error::MemoryTooSmall { given: LEAST_MEMORY - 1, enough: LEAST_MEMORY })
    );
}

#[test]
fn every_source_gets_the_chargen_pattern_through_a_full_ring() {
    let printable = || (b' '..=b'~').cycle();
    let lines = (0..95).flat_map(|line| printable().skip(line).take(72).chain(*b"\r\n"));
    let mut lab = Lab::new();
    lab.port.room = 4;
    let mut clients = BOTH.map(|address| (lab.connect(address, 19), Vec::new()));
    lab.within(2000, |lab| {
        clients.iter_mut().for_each(|(client, received)| received.extend(lab.read(*client)));
        clients.iter().all(|(_, received)| received.len() > 600_000)
    });
    for (_, received) in clients {
        assert!(received.iter().zip(lines.clone().cycle()).all(|(&got, wanted)| got == wanted));
    }
    assert_eq!(lab.stats()["services"]["source"]["open"], 2);
}

#[test]
fn the_sink_reports_each_connection_once() {
    let mut lab = Lab::new();
    let client = lab.connect(SERVER, 5001);
    assert_eq!(lab.talk(client, &pattern(500_000)), b"");
    let client = lab.connect(SERVER, 5001);
    lab.socket(client).send_slice(b"abc").unwrap();
    lab.wait(10);
    lab.socket(client).abort();
    lab.wait(500);

    let reports: Vec<_> = lab.lines.iter().filter(|line| line.starts_with("ttcp-r: ")).collect();
    let [whole, cut] = reports[..] else { panic!("{reports:?}") };
    assert!(whole.contains(" 500000 bytes in ") && whole.ends_with("(from 192.0.2.1:40001)"));
    assert!(cut.contains(" 3 bytes in 0.01 ") && cut.ends_with(":40002, cut short)"), "{cut}");
}

#[test]
fn parallel_senders_share_the_receive_ring() {
    let mut lab = Lab::new();
    let clients = [(); 4].map(|()| lab.connect(SERVER, 5001));
    let send = |lab: &mut Lab| {
        for _ in 0..100 {
            clients.iter().for_each(|&client| _ = lab.socket(client).send_slice(&[0; 60_000]));
            lab.step();
        }
    };
    // The first clients were offered more, before the others came.
    send(&mut lab);
    lab.deepest_inbox = 0;
    send(&mut lab);
    let deepest = lab.deepest_inbox;
    assert!((RING_FRAMES / 2..=RING_FRAMES + clients.len()).contains(&deepest), "{deepest}");
}

#[test]
fn a_burst_of_syns_is_never_refused() {
    let mut lab = Lab::new();
    lab.stats();
    let clients = [(); 20].map(|()| lab.dial(SERVER, 7));
    lab.wait(10);
    let states = clients.map(|client| lab.socket(client).state());
    assert_eq!(states[..16], [State::Established; 16]);
    assert_eq!(states[16..], [State::SynSent; 4]);

    // The repeated SYNs find idle clients, and those are told that they have been evicted.
    lab.socket(clients[0]).send_slice(b"still here").unwrap();
    lab.wait(1100);
    let states = clients.map(|client| lab.socket(client).state());
    assert_eq!(states.iter().filter(|&&state| state == State::Closed).count(), 4);
    assert_eq!((states[0], &states[16..]), (State::Established, &[State::Established; 4][..]));
    let echo = &lab.stats()["services"]["echo"];
    assert_eq!([&echo["open"], &echo["evicted"], &echo["deferred"]], [16, 4, 4]);
}

#[test]
fn half_open_connections_keep_nobody_out() {
    let mut lab = Lab::new();
    for port in 2000..2100 {
        lab.inject(GHOST, IpNumber::TCP, &syn(port, 7));
    }
    let client = lab.dial(SERVER, 7);
    lab.within(20, |lab| lab.socket(client).may_send());
    assert_eq!(lab.talk(client, b"hello"), b"hello");
}

#[test]
fn a_handshake_outlives_half_a_minute_without_frames() {
    let mut lab = Lab::new();
    lab.stats();
    let client = lab.dial(SERVER, 7);
    lab.sent.clear();
    lab.within(20, |lab| !lab.payloads(IpNumber::TCP).is_empty());
    lab.client_is_plugged_in = false;
    lab.wait(30_000);
    assert_eq!(lab.socket(client).state(), State::SynSent);
    lab.client_is_plugged_in = true;
    assert_eq!(lab.talk(client, b"hello"), b"hello");
}

#[test]
fn a_fragmented_syn_is_accepted_and_a_closed_port_refuses() {
    let mut lab = Lab::new();
    lab.stats();
    lab.sent.clear();
    lab.port.inbox.extend(fragments((CLIENT, SERVER), IpNumber::TCP, &syn(2000, 7), 16));
    lab.inject(CLIENT, IpNumber::TCP, &syn(2001, 8));
    lab.step();
    let answers = lab.payloads(IpNumber::TCP);
    let answers = answers.iter().map(|segment| TcpHeader::from_slice(segment).unwrap().0);
    let answers: Vec<_> = answers.map(|tcp| (tcp.source_port, tcp.syn, tcp.rst)).collect();
    assert_eq!(answers, [(8, false, true), (7, true, false)]);
}

#[test]
fn a_quiet_client_stays_and_a_vanished_one_is_dropped() {
    let mut lab = Lab::new();
    lab.connect(SERVER, 5001);
    lab.wait(90_000);
    assert_eq!(lab.stats()["services"]["sink"]["open"], 1);
    lab.client_is_plugged_in = false;
    lab.within(61_000, |lab| lab.lines.last().unwrap().ends_with("cut short)"));
}
