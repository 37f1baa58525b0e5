//! A guest running in QEMU.

#[cfg_attr(not(target_os = "linux"), path = "no_bridge.rs")]
mod bridge;
mod capture;
mod console;
mod monitor;
mod qemu;
mod udp_relay;
mod user_network;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use crate::{App, Image, Options, tap};
use qemu::{NETDEV, Qemu};
use user_network::UserNetwork;

pub(crate) use capture::LIMIT_MIB as CAPTURE_LIMIT_MIB;
pub use user_network::Service;

/// What a guest did next.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// It printed a line.
    Line(String),
    /// It printed nothing in the time allowed.
    Quiet,
    /// It ended and reported success.
    Finished,
}

/// A guest in QEMU, which is killed when this is dropped.
///
/// A guest's `error:` or `panic:` line, QEMU's death and a guest that is not ready in time all
/// come back as errors from whichever call is reading the console.
pub struct Machine {
    qemu: Qemu,
    user_network: Option<UserNetwork>,
    ready_timeout: Duration,
    /// The self-test is never ready. Each of its lines gives it this much longer.
    step_timeout: Option<Duration>,
    ready: Option<(Ipv4Addr, Duration)>,
    last_line: Option<String>,
}

impl Machine {
    /// Builds what `options` describe and boots it.
    pub fn start(options: &Options) -> Result<Self> {
        Self::start_with(options, &[])
    }

    /// As [`start`](Self::start), with more arguments for QEMU.
    ///
    /// The card's id is `nic`, and its backend's is `wire`.
    pub fn start_with(options: &Options, qemu_args: &[&str]) -> Result<Self> {
        Self::boot(options, qemu_args, || Image::build(options))
    }

    /// Boots `image`, in place of a guest of our own, on the hardware that `options` describe.
    pub fn start_image(options: &Options, image: Image) -> Result<Self> {
        Self::start_image_with(options, image, &[])
    }

    /// As [`start_image`](Self::start_image), with more arguments, which follow the card's.
    pub fn start_image_with(options: &Options, image: Image, qemu_args: &[&str]) -> Result<Self> {
        Self::boot(options, qemu_args, || Ok(image))
    }

    fn boot(
        options: &Options,
        qemu_args: &[&str],
        build: impl FnOnce() -> Result<Image>,
    ) -> Result<Self> {
        // What can be refused is refused before the long steps.
        options.check()?;
        match &options.tap {
            Some(name) => tap::check(name)?,
            None => user_network::check(options)?,
        }
        let program = options.hardware.board.qemu.path()?;
        if options.hardware.model().is_some() {
            bridge::check_qemu(&program)?;
        }
        let image = build()?;

        let mut qemu = Qemu::start(&program, options, &image, qemu_args)?;
        let mut user_network = None;
        if options.tap.is_none() && !Service::offered(options).is_empty() {
            let forwarding = UserNetwork::forward(options, &mut qemu);
            user_network = Some(forwarding.map_err(|error| qemu.explain(error))?);
        }
        let ready_timeout = Duration::from_secs(options.ready_timeout.into());
        Ok(Self {
            qemu,
            user_network,
            ready_timeout,
            step_timeout: (options.app == App::Selftest).then_some(ready_timeout),
            ready: None,
            last_line: None,
        })
    }

    /// Waits up to `patience` for the guest's next line or its end.
    pub fn next_event(&mut self, patience: Duration) -> Result<Event> {
        match self.qemu.console.recv_timeout(patience) {
            Ok((time, line)) => self.note(time, line),
            Err(RecvTimeoutError::Timeout) => self.check_deadline().map(|()| Event::Quiet),
            Err(RecvTimeoutError::Disconnected) => match self.qemu.outcome() {
                Ok(()) => Ok(Event::Finished),
                Err(error) => Err(self.with_last_line(&error.to_string())),
            },
        }
    }

    /// Waits for the `ready` line and returns the guest's address.
    pub fn wait_until_ready(&mut self) -> Result<Ipv4Addr> {
        loop {
            if let Some((address, _)) = self.ready {
                return Ok(address);
            }
            let event = self.next_event(Duration::from_millis(100))?;
            ensure!(event != Event::Finished, "the guest ended before it was ready");
        }
    }

