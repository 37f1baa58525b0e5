//! A client for QMP, QEMU's control protocol.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};

const ANSWER_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Monitor {
    stream: BufReader<UnixStream>,
    negotiated: bool,
}

impl Monitor {
    pub(super) fn new(stream: UnixStream) -> Result<Self> {
        stream.set_read_timeout(Some(ANSWER_LIMIT))?;
        Ok(Self { stream: BufReader::new(stream), negotiated: false })
    }

    /// A broken connection gives an [`io::Error`].
    pub(super) fn execute(&mut self, command: &str, arguments: Value) -> Result<Value> {
        if !std::mem::replace(&mut self.negotiated, true) {
            // What is sent before the greeting can be lost.
            self.message()?;
            self.execute("qmp_capabilities", json!({}))?;
        }
        let request = json!({ "execute": command, "arguments": arguments });
        self.stream.get_mut().write_all(format!("{request}\n").as_bytes())?;
        loop {
            // Events come in between.
            let mut message = self.message()?;
            if let Some(result) = message.get_mut("return") {
                return Ok(result.take());
            }
            if let Some(reason) = message["error"]["desc"].as_str() {
                bail!("QEMU refused {command}: {reason}");
            }
        }
    }

    /// Runs a command of the human monitor and returns what it printed.
    pub(super) fn human(&mut self, line: &str) -> Result<String> {
        let printed = self.execute("human-monitor-command", json!({ "command-line": line }))?;
        Ok(printed.as_str().unwrap_or_default().trim().to_owned())
    }

    fn message(&mut self) -> Result<Value> {
        let mut line = String::new();
        if self.stream.read_line(&mut line)? == 0 {
            bail!(io::Error::from(io::ErrorKind::UnexpectedEof));
        }
        Ok(serde_json::from_str(&line)?)
    }
}
