//! A measuring program on the host.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use xtask::Tethered;
use xtask::lab::wait_until;
use xtask::setup::Tool;

/// It is killed when this is dropped.
pub(crate) struct Peer {
    process: Tethered,
    output: File,
}

impl Peer {
    pub(crate) fn start(tool: &'static Tool, words: &str) -> Result<Self> {
        let output = tempfile::tempfile()?;
        let mut command = Command::new(tool.path()?);
        command.args(words.split_whitespace()).stdin(Stdio::null());
        command.stdout(output.try_clone()?).stderr(output.try_clone()?);
        Ok(Self { process: Tethered::spawn(command)?, output })
    }

    /// Starts a server, and waits until it listens on TCP `port` over IPv4.
    pub(crate) fn listening(tool: &'static Tool, words: &str, port: u16) -> Result<Self> {
        let peer = Self::start(tool, words)?;
        let row = format!(":{port:04X} 00000000:0000 0A");
        let table = "/proc/thread-self/net/tcp";
        wait_until("the peer to listen", || Ok(fs::read_to_string(table)?.contains(&row)))?;
        Ok(peer)
    }

    /// Waits for its end. Returns whether it succeeded, and what it printed.
    pub(crate) fn outcome(mut self) -> Result<(bool, String)> {
        wait_until("the peer to end", || Ok(self.process.child().try_wait()?.is_some()))?;
        let mut printed = String::new();
        self.output.rewind()?;
        self.output.read_to_string(&mut printed)?;
        Ok((self.process.child().wait()?.success(), printed))
    }

    /// What it printed, if it succeeds.
    pub(crate) fn finish(self) -> Result<String> {
        let (succeeded, printed) = self.outcome()?;
        ensure!(succeeded, "the peer failed: {printed}");
        Ok(printed)
    }
}
