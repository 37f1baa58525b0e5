//! The host's HTTP server, which times one download.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::probe::{STALL_LIMIT, limited};
use super::traffic::unacknowledged;
use crate::board::PC;
use crate::chip::{RTL8139CP, RTL8168, RTL8169};
use crate::{Hardware, Image, Machine, PrivateNetwork};

const PORT: u16 = 8000;
/// iPXE keeps the file, and has to find room for it.
const BODY_BYTES: usize = 32 << 20;
const CHUNK: usize = 256 << 10;
/// These start with their receive gate closed, and Debian's iPXE gets no frame through them.
const GATED_MODELS: [&str; 2] = ["rtl8168g", "rtl8168h"];
const RECHECK: Duration = Duration::from_micros(200);

pub(super) fn url() -> String {
    format!("http://{}:{PORT}/file", PrivateNetwork::HOST.address())
}

pub(super) fn ipxe_drives(hardware: &Hardware) -> bool {
    let chips = [RTL8139CP.name, RTL8169.name, RTL8168.name];
    hardware.board.name == PC.name
        && chips.contains(&hardware.chip().name)
        && hardware.mtu == 1500
        && hardware.model().is_none_or(|model| !GATED_MODELS.contains(&model))
}

/// An iPXE that fetches the file, and prints the lines that the other guests do.
pub(super) fn ipxe() -> Result<Image> {
    let (address, mask) = (PrivateNetwork::GUEST.address(), PrivateNetwork::GUEST.mask());
    Image::ipxe(&format!(
        "#!ipxe\nset net0/ip {address}\nset net0/netmask {mask}\nifopen net0\n\
         echo ready {address}\n\
         imgfetch {} && echo download: {BODY_BYTES} bytes || echo download failed: ${{errno}}\n\
         prompt\n",
        url()
    ))
}

/// It has to be listening before the guest boots.
pub(super) struct Server(TcpListener);

impl Server {
    pub(super) fn listen() -> Result<Self> {
        let listener = TcpListener::bind((PrivateNetwork::HOST.address(), PORT))?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    /// Bytes per second, from the reply's first byte until its last is acknowledged.
    pub(super) fn rate_to(&self, guest: &mut Machine) -> Result<f64> {
        let mut client = self.accept()?;
        let mut request = BufReader::new(&client).lines();
        while !request.next().context("the request broke off")??.is_empty() {}

        let (chunk, start) = (vec![0x5a; CHUNK], Instant::now());
        let head = format!("HTTP/1.0 200 OK\r\nContent-Length: {BODY_BYTES}\r\n\r\n");
        client.write_all(head.as_bytes())?;
        for _ in 0..BODY_BYTES / CHUNK {
            client.write_all(&chunk).context("the download stalled or broke")?;
        }
        wait_for("the last acknowledgement", || Ok((unacknowledged(&client)? == 0).then_some(())))?;
        let seconds = start.elapsed().as_secs_f64();

        let report = guest.wait_for_line("download", STALL_LIMIT)?;
        ensure!(report.contains(&format!("download: {BODY_BYTES} bytes")), "it said {report:?}");
        Ok(BODY_BYTES as f64 / seconds)
    }

    fn accept(&self) -> Result<TcpStream> {
        wait_for("the guest to connect", || match self.0.accept() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            accepted => limited(accepted?.0).map(Some),
        })
    }
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + STALL_LIMIT;
    loop {
        if let Some(found) = look()? {
            return Ok(found);
        }
        ensure!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(RECHECK);
    }
}
