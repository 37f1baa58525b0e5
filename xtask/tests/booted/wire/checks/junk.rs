//! Malformed, oversize and flooding frames.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use etherparse::TcpHeader;
use xtask::PrivateNetwork;
use xtask::lab::{connect, echo, noise, wait_until};

use super::tcp::echo_is_alive;
use crate::frames::{
    ETHERNET_LEN, IPV4_PAYLOAD, damaged, echoed_payload, fragments, patched, plain, repacked,
};
use crate::wire::lab::{Guest, Station};

/// Returns once the guest has dealt with everything that was sent before.
fn catch_up(station: &Station) -> Result<()> {
    station.send(&station.ipv4.ping(b"still there?"))?;
    station.expect_echo(b"still there?")
}

pub(crate) fn malformed_frames_are_counted(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    let udp = station.ipv4.udp(&noise(1, 100));
    let udp6 = station.ipv6.udp(&noise(1, 100));
    let tcp = station.ipv4.tcp(TcpHeader::new(4000, 7, 1, 1000), b"12345678");
    let cases = [
        ("version 6 as IPv4", patched(&udp, ETHERNET_LEN, &[0x65])),
        ("a header of 16 bytes", patched(&udp, ETHERNET_LEN, &[0x44])),
        (
            "a length inside the header",
            repacked(&udp, &udp[IPV4_PAYLOAD..], |ip| ip.total_len = 19),
        ),
        ("half a UDP header", repacked(&udp, &udp[IPV4_PAYLOAD..][..4], |_| ())),
        ("UDP longer than its packet", patched(&udp, IPV4_PAYLOAD + 4, &[1, 0])),
        ("UDP shorter than its header", patched(&udp, IPV4_PAYLOAD + 4, &[0, 7])),
        ("a TCP header of 16 bytes", patched(&tcp, IPV4_PAYLOAD + 12, &[0x40])),
        ("a TCP header past the end", patched(&tcp, IPV4_PAYLOAD + 12, &[0xf0])),
        ("version 4 as IPv6", patched(&udp6, ETHERNET_LEN, &[0x40])),
        ("IPv6 cut short", udp6[..80].to_vec()),
        ("an extension header past the end", patched(&udp6, ETHERNET_LEN + 6, &[0])),
    ];
    for (name, frame) in cases {
        let counted = guest.expect_rise("rx_malformed", 1, || {
            station.send(&frame)?;
            catch_up(&station)
        });
        counted.map_err(|error| error.context(name))?;
    }

    // A Tigon 2 fills a packet that is cut short up to its IP length, and then its sum is wrong.
    let dropped = || guest.count(&["rx_malformed", "rx_bad_checksum"]);
    let before = dropped()?;
    station.send(&udp[..80])?;
    catch_up(&station)?;
    assert_eq!(dropped()? - before, 1);
    Ok(())
}

/// More of them than there are reassembly buffers.
pub(crate) fn unfinished_datagrams_are_forgotten(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    let payload = noise(3, 900);
    let request = station.ipv4.udp(&payload);
    for id in 100..108 {
        station.send(&fragments(&request, id)[0])?;
        catch_up(&station)?;
    }
    wait_until("a fragmented datagram to be echoed", || {
        fragments(&request, 200).iter().try_for_each(|piece| station.send(piece))?;
        let reply = station.tap.receive(Duration::from_millis(200))?;
        Ok(reply.is_some_and(|frame| echoed_payload(&frame) == Some(&payload)))
    })
}

pub(crate) fn oversize_frames_are_counted(guest: &mut Guest) -> Result<()> {
    let set_mtu = |mtu| guest.network.ip(&format!("link set {} mtu {mtu}", PrivateNetwork::TAP));
    let station = Station::new(guest)?;
    let ping = |mtu: usize| station.ipv4.ping(&noise(mtu, mtu - 28));
    set_mtu(12_000)?;
    guest.expect_rise("rx_oversize", 1, || {
        station.send(&ping(guest.mtu + 1))?;
        station.send(&ping(guest.mtu))?;
        station.expect_echo(&noise(guest.mtu, guest.mtu - 28))
    })?;

    // A chip may report a frame that overflows its buffer as one that it had no room for.
    let lost = || guest.count(&["rx_oversize", "rx_missed"]);
    let before = lost()?;
    station.send(&ping(12_000))?;
    catch_up(&station)?;
    assert_eq!(lost()? - before, 1);
    set_mtu(guest.mtu).map(drop)
}

pub(crate) fn a_flood_is_counted_while_service_goes_on(guest: &mut Guest) -> Result<()> {
    let frames = (guest.target.volume / 256).min(16_384);
    // The host must drop none of them itself.
    guest.network.ip(&format!("link set {} txqueuelen {}", PrivateNetwork::TAP, frames + 2000))?;
    let station = Station::new(guest)?;
    let request = station.ipv4.udp(&noise(4, 100));
    let bad = damaged(&request, request.len() - 1);
    let (dropped, missed) = (guest.count(&["rx_bad_checksum"])?, guest.count(&["rx_missed"])?);

    let stream = connect(guest.port(7))?;
    thread::scope(|scope| {
        let flood = scope.spawn(|| (0..frames).try_for_each(|_| station.send(&bad)));
        echo(&stream, &noise(5, frames * 16)).and(flood.join().unwrap())
    })?;
    echo_is_alive(guest)?;
    let dropped = guest.count(&["rx_bad_checksum"])? - dropped;
    let missed = guest.count(&["rx_missed"])? - missed;
    // The client's frames can be among the missed.
    let accounted = 0 < dropped && dropped <= frames && frames <= dropped + missed;
    assert!(accounted, "of {frames} frames, {dropped} were dropped and {missed} missed");
    Ok(())
}

/// Requests with random bytes in their headers, at random lengths. The audit judges any answers.
pub(crate) fn mangled_frames_do_no_harm(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    let syn = TcpHeader { syn: true, ..TcpHeader::new(4001, 7, 1, 1000) };
    let mut requests = vec![patched(&plain(guest.mac, 0, 60), 12, &[8, 6, 0, 1, 8, 0, 6, 4])];
    for route in station.routes() {
        requests.extend([route.udp(b"udp"), route.ping(b"ping"), route.tcp(syn.clone(), &[])]);
    }
    requests.extend(fragments(&station.ipv4.tcp(syn, &noise(6, 100)), 7));

    let mut random = fastrand::Rng::with_seed(8139);
    for _ in 0..guest.target.volume / 32_768 {
        for _ in 0..guest.target.ring / 2 {
            let mut frame = random.choice(&requests).unwrap().clone();
            for _ in 0..random.usize(1..4) {
                let offset = random.usize(ETHERNET_LEN..frame.len());
                frame[offset] = random.u8(..);
            }
            if random.u8(..4) == 0 {
                frame.truncate(random.usize(ETHERNET_LEN..frame.len()));
            }
            station.tap.send(&frame)?;
        }
        // A round trip keeps the ring from overflowing, so that the guest sees them all.
        guest.stats()?;
    }
    echo_is_alive(guest)
}
