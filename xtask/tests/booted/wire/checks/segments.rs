//! The sizes of the guest's TCP segments and windows, as captured.

use anyhow::{Context, Result};
use etherparse::{TcpHeader, TcpOptionElement};
use xtask::lab::{chargen, compare, connect_with_mss, echo, fill_sink, noise, read_source};

use crate::frames::tcp_segment;
use crate::wire::lab::{Connection, Guest, Station, Tap};

/// The least that Linux will ask for.
const TINY_MSS: u32 = 88;

/// The header and payload length of each segment that was captured for a client's port.
fn captured(tap: &Tap, port: u16) -> Result<Vec<(TcpHeader, usize)>> {
    let frames = tap.drain()?;
    let segments = frames.iter().filter_map(|frame| tcp_segment(frame));
    let ours = segments.filter(|(header, _)| header.destination_port == port);
    Ok(ours.map(|(header, payload)| (header, payload.len())).collect())
}

/// Long writes pass a chip's limits when they make too many segments, or too long ones.
pub(crate) fn the_peers_mss_is_kept(guest: &mut Guest) -> Result<()> {
    for (source, echoer) in guest.ports(19).into_iter().zip(guest.ports(7)) {
        let full = guest.mtu as u32 - if source.is_ipv6() { 60 } else { 40 };
        // 2047 is the most that a Realtek descriptor can say.
        let sizes = [TINY_MSS, 536, 1001, 2047, 2048].into_iter().filter(|&mss| mss < full);
        for mss in sizes.chain([full]) {
            let len = (guest.target.volume / 4).min(mss as usize * 1000);
            let large_sends = guest.count(&["tx_large_sends"])?;
            let tap = Tap::open(guest.network)?;
            let stream = connect_with_mss(source, Some(mss))?;
            let port = stream.local_addr()?.port();
            read_source(&stream, len).with_context(|| format!("MSS {mss} from {source}"))?;
            drop(stream);
            let longest = captured(&tap, port)?.into_iter().map(|(_, len)| len).max();
            assert_eq!(longest, Some(mss as usize), "the longest segment from {source}");
            if guest.mtu <= guest.target.large_send_mtu && source.is_ipv4() {
                assert!(guest.count(&["tx_large_sends"])? > large_sends, "none at MSS {mss}");
            }

            let echoed = echo(&connect_with_mss(echoer, Some(mss))?, &noise(len, len / 4));
            echoed.with_context(|| format!("MSS {mss} with {echoer}"))?;
        }
    }
    assert_eq!(guest.count(&["tx_refused", "tx_timeouts"])?, 0);
    Ok(())
}

/// The page is a long write that ends with the connection. A FIN that had to be repeated would
/// come without data, a second late.
pub(crate) fn a_long_write_keeps_its_fin(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    for (port, route) in (2100..).zip(station.routes()) {
        let mut connection = Connection::begin(&station, route, (port, 80), 1000)?;
        let tap = Tap::open(guest.network)?;
        station.send(&connection.segment(b"GET / HTTP/1.1\r\n\r\n"))?;
        let mut page = Vec::new();
        while !page.ends_with(b"</script>\n") {
            page.extend(connection.receive()?);
            connection.acknowledge()?;
        }
        connection.reset()?;
        let segments = captured(&tap, port)?;
        assert!(segments.iter().any(|(header, len)| header.fin && *len > 0), "over {route:?}");
    }
    Ok(())
}

pub(crate) fn an_absurd_mss_is_survived(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    for (port, mss) in (2000..).zip([0, 1, 47, u16::MAX]) {
        let mut connection = Connection::begin(&station, station.ipv4, (port, 19), mss)?;
        connection.acknowledge()?;
        let mut received = Vec::new();
        while received.len() < 4000 {
            received.extend(connection.receive().with_context(|| format!("at MSS {mss}"))?);
        }
        connection.reset()?;
        compare(&received, &chargen(received.len()))?;
    }
    assert_eq!(guest.count(&["tx_refused"])?, 0);
    Ok(())
}

pub(crate) fn window_fits_the_ring(guest: &mut Guest) -> Result<()> {
    for server in guest.ports(5001) {
        let full = guest.mtu as u32 - if server.is_ipv6() { 60 } else { 40 };
        for mss in [full, 536] {
            let tap = Tap::open(guest.network)?;
            let stream = connect_with_mss(server, Some(mss))?;
            fill_sink(&stream, &noise(0, guest.target.volume / 8))?;

            let segments = captured(&tap, stream.local_addr()?.port())?;
            let (syn, _) = segments.first().context("no SYN-ACK")?;
            let scale = syn.options_iterator().find_map(|option| match option {
                Ok(TcpOptionElement::WindowScale(shift)) => Some(shift),
                _ => None,
            });
            let windows = segments.iter().map(|(header, _)| {
                usize::from(header.window_size) << scale.filter(|_| !header.syn).unwrap_or(0)
            });
            let (widest, ring) = (windows.max().unwrap(), guest.target.ring * mss as usize);
            assert!(widest <= ring, "{server} at MSS {mss} offered {widest} bytes for {ring}");
        }
    }
    Ok(())
}
