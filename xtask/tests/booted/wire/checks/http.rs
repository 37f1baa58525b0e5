//! The web server, with good clients and bad ones.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::time::Duration;

use anyhow::{Context, Result};
use xtask::lab::{connect, wait_until};

use crate::wire::lab::{Connection, Guest, Response, Station};

const REQUEST_LIMIT: usize = 4096;
const GET_PAGE: &[u8] = b"GET / HTTP/1.1\r\nHost: guest\r\n\r\n";

pub(crate) fn stats_describe_the_guest(guest: &mut Guest) -> Result<()> {
    let stats = guest.stats()?;
    assert_eq!(stats["board"], guest.target.board);
    assert_eq!(stats["chip"], guest.target.chip_name);
    assert_eq!(stats["mac"], guest.mac.map(|octet| format!("{octet:02x}")).join(":"));
    assert_eq!(stats["mtu"], guest.mtu);
    assert_eq!(stats["ipv4"], format!("{}/24", guest.ipv4));
    let ipv6 = guest.has_ipv6().then(|| guest.ipv6().to_string());
    assert_eq!(stats["ipv6"].as_str(), ipv6.as_deref());
    assert!(stats["link"]["mbps"].as_u64() >= Some(10), "{stats}");

    // Frames are counted as they are queued, which is before the host sees them.
    let seen = guest.network.frames_from_guest()? as usize;
    assert!(seen > 0 && guest.count(&["tx_frames"])? >= seen);
    Ok(())
}

/// A request for the page of exactly `len` bytes.
fn request_of(len: usize) -> String {
    let (start, end) = ("GET / HTTP/1.1\r\nFiller: ", "\r\n\r\n");
    format!("{start}{}{end}", "x".repeat(len - start.len() - end.len()))
}

pub(crate) fn requests_get_their_status(guest: &mut Guest) -> Result<()> {
    let cases = [
        ("GET /?<script> HTTP/1.0\r\n\r\n".into(), 200),
        (request_of(REQUEST_LIMIT), 200),
        (request_of(REQUEST_LIMIT + 1), 431),
        (request_of(100_000), 431),
        (format!("GET /{} HTTP/1.1\r\n\r\n", "x".repeat(REQUEST_LIMIT)), 414),
        ("GET /missing HTTP/1.1\r\n\r\n".into(), 404),
        ("POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi".into(), 405),
        ("\x16\x03\x01 not HTTP\r\n\r\n".into(), 400),
    ];
    for server in guest.ports(80) {
        for (request, status) in &cases {
            let case = format!("{:?} of {} bytes", &request[..12], request.len());
            let response = Response::to(server, request.as_bytes()).context(case.clone())?;
            assert_eq!(response.status, *status, "{case}");
            assert_eq!(response.header("Content-Length"), Some(&*response.body.len().to_string()));
            match status {
                414 | 431 => assert!(response.body.contains(&REQUEST_LIMIT.to_string())),
                405 => assert_eq!(response.header("Allow"), Some("GET, HEAD")),
                _ => {}
            }
        }

        let head = Response::to(server, b"HEAD / HTTP/1.1\r\n\r\n")?;
        assert_eq!((head.status, &*head.body), (200, ""));

        let mut dripping = connect(server)?;
        GET_PAGE.chunks(3).try_for_each(|piece| dripping.write_all(piece))?;
        assert_eq!(Response::read(dripping)?.head, head.head);

        let mut unfinished = connect(server)?;
        unfinished.write_all(&GET_PAGE[..20])?;
        unfinished.shutdown(Shutdown::Write)?;
        assert_eq!(Response::read(unfinished)?.status, 400);
    }
    Ok(())
}

fn usage(guest: &Guest, figure: &str) -> Result<usize> {
    Ok(guest.stats()?["services"]["http"][figure].as_u64().context("no such figure")? as usize)
}

/// Some read their page, some hang up without a word, and some reset in mid-response.
pub(crate) fn hundreds_of_clients_follow_each_other(guest: &mut Guest) -> Result<()> {
    let page = Response::to(guest.port(80), GET_PAGE)?.body;
    let accepted = usage(guest, "accepted")?;
    let rounds = (guest.target.volume / 16_384).clamp(70, 100);
    for server in guest.ports(80).into_iter().cycle().take(rounds) {
        assert!(Response::to(server, GET_PAGE)?.body == page, "the page changed");
        drop(connect(server)?);
        let mut rude = connect(server)?;
        socket2::SockRef::from(&rude).set_linger(Some(Duration::ZERO))?;
        rude.write_all(GET_PAGE)?;
        rude.read_exact(&mut [0])?;
    }
    assert!(usage(guest, "accepted")? - accepted >= 2 * rounds);
    wait_until("the connections to be freed", || Ok(usage(guest, "open")? <= 1))
}

pub(crate) fn stalled_clients_give_way(guest: &mut Guest) -> Result<()> {
    let mut stalled = Vec::new();
    for index in 0..usage(guest, "limit")? + 2 {
        let mut stream = connect(guest.port(80))?;
        stream.write_all(&GET_PAGE[..index % 2 * 10])?;
        stalled.push(stream);
    }
    assert_eq!(Response::to(guest.port(80), GET_PAGE)?.status, 200);
    drop(stalled);
    wait_until("the connections to be freed", || Ok(usage(guest, "open")? <= 1))
}

/// They take every socket and are never heard of again: first after a request, then in the
/// handshake.
pub(crate) fn vanished_clients_give_way(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    for (first_port, sends_request) in [(6000, true), (7000, false)] {
        wait_until("a quiet server", || Ok(usage(guest, "open")? <= 1 || !sends_request))?;
        let (limit, evicted) = (usage(guest, "limit")?, usage(guest, "evicted")?);
        for port in (first_port..).take(limit) {
            let mut syn = etherparse::TcpHeader::new(port, 80, 1, 1000);
            syn.syn = true;
            match sends_request {
                true => {
                    let client = Connection::begin(&station, station.ipv4, (port, 80), 1400)?;
                    station.send(&client.segment(GET_PAGE))?;
                }
                false => station.send(&station.ipv4.tcp(syn, &[]))?,
            }
        }
        assert_eq!(Response::to(guest.port(80), GET_PAGE)?.status, 200);
        assert!(usage(guest, "evicted")? > evicted, "the server was never full");
    }
    Ok(())
}
