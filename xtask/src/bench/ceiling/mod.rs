//! What no guest can pass: a native program at the tap device, and a real wire.
//!
//! QEMU and the bridge make one system call for each frame, as the loops here do.

mod tcp;

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::measure::{Measure, megabits, segment_bytes};
use super::traffic::Traffic;
use super::{probe, system};
use crate::chip::{RTL8139, RTL8139CP, SONIC};
use crate::tether::os_result;
use crate::{Hardware, PrivateNetwork};
use tcp::Connection;

/// Short, since nothing has to be translated first.
const LENGTH: Duration = Duration::from_millis(100);
/// The frames for each reading of the clock.
const BATCH: u32 = 256;
/// Where the host sends what is meant for the guest.
const STATION: [u8; 6] = [2, 0, 0, 0, 0, 2];
const SMALL_FRAME: usize = 60;
const ETHERNET_HEADER: usize = 14;
/// The preamble, the checksum and the gap between frames.
const WIRE_OVERHEAD: usize = 24;
/// In a UDP frame over IPv4: where each source lies just before its destination, and their size.
const ADDRESS_PAIRS: [(usize, usize); 3] = [(0, 6), (26, 4), (34, 2)];
const POLL_MILLIS: libc::c_int = 50;

pub(super) fn exists_for(measure: Measure) -> bool {
    measure.is_rate() || measure == Measure::RoundTrip
}

/// What the chip's fastest wire would carry, in the measure's unit.
pub(super) fn of_wire(measure: Measure, hardware: &Hardware) -> Option<f64> {
    let bits_per_second = match hardware.chip().name {
        name if name == SONIC.name => 1e7,
        name if name == RTL8139.name || name == RTL8139CP.name => 1e8,
        _ => 1e9,
    };
    let frames = |len| bits_per_second / 8.0 / (len + WIRE_OVERHEAD) as f64;
    measure.is_rate().then(|| match measure {
        Measure::Frames => frames(SMALL_FRAME) * 1e-3,
        _ => {
            megabits(frames(hardware.mtu as usize + ETHERNET_HEADER) * segment_bytes(hardware.mtu))
        }
    })
}

/// This program in the guest's place, at the tap's far end.
pub(super) struct Native<'a> {
    network: &'a PrivateNetwork,
    tap: File,
    mtu: u32,
}

impl<'a> Native<'a> {
    pub(super) fn attach(network: &'a PrivateNetwork, mtu: u32) -> Result<Self> {
        let (name, guest) = (PrivateNetwork::TAP, PrivateNetwork::GUEST.address());
        network.ip(&format!("link set {name} mtu {mtu}"))?;
        let native = Self { network, tap: system::open_tap(name)?, mtu };
        // SAFETY: the descriptor is open, and this request takes no pointer.
        os_result(unsafe { libc::fcntl(native.tap.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) })?;
        network.wait_for_carrier()?;
        let station = STATION.map(|byte| format!("{byte:02x}")).join(":");
        network.ip(&format!("neighbour replace {guest} lladdr {station} dev {name}"))?;
        Ok(native)
    }

    /// In the unit of `measure`, which must [have a ceiling](exists_for).
    pub(super) fn take(&self, measure: Measure) -> Result<f64> {
        let stream = |open: fn() -> Result<Traffic<'static>>| {
            let mut connection = Connection::new(self);
            self.beside(|| open()?.rate_after(LENGTH, LENGTH), || connection.serve())
        };
        Ok(match measure {
            Measure::Frames => self.small_frames_per_second()? * 1e-3,
            Measure::RoundTrip => {
                let guest = PrivateNetwork::GUEST.address();
                self.beside(|| probe::round_trip_seconds(guest, 2 * LENGTH), || self.echo())? * 1e6
            }
            Measure::TcpSend => megabits(stream(Traffic::from_source)?),
            _ => megabits(stream(Traffic::to_sink)?),
        })
    }

    /// The frames are addressed to nobody, so the host drops them at once.
    fn small_frames_per_second(&self) -> Result<f64> {
        let (start, mut written) = (Instant::now(), 0);
        while start.elapsed() < LENGTH {
            (0..BATCH).try_for_each(|_| self.send(&[0x5a; SMALL_FRAME]))?;
            written += BATCH;
        }
        Ok(f64::from(written) / start.elapsed().as_secs_f64())
    }

    /// Calls `serve` until `client` has its figure. When that finds no work this sleeps, as QEMU does.
    fn beside(
        &self,
        client: impl FnOnce() -> Result<f64> + Send,
        mut serve: impl FnMut() -> Result<bool>,
    ) -> Result<f64> {
        let mut tap = libc::pollfd { fd: self.tap.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        thread::scope(|scope| {
            let client = scope.spawn(client);
            while !client.is_finished() {
                if !serve()? {
                    // SAFETY: the kernel reads and writes the one entry.
                    os_result(unsafe { libc::poll(&raw mut tap, 1, POLL_MILLIS) })?;
                }
            }
            // What is left is no business of the next client's.
            while self.next_frame(&mut [0; SMALL_FRAME])?.is_some() {}
            client.join().expect("the client does not panic")
        })
    }

    fn echo(&self) -> Result<bool> {
        let mut frame = [0; SMALL_FRAME];
        if self.next_frame(&mut frame)?.is_none() {
            return Ok(false);
        }
        // No checksum depends on the order of a pair.
        for (start, size) in ADDRESS_PAIRS {
            frame[start..][..2 * size].rotate_left(size);
        }
        self.send(&frame).map(|()| true)
    }

    fn full_frame(&self) -> usize {
        self.mtu as usize + ETHERNET_HEADER
    }

    fn send(&self, frame: &[u8]) -> Result<()> {
        Ok((&self.tap).write_all(frame)?)
    }

    fn next_frame(&self, frame: &mut [u8]) -> Result<Option<usize>> {
        match (&self.tap).read(frame) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            len => Ok(Some(len?)),
        }
    }
}

impl Drop for Native<'_> {
    fn drop(&mut self) {
        let (name, guest) = (PrivateNetwork::TAP, PrivateNetwork::GUEST.address());
        let _ = self.network.ip(&format!("neighbour delete {guest} dev {name}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wires_carry_their_well_known_rates() {
        let on = |words, measure| {
            let hardware = crate::Options::from_words(words).unwrap().hardware;
            of_wire(measure, &hardware).map(|rate| format!("{rate:.1}"))
        };
        assert_eq!(on("--chip rtl8169", Measure::TcpSend).unwrap(), "949.3");
        assert_eq!(on("--chip rtl8139cp", Measure::Frames).unwrap(), "148.8");
        assert_eq!(on("--board jazz", Measure::Download).unwrap(), "9.5");
        assert_eq!(on("", Measure::RoundTrip), None);
    }
}
