//! Runs the scripts in the Quadra's folder, and keeps what they make.

use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::debian::{self, Wanted};
use super::tools::{BC, BISON, DPKG, FLEX, M68K_GCC, M68K_LIBC, MAKE, WABT, XZ};
use super::{Tool, require};
use crate::step;
use crate::workspace::{self, Cache, files_below, fingerprint};

/// What turns the module into a program.
pub(crate) static TOOLS: [&Tool; 3] = [&WABT, &M68K_GCC, &M68K_LIBC];

const KERNEL_SOURCE: Wanted =
    Wanted { package: "linux-source", dependency: Some("linux-source-"), megabytes: 140 };

fn path(name: &str) -> PathBuf {
    workspace::root().join("boards/quadra800").join(name)
}

/// The contents of `files`, in an order that does not change.
fn contents(mut files: Vec<PathBuf>) -> Result<Vec<Vec<u8>>> {
    files.sort();
    files.iter().map(|file| workspace::read(file)).collect()
}

/// A folder that `make` has filled, now or for the same `inputs` before.
fn made(name: &str, inputs: impl Hash, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = Cache::lock(&format!("quadra800-{name}"))?;
    let dir = cache.path(&fingerprint(inputs));
    if !dir.is_dir() {
        let scratch = cache.scratch()?;
        make(&scratch)?;
        fs::rename(&*scratch, &dir)?;
    }
    Ok(dir)
}

/// The 68040 program for a WebAssembly `module`, as an ELF file's contents.
pub(crate) fn link(module: &[u8]) -> Result<Vec<u8>> {
    let dir = made("program", (module, contents(files_below(&path("native")))?), |dir| {
        require(&TOOLS)?;
        fs::write(dir.join("program.wasm"), module)?;
        let mut script = Command::new(path("native/link.sh"));
        step::long("Translating the module for the 68040", script.current_dir(dir))
    })?;
    workspace::read(&dir.join("program.elf"))
}

/// Linux's first and only program.
pub(crate) fn linux_init() -> Result<Vec<u8>> {
    let dir = made("init", contents(files_below(&path("linux")))?, |dir| {
        require(&[&M68K_GCC, &M68K_LIBC])?;
        step::long("Building init", Command::new(path("linux/build-init.sh")).current_dir(dir))
    })?;
    workspace::read(&dir.join("init"))
}

/// A folder with Linux's `kernel` and its `version`.
pub(crate) fn linux_kernel() -> Result<PathBuf> {
    let script = path("linux/build-kernel.sh");
    made("kernel", contents(vec![script.clone(), path("linux/kernel.config")])?, |dir| {
        require(&[&M68K_GCC, &MAKE, &FLEX, &BISON, &BC, &DPKG, &XZ])?;
        let package = debian::download(&KERNEL_SOURCE, dir).context("cannot get Linux's source")?;
        let mut script = Command::new(&script);
        step::long(
            "Building Linux, once; this takes minutes",
            script.arg(&package).current_dir(dir),
        )?;
        Ok(fs::remove_file(package)?)
    })
}
