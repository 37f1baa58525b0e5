//! Finding a tool, and installing it with the system's package manager.

use std::collections::BTreeSet;
use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{agreed, is_root, on_terminal};
use crate::step;
use crate::workspace::files_below;

/// Something that the system's package manager can install.
#[derive(Debug)]
pub struct Tool {
    pub(super) sign: Sign,
    /// Its package under each of [`MANAGERS`]; empty where there is none.
    pub(super) packages: [&'static str; MANAGERS.len()],
}

/// What shows that a tool is there.
#[derive(Debug)]
pub(super) enum Sign {
    /// A program under one of these names.
    Program(&'static [&'static str]),
    File(&'static str),
    /// A file at one of these paths.
    AnyFile(&'static [&'static str]),
    Font,
}

pub(super) struct Manager {
    program: &'static str,
    /// Fetches the list of packages, where installing does not.
    refresh: Option<&'static str>,
    install: &'static str,
    needs_root: bool,
}

const fn manager(program: &'static str, install: &'static str) -> Manager {
    Manager { program, refresh: None, install, needs_root: true }
}

pub(super) const MANAGERS: [Manager; 6] = [
    Manager { refresh: Some("update"), ..manager("apt-get", "install -y --no-install-recommends") },
    manager("dnf", "install -y"),
    manager("pacman", "-S --needed --noconfirm"),
    manager("zypper", "--non-interactive install"),
    manager("apk", "add"),
    Manager { needs_root: false, ..manager("brew", "install") },
];

impl Tool {
    /// The program's path, if it is installed.
    pub fn find(&self) -> Option<PathBuf> {
        match self.sign {
            Sign::Program(names) => names.iter().find_map(|name| find_program(name)),
            Sign::File(path) => Some(PathBuf::from(path)).filter(|path| path.is_file()),
            Sign::AnyFile(paths) => paths.iter().map(PathBuf::from).find(|path| path.is_file()),
            Sign::Font => ["/usr/share/fonts", "/System/Library/Fonts"]
                .iter()
                .flat_map(|dir| files_below(Path::new(dir)))
                .find(|file| file.extension().is_some_and(|kind| kind == "ttf" || kind == "otf")),
        }
    }

    /// The program's path, after installing it if need be.
    pub fn path(&self) -> Result<PathBuf> {
        require(&[self])?;
        self.find().with_context(|| format!("{} has gone", self.name()))
    }

    fn name(&self) -> &'static str {
        match self.sign {
            Sign::Program(names) | Sign::AnyFile(names) => names[0],
            Sign::File(path) => path,
            Sign::Font => "a font",
        }
    }
}

pub(super) fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).map(|dir| dir.join(name)).find(|file| {
        file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    })
}

/// Installs those of `tools` that are missing, or fails with the command that would.
pub fn require(tools: &[&Tool]) -> Result<()> {
    let missing: Vec<_> = tools.iter().filter(|tool| tool.find().is_none()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = each_once(missing.iter().map(|tool| tool.name())).join(", ");
    let found = MANAGERS.iter().position(|manager| find_program(manager.program).is_some());
    let Some(index) = found else {
        bail!("cannot find {names}, nor a known package manager; install it and put it on PATH");
    };
    let manager = &MANAGERS[index];
    let packages = each_once(missing.iter().map(|tool| tool.packages[index]));
    ensure!(!packages.contains(&""), "cannot find {names}, and {} lacks it", manager.program);

    let sudo = manager.needs_root && !is_root();
    let install = format!("{} {}", manager.install, packages.join(" "));
    let lines: Vec<_> = manager
        .refresh
        .into_iter()
        .chain([install.as_str()])
        .map(|arguments| {
            format!("{}{} {arguments}", if sudo { "sudo " } else { "" }, manager.program)
        })
        .collect();
    let script = lines.join(" && ");
    let advice = format!("cannot find {names}; install it with `{script}`");
    ensure!(!sudo || can_sudo(), advice);
    ensure!(agreed(&format!("Installing {names}: {script}"))?, advice);
    // One unreachable repository fails a refresh, and need not stop the installation.
    let outcomes: Vec<_> = lines.iter().map(|line| run_line(line)).collect();
    outcomes.into_iter().next_back().transpose().context(advice)?;
    let installed = missing.iter().all(|tool| tool.find().is_some());
    ensure!(installed, "cannot find {names} on PATH, even after `{script}`");
    Ok(())
}

/// Boards share tools, and tools share packages.
fn each_once<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    words.filter(|&word| seen.insert(word)).collect()
}

fn can_sudo() -> bool {
    let without_password = || step::output(Command::new("sudo").args(["-n", "true"])).is_ok();
    find_program("sudo").is_some() && (on_terminal() || without_password())
}

fn run_line(line: &str) -> Result<()> {
    let words: Vec<_> = line.split(' ').collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env("DEBIAN_FRONTEND", "noninteractive");
    if on_terminal() {
        // sudo may want a password.
        step::shown(&mut command)
    } else {
        step::long(&format!("Running {line}"), &mut command)
    }
}
