//! A target that Rust lacks, made from one that it has.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::toolchain::Rustc;
use crate::step;
use crate::workspace::{self, Cache};

/// The flag without which rustc takes no target from a file.
pub(super) const RUSTFLAG: &str = "-Zunstable-options";

/// One of Rust's targets, for an older CPU.
#[derive(Debug)]
pub(crate) struct DerivedTarget {
    pub(crate) base: &'static str,
    pub(crate) cpu: &'static str,
    pub(crate) features: &'static str,
}

impl DerivedTarget {
    /// Describes the target `name` in `cache`. The format changes with the compiler, so the
    /// compiler is asked for it.
    pub(super) fn describe(&self, name: &str, cache: &Cache) -> Result<()> {
        let file = format!("{name}.json");
        if cache.path(&file).exists() {
            return Ok(());
        }
        let mut rustc = Rustc::command();
        rustc.args([RUSTFLAG, "--print=target-spec-json", "--target", self.base]);
        let mut target: Value = step::output(rustc.env("RUSTC_BOOTSTRAP", "1"))?.parse()?;
        let fields = target.as_object_mut().context("cannot read rustc's target description")?;
        fields.remove("metadata");
        fields.insert("cpu".into(), self.cpu.into());
        fields.insert("features".into(), self.features.into());
        cache.store(&file, format!("{target:#}\n").as_bytes()).map(drop)
    }
}

/// Lets `cargo` find the targets that `cache` describes, which takes unstable options.
pub(super) fn allow(cargo: &mut Command, cache: &Cache) {
    cargo.env("RUST_TARGET_PATH", cache.path("")).env("RUSTC_BOOTSTRAP", "1");
    // Some build scripts watch that variable, and would be rebuilt at each change of board.
    cargo.env("CARGO_BUILD_BUILD_DIR", workspace::target_dir().join("unstable"));
}
