//! Running other programs, with progress and one-line errors.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::workspace::files_below;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

fn program(command: &Command) -> String {
    let path = Path::new(command.get_program());
    path.file_name().unwrap_or_default().display().to_string()
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", program(command))
}

/// The last line with something on it, where programs put their reason for failing.
pub(crate) fn last_line(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let line = text.lines().map(str::trim).rfind(|line| !line.is_empty());
    line.unwrap_or("it gave no reason").to_owned()
}

/// Runs a quick command and returns what it printed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_start(command))?;
    let reason = last_line(&output.stderr);
    ensure!(output.status.success(), "{} failed: {reason}", program(command));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Runs a command that shows its own progress and errors.
pub(crate) fn shown(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| cannot_start(command))?;
    judge(command, status)
}

/// Fails unless `command` has ended with success.
pub(crate) fn judge(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "{} failed ({status})", program(command));
    Ok(())
}

/// Runs a long command in silence but for a line every few seconds.
pub(crate) fn long(doing: &str, command: &mut Command) -> Result<()> {
    supervise(doing, command, |_| Ok(()))
}

/// As [`long`], but gives up once neither its output nor `dir` has changed in size for `limit`.
pub(crate) fn unless_stalled(
    doing: &str,
    command: &mut Command,
    dir: &Path,
    limit: Duration,
) -> Result<()> {
    let (mut last_size, mut last_change) = (0, Instant::now());
    supervise(doing, command, |log| {
        let mut files = files_below(dir);
        files.push(log.to_owned());
        let size = files.iter().flat_map(fs::metadata).map(|file| file.len()).sum::<u64>();
        if size != last_size {
            (last_size, last_change) = (size, Instant::now());
        }
        ensure!(last_change.elapsed() < limit, "no progress for {} s", limit.as_secs());
        Ok(())
    })
}

fn supervise(
    doing: &str,
    command: &mut Command,
    mut is_well: impl FnMut(&Path) -> Result<()>,
) -> Result<()> {
    eprintln!("{doing}");
    let log = tempfile::NamedTempFile::new()?;
    command.stdin(Stdio::null());
    command.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
    let mut child = command.spawn().with_context(|| cannot_start(command))?;
    let started = Instant::now();
    let mut next_report = PROGRESS_INTERVAL;
    loop {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(_) => bail!("{} failed: {}", program(command), last_line(&fs::read(&log)?)),
            None => thread::sleep(Duration::from_millis(100)),
        }
        if let Err(error) = is_well(log.path()) {
            child.kill()?;
            child.wait()?;
            return Err(error.context(format!("stopped {}", program(command))));
        }
        if started.elapsed() >= next_report {
            eprintln!("  still at it after {} s", next_report.as_secs());
            next_report += PROGRESS_INTERVAL;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stalled_command_is_stopped() {
        let dir = tempfile::tempdir().unwrap();
        let mut sleep = Command::new("sleep");
        let error = unless_stalled("waiting", sleep.arg("600"), dir.path(), Duration::ZERO);
        assert_eq!(format!("{:#}", error.unwrap_err()), "stopped sleep: no progress for 0 s");
    }

    #[test]
    fn a_failure_quotes_the_last_line() {
        let script = "echo first; echo the cause >&2; exit 1";
        let error = long("failing", Command::new("sh").args(["-c", script]));
        assert_eq!(error.unwrap_err().to_string(), "sh failed: the cause");
    }
}
