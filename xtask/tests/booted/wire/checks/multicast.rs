//! Multicast, broadcast and finding neighbours, with nothing set up for them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use anyhow::Result;
use xtask::PrivateNetwork;

use super::tcp::echo_is_alive;
use crate::frames::{BROADCAST, Mac, Route};
use crate::wire::lab::{Guest, Station};

pub(crate) fn neighbours_find_the_guest(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    // The other address is in the same solicited-node group.
    station.solicit(Ipv6Addr::from_bits(guest.ipv6().to_bits() ^ 1 << 40))?;
    station.solicit(guest.ipv6())?;
    assert_eq!(station.advertisement()?, (guest.mac, guest.ipv6()));
    station.ask_by_arp(Ipv4Addr::new(192, 0, 2, 3))?;
    station.ask_by_arp(guest.ipv4)?;
    assert_eq!(station.arp_answer()?, (guest.mac, guest.ipv4));

    // A host that never asks for the guest must itself be asked for.
    let (tap, mac) = (PrivateNetwork::TAP, guest.stats()?["mac"].take());
    for (host, server) in ["192.0.2.77/24", "fe80::77/64 nodad"].into_iter().zip(guest.ports(7)) {
        let (ip, mac) = (server.ip(), mac.as_str().unwrap_or_default());
        guest.network.ip(&format!("neighbour replace {ip} lladdr {mac} dev {tap}"))?;
        guest.network.ip(&format!("address add {host} dev {tap}"))?;
        let source = host.split('/').next().unwrap_or_default();
        guest.network.ip(&format!("route add {ip} dev {tap} src {source}"))?;
    }
    echo_is_alive(guest)
}

pub(crate) fn groups_are_answered(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    let to = |mac: Mac, ip: &str| {
        let ip: IpAddr = ip.parse().unwrap();
        Route { to: (mac, ip), ..if ip.is_ipv6() { station.ipv6 } else { station.ipv4 } }
    };
    let other_card = [2, 0, 0, 0, 0, 0x64];
    let pairs = [
        (to([0x33, 0x33, 0, 0, 0, 0xfb], "ff02::fb"), to([0x33, 0x33, 0, 0, 0, 1], "ff02::1")),
        (to([1, 0, 0x5e, 0, 0, 0xfb], "224.0.0.251"), to([1, 0, 0x5e, 0, 0, 1], "224.0.0.1")),
        (to(BROADCAST, "192.0.2.3"), to(BROADCAST, "192.0.2.255")),
        (to(other_card, &guest.ipv4.to_string()), station.ipv4),
    ];
    for (others, ours) in pairs {
        for request in [Route::ping, Route::udp] {
            station.send(&request(others, b"for others"))?;
            station.send(&request(ours, b"for us"))?;
            station.expect_echo(b"for us").map_err(|error| error.context(ours.to.1))?;
        }
    }
    Ok(())
}
