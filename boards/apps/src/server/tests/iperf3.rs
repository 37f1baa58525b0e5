use etherparse::IpNumber;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};
use smoltcp::iface::SocketHandle;

use super::lab::Lab;
use super::wire::{CLIENT, SERVER, pattern, udp};
use crate::LEAST_MEMORY;

const COOKIE: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789\0";
const TCP: &str = r#"{"tcp":true,"time":1,"parallel":1,"title":"a\"\u00e9","x":[{"udp":1}]}"#;
const UDP: &str = r#"{"udp":true,"time":1,"len":100}"#;
const RESULTS: &str = r#"{"cpu_util_total":1.5e-3,"streams":[{"id":1,"bytes":5000}]}"#;

fn framed(text: impl AsRef<[u8]>) -> Vec<u8> {
    [&(text.as_ref().len() as u32).to_be_bytes(), text.as_ref()].concat()
}

fn refusal(error: u8) -> [u8; 9] {
    [0xfe, 0, 0, 0, error, 0, 0, 0, 0]
}

/// Sends `bytes`, and returns what comes back at once.
fn say(lab: &mut Lab, client: SocketHandle, bytes: &[u8]) -> Vec<u8> {
    lab.socket(client).set_nagle_enabled(false);
    assert_eq!(lab.socket(client).send_slice(bytes), Ok(bytes.len()));
    lab.wait(20);
    lab.read(client)
}

fn begin(lab: &mut Lab, parameters: &str) -> SocketHandle {
    let control = lab.connect(SERVER, 5201);
    assert_eq!(say(lab, control, COOKIE), [9]);
    assert_eq!(say(lab, control, &framed(parameters)), [10]);
    control
}

fn begin_tcp(lab: &mut Lab, parameters: &str) -> [SocketHandle; 2] {
    let control = begin(lab, parameters);
    let stream = lab.connect(SERVER, 5201);
    say(lab, stream, COOKIE);
    assert_eq!(lab.read(control), [1, 2]);
    [control, stream]
}

/// The figures of the first stream, from the server's last words.
fn figures(answer: &[u8]) -> Value {
    let [_, _, _, _, text @ .., 14] = answer else { panic!("no results: {answer:?}") };
    assert_eq!(framed(text), answer[..answer.len() - 1]);
    serde_json::from_slice::<Value>(text).unwrap()["streams"][0].take()
}

/// A whole test, in which the data comes last.
fn assert_serves(lab: &mut Lab) {
    let [control, stream] = begin_tcp(lab, TCP);
    assert_eq!(say(lab, control, &[4]), [13]);
    assert_eq!(say(lab, control, &framed(RESULTS)), b"");
    say(lab, stream, &pattern(5000));
    assert_eq!(figures(&lab.read(control))["bytes"], 5000);
    assert_eq!([lab.talk(control, &[16]), lab.talk(stream, &[])], [b"", b""]);
}

#[test]
fn loss_and_jitter_are_counted_as_iperf3_does() {
    let mut lab = Lab::new();
    let control = begin(&mut lab, UDP);
    lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 5201, b"9876"));
    assert_eq!(say(&mut lab, control, &[]), [1, 2]);
    // They arrive together, so the delay changes by 1600 us and then by 0 three times.
    for (number, micros) in [(1, 0), (2, 1600), (6, 1600), (4, 1600), (7, 1600)] {
        let header = [50, micros, number].map(u32::to_be_bytes);
        let payload = [header.as_flattened(), &[0; 88]].concat();
        lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 5201, &payload));
        lab.inject(CLIENT, IpNumber::UDP, &udp(4001, 5201, &payload));
    }
    assert_eq!(say(&mut lab, control, &[4]), [13]);
    let stream = figures(&say(&mut lab, control, &framed(RESULTS)));
    let got = ["bytes", "packets", "errors", "jitter"].map(|key| stream[key].clone());
    assert_eq!(got, [json!(500), json!(7), json!(2), json!(0.000082)]);
}

#[test]
fn senders_keep_to_the_rate() {
    let mut lab = Lab::new();
    let [control, stream] =
        begin_tcp(&mut lab, r#"{"tcp":true,"reverse":true,"bandwidth":400000}"#);
    lab.wait(980);
    let received = lab.read(stream).len();
    assert!((48_000..=50_000).contains(&received), "{received}");
    lab.talk(control, &[12]);

    let control = begin(&mut lab, r#"{"udp":true,"reverse":true,"len":100,"bandwidth":80000}"#);
    lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 5201, b"9876"));
    lab.wait(995);
    assert_eq!(lab.read(control), [1, 2]);
    assert_eq!(lab.payloads(IpNumber::UDP).len(), 1 + 100);
}

