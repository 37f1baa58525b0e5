//! QEMU's command line and process.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs::File, io, io::Read, io::Seek};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::bridge::{self, Bridge};
use super::{capture, console, monitor::Monitor, user_network};
use crate::step::last_line;
use crate::tether::hand_over;
use crate::{App, Attachment, Image, Log, Options, Tethered, workspace};

/// The id of the card's backend.
pub(super) const NETDEV: &str = "wire";

/// Nothing that a guest would spend start-up time on, and the same for every guest.
const BARE_MACHINE: &str =
    "-accel tcg -nodefaults -no-user-config -display none -no-reboot -serial stdio";

/// How long QEMU may take to exit once it has closed its channels.
const EXIT_LIMIT: Duration = Duration::from_secs(5);

pub(super) struct Qemu {
    pub(super) process: Tethered,
    pub(super) started: Instant,
    pub(super) console: Receiver<(Instant, String)>,
    pub(super) monitor: Monitor,
    /// A copy of what the guest sends to the user network, if it serves there.
    pub(super) mirror: Option<UnixStream>,
    /// The card, if it is a model.
    pub(super) bridge: Option<Bridge>,
    capture: Option<JoinHandle<Result<()>>>,
    complaints: File,
    success_status: i32,
}

impl Qemu {
    pub(super) fn start(
        program: &Path,
        options: &Options,
        image: &Image,
        more: &[&str],
    ) -> Result<Self> {
        let board = options.hardware.board;
        let mut command = Command::new(program);
        command.args(BARE_MACHINE.split(' ')).args(board.qemu_args).args(&image.qemu_args);
        command.args(["-m", &format!("{}M", image.memory_mib)]);
        let monitor = Monitor::new(channel(&mut command, "monitor")?)?;
        command.args(["-mon", "chardev=monitor,mode=control"]);
        let mirror = add_backend(&mut command, options)?;
        let (mut bridge, mut capture) = (None, None);
        if let Some(model) = options.hardware.model() {
            bridge = Some(bridge::start(model, options, image, &mut command)?);
        } else {
            add_card(&mut command, &options.hardware.chip().attachment);
            capture =
                options.pcap.as_deref().map(|file| add_capture(&mut command, file)).transpose()?;
        }
        if options.counts_instructions {
            // 4 ns each, which is near the emulator's real pace.
            command.args(["-icount", "shift=2"]);
        }
        command.args(more);

        let defmt = (options.log == Log::Defmt)
            .then(|| console::defmt_table(&workspace::read(&image.symbols())?));
        let (serial, serial_out) = io::pipe()?;
        let console = console::read_lines(serial, defmt.transpose()?);
        let complaints = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(serial_out).stderr(complaints.try_clone()?);
        let started = Instant::now();
        let process = Tethered::spawn(command)
            .with_context(|| format!("cannot start {}", program.display()))?;
        let success_status = board.success_status;
        Ok(Self {
            process,
            started,
            console,
            monitor,
            mirror,
            bridge,
            capture,
            complaints,
            success_status,
        })
    }

    /// Why QEMU ended, unless the guest reported success. For use once its channels have closed.
    pub(super) fn outcome(&mut self) -> Result<()> {
        let deadline = Instant::now() + EXIT_LIMIT;
        let status = loop {
            if let Some(status) = self.process.child().try_wait()? {
                break status;
            }
            ensure!(Instant::now() < deadline, "QEMU stopped answering");
            thread::sleep(Duration::from_millis(10));
        };
        let mut complaints = Vec::new();
        self.complaints.rewind()?;
        self.complaints.read_to_end(&mut complaints)?;
        match status.code() {
            Some(code) if code == self.success_status => Ok(()),
            Some(0) if complaints.is_empty() => bail!("the guest crashed and reset the machine"),
            _ if complaints.is_empty() => bail!("QEMU died ({status})"),
            _ => bail!("QEMU died ({status}): {}", last_line(&complaints)),
        }
    }

    /// Replaces the error of a broken monitor connection with its cause.
    pub(super) fn explain(&mut self, error: anyhow::Error) -> anyhow::Error {
        if !error.is::<io::Error>() {
            return error;
        }
        let outcome = self.outcome();
        // A guest can fail before the first command is answered.
        let mut lines =
            std::iter::from_fn(|| self.console.recv_timeout(Duration::from_secs(1)).ok());
        let failure = lines.find_map(|(_, line)| console::failure(&line));
        failure.or(outcome.err()).unwrap_or(error)
    }

    pub(super) fn stop(&mut self) -> Result<()> {
        self.process.kill();
        if let Some(mut bridge) = self.bridge.take() {
            bridge.finish()?;
        }
        match self.capture.take() {
            Some(thread) => thread.join().map_err(|_| anyhow!("the capture failed"))?,
            None => Ok(()),
        }
    }
}

impl Drop for Qemu {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// Gives QEMU a character device called `id`, and returns our end of it.
fn channel(command: &mut Command, id: &str) -> Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let descriptor = hand_over(command, theirs);
    command.args(["-chardev", &format!("socket,id={id},fd={descriptor}")]);
    Ok(ours)
}

fn add_backend(command: &mut Command, options: &Options) -> Result<Option<UnixStream>> {
    if let Some(name) = &options.tap {
        if options.hardware.model().is_some() {
            return Ok(None);
        }
        // A doubled comma is a plain one to QEMU.
        let name = name.replace(',', ",,");
        command
            .args(["-netdev", &format!("tap,id={NETDEV},script=no,downscript=no,ifname={name}")]);
        return Ok(None);
    }
    let addresses = user_network::addresses(options.ip);
    command.args(["-netdev", &format!("user,id={NETDEV},restrict=on{addresses}")]);
    if !matches!(options.app, App::Server | App::Embassy) {
        return Ok(None);
    }
    let mirror = channel(command, "sent")?;
    command.args([
        "-object",
        &format!("filter-mirror,id=mirror,netdev={NETDEV},queue=rx,outdev=sent"),
    ]);
    Ok(Some(mirror))
}

fn add_card(command: &mut Command, attachment: &Attachment) {
    match attachment {
        // An empty `romfile` spares the firmware from running a boot ROM.
        Attachment::QemuPci(device) | Attachment::QemuPciUnlessLinux(device) => {
            command.args(["-device", &format!("{device},id=nic,netdev={NETDEV},romfile=")]);
        }
        Attachment::Onboard(model) => {
            command.args(["-net", &format!("nic,model={model},netdev={NETDEV}")]);
        }
        Attachment::Model => {}
    }
}

/// QEMU's own capture has no limit, so it goes through a pipe.
fn add_capture(command: &mut Command, file: &Path) -> Result<JoinHandle<Result<()>>> {
    let (ours, theirs) = io::pipe()?;
    let descriptor = hand_over(command, theirs);
    command.args([
        "-object",
        &format!("filter-dump,id=capture,netdev={NETDEV},file=/dev/fd/{descriptor}"),
    ]);
    capture::start(ours, file)
}
