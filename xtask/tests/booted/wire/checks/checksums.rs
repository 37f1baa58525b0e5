//! Wrong checksums reach no socket.
//!
//! Each bad request is followed by a good one with another payload, which must be what comes back.

use anyhow::{Context, Result};
use xtask::lab::noise;

use crate::frames::{ETHERNET_LEN, Route, damaged, fragments, patched, with_ip_options};
use crate::wire::lab::{Connection, Guest, Station};

const BAD_CHECKSUM: &str = "rx_bad_checksum";
const IPV4_CHECKSUM: usize = ETHERNET_LEN + 10;
/// In order, backwards, and with the first last.
const ORDERS: [[usize; 3]; 3] = [[0, 1, 2], [2, 1, 0], [1, 2, 0]];

type Request = fn(Route, &[u8]) -> Vec<u8>;
/// Each with the offset of its checksum.
const DATAGRAMS: [(Request, usize); 2] = [(Route::udp, 6), (Route::ping, 2)];

/// `frame` damaged in its transport checksum, in its last byte and, over IPv4, in its header's
/// checksum and behind options.
fn damages(route: Route, frame: &[u8], checksum: usize) -> Vec<Vec<u8>> {
    let last_damaged = damaged(frame, frame.len() - 1);
    let mut all = vec![damaged(frame, route.transport() + checksum)];
    if !route.is_ipv6() {
        all.extend([damaged(frame, IPV4_CHECKSUM), with_ip_options(&last_damaged)]);
    }
    all.push(last_damaged);
    all
}

pub(crate) fn bad_datagrams_are_dropped(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    for route in station.routes() {
        for (request, checksum) in DATAGRAMS {
            for len in [1, 400, 1001] {
                let bad = damages(route, &request(route, &noise(1, len)), checksum);
                guest.expect_rise(BAD_CHECKSUM, bad.len(), || {
                    bad.iter().try_for_each(|frame| station.send(frame))?;
                    let payload = noise(2, len);
                    let good = request(route, &payload);
                    station.send(&good)?;
                    station.expect_echo(&payload)?;
                    if !route.is_ipv6() {
                        station.send(&with_ip_options(&good))?;
                        station.expect_echo(&payload).context("with IP options")?;
                    }
                    Ok(())
                })?;
            }
        }
    }
    Ok(())
}

/// Zero means "none" over IPv4 and is forbidden over IPv6. A sum that comes to zero is all ones.
pub(crate) fn udp_sums_of_zero_are_told_apart(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    for route in station.routes() {
        let field = route.transport() + 6;
        guest.expect_rise(BAD_CHECKSUM, route.is_ipv6().into(), || {
            station.send(&patched(&route.udp(b"unsummed"), field, &[0, 0]))?;
            if !route.is_ipv6() {
                station.expect_echo(b"unsummed")?;
            }
            let cancelling = &route.udp(&[0, 0])[field..][..2];
            let request = route.udp(cancelling);
            assert_eq!(request[field..][..2], [0xff, 0xff]);
            station.send(&request)?;
            station.expect_echo(cancelling)
        })?;
    }
    Ok(())
}

pub(crate) fn bad_segments_are_dropped(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    for route in station.routes() {
        let mut connection = Connection::begin(&station, route, (3000, 7), 1200)?;
        connection.acknowledge()?;
        for len in [1, 400, 1001] {
            let bad = damages(route, &connection.segment(&noise(1, len)), 16);
            guest.expect_rise(BAD_CHECKSUM, bad.len(), || {
                bad.iter().try_for_each(|frame| station.send(frame))?;
                let payload = noise(2, len);
                station.send(&connection.segment(&payload))?;
                connection.expect_echo(&payload)
            })?;
        }
        connection.reset()?;
    }
    Ok(())
}

fn send_in_pieces(station: &Station, frame: &[u8], id: u16, order: [usize; 3]) -> Result<()> {
    let pieces = fragments(frame, id);
    order.iter().try_for_each(|&index| station.send(&pieces[index]))
}

/// Only the stack sees these whole, so it is the stack that drops them, and the driver cannot count.
pub(crate) fn bad_fragmented_datagrams_are_dropped(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    for (request, _) in DATAGRAMS {
        for (round, order) in (0..).zip(ORDERS) {
            let bad = damaged(&request(station.ipv4, &noise(1, 901)), 100 + 300 * round);
            send_in_pieces(&station, &bad, 10 + round as u16, order)?;
            let payload = noise(2 + round, 901);
            send_in_pieces(&station, &request(station.ipv4, &payload), 20 + round as u16, order)?;
            station.expect_echo(&payload).with_context(|| format!("in the order {order:?}"))?;
        }
    }
    Ok(())
}

/// The good segment reuses the bad one's id, so it must not be completed with the bad one's pieces.
pub(crate) fn bad_fragmented_segments_are_dropped(guest: &mut Guest) -> Result<()> {
    let station = Station::new(guest)?;
    let mut connection = Connection::begin(&station, station.ipv4, (3001, 7), 1200)?;
    connection.acknowledge()?;
    for (round, order) in (0..).zip(ORDERS) {
        guest.expect_rise(BAD_CHECKSUM, 1, || {
            let bad = damaged(&connection.segment(&noise(1, 901)), 100 + 300 * round);
            send_in_pieces(&station, &bad, 30, order)?;
            let payload = noise(2 + round, 901);
            send_in_pieces(&station, &connection.segment(&payload), 30, order)?;
            connection.expect_echo(&payload).with_context(|| format!("in the order {order:?}"))
        })?;
    }
    connection.reset()
}
