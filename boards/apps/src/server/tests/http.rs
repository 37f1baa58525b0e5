use barewire_common::internal::new_advice;
use barewire_common::{Counter, Instant};
use serde_json::json;

use super::lab::Lab;
use super::wire::SERVER;
use crate::server::http::{MAX_REQUEST, PAGE};

#[test]
fn the_page_arrives_whole_and_names_no_other_server() {
    let mut lab = Lab::new();
    let (head, body) = lab.http("GET /?x=1 HTTP/1.1\r\nHost: x\r\n\r\n");
    assert!(head.starts_with("HTTP/1.1 200 OK\r\n") && body == PAGE);
    assert!(head.contains(&format!("Content-Length: {}\r\n", PAGE.len())));
    assert!(!PAGE.contains("://"));
    assert_eq!(lab.http("HEAD / HTTP/1.0\r\n\r\n"), (head, String::new()));
    assert_eq!(lab.http("HEAD /stats.json HTTP/1.0\r\n\r\n").1, "");
}

#[test]
fn stats_hold_the_interface_and_every_counter() {
    let stats = Lab::new().stats();
    let wanted = json!({
        "board": "lab", "chip": "Queue", "mode": "adaptive", "mac": "02:00:00:00:00:02", "mtu": 1500,
        "ipv4": "192.0.2.2/24", "dhcp": false, "gateway": null, "ipv6": "fe80::ff:fe00:2",
        "link": {"mbps": 100, "duplex": "full", "pause": false}, "diagnosis": null,
    });
    for (key, value) in wanted.as_object().unwrap() {
        assert_eq!(stats.get(key), Some(value), "{key}");
    }
    assert_eq!(stats["services"]["sink"]["port"], 5001);
    assert_eq!(stats["counters"].as_object().unwrap().len(), Counter::ALL.len());
    assert_ne!(stats["counters"]["tx_frames"], 0);
}

#[test]
fn stats_hold_a_drivers_advice() {
    let mut lab = Lab::new();
    let at = Some(Instant::from_millis(7));
    let advice = lab.advice.insert(new_advice("bus", "Slow.", at, ["One.", "Two."].into_iter()));
    advice.warning = Some("Beware.");
    let wanted = json!({
        "limit": "bus", "finding": "Slow.", "at_ms": 7, "remedies": ["One.", "Two."],
        "warning": "Beware.",
    });
    assert_eq!(lab.stats()["diagnosis"], wanted);
}

#[test]
fn each_request_gets_its_status_and_none_of_its_text() {
    let padded = |len: usize| format!("GET / HTTP/1.1\r\nX: {}\r\n\r\n", "a".repeat(len - 23));
    let mut lab = Lab::new();
    for (request, status) in [
        ("GET http://192.0.2.2/stats.json HTTP/1.1\r\n\r\n".into(), 200),
        (padded(MAX_REQUEST), 200),
        (padded(MAX_REQUEST + 1), 431),
        (padded(200_000), 431),
        (format!("GET / HTTP/1.1\r\n{}\r\n", "evil: 1\r\n".repeat(65)), 431),
        (format!("GET /{} HTTP/1.1\r\n\r\n", "evil".repeat(2000)), 414),
        ("GET /<evil> HTTP/1.1\r\n\r\n".into(), 404),
        ("POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nevil".into(), 405),
        ("\x16\x03\x01evil".into(), 400),
        ("GET /evil HTTP/1.1\r\n".into(), 400),
    ] {
        let (head, body) = lab.http(&request);
        assert!(head.starts_with(&format!("HTTP/1.1 {status} ")), "{head}");
        assert!(head.contains(&format!("Content-Length: {}\r\n", body.len())));
        assert!(!head.contains("evil") && !body.contains("evil"));
    }
}

#[test]
fn a_request_may_drip_for_ten_seconds() {
    let mut lab = Lab::new();
    for (pause, status) in [(100, "200"), (1000, "408")] {
        let client = lab.connect(SERVER, 80);
        for byte in "GET / HTTP/1.1\r\n\r\n".bytes() {
            lab.socket(client).send_slice(&[byte]).unwrap();
            lab.wait(pause);
        }
        assert!(lab.read(client).starts_with(format!("HTTP/1.1 {status} ").as_bytes()));
    }
}

#[test]
fn hundreds_of_clients_in_a_row_never_wait() {
    let mut lab = Lab::new();
    for _ in 0..300 {
        let client = lab.connect(SERVER, 80);
        lab.socket(client).send_slice(b"GET /stats.json HTTP/1.1\r\n\r\n").unwrap();
        // The server closes first, and so is left in TIME-WAIT.
        lab.within(20, |lab| lab.socket(client).can_recv());
        assert!(lab.talk(client, b"").ends_with(b"}}\n"));
    }
    let http = &lab.stats()["services"]["http"];
    assert_eq!([&http["evicted"], &http["deferred"]], [0, 0]);
    assert!(http["accepted"].as_u64() >= Some(300));
}
