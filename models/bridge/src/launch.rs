//! Starting the bridge beside QEMU.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::io::{FdFlags, fcntl_setfd};

use crate::interrupt::SLOT;
use crate::{VIOLATIONS_STATUS, tap};

const EXIT_LIMIT: Duration = Duration::from_secs(10);

/// Where a bridged card's wire leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Network {
    /// Straight to the existing tap device of this name.
    Tap(String),
    /// Through a hub to the QEMU `-netdev` with this id, which must come earlier on QEMU's command
    /// line.
    Netdev(String),
}

/// A bridged card, before it is started.
#[derive(Clone, Debug)]
#[must_use]
pub struct Setup {
    model: String,
    network: Network,
    memory_mib: u32,
    capture: Option<(PathBuf, u64)>,
}

impl Setup {
    /// The [`model`](crate::model) of that name, in a machine with `memory_mib` of memory. QEMU's
    /// `-m`, if it is given, must agree.
    pub fn new(model: &str, network: Network, memory_mib: u32) -> Self {
        Self { model: model.to_owned(), network, memory_mib, capture: None }
    }

    /// Writes the wire's frames to a pcap file, until that holds `limit` bytes.
    pub fn capture(self, file: &Path, limit: u64) -> Self {
        Self { capture: Some((file.to_owned(), limit)), ..self }
    }

    /// Starts the bridge's `program`, and adds to `qemu` the arguments and sockets that lead to it.
    ///
    /// The machine must be `pc` with one CPU and PCI slot 3 free. Drop `qemu` once it is spawned:
    /// the bridge ends when the last holder of those sockets has gone.
    ///
    /// # Errors
    /// If the model, the tap device, the capture file or the program is not to be had.
    pub fn start(&self, program: &Path, qemu: &mut Command) -> Result<Bridge> {
        crate::model(&self.model)?;
        let mut bridge = Command::new(program);
        bridge.args(["--model", &self.model]);
        let mut give = |option: &str, descriptor: OwnedFd| {
            let number = hand_over(&mut bridge, descriptor);
            bridge.args([option, &number.to_string()]);
        };
        give("--wire", self.open_wire(qemu)?);
        let mut connect = |option| {
            let (ours, theirs) = UnixStream::pair()?;
            give(option, ours.into());
            anyhow::Ok(hand_over(qemu, theirs))
        };
        let (proxy, qtest, monitor) =
            (connect("--proxy")?, connect("--qtest")?, connect("--monitor")?);
        if let Some((path, limit)) = &self.capture {
            let file = File::create(path)
                .with_context(|| format!("cannot write the capture {}", path.display()))?;
            give("--capture", file.into());
            bridge.args(["--capture-limit", &limit.to_string()]);
        }
        // QEMU insists on the id `qtest`.
        let arguments = format!(
            "-object memory-backend-memfd,id=bridged-ram,size={}M,share=on \
             -machine memory-backend=bridged-ram \
             -chardev socket,id=qtest,fd={qtest} -qtest chardev:qtest -qtest-log none \
             -chardev socket,id=bridge-monitor,fd={monitor} -mon chardev=bridge-monitor,mode=control \
             -device x-pci-proxy-dev,id=nic,fd={proxy},addr={SLOT}",
            self.memory_mib
        );
        qemu.args(arguments.split(' '));
        // In a group of its own it outlives a Ctrl-C, and so still gives its verdict.
        let child = bridge.stdin(Stdio::piped()).stdout(Stdio::null()).process_group(0).spawn();
        Ok(Bridge(child.with_context(|| format!("cannot start {}", program.display()))?))
    }

    fn open_wire(&self, qemu: &mut Command) -> Result<OwnedFd> {
        let netdev = match &self.network {
            Network::Tap(name) => return tap::open(name),
            // A doubled comma is a plain one to QEMU.
            Network::Netdev(id) => id.replace(',', ",,"),
        };
        let (ours, theirs) = UnixDatagram::pair()?;
        let socket = hand_over(qemu, theirs);
        qemu.args(["-netdev", &format!("socket,id=bridge,fd={socket}")]);
        qemu.args(["-netdev", "hubport,id=to-bridge,hubid=0,netdev=bridge"]);
        qemu.args(["-netdev", &format!("hubport,id=to-network,hubid=0,netdev={netdev}")]);
        Ok(ours.into())
    }
}

/// Lets the process of `command` inherit `descriptor`, and returns its number there.
pub fn hand_over(command: &mut Command, descriptor: impl Into<OwnedFd>) -> RawFd {
    let descriptor = descriptor.into();
    let number = descriptor.as_raw_fd();
    // SAFETY: the closure makes one system call and allocates nothing, so it may follow a fork.
    unsafe { command.pre_exec(move || Ok(fcntl_setfd(&descriptor, FdFlags::empty())?)) };
    number
}

/// A running bridge. It reports violations on our standard error, and is killed when dropped.
#[derive(Debug)]
pub struct Bridge(Child);

impl Bridge {
    /// Plugs the card's cable in or pulls it out.
    ///
    /// # Errors
    /// If the bridge has ended.
    pub fn set_link(&mut self, up: bool) -> Result<()> {
        let cable = self.0.stdin.as_mut().context("the bridge has ended")?;
        cable.write_all(if up { b"1" } else { b"0" }).context("the bridge has ended")
    }

    /// Waits for the bridge to end, as it does once QEMU has.
    ///
    /// # Errors
    /// If the guest's driver broke the chip's rules, or the bridge failed or does not end.
    pub fn finish(&mut self) -> Result<()> {
        let deadline = Instant::now() + EXIT_LIMIT;
        while Instant::now() < deadline {
            let Some(status) = self.0.try_wait()? else {
                std::thread::sleep(Duration::from_millis(2));
                continue;
            };
            ensure!(
                status.code() != Some(VIOLATIONS_STATUS.into()),
                "the guest's driver broke the chip's rules"
            );
            ensure!(status.success(), "the bridge failed ({status})");
            return Ok(());
        }
        bail!("the bridge has not ended; QEMU, or its command, is still there")
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
