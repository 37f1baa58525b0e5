//! The host's sockets, echoes and questions, which are the same for every guest.

use std::io::{ErrorKind, Write};
use std::net::{Ipv4Addr, TcpStream, UdpSocket};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::spread::Spread;
use crate::tether::os_result;
use crate::{PrivateNetwork, Service};

/// Time for QEMU to translate the hot code and for TCP's windows to open.
pub(super) const WARM_UP: Duration = Duration::from_millis(500);
pub(super) const STALL_LIMIT: Duration = Duration::from_secs(20);
/// Long enough that a guest that sleeps when idle has to wake for each echo.
const ECHO_SPACING: Duration = Duration::from_millis(20);
const ECHO_LIMIT: Duration = Duration::from_secs(2);

pub(super) fn connect(guest: Ipv4Addr, service: Service) -> Result<TcpStream> {
    limited(TcpStream::connect_timeout(&(guest, service.port()).into(), STALL_LIMIT)?)
}

/// `stream`, made to give up when it stalls and to leave nothing behind.
pub(super) fn limited(stream: TcpStream) -> Result<TcpStream> {
    stream.set_read_timeout(Some(STALL_LIMIT))?;
    stream.set_write_timeout(Some(STALL_LIMIT))?;
    // A reset on close drops what is still queued, which would run into the next measurement.
    let linger = libc::linger { l_onoff: 1, l_linger: 0 };
    set_option(&stream, libc::SOL_SOCKET, libc::SO_LINGER, linger)?;
    Ok(stream)
}

pub(super) fn set_option<T>(
    socket: &impl AsRawFd,
    level: libc::c_int,
    option: libc::c_int,
    value: T,
) -> io::Result<()> {
    let (pointer, size) = ((&raw const value).cast(), size_of::<T>() as libc::socklen_t);
    // SAFETY: the socket is open, and the kernel reads within the value.
    os_result(unsafe { libc::setsockopt(socket.as_raw_fd(), level, option, pointer, size) })
}

/// The median. A lost echo counts as one that took [`ECHO_LIMIT`].
pub(super) fn round_trip_seconds(guest: Ipv4Addr, length: Duration) -> Result<f64> {
    let socket = echo_client(guest)?;
    let mut sequence = 0_u128;
    let mut echo_for = |length| {
        let (deadline, mut times) = (Instant::now() + length, Vec::new());
        while times.is_empty() || Instant::now() < deadline {
            thread::sleep(ECHO_SPACING);
            sequence += 1;
            times.push(echo(&socket, sequence.to_be_bytes())?.as_secs_f64());
        }
        anyhow::Ok(Spread::of(&times).median)
    };
    echo_for(WARM_UP.min(length))?;
    let median = echo_for(length)?;
    ensure!(median < ECHO_LIMIT.as_secs_f64(), "most echoes were lost");
    Ok(median)
}

/// Returns as soon as the guest has worked through all that was sent to it, and answered an echo.
pub(super) fn check_echo(guest: Ipv4Addr) -> Result<()> {
    let (socket, deadline) = (echo_client(guest)?, Instant::now() + STALL_LIMIT);
    // A full queue drops the request.
    socket.set_read_timeout(Some(Duration::from_millis(1)))?;
    while echo(&socket, [1; 16])? == ECHO_LIMIT {
        ensure!(Instant::now() < deadline, "the guest answers no echo");
    }
    Ok(())
}

fn echo_client(guest: Ipv4Addr) -> Result<UdpSocket> {
    let socket = UdpSocket::bind((PrivateNetwork::HOST.address(), 0))?;
    socket.connect((guest, Service::UdpEcho.port()))?;
    socket.set_read_timeout(Some(ECHO_LIMIT))?;
    Ok(socket)
}

fn echo(socket: &UdpSocket, request: [u8; 16]) -> Result<Duration> {
    let mut answer = [0; 16];
    let start = Instant::now();
    socket.send(&request)?;
    // Late answers to earlier requests are passed over.
    while answer != request {
        match socket.recv(&mut answer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(ECHO_LIMIT),
            outcome => outcome?,
        };
    }
    Ok(start.elapsed())
}

/// The guest's `/stats.json`.
pub(super) fn stats(guest: Ipv4Addr) -> Result<Value> {
    let mut stream = connect(guest, Service::Page)?;
    stream.write_all(b"GET /stats.json HTTP/1.0\r\n\r\n")?;
    let response = io::read_to_string(stream).context("cannot read /stats.json")?;
    let (_, body) = response.split_once("\r\n\r\n").context("/stats.json has no body")?;
    Ok(serde_json::from_str(body)?)
}

/// How many of the host's cores a process keeps busy, with all its threads, once warm.
pub(super) fn cores_used_by(process: u32, length: Duration) -> Result<f64> {
    // SAFETY: the call takes no pointer.
    let ticks_per_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) } as f64;
    let used = || {
        let status = fs::read_to_string(format!("/proc/{process}/stat"))?;
        // The user's and the system's time are the 12th and 13th fields after the name.
        let (_, fields) = status.rsplit_once(") ").context("cannot read QEMU's processor time")?;
        let ticks = fields.split(' ').skip(11).take(2).map(str::parse::<f64>);
        anyhow::Ok(ticks.sum::<Result<f64, _>>()? / ticks_per_second)
    };
    thread::sleep(WARM_UP);
    let (before, start) = (used()?, Instant::now());
    thread::sleep(length);
    Ok((used()? - before) / start.elapsed().as_secs_f64())
}
