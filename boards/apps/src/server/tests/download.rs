use smoltcp::iface::SocketHandle;

use super::lab::Lab;
use super::wire::{CLIENT, GHOST, SERVER, pattern};
use crate::LEAST_MEMORY;
use crate::download::Url;

fn downloading(url: &str) -> Lab {
    Lab::with(&format!("ip=192.0.2.2/24 download={url}"), LEAST_MEMORY).unwrap()
}

/// A client that has sent its request, and the socket that got it.
fn asked() -> (Lab, SocketHandle) {
    let mut lab = downloading("HTTP://192.0.2.1:8000/Big/File?x=1");
    let server = lab.listen(8000);
    lab.within(1500, |lab| lab.socket(server).can_recv());
    assert_eq!(lab.read(server), b"GET /Big/File?x=1 HTTP/1.0\r\nHost: 192.0.2.1:8000\r\n\r\n");
    (lab, server)
}

fn reports(lab: &Lab) -> Vec<&String> {
    lab.lines.iter().filter(|line| line.starts_with("download")).collect()
}

#[track_caller]
fn assert_reported(lab: &Lab, start: &str) {
    assert!(matches!(reports(lab)[..], [line] if line.starts_with(start)), "{:?}", lab.lines);
}

#[test]
fn a_body_ends_at_its_length_or_when_the_server_closes() {
    for (header, bytes) in
        [("content-LENGTH: 100000 ", 100_000), ("Content-Length: 0", 0), ("Server: lab", 100_007)]
    {
        let (mut lab, server) = asked();
        for piece in ["HTTP/1.1 2", "00 OK\r\n", header, "\r\n\r"] {
            lab.socket(server).send_slice(piece.as_bytes()).unwrap();
            lab.wait(20);
        }
        lab.talk(server, &[b"\n", &pattern(100_007)[..]].concat());
        assert_reported(&lab, &format!("download: {bytes} bytes in "));
    }
}

#[test]
fn a_bad_reply_is_named_and_the_sink_goes_on() {
    let ok = |rest: &str| format!("HTTP/1.0 200 OK\r\n{rest}");
    for (reply, cause) in [
        (String::new(), "the connection ended before the reply's head"),
        (ok("Server: la"), "the connection ended before the reply's head"),
        ("SSH-2.0-OpenSSH\r\n".into(), "the reply is not HTTP/1"),
        ("HTTP/1.1 404 Not Found\r\n\r\n".into(), "the reply has status 404"),
        ("HTTP/1.1 301 Moved\r\nLocation: /\r\n\r\n".into(), "the reply has status 301"),
        (ok(&format!("A: {}\r\n\r\n", "a".repeat(4096))), "the reply's head passes"),
        (ok(&"A: a\r\n".repeat(65)), "the reply's head passes"),
        (ok("Content-Length: -1\r\n\r\n"), "the reply has a bad Content-Length"),
        (ok("Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"), "the reply has a bad Content"),
        (ok("Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"), "the reply has a Transfer-Encoding"),
        (ok("Content-Length: 10\r\n\r\nabc"), "the body broke off after 3 bytes"),
    ] {
        let (mut lab, server) = asked();
        lab.talk(server, reply.as_bytes());
        assert_reported(&lab, &format!("download failed: {cause}"));
        let client = lab.connect(SERVER, 5001);
        lab.talk(client, &pattern(5));
        assert!(lab.lines.last().unwrap().starts_with("ttcp-r: 5 bytes"), "{:?}", lab.lines);
    }
}

#[test]
fn a_reset_does_not_complete_a_body_without_a_length() {
    let (mut lab, server) = asked();
    lab.socket(server).send_slice(b"HTTP/1.0 200 OK\r\n\r\nabc").unwrap();
    lab.wait(10);
    lab.socket(server).abort();
    lab.wait(10);
    assert_reported(&lab, "download failed: the body broke off after 3 bytes");
}

#[test]
fn a_server_that_is_not_there_is_named() {
    let mut lab = downloading(&format!("http://{CLIENT}"));
    lab.wait(1500);
    assert_reported(&lab, "download failed: connection refused");

    for host in [GHOST, [198, 51, 100, 1].into()] {
        let mut lab = downloading(&format!("http://{host}/"));
        lab.wait(9900);
        assert!(reports(&lab).is_empty(), "{:?}", lab.lines);
        lab.wait(300);
        assert_reported(&lab, "download failed: no answer");
    }
}

#[test]
fn the_longest_request_fits_its_buffer() {
    let url = |len| Url::parse(&format!("http://223.255.255.254:65535/{}", "a".repeat(len)));
    let longest = (0..).map_while(|len| url(len).ok()).last().unwrap();
    assert!(longest.request().to_string().len() <= Url::MAX_REQUEST);
}

#[test]
fn a_server_that_stalls_is_given_a_minute_and_no_client_takes_its_socket() {
    for reply in ["", "HTTP/1.0 200 OK\r\n\r\nsome"] {
        let (mut lab, server) = asked();
        lab.socket(server).send_slice(reply.as_bytes()).unwrap();
        lab.wait(1000);
        for _ in 0..3 {
            lab.connect(SERVER, 5001);
        }
        lab.wait(55_000);
        assert_eq!(reports(&lab), [""; 0]);
        lab.wait(5000);
        assert_reported(&lab, "download failed: the server kept us waiting for 60 s");
    }
}
