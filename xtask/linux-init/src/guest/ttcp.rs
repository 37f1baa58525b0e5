//! The `ttcp` app, with blocking calls as in the original.

use core::net::{IpAddr, Ipv4Addr};
use core::time::Duration;

use barewire_apps::ttcp::{self, Failure, MARKER_LEN, Options, Tally};
use linux_raw_sys::net::{SO_BINDTODEVICE, SOCK_DGRAM, SOCK_STREAM};
use linux_raw_sys::net::{SO_LINGER, SO_RCVBUF, SO_RCVTIMEO_OLD, SO_SNDBUF, SO_SNDTIMEO_OLD};
use syscalls::Errno;

use super::console::OrFail;
use super::interface::Interface;
use super::socket::Address;
use super::system::{self, File, micros_since};

const MARKER_GAP: Duration = Duration::from_millis(ttcp::MARKER_GAP_MILLIS);
const LONGEST_DATAGRAM: usize = 65_507;
/// How long a receiver waits for its FIN to be acknowledged.
const CLOSE_SECONDS: i32 = 5;

pub(super) fn run(interface: &Interface, address: Ipv4Addr, options: &Options) -> ! {
    system::ignore_signals().or_fail("cannot ignore signals");
    let socket = open(interface, options).or_fail("cannot open ttcp's socket");
    let mut buffer = [0; Options::MAX_BUFLEN];
    let data = &mut buffer[..options.call_len()];
    ttcp::fill(data);
    say!("ready {address}");
    say!("{options}");
    let outcome = match (options.transmit, options.udp) {
        (Some(host), false) => transmit_tcp(&socket, host, options, data),
        (Some(host), true) => transmit_udp(&socket, host, options, data),
        (None, false) => receive_tcp(&socket, data),
        (None, true) => Ok(receive_udp(&socket, &mut buffer)),
    };
    let tally = outcome.unwrap_or_else(|failure| fail!("{failure}"));
    tally.report(options, &mut |line| say!("{line}"));
    system::end_guest(true)
}

fn open(interface: &Interface, options: &Options) -> system::Result<File> {
    let kind = if options.udp { SOCK_DGRAM } else { SOCK_STREAM };
    let transmits = options.transmit.is_some();
    let socket = File::bound(kind, Address::any(if transmits { 0 } else { options.port }))?;
    // This gives link-local addresses their scope.
    socket.set_option(SO_BINDTODEVICE, interface.name.as_bytes())?;
    if let Some(size) = options.sockbufsize {
        let option = if transmits { SO_SNDBUF } else { SO_RCVBUF };
        socket.set_option(option, &(size as u32).to_ne_bytes())?;
    }
    if !options.udp {
        socket.set_no_delay(options.nodelay)?;
        if !transmits {
            socket.listen(1)?;
        }
    }
    Ok(socket)
}

/// Calls `write` for each buffer, with the bytes written so far.
fn write_buffers(
    options: &Options,
    mut write: impl FnMut(u64) -> Result<(), Failure>,
) -> Result<Tally, Failure> {
    let (start, mut tally) = (system::uptime(), Tally::default());
    while options.goes_on(tally.calls, tally.micros) {
        write(tally.bytes)?;
        tally.count(options.call_len());
        // Reading the clock is a system call, which ttcp does not make for each buffer.
        if options.seconds.is_some() && tally.calls % 16 == 0 {
            tally.micros = micros_since(start);
        }
    }
    Ok(Tally { micros: micros_since(start), ..tally })
}

fn transmit_tcp(
    socket: &File,
    host: IpAddr,
    options: &Options,
    data: &mut [u8],
) -> Result<Tally, Failure> {
    socket.set_timeout(SO_SNDTIMEO_OLD, ttcp::CONNECT_SECONDS);
    socket.connect(Address::of(host, options.port)).map_err(|cause| match cause {
        Errno::ECONNREFUSED => Failure::Refused,
        _ => Failure::NoAnswer,
    })?;
    socket.set_timeout(SO_SNDTIMEO_OLD, 0);
    say!("ttcp-t: connect");
    let start = system::uptime();
    let write = |sent| socket.write_all(data).or(Err(Failure::CutShort(sent)));
    let tally = write_buffers(options, write)?;
    // The receiver closes when it has everything.
    let broken = Failure::CutShort(tally.bytes);
    socket.end_writing().or(Err(broken))?;
    while socket.read(data).or(Err(broken))? > 0 {}
    Ok(Tally { micros: micros_since(start), ..tally })
}

fn receive_tcp(listener: &File, buffer: &mut [u8]) -> Result<Tally, Failure> {
    let socket = listener.accept().or_fail("cannot accept a connection");
    // The machine is switched off next, and the transmitter waits for our FIN.
    let linger = [1, CLOSE_SECONDS].map(i32::to_ne_bytes);
    socket.set_option(SO_LINGER, linger.as_flattened()).or_fail("cannot make the socket linger");
    say!("ttcp-r: accept from {}", socket.peer().or(Err(Failure::CutShort(0)))?.host());
    let (start, mut tally) = (system::uptime(), Tally::default());
    while let length @ 1.. = socket.read(buffer).or(Err(Failure::CutShort(tally.bytes)))? {
        tally.count(length);
    }
    Ok(Tally { micros: micros_since(start), ..tally })
}

fn transmit_udp(
    socket: &File,
    host: IpAddr,
    options: &Options,
    data: &[u8],
) -> Result<Tally, Failure> {
    let send = |bytes| {
        socket.send_to(bytes, Address::of(host, options.port)).map_err(|cause| match cause {
            Errno::EMSGSIZE => Failure::DatagramTooLong(LONGEST_DATAGRAM),
            _ => Failure::NoAnswer,
        })
    };
    send(&data[..MARKER_LEN])?;
    // Until ARP is answered, the kernel keeps only a few datagrams.
    system::sleep(MARKER_GAP);
    let tally = write_buffers(options, |_| send(data))?;
    for _ in 0..ttcp::END_MARKERS {
        send(&data[..MARKER_LEN])?;
        system::sleep(MARKER_GAP);
    }
    Ok(tally)
}

fn receive_udp(socket: &File, buffer: &mut [u8]) -> Tally {
    let (first, peer) = socket.receive_from(buffer).or_fail("cannot receive");
    let (start, mut tally) = (system::uptime(), Tally::default());
    socket.connect(peer).or_fail("cannot shut out other transmitters");
    if first > MARKER_LEN {
        tally.count(first);
    }
    socket.set_timeout(SO_RCVTIMEO_OLD, ttcp::UDP_SILENCE_SECONDS);
    let silent_seconds = loop {
        match socket.read(buffer) {
            Ok(..=MARKER_LEN) => break 0,
            Ok(length) => tally.count(length),
            Err(_) if tally.calls == 0 => {}
            Err(_) => break ttcp::UDP_SILENCE_SECONDS,
        }
    };
    Tally { micros: micros_since(start).saturating_sub(silent_seconds * 1_000_000), ..tally }
}