    /// Skips lines until one contains `text`, and returns that one.
    pub fn wait_for_line(&mut self, text: &str, patience: Duration) -> Result<String> {
        let deadline = Instant::now() + patience;
        loop {
            match self.next_event(deadline.saturating_duration_since(Instant::now()))? {
                Event::Line(line) if line.contains(text) => return Ok(line),
                Event::Line(_) if Instant::now() < deadline => {}
                _ => return Err(self.with_last_line(&format!("the guest did not print {text:?}"))),
            }
        }
    }

    /// Waits for the guest to end with success, and returns the lines that were still unread.
    pub fn wait_until_finished(&mut self, patience: Duration) -> Result<Vec<String>> {
        let deadline = Instant::now() + patience;
        let mut lines = Vec::new();
        loop {
            match self.next_event(deadline.saturating_duration_since(Instant::now()))? {
                Event::Finished => return Ok(lines),
                Event::Line(line) if Instant::now() < deadline => lines.push(line),
                _ => return Err(self.with_last_line("the guest did not end")),
            }
        }
    }

    /// The time from QEMU's start to the `ready` line, once that has been read.
    pub fn time_to_ready(&self) -> Option<Duration> {
        self.ready.map(|(_, time)| time)
    }

    /// Where each service can be reached on this host. Empty with a tap device, and for `blast`.
    pub fn forwards(&self) -> &[(Service, SocketAddr)] {
        self.user_network.as_ref().map_or(&[], |network| &network.forwards)
    }

    /// Where `service` can be reached on this host.
    pub fn forwarded(&self, service: Service) -> Result<SocketAddr> {
        let forward = self.forwards().iter().find(|(listed, _)| *listed == service);
        Ok(forward.with_context(|| format!("{service:?} is not forwarded"))?.1)
    }

    /// Forwards a free port to `service`, on a user network that the caller gave to QEMU.
    pub(crate) fn forward_tcp(&mut self, netdev: &str, service: Service) -> Result<SocketAddr> {
        let address = user_network::listen_anywhere(&mut self.qemu.monitor, netdev, "tcp", service);
        address.map_err(|error| self.qemu.explain(error))
    }

    /// Runs a QMP command and returns its result.
    pub fn qmp(&mut self, command: &str, arguments: Value) -> Result<Value> {
        let result = self.qemu.monitor.execute(command, arguments);
        result.map_err(|error| self.qemu.explain(error))
    }

    /// How many instructions the guest has run, if its options asked for a count.
    pub fn instructions(&mut self) -> Result<u64> {
        let count = self.qmp("query-replay", json!({}))?["icount"].as_u64();
        count.filter(|&count| count > 0).context("QEMU has counted no instructions")
    }

    /// Plugs the cable in or pulls it out.
    pub fn set_link(&mut self, up: bool) -> Result<()> {
        if let Some(bridge) = &mut self.qemu.bridge {
            return bridge.set_link(up);
        }
        self.qmp("set_link", json!({ "name": NETDEV, "up": up })).map(drop)
    }

    /// QEMU's process id.
    pub fn id(&mut self) -> u32 {
        self.qemu.process.child().id()
    }

    /// Ends QEMU and completes the capture. Unlike a drop, it reports a capture that failed, and a
    /// driver that broke a modelled chip's rules.
    pub fn stop(mut self) -> Result<()> {
        self.qemu.stop()
    }

    fn note(&mut self, time: Instant, line: String) -> Result<Event> {
        if let Some(failure) = console::failure(&line) {
            return Err(failure);
        }
        if let Some(Ok(address)) = line.strip_prefix("ready ").map(str::parse) {
            self.ready.get_or_insert((address, time - self.qemu.started));
        }
        self.last_line = Some(line.clone());
        if let Some(step) = self.step_timeout {
            self.ready_timeout = time - self.qemu.started + step;
        }
        if time > self.qemu.started + self.ready_timeout {
            self.check_deadline()?;
        }
        Ok(Event::Line(line))
    }

    fn check_deadline(&self) -> Result<()> {
        if self.ready.is_some() || self.qemu.started.elapsed() < self.ready_timeout {
            return Ok(());
        }
        let seconds = self.ready_timeout.as_secs();
        Err(self.with_last_line(&format!("the guest was not ready after {seconds} s")))
    }

    fn with_last_line(&self, problem: &str) -> anyhow::Error {
        match &self.last_line {
            Some(line) => anyhow!("{problem}; the guest's last line was {line:?}"),
            None => anyhow!("{problem}; the guest printed nothing"),
        }
    }
}
