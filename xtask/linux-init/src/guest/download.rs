//! The client that `download=` starts. It reads as the sink does.

use barewire_apps::download::{CONNECT_SECONDS, Failure, Head, Report, Url};
use barewire_apps::ttcp::Tally;
use linux_raw_sys::net::{SO_SNDTIMEO_OLD, SOCK_STREAM};
use syscalls::Errno;

use super::console::OrFail;
use super::socket::Address;
use super::system::{self, File, micros_since};

pub(super) fn run(url: &Url, buffer: &mut [u8]) {
    say!("{}", Report(ask(url).and_then(|socket| receive(&socket, buffer))));
}

fn ask(url: &Url) -> Result<File, Failure> {
    let socket = File::bound(SOCK_STREAM, Address::any(0)).or_fail("cannot open a socket");
    socket.set_timeout(SO_SNDTIMEO_OLD, CONNECT_SECONDS);
    let server = Address::of((*url.server.ip()).into(), url.server.port());
    socket.connect(server).map_err(|cause| match cause {
        Errno::ECONNREFUSED => Failure::Refused,
        _ => Failure::NoAnswer,
    })?;
    socket.write_all(text!("{}", url.request()).as_bytes()).or(Err(Failure::NoReply))?;
    Ok(socket)
}

fn receive(socket: &File, buffer: &mut [u8]) -> Result<Tally, Failure> {
    let mut filled = 0;
    let head = loop {
        let Ok(len @ 1..) = socket.read(&mut buffer[filled..]) else {
            return Err(Failure::NoReply);
        };
        filled += len;
        if let Some(head) = Head::parse(&buffer[..filled])? {
            break head;
        }
    };
    let (start, mut received, mut has_closed) =
        (system::uptime(), (filled - head.len) as u64, false);
    loop {
        if let Some(bytes) = head.whole_body(received, has_closed) {
            return Ok(Tally { bytes, calls: 0, micros: micros_since(start) });
        }
        match socket.read(buffer) {
            Ok(len @ 1..) => received += len as u64,
            Ok(0) if !has_closed => has_closed = true,
            _ => return Err(Failure::CutShort(received)),
        }
    }
}
