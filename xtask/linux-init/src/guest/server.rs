//! Echo, source and sink: a process per client, with blocking calls on large buffers.

use core::net::Ipv4Addr;

use barewire_apps::download::Url;
use linux_raw_sys::net::{SOCK_DGRAM, SOCK_STREAM};

use super::console::OrFail;
use super::download;
use super::socket::Address;
use super::system::{self, File, Result};

const ECHO_PORT: u16 = 7;
const SOURCE_PORT: u16 = 19;
const STATS_PORT: u16 = 80;
const SINK_PORT: u16 = 5001;
const BACKLOG: usize = 128;
const BUFFER: usize = 256 * 1024;

type Service = fn(&File, &mut [u8]) -> Result<()>;

pub(super) fn run(address: Ipv4Addr, download: Option<Url>) -> ! {
    system::ignore_signals().or_fail("cannot ignore signals");
    let services: [(u16, Service); 4] =
        [(ECHO_PORT, echo), (SOURCE_PORT, source), (SINK_PORT, sink), (STATS_PORT, stats)];
    for (port, service) in services {
        listen(port, service).or_fail(&text!("cannot serve TCP port {port}"));
    }
    let socket = File::bound(SOCK_DGRAM, Address::any(ECHO_PORT)).or_fail("cannot serve UDP");
    let mut datagram = [0; u16::MAX as usize];
    say!("ready {address}");
    if let Some(url) = download {
        system::spawn(|| download::run(&url, &mut [0; BUFFER]))
            .or_fail("cannot start the download");
    }
    loop {
        // Those two would answer back for ever.
        if let Ok((length, sender)) = socket.receive_from(&mut datagram)
            && ![ECHO_PORT, SOURCE_PORT].contains(&sender.port())
        {
            // An answer that cannot be sent is lost, as on any network.
            let _ = socket.send_to(&datagram[..length], sender);
        }
    }
}

fn listen(port: u16, service: Service) -> Result<()> {
    let listener = File::bound(SOCK_STREAM, Address::any(port))?;
    listener.listen(BACKLOG)?;
    system::spawn(|| {
        loop {
            // A client that fails, or finds no room, is simply disconnected.
            let _ = listener.accept().and_then(|client| {
                system::spawn(|| {
                    let _ = service(&client, &mut [0; BUFFER]);
                })
            });
        }
    })
}

fn echo(client: &File, buffer: &mut [u8]) -> Result<()> {
    while let length @ 1.. = client.read(buffer)? {
        client.write_all(&buffer[..length])?;
    }
    Ok(())
}

/// RFC 864's pattern: lines of 72 printable characters, each starting one further on.
fn source(client: &File, buffer: &mut [u8]) -> Result<()> {
    const PRINTABLE: usize = 95;
    const LINE: usize = 72 + 2;
    let whole_periods = buffer.len() - buffer.len() % (PRINTABLE * LINE);
    let pattern = &mut buffer[..whole_periods];
    for (start, line) in pattern.chunks_mut(LINE).enumerate() {
        for (column, byte) in line.iter_mut().enumerate() {
            *byte = b' ' + ((start + column) % PRINTABLE) as u8;
        }
        line[LINE - 2..].copy_from_slice(b"\r\n");
    }
    loop {
        client.write_all(pattern)?;
    }
}

/// Answers any request with the one field of our `/stats.json` that `bench` needs of Linux.
fn stats(client: &File, buffer: &mut [u8]) -> Result<()> {
    client.read(buffer)?;
    // Below a row of names, `InDatagrams` comes first. It counts what programs have read.
    let table = system::read_text("/proc/net/snmp", buffer)?;
    let row = table.lines().filter_map(|row| row.strip_prefix("Udp: ")).nth(1);
    let received = row.and_then(|row| row.split(' ').next()).unwrap_or("null");
    client.write_all(text!("HTTP/1.0 200 OK\r\n\r\n{{\"udp_received\":{received}}}\n").as_bytes())
}

fn sink(client: &File, buffer: &mut [u8]) -> Result<()> {
    let (start, mut total) = (system::uptime(), 0);
    while let Ok(length @ 1..) = client.read(buffer) {
        total += length;
    }
    let seconds = (system::uptime() - start).as_secs_f64();
    let rate = total as f64 / 1024.0 / seconds;
    say!("ttcp-r: {total} bytes in {seconds:.2} real seconds = {rate:.2} KB/sec +++");
    Ok(())
}
