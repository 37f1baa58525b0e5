//! Watches a command while it runs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;
use xtask::Tethered;

/// Enough for a build on a busy machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);

#[track_caller]
pub(crate) fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub(crate) fn signal(process: u32, signal: i32) {
    // SAFETY: the call touches no memory.
    assert_eq!(unsafe { libc::kill(process.try_into().unwrap(), signal) }, 0);
}

pub(crate) struct Running {
    process: Tethered,
    lines: Receiver<String>,
    printed: Vec<String>,
    stderr: NamedTempFile,
}

impl Running {
    pub(crate) fn start(mut command: Command) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        command.stdout(Stdio::piped()).stderr(stderr.reopen().unwrap());
        let mut process = Tethered::spawn(command).unwrap();
        let stdout = BufReader::new(process.child().stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, lines, printed: Vec::new(), stderr }
    }

    /// The first line of standard output that has `text`.
    #[track_caller]
    pub(crate) fn line(&mut self, text: &str) -> String {
        loop {
            if let Some(line) = self.printed.iter().find(|line| line.contains(text)) {
                return line.clone();
            }
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                let stderr = fs::read_to_string(&self.stderr).unwrap();
                panic!("no {text:?} in {:?}\n{stderr}", self.printed);
            };
            self.printed.push(line);
        }
    }

    /// The address on the listed line that starts with `service`.
    pub(crate) fn address(&mut self, service: &str) -> SocketAddr {
        let line = self.line(service);
        let address = line[service.len()..].split([' ', '/']).next();
        address.unwrap().parse().unwrap()
    }

    pub(crate) fn id(&mut self) -> u32 {
        self.process.child().id()
    }

    /// The process id of its QEMU.
    pub(crate) fn qemu(&mut self) -> u32 {
        let parent = self.id();
        wait_for("QEMU to start", || {
            let entries = fs::read_dir("/proc").unwrap().flatten();
            let mut processes =
                entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            processes.find(|&process| parent_of_live_qemu(process) == Some(parent))
        })
    }

    pub(crate) fn finish(mut self) -> Output {
        let status = wait_for("the command to end", || self.process.child().try_wait().unwrap());
        self.printed.extend(self.lines);
        Output {
            status,
            stdout: self.printed.join("\n").into(),
            stderr: fs::read(&self.stderr).unwrap(),
        }
    }

    /// Waits for success and returns standard output.
    #[track_caller]
    pub(crate) fn succeed(self) -> String {
        let output = self.finish();
        assert!(
            output.status.success(),
            "{}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

pub(crate) fn parent_of_live_qemu(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    match stat.split(' ').collect::<Vec<_>>()[..] {
        [_, name, state, parent, ..] if name.starts_with("(qemu-system") && state != "Z" => {
            parent.parse().ok()
        }
        _ => None,
    }
}
