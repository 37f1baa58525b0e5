//! Runs a command to its end.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// `cargo xtask` with these words, away from any terminal.
pub(crate) fn xtask(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(words.split_whitespace()).stdin(Stdio::null());
    command
}

/// A folder that holds one shell script called `name`.
pub(crate) fn mock(name: &str, script: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let (text, program) = (dir.path().join("text"), dir.path().join(name));
    fs::write(&text, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&text, fs::Permissions::from_mode(0o755)).unwrap();
    // A file that we wrote could still be open in another test's child, and so not executable.
    assert!(Command::new("cp").args([text, program]).status().unwrap().success());
    dir
}

/// Checks that the command failed with one `error:` line, its last, which has each of `facts`.
#[track_caller]
pub(crate) fn assert_failed(output: &Output, facts: &[&str]) {
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}: {text}", output.status);
    let from_error: Vec<_> = text.lines().skip_while(|line| !line.starts_with("error: ")).collect();
    assert_eq!(from_error.len(), 1, "{text}");
    for fact in facts {
        assert!(from_error[0].contains(fact), "no {fact:?} in: {text}");
    }
}
