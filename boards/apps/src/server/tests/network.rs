use std::net::Ipv4Addr;

use etherparse::IpNumber;

use super::lab::{LINK, Lab};
use super::wire::{CLIENT, SERVER, fragments, udp};
use crate::FULL_MEMORY;

const DHCP_OPTIONS: usize = 240;
const DISCOVER: u8 = 1;
const OFFER: u8 = 2;
const ACK: u8 = 5;

/// A DHCP server with leases of 20 seconds.
struct Dhcp {
    from: Ipv4Addr,
    offers: Ipv4Addr,
    router: Ipv4Addr,
}

impl Dhcp {
    const GOOD: Self = Self { from: CLIENT, offers: SERVER, router: CLIENT };

    /// Returns how many messages it answered.
    fn serve(&self, lab: &mut Lab, millis: u64) -> usize {
        let mut answered = 0;
        for _ in 0..millis {
            lab.sent.clear();
            lab.step();
            for datagram in lab.payloads(IpNumber::UDP) {
                let reply = udp(67, 68, &self.answer(&datagram[8..]));
                let route = (self.from, Ipv4Addr::BROADCAST);
                lab.port.inbox.extend(fragments(route, IpNumber::UDP, &reply, 1480));
                answered += 1;
            }
        }
        answered
    }

    fn answer(&self, request: &[u8]) -> Vec<u8> {
        let mut reply = request[..DHCP_OPTIONS].to_vec();
        reply[0] = 2;
        reply[16..20].copy_from_slice(&self.offers.octets());
        let kind = if request[DHCP_OPTIONS..][..3] == [53, 1, DISCOVER] { OFFER } else { ACK };
        reply.extend([53, 1, kind, 1, 4, 255, 255, 255, 0, 51, 4, 0, 0, 0, 20]);
        reply.extend(
            [&[54, 4][..], &CLIENT.octets(), &[3, 4], &self.router.octets(), &[255]].concat(),
        );
        reply
    }
}

fn dhcp_lab() -> Lab {
    Lab::with("", FULL_MEMORY).unwrap()
}

fn count(lab: &Lab, start: &str) -> usize {
    lab.lines.iter().filter(|line| line.starts_with(start)).count()
}

#[test]
fn a_lease_is_renewed_lost_and_regained_with_one_ready_line() {
    let mut lab = dhcp_lab();
    // A discover, a request, and a renewal every ten seconds.
    assert_eq!(Dhcp::GOOD.serve(&mut lab, 35_000), 5);
    assert_eq!(lab.lines[1..], ["DHCP lease: 192.0.2.2/24", "ready 192.0.2.2"]);
    assert_eq!(lab.stats()["gateway"], "192.0.2.1");

    lab.wait(20_000);
    assert_eq!((count(&lab, "DHCP lease lost: 192.0.2.2"), count(&lab, "no DHCP answer")), (1, 1));
    let client = lab.dial(SERVER, 7);
    lab.wait(100);
    assert!(!lab.socket(client).may_send());

    Dhcp::GOOD.serve(&mut lab, 5000);
    assert_eq!(lab.stats()["ipv4"], "192.0.2.2/24");
    assert_eq!(count(&lab, "ready"), 1);
}

#[test]
fn impossible_leases_are_not_used() {
    for bad in [
        Dhcp { from: Ipv4Addr::UNSPECIFIED, ..Dhcp::GOOD },
        Dhcp { offers: Ipv4Addr::new(192, 0, 2, 255), ..Dhcp::GOOD },
        Dhcp { offers: Ipv4Addr::LOCALHOST, ..Dhcp::GOOD },
    ] {
        let mut lab = dhcp_lab();
        bad.serve(&mut lab, 15_000);
        assert_eq!(count(&lab, "ready"), 0);
        Dhcp::GOOD.serve(&mut lab, 20_000);
        assert_eq!(count(&lab, "ready 192.0.2.2"), 1, "{:?}", lab.lines);
    }
}

#[test]
fn an_impossible_router_is_ignored() {
    let mut lab = dhcp_lab();
    Dhcp { router: Ipv4Addr::new(224, 0, 0, 1), ..Dhcp::GOOD }.serve(&mut lab, 100);
    lab.inject(Ipv4Addr::new(198, 51, 100, 1), IpNumber::UDP, &udp(4000, 7, b"from afar"));
    assert!(lab.stats()["gateway"].is_null());
}

#[test]
fn ready_waits_for_the_link() {
    let mut lab = Lab::new();
    for link in [None, Some(LINK), None, Some(LINK)] {
        lab.link = link;
        lab.wait(4000);
    }
    let starts: Vec<_> = lab.lines.iter().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(
        starts,
        ["no link", "link up", "ready 192.0.2.2", "link down", "no link", "link up"]
    );
}
