use etherparse::IpNumber;

use super::lab::Lab;
use super::wire::{CLIENT, GHOST, SERVER, pattern, udp};
use crate::ttcp::Failure;
use crate::{Error, LEAST_MEMORY};

fn ttcp(settings: &str) -> Result<Lab, Error> {
    Lab::with(&format!("app=ttcp ip=192.0.2.2/24 {settings}"), LEAST_MEMORY)
}

#[test]
fn a_silent_receiver_is_an_error_after_ten_seconds() {
    for protocol in ["tcp", "udp"] {
        let mut lab = ttcp(&format!("transmit={GHOST} protocol={protocol}")).unwrap();
        lab.wait(9900);
        assert_eq!(lab.server.ttcp_ending(), None);
        lab.wait(300);
        assert_eq!(lab.server.ttcp_ending(), Some(Err(Failure::NoAnswer)));
    }
}

#[test]
fn a_reset_is_an_error_and_not_a_report() {
    let mut lab = ttcp("").unwrap();
    let client = lab.connect(SERVER, 5001);
    lab.socket(client).send_slice(&pattern(1000)).unwrap();
    lab.wait(10);
    lab.socket(client).abort();
    lab.wait(10);
    assert_eq!(lab.server.ttcp_ending(), Some(Err(Failure::CutShort(1000))));
}

#[test]
fn a_udp_receiver_counts_one_transmitter_and_survives_lost_markers() {
    let mut lab = ttcp("protocol=udp").unwrap();
    lab.wait(5000);
    for (from, len) in [(4000, 8192), (4001, 500), (4001, 4), (4000, 2048)] {
        lab.inject(CLIENT, IpNumber::UDP, &udp(from, 5001, &pattern(len)));
        lab.wait(100);
    }
    lab.within(2100, |lab| lab.server.ttcp_ending() == Some(Ok(())));
    let summary = "ttcp-r: 10240 bytes in 0.30 real seconds = 33.33 KB/sec +++";
    assert!(lab.lines.iter().any(|line| line == summary), "{:?}", lab.lines);
}

#[test]
fn a_udp_transmitter_marks_its_start_and_end() {
    let mut lab = ttcp("transmit=192.0.2.1 protocol=udp buflen=16356 nbuf=2").unwrap();
    lab.port.room = 4;
    lab.within(1000, |lab| lab.server.ttcp_ending() == Some(Ok(())));
    let lengths: Vec<_> = lab.payloads(IpNumber::UDP).iter().map(|udp| udp.len() - 8).collect();
    assert_eq!(lengths, [4, 16356, 16356, 4, 4, 4, 4, 4]);

    let mut lab = ttcp("transmit=192.0.2.1 protocol=udp buflen=1024 nbuf=1").unwrap();
    lab.within(1000, |lab| lab.server.ttcp_ending() == Some(Ok(())));
    assert!(lab.lines.iter().any(|line| line.ends_with("= 1000.00 KB/sec +++")), "{:?}", lab.lines);

    let refusal = ttcp("transmit=fe80::1 protocol=udp").err();
    assert_eq!(refusal, Some(Error::Ttcp(Failure::DatagramTooLong(1452))));
}
