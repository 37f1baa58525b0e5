//! A sysroot compiled from the standard library's source.
//!
//! Only this one build needs Cargo's unstable options; everything after it is plain stable Rust.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::derived_target;
use super::toolchain::Target;
use crate::step;
use crate::workspace::{self, Cache, files_below};

const MANIFEST: &str = r#"
[package]
name = "empty"
edition = "2024"
[lib]
path = "lib.rs"
[workspace]
"#;

pub(super) fn libraries(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

pub(super) fn source_in(sysroot: &Path) -> PathBuf {
    sysroot.join("lib/rustlib/src/rust/library")
}

/// Compiles `source` for `wanted`. `sysroot` appears only once it is whole.
pub(super) fn build(
    wanted: Target<'_>,
    source: &Path,
    cache: &Cache,
    sysroot: &Path,
) -> Result<()> {
    let (target, scratch) = (wanted.name, &*cache.scratch()?);
    fs::write(scratch.join("Cargo.toml"), MANIFEST)?;
    fs::write(scratch.join("lib.rs"), "#![no_std]\n")?;
    let mut cargo = workspace::cargo("build");
    // Images are linked with LTO, which needs every library's bitcode.
    let mut flags = vec!["-Cembed-bitcode=yes"];
    if wanted.derived.is_some() {
        derived_target::allow(&mut cargo, cache);
        flags.push(derived_target::RUSTFLAG);
    }
    cargo
        .args(["--release", "--target", target, "--manifest-path"])
        .arg(scratch.join("Cargo.toml"))
        .args(["-Zbuild-std=core,alloc", "-Zbuild-std-features=compiler-builtins-mem"])
        .env("CARGO_TARGET_DIR", scratch)
        .env("CARGO_BUILD_BUILD_DIR", scratch)
        .env("RUSTC_BOOTSTRAP", "1")
        // Cargo has no public way to name a source outside the toolchain.
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", source)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    eprintln!("Building Rust's core library for {target}, once");
    step::shown(&mut cargo).with_context(|| format!("cannot build core for {target}"))?;

    let unfinished = scratch.join("sysroot");
    let destination = libraries(&unfinished, target);
    fs::create_dir_all(&destination)?;
    for file in files_below(&scratch.join(target)) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_library = name.ends_with(".rlib") || name.ends_with(".rmeta");
        if is_library && !name.starts_with("libempty") {
            fs::rename(&file, destination.join(&*name))?;
        }
    }
    Ok(fs::rename(unfinished, sysroot)?)
}