#[test]
fn each_fault_gets_its_refusal_and_the_next_client_is_served() {
    let mut lab = Lab::with("ip=192.0.2.2/24", LEAST_MEMORY).unwrap();
    let deep = format!(r#"{{"tcp":true,"x":{}"#, "[".repeat(4000));
    let faults = [
        (framed(""), 114),
        (framed("[]"), 114),
        (framed(r#"{"tcp":true,"time":1]"#), 114),
        (framed(r#"{"tcp":true"#), 114),
        (framed(r#"{"tcp":true}{}"#), 114),
        (framed(r#"{"tcp":true,"udp":true}"#), 114),
        (framed(r#"{"tcp":true,"parallel":-1}"#), 114),
        (framed(r#"{"tcp":true,"parallel":0}"#), 114),
        (framed(r#"{"tcp":true,"time":18446744073709551615}"#), 114),
        (framed(deep), 114),
        (vec![0xff; 4], 114),
        (framed(r#"{"tcp":true,"parallel":3}"#), 6),
        (framed(r#"{"tcp":true,"parallel":2,"bidirectional":true}"#), 6),
        (framed(r#"{"sctp":true}"#), 13),
        (framed(r#"{"tcp":true,"reverse":true,"congestion":"bbr"}"#), 13),
        (framed(r#"{"udp":true,"len":15}"#), 20),
        (framed(r#"{"udp":true,"len":16357}"#), 20),
        ([framed(TCP), vec![4]].concat(), 110),
    ];
    for (message, error) in faults {
        let control = lab.connect(SERVER, 5201);
        let answer = say(&mut lab, control, &[COOKIE, &message].concat());
        assert!(answer.ends_with(&refusal(error)), "{}: {answer:?}", message.escape_ascii());
        lab.talk(control, &[]);
        assert_serves(&mut lab);
    }
    let browser = lab.connect(SERVER, 5201);
    assert_eq!(lab.talk(browser, b"GET / HTTP/1.1\r\nHost: 192.0.2.2:5201\r\n\r\n"), refusal(106));

    let [control, stream] = begin_tcp(&mut lab, TCP);
    say(&mut lab, control, &[4]);
    assert_eq!(say(&mut lab, control, &framed("{}")), refusal(117));
    assert_eq!([lab.talk(control, &[]), lab.talk(stream, &[])], [b"", b""]);
    assert_serves(&mut lab);
}

#[test]
fn a_stalled_client_keeps_others_out_only_until_it_is_overdue() {
    let mut lab = Lab::new();
    let [control, _] = begin_tcp(&mut lab, TCP);
    // More than the service has sockets, and none of them closes.
    for _ in 0..12 {
        let second = lab.connect(SERVER, 5201);
        assert_eq!(say(&mut lab, second, COOKIE), [0xff]);
        lab.wait(100);
    }
    lab.wait(10_000);
    assert_eq!(lab.read(control), refusal(112));
    assert_serves(&mut lab);
}

/// JSON's grammar allows huge numbers and lone surrogates, though serde_json does not.
fn is_json(message: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(&message[4..]) else { return false };
    let error = serde_json::from_str::<Value>(&text.replace("\\ud", "\\u0")).err();
    error.is_none_or(|error| error.to_string().starts_with("number out of range"))
}

/// `text`, with some bytes replaced and some pieces put in.
fn mangled(text: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let pieces = ["{", "]", "\"", "\\", "\\ud800", "-", "e", "99999999999999999999", "0", ",", ""];
    let piece = prop_oneof![
        any::<u8>().prop_map(|byte| vec![byte]),
        prop::sample::select(pieces.to_vec()).prop_map(Vec::from),
    ];
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..2_usize, piece), 0..3);
    edits.prop_map(move |edits| {
        let mut text = Vec::from(text);
        for (place, removed, piece) in edits {
            let start = place.index(text.len());
            text.splice(start..start + removed, piece);
        }
        framed(text)
    })
}

#[test]
fn mangled_messages_are_answered_and_do_no_harm() {
    let datagrams = prop::collection::vec(prop::collection::vec(any::<u8>(), 0..24), 0..8);
    let sessions = (prop_oneof![mangled(TCP), mangled(UDP)], datagrams, mangled(RESULTS));
    let config = ProptestConfig { cases: 2000, failure_persistence: None, ..Default::default() };
    let lab = std::cell::RefCell::new(Lab::new());
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift));
    let outcome = runner.run(&sessions, |(parameters, datagrams, results)| {
        let lab = &mut *lab.borrow_mut();
        let control = lab.connect(SERVER, 5201);
        let answer = say(lab, control, &[COOKIE, &parameters].concat());
        for payload in [b"9876".to_vec()].iter().chain(&datagrams) {
            lab.inject(CLIENT, IpNumber::UDP, &udp(4000, 5201, payload));
            lab.wait(3);
        }
        let has_started = lab.read(control) == [1, 2];
        let last = has_started.then(|| say(lab, control, &[&[4], &results[..]].concat()));
        lab.talk(control, &[]);
        lab.sent.clear();

        prop_assert!(matches!(answer[..], [9, 10] | [9, 0xfe, ..]), "{answer:?}");
        prop_assert!(answer[1] == 0xfe || is_json(&parameters), "{}", parameters.escape_ascii());
        if let Some(last) = last.filter(|last| !last.ends_with(&refusal(117))) {
            prop_assert!(is_json(&results), "{}", results.escape_ascii());
            prop_assert_eq!(&figures(&last[1..])["id"], 1);
        }
        Ok(())
    });
    outcome.unwrap();
    assert_serves(&mut lab.borrow_mut());
}
