//! The echo, the source and the sink.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::thread;

use anyhow::{Context, Result};
use xtask::lab::{PATIENCE, compare, connect, echo, fill_sink, noise, read_source};

use crate::wire::lab::Guest;

pub(crate) fn echo_is_alive(guest: &mut Guest) -> Result<()> {
    guest.ports(7).into_iter().try_for_each(|server| echo(&connect(server)?, &noise(1, 20_000)))
}

pub(crate) fn echo_returns_every_byte(guest: &mut Guest) -> Result<()> {
    for server in guest.ports(7) {
        for len in [0, 1, 5, 6, 7, guest.mtu - 40, guest.mtu - 39, guest.target.volume + 1] {
            echo(&connect(server)?, &noise(len, len)).with_context(|| format!("with {server}"))?;
        }
    }
    Ok(())
}

pub(crate) fn source_sends_its_pattern(guest: &mut Guest) -> Result<()> {
    for server in guest.ports(19) {
        let stream = connect(server)?;
        if server.is_ipv6() {
            // A client that has nothing to say may still listen.
            stream.shutdown(Shutdown::Write)?;
        }
        read_source(&stream, guest.target.volume).with_context(|| format!("from {server}"))?;
    }
    Ok(())
}

pub(crate) fn sink_reports_what_it_took(guest: &mut Guest) -> Result<()> {
    for server in guest.ports(5001) {
        for len in [0, guest.target.volume + 3] {
            let stream = connect(server)?;
            fill_sink(&stream, &noise(0, len))?;
            let client = format!(":{})", stream.local_addr()?.port());
            let report = guest.machine.wait_for_line(&client, PATIENCE)?;
            assert!(report.starts_with(&format!("ttcp-r: {len} bytes in ")), "{report}");
            assert!(report.contains(" real seconds = ") && report.contains(" KB/sec +++"));
        }
    }
    Ok(())
}

/// Every connection is open before any is used.
pub(crate) fn clients_are_served_at_once(guest: &mut Guest) -> Result<()> {
    let len = guest.target.volume / 4;
    let mut clients = Vec::new();
    for port in [7, 19, 5001] {
        let limit = guest.stats()?["services"]["echo"]["limit"].as_u64().context("no limit")?;
        for server in guest.ports(port).into_iter().cycle().take(limit.min(4) as usize) {
            clients.push((server, connect(server)?));
        }
    }
    thread::scope(|scope| {
        let clients = clients.into_iter().enumerate().map(|(seed, (server, stream))| {
            scope.spawn(move || {
                match server.port() {
                    7 => echo(&stream, &noise(seed, len)),
                    19 => read_source(&stream, len),
                    _ => fill_sink(&stream, &noise(0, len)),
                }
                .with_context(|| format!("with {server}"))
            })
        });
        clients.collect::<Vec<_>>().into_iter().try_for_each(|client| client.join().unwrap())
    })
}

/// Both windows close, and must open again.
pub(crate) fn a_client_that_reads_late_loses_nothing(guest: &mut Guest) -> Result<()> {
    let mut stream = connect(guest.port(7))?;
    socket2::SockRef::from(&stream).set_send_buffer_size(32 * 1024)?;
    stream.set_write_timeout(Some(std::time::Duration::from_millis(500)))?;
    let data = noise(2, 16 << 20);
    let mut sent = 0;
    while let Ok(len) = stream.write(&data[sent..][..4096]) {
        sent += len;
    }
    echo_is_alive(guest)?;

    stream.shutdown(Shutdown::Write)?;
    let mut echoed = Vec::new();
    stream.read_to_end(&mut echoed)?;
    compare(&echoed, &data[..sent])
}
