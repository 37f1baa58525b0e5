//! Where things are, and how Cargo is called.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

pub(crate) fn target_dir() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR")
        .and_then(|dir| std::path::absolute(dir).ok())
        .unwrap_or_else(|| root().join("target"))
}

/// Cargo, at the workspace's root.
pub(crate) fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(subcommand).current_dir(root());
    cargo.env("CARGO_TARGET_DIR", target_dir());
    cargo
}

/// A short name that differs when `value` does.
pub(crate) fn fingerprint(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:012x}", hasher.finish() >> 16)
}

/// A folder of our cache, which no other process or thread uses while this value lives.
pub(crate) struct Cache {
    dir: PathBuf,
    _lock: File,
}

impl Cache {
    pub(crate) fn lock(name: &str) -> Result<Self> {
        let dir = target_dir().join("barewire").join(name);
        let lock = fs::create_dir_all(&dir)
            .and_then(|()| File::create(dir.join(".lock")))
            .and_then(|file| file.lock().map(|()| file))
            .with_context(|| format!("cannot use {}", dir.display()))?;
        Ok(Self { dir, _lock: lock })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// An empty folder for unfinished work; what an interrupted run left there is dropped.
    pub(crate) fn scratch(&self) -> Result<Scratch> {
        let dir = self.path("unfinished");
        drop(Scratch(dir.clone()));
        fs::create_dir(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        Ok(Scratch(dir))
    }

    /// Replaces a file in one step, so that a QEMU that is reading the old one is not disturbed.
    pub(crate) fn store(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let (unfinished, path) = (self.path(".new"), self.path(name));
        fs::write(&unfinished, contents)
            .and_then(|()| fs::rename(&unfinished, &path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// A folder that is removed on drop.
pub(crate) struct Scratch(PathBuf);

impl std::ops::Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Every file below `dir`; none if it cannot be read.
pub(crate) fn files_below(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files.extend(files_below(&entry.path())),
            _ => files.push(entry.path()),
        }
    }
    files
}
