//! Headless Chromium, driven through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::Tethered;
use xtask::lab::{PATIENCE, wait_until};
use xtask::setup::CHROMIUM;

const FLAGS: &str = "--headless --remote-debugging-pipe --window-size=1100,900 --no-first-run \
    --disable-gpu --disable-quic --disable-background-networking --disable-component-update \
    --disable-sync --no-proxy-server";

/// One tab.
pub(crate) struct Browser {
    process: Tethered,
    pipe: BufReader<UnixStream>,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub(crate) fn open(url: &str) -> Result<Self> {
        let profile = tempfile::tempdir()?;
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(2 * PATIENCE))?;
        let mut command = Command::new("sh");
        // Chromium takes its commands on descriptor 3 and answers on 4.
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4<&0 </dev/null"#]).arg(CHROMIUM.path()?);
        command.args(FLAGS.split(' ')).arg(format!("--user-data-dir={}", profile.path().display()));
        // SAFETY: the call takes no arguments and cannot fail.
        if unsafe { libc::geteuid() } == 0 {
            // As root it starts in no other way.
            command.arg("--no-sandbox");
        }
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());

        let mut browser = Self {
            process: Tethered::spawn(command)?,
            pipe: BufReader::new(ours),
            session: None,
            events: Vec::new(),
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }))?;
        let attach = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", attach)?["sessionId"].take());
        for method in ["Network.enable", "Runtime.enable", "Log.enable"] {
            browser.call(method, json!({}))?;
        }
        browser.call("Page.navigate", json!({ "url": url }))?;
        Ok(browser)
    }

    /// The value of a JavaScript expression; null if it throws.
    pub(crate) fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let request = json!({ "expression": expression, "returnByValue": true });
        Ok(self.call("Runtime.evaluate", request)?["result"]["value"].take())
    }

    pub(crate) fn wait_for(&mut self, condition: &str) -> Result<()> {
        wait_until(condition, || Ok(self.evaluate(condition)? == true))
    }

    /// The parameters of each event of this kind so far.
    pub(crate) fn events(&self, method: &str) -> Vec<&Value> {
        let events = self.events.iter().filter(|event| event["method"] == method);
        events.map(|event| &event["params"]).collect()
    }

    fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        let mut request = json!({ "id": 1, "method": method, "params": parameters });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.pipe.get_mut().write_all(format!("{request}\0").as_bytes())?;
        loop {
            let mut text = Vec::new();
            self.pipe.read_until(0, &mut text)?;
            let text = text.strip_suffix(&[0]).context("Chromium has ended")?;
            let mut message: Value = serde_json::from_slice(text)?;
            if message.get("id").is_some() {
                ensure!(message.get("error").is_none(), "Chromium refused {method}: {message}");
                return Ok(message["result"].take());
            }
            self.events.push(message);
        }
    }
}

impl Drop for Browser {
    /// A browser that is killed leaves helpers writing to its profile.
    fn drop(&mut self) {
        self.session = None;
        let _ = self.call("Browser.close", json!({}));
        let _ = wait_until("Chromium to end", || Ok(self.process.child().try_wait()?.is_some()));
    }
}
